"""The time and memory of `summarize`, and of all that `compare` does but register photographs, as a cohort grows.

One eye is really compared. The larger runs list its two folders many times over, with its record copied for each.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import table

SIZES = {"compare": (500, 5000), "summarize": (1000, 10_000)}
CALLS = {"compare": "compare(out, workers=1)", "summarize": "summarize(out, 'group', ['age'])"}


def measured(command, out):
    """A call's CPU seconds and peak megabytes."""
    process = subprocess.Popen([sys.executable, "-c", f"import retivas; out = {str(out)!r}; retivas.{CALLS[command]}"])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{usage.ru_utime + usage.ru_stime:.1f}", round(usage.ru_maxrss / 1024)


def prepare(folder, stage, size):
    """In a process of its own, because a child's peak memory starts from its parent's."""
    import skimage.data
    from PIL import Image

    import retivas
    from retivas.cohort.results import Run
    from retivas.cohort.table import refresh
    from retivas.store.roster import roster_lines, write_roster
    from retivas.study.change.records import Subject, read_record, write_record
    from retivas.study.subjects import Subjects

    out = folder / "out"
    if stage == "analyze":
        photograph = Image.fromarray(skimage.data.retina())
        photograph.save(folder / "a.png")
        photograph.rotate(5, Image.BICUBIC).save(folder / "b.png")
        (folder / "m.csv").write_text("image,subject,date,group,age\na.png,s,2020-01-01,x,1\nb.png,s,2021-01-01,x,1\n")
        retivas.analyze_cohort(manifest=folder / "m.csv", out=out, workers=1)
        retivas.compare(out, workers=1)
        return
    roster, record = Run(out).roster, json.dumps(read_record(out, "s", details=True))
    pair = {listed.folder: listed for listed in roster}.values()
    rows = [
        own._replace(id=f"{own.id[0]}.png-{n}", carried=[str(n), own.carried[1], "xy"[n % 2], str(40 + n % 37)])
        for own in pair
        for n in range(size)
    ]
    write_roster(roster.path, roster_lines(roster.key, roster.carried, len(rows), rows))
    refresh(out)
    for name, photos in Subjects(Run(out)).grouped() if stage == "compare" else ():
        own, subject = record.replace('.png"', f'.png-{name}"').replace('"s"', f'"{name}"'), Subject(out, name, photos)
        write_record(subject, subject.key(), json.loads(own))


def main():
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, folder, "analyze", "0"], check=True)
        for command, size in ((command, size) for command, sizes in SIZES.items() for size in sizes):
            subprocess.run([sys.executable, __file__, folder, command, str(size)], check=True)
            lines.append([command, 2 * size, *measured(command, Path(folder, "out"))])
    table(["Call", "Photographs", "CPU seconds", "Peak MB"], lines)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        prepare(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    else:
        main()
