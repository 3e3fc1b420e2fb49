"""The CPU time of each kind of edit, with measuring, results.csv and the answer's JSON.

python benchmarks/edits.py PHOTOGRAPH
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from operator import methodcaller
from pathlib import Path

import numpy as np
from common import table

from retivas import analyze_cohort
from retivas.cohort.table import read_rows
from retivas.graph import forest_of
from retivas.review.editor.eye_state import traced_line
from retivas.review.editor.session import Refused, reviewing
from retivas.store import read_analysis


def time_edits(out: Path, folder: str) -> dict[str, list[float]]:
    """Make and undo each kind of edit on each vessel of zone B."""
    analysis, times = read_analysis(out / folder), defaultdict(list)
    forest, disc = forest_of(analysis.findings), analysis.landmarks.disc

    def timed(name, work, *arguments):
        start = time.process_time()
        json.dumps(answer := work(*arguments))
        times[name].append(time.process_time() - start)
        return answer

    with reviewing(out) as session:
        state = timed("Loading an eye, while the last is on show", session.open, folder, True)

        def edit(name, *call):
            nonlocal state
            state = timed(name, session.edit, folder, state["revision"], methodcaller(*call))

        for number, vessel in enumerate(analysis.measured_vessels):
            start, stop = analysis.graph.points[vessel.points[[0, -1]], ::-1].tolist()
            segments = np.flatnonzero(forest.vessel_of_segment == forest.vessel_of_point[vessel.points[0]]).tolist()
            name = vessel.label.name.lower()
            for task, *call in (
                ("Accepting", "accept"),
                ("Answering the question", "settle_doubt", True),
                ("Setting a width", "set_width", start, 1.1 * vessel.width_px),
                ("Taking a vessel out of the six", "count", start, False),
                ("Setting a stretch aside", "set_aside", start, stop),
                ("Moving the disc", "place_disc", disc.column + number, disc.row, disc.diameter_px),
            ):
                with suppress(Refused):
                    edit(task, *call)
                    edit("Undoing", "undo")
            edit("Classing a vessel", "classify", segments, "excluded")
            timed("Showing a trace", session.look, folder, lambda eye, a=([start, stop], name): traced_line(eye, *a))
            with suppress(Refused):
                edit("Saving a trace", "trace", start, stop, name)
                edit("Undoing", "undo")
            edit("Undoing", "undo")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="one that shows the optic disc")
    with tempfile.TemporaryDirectory() as scratch:
        analyze_cohort(parser.parse_args().photograph, out=(out := Path(scratch) / "out"), workers=1)
        times = time_edits(out, next(read_rows(out))["folder"])
    rows = [[name, len(own), statistics.median(own), max(own)] for name, own in times.items()]
    table(["Task", "Times", "Median CPU s", "Longest"], rows)


if __name__ == "__main__":
    main()
