"""Seeded random histories of an output folder. What is read equals a fresh run with the same edits, or is refused."""

import random
import shutil
from collections import Counter

import pytest
from cached_runs import PHOTOGRAPHS, analyse, compare, new_study

import retivas
from retivas.cohort.table import read_rows
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import read_log

VISITS = {"first": ("01", 1), "later": ("01", 2), "other": ("02", 1)}
EDITS = {"reject": (), "accept": (), "place_fovea": (355, 350), "classify": (list(range(30)), "excluded"), "undo": ()}
MAKE = {"changes.csv": compare, "people.csv": retivas.summarize}
STEPS = ["edit"] * 3 + ["analyse"] * 2 + ["rename", "damage", "copy", "interrupt", "restore", "compare", "summarize"]
CAUSES = "unfinished|damaged|no current|of different runs|follow their photographs"


class Interrupted(BaseException):
    pass


class History:
    """An output folder, beside a model of it: each photograph's id and edits, the scale, and what may be wrong."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.name = new_study(folder), random.Random(seed), "out"
        self.ids, self.edits = dict(zip(PHOTOGRAPHS, "abc", strict=True)), dict.fromkeys(PHOTOGRAPHS, ())
        self.scale, self.backup, self.fresh, self.seen = None, None, {}, Counter()
        self.analyse()

    @property
    def out(self):
        return self.folder / self.name

    def run(self, out, **options):
        images = {name: (photograph, *VISITS[photograph]) for photograph, name in self.ids.items()}
        return analyse(self.folder, images, out=out, microns_per_pixel=self.scale, **options)

    def analyse(self):
        self.scale = self.random.choice([self.scale, None, 18])
        self.folders = {name: row["folder"] for name, row in self.run(self.name).items()}
        self.unsound, self.current = False, set()

    def rename(self):
        self.ids = dict(zip(PHOTOGRAPHS, self.random.sample("abcde", 3), strict=True))
        self.analyse()

    def interrupt(self):
        def progress(*_):
            if self.random.random() < 0.4:
                raise Interrupted

        self.scale, self.unsound = self.random.choice([None, 18]), True
        try:
            self.run(self.name, progress=progress)
        except Interrupted:
            return
        self.analyse()

    def edit(self):
        if self.unsound:
            self.analyse()
        photograph, kind = self.random.choice(PHOTOGRAPHS), self.random.choice(list(EDITS))
        getattr(ReviewedEye(self.out, self.folders[self.ids[photograph]]), kind)(*EDITS[kind])
        self.edits[photograph] += (kind,)
        self.current = set()

    def damage(self):
        files = sorted(path for path in self.out.rglob("*") if path.is_file())
        files = [path for path in files if not {"corrections", "earlier"} & set(path.relative_to(self.out).parts)]
        for path in self.random.sample(files, 4):
            content = path.read_bytes()
            half = len(content) // 2
            spoiled = [bytes(len(content)), content[:half], content.replace(b"1", b"2"), None]
            path.unlink() if (new := self.random.choice(spoiled)) is None else path.write_bytes(new)
        self.unsound = True

    def copy(self):
        """As `cp -r out/* new/` does it."""
        old, self.name = self.out, f"{self.name}+"
        shutil.copytree(old, self.out, ignore=shutil.ignore_patterns(".retivas"), copy_function=shutil.copy)

    def restore(self):
        """Swap the corrections for those of the last time that this was called."""
        (self.out / "corrections").mkdir(exist_ok=True)
        kept = shutil.copytree(self.out / "corrections", self.folder / f"backup-{self.seen.total()}"), dict(self.edits)
        if self.backup:
            shutil.rmtree(self.out / "corrections")
            shutil.copytree(self.backup[0], self.out / "corrections")
            self.edits, self.unsound = self.backup[1], True
        self.backup = kept

    def compare(self, table="changes.csv"):
        try:
            MAKE[table](self.out)
        except retivas.UsageError:
            assert self.unsound
        else:
            self.current.add(table)

    def summarize(self):
        self.compare("people.csv")

    def expected(self):
        """A folder that nothing befell: one run, and then the same edits."""
        if (key := repr([self.ids, self.edits, self.scale])) not in self.fresh:
            rows = self.run(name := f"fresh-{len(self.fresh)}")
            for photograph, kinds in self.edits.items():
                for kind in kinds:
                    getattr(ReviewedEye(self.folder / name, rows[self.ids[photograph]]["folder"]), kind)(*EDITS[kind])
            self.fresh[key] = self.folder / name
        return self.fresh[key]

    def check(self):
        fresh = self.expected()
        for table in ("results.csv", *MAKE):
            try:
                found = list(read_rows(self.out, table))
            except retivas.UsageError as error:
                assert self.unsound or table not in {"results.csv", *self.current}, error
                assert any(cause in str(error) for cause in CAUSES.split("|")), error
                self.seen[f"refused {table}"] += 1
                continue
            if not (table == "results.csv" or (fresh / table).exists()):
                MAKE[table](fresh)
            assert found == list(read_rows(fresh, table))
            self.seen[table] += 1
        assert logged(self.out) == logged(fresh)


def logged(out):
    edits = (edit for path in out.glob("corrections/*/*/*/correction.json") for edit in read_log(path))
    return Counter((edit["photograph"]["digest"], edit["kind"], "undone" in edit) for edit in edits)


@pytest.mark.parametrize("seed", range(2))
def test_whatever_befalls_a_folder_it_gives_the_truth_or_a_cause(tmp_path, seed):
    history = History(tmp_path, seed)
    for step in [*history.random.sample(STEPS * 2, 2 * len(STEPS)), "analyse", "compare", "summarize"]:
        print(step)  # noqa: T201  (a failure shows the steps that led to it)
        getattr(history, step)()
        history.check()
    assert all(history.seen[f"{refused}{table}"] for table in ("results.csv", *MAKE) for refused in ("", "refused "))
