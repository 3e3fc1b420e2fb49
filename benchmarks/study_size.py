"""The time and memory of `summarize`, and of all that `compare` does but measure pairs, as a cohort grows.

One pair is really compared. The larger runs list its two folders many times over, with its record copied for each.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import skimage.data
from common import table
from PIL import Image

import retivas
from retivas.store.table import read_rows, write_rows
from retivas.study.pairs import pairs_of, read_record, write_record
from retivas.study.subjects import Subjects


def measured(*arguments):
    """A command's CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", "from retivas.cli import main; main()", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return f"{usage.ru_utime + usage.ru_stime:.1f}", round(usage.ru_maxrss / 1024)


def repeat(out, rows, subjects):
    copies = (row | {"id": f"{row['id']}-{n}", "subject": str(n)} for row in rows for n in range(subjects))
    write_rows(
        out, "results.csv", (row.values() for part in ([{name: name for name in rows[0]}], copies) for row in part)
    )


def prepare(folder, stage, size):
    """In a process of its own, because a child's peak memory starts from its parent's."""
    out = folder / "out"
    if stage == "analyze":
        photograph = Image.fromarray(skimage.data.retina())
        photograph.save(folder / "a.png")
        photograph.rotate(5, Image.BICUBIC).save(folder / "b.png")
        (folder / "manifest.csv").write_text("image,subject,visit\na.png,s,1\nb.png,s,2\n")
        retivas.analyze_cohort(manifest=folder / "manifest.csv", out=out, workers=1)
        retivas.compare(out, workers=1)
        (folder / "results.csv").write_bytes((out / "results.csv").read_bytes())
        return
    repeat(out, list(read_rows(folder)), size)
    if stage == "compare":
        record = read_record(out, "b.png")
        for _, rows in Subjects(out).grouped():
            (pair,), _ = pairs_of(out, rows)
            ids = {"baseline": rows[0]["id"], "follow_up": rows[1]["id"]}
            write_record(pair, pair.key(), record | {"row": record["row"] | ids})


def main():
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, folder, "analyze", "0"], check=True)
        for command, size in (("compare", 1000), ("compare", 10_000), ("summarize", 5000), ("summarize", 50_000)):
            subprocess.run([sys.executable, __file__, folder, command, str(size)], check=True)
            lines.append([command, 2 * size, *measured(command, Path(folder, "out"))])
    table(["Command", "Photographs", "CPU seconds", "Peak MB"], lines)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        prepare(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    else:
        main()
