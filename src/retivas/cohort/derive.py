"""Making tables from a run, so that none is left in place unless it is true of the results and corrections."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from retivas.cohort.results import Run
from retivas.cohort.table import refresh
from retivas.core.flags import Flag
from retivas.errors import FileInUse, RetivasError, UsageError
from retivas.store import derived, runs
from retivas.store.formats import TABLE
from retivas.store.locks import lock
from retivas.version import __version__

Made = TypeVar("Made")
_ATTEMPTS = 4


def derive(out: str | Path, command: str, make: Callable[[Run], Made]) -> Made:
    """Call `make`, which writes files through the run that it is given, and again if an edit was saved meanwhile.

    `analyze`, and a second `command`, are kept out of the folder. An unfinished or mixed run raises `UsageError`.
    """
    out = Path(out).absolute()
    _require_one_method(Run(out))
    runs.upgrade(out)
    with lock(out, "run", shared=True), lock(out, command):
        for _ in range(_ATTEMPTS):
            derived.outdate(out, (run := Run(out)).sources)
            made = make(run)
            now = derived.sources(out, run.roster.digest)
            if not derived.outdate(out, now) and now.digest() == run.state:
                break
        else:
            raise RetivasError(f"corrections keep changing in {out}: close the editor, then run the same command again")
    if derived.made_from(out, TABLE) not in (None, run.state):
        with suppress(FileInUse):  # nothing is read from it
            refresh(out)
    return made


def _require_one_method(run: Run) -> None:
    release = run.about["retivas_version"]
    if release == __version__:
        return
    for listed in run.roster:
        if listed.folder in run.edited and (found := run.read(listed)) and Flag.MEASURED_AGAIN in found[0]["flags"]:
            raise UsageError(
                f"{listed.id} was measured again after a correction, and its values cannot be pooled with those of "
                f"retivas {release}: run the same 'retivas analyze' again, which measures all by one method"
            )
