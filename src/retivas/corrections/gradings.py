"""Each grader's values for the eyes that they gave a verdict on, from which agreement is worked out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from retivas.core.columns import Value
from retivas.corrections.edits import last_verdict
from retivas.corrections.log import Log, logged_folders
from retivas.corrections.row import corrected_values, second_gradings
from retivas.store.formats import RESULT


@dataclass(frozen=True)
class Grading:
    """One grader's reading of one eye."""

    folder: str
    grader: str
    """Who gave the verdict. It is empty if they gave no name."""
    second: bool
    """Whether they graded apart, so that results.csv does not hold this reading."""
    verdict: str
    values: dict[str, Value]
    automatic: dict[str, Value]
    """The same row with no edit."""


def gradings(out: Path, folders: Iterable[str]) -> Iterator[Grading]:
    """Give the first and any second gradings of the images in `folders`, wherever a verdict stands."""
    wanted = set(folders)
    for folder, second in sorted([*((folder, "") for folder in logged_folders(out)), *second_gradings(out)]):
        analysed = folder in wanted and (out / folder / RESULT).is_file()
        if analysed and (row := corrected_values(out, folder, second)) and row["verdict"]:
            log = Log(out, folder, second, bool(second))
            grader = second or last_verdict(log.standing()[0]).get("grader", "")
            yield Grading(folder, grader, bool(second), str(row["verdict"]), row, log.result["values"])
