"""One job from its files to its folder. Here a fault in an input becomes a failed row."""

import errno
import hashlib
import importlib
import json
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from retivas.cohort import folders
from retivas.cohort.jobs import Job, Outcome, digest
from retivas.core.flags import Flag
from retivas.errors import FileInUse, InputError, RetivasError, UsageError
from retivas.store.formats import RESULT
from retivas.version import __version__

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
_LIBRARIES = {
    **{"numpy": "numpy", "scipy": "scipy", "scikit-image": "skimage", "opencv": "cv2", "onnxruntime": "onnxruntime"},
    **{"pillow": "PIL", "simplejpeg": "simplejpeg"},
}
"""The module of each library whose changes can move a value."""
_CALLED = {
    "photograph": "photograph",
    "field_mask": "field mask",
    "vessel_mask": "vessel mask",
    "av_mask": "artery/vein mask",
    "disc_mask": "disc mask",
}


def method_of(model: str) -> str:
    """A digest of this installation: its version, its columns, the model, and the network that finds landmarks."""
    from retivas.core.columns import COLUMNS
    from retivas.model import load_model
    from retivas.store import RESULT_FORMAT

    chosen = load_model(model)
    network = chosen if chosen.card.recipe == "default" else load_model("default")
    return digest([__version__, RESULT_FORMAT, list(COLUMNS), chosen.sha256, network.sha256])


def analysis_stage(job: Job) -> dict[str, bytes]:
    import cv2

    from retivas.pipeline import analyze
    from retivas.store import analysis_files

    cv2.setNumThreads(1)  # on macOS, OpenCV does not read this from the environment
    settings = job.settings
    if method_of(settings.model) != settings.method:
        raise UsageError("a worker has another version of retivas, or another model file, than this run began with")
    arguments: dict[str, Any] = job.options | job.entry.files
    analysis = analyze(model=settings.model, **arguments)
    files = analysis_files(
        analysis, pictures=settings.pictures, probability=settings.probability, regions=settings.regions
    )
    libraries = {name: str(importlib.import_module(module).__version__) for name, module in _LIBRARIES.items()}
    return files | {RESULT: json.dumps({"libraries": libraries} | json.loads(files[RESULT])).encode()}


def finished(job: Job) -> Outcome | None:
    """The job's outcome if it is known without reading its inputs."""
    folder = job.out / job.entry.folder
    record = folders.read_record(folder)
    try:
        if record and record.stat_key == _stat_key(job) and folders.is_complete(folder, record, job.settings):
            return Outcome("reused", record.key)
    except InputError:
        pass
    return None


def perform(job: Job) -> Outcome:
    """Raises `RetivasError` only for what would fail every job: a full disk, a wrong installation."""
    try:
        stat_key = _stat_key(job)
        key = job.key({name: _content(name, path) for name, path in job.entry.files.items()})
    except InputError as error:
        # The drive may only be away. An earlier result leaves the table, but is there when the file comes back.
        return Outcome("failed", str(error), error.flag)
    folder = job.out / job.entry.folder
    record = folders.read_record(folder)
    if record and record.key == key and folders.is_complete(folder, record, job.settings):
        return _written(job, lambda: folders.write_record(folder, replace(record, stat_key=stat_key))) or Outcome(
            "reused", key
        )
    try:
        files = _analysed(job, key, stat_key)
    except InputError as error:
        return _written(job, lambda: folders.clear(folder)) or Outcome("failed", str(error), error.flag)
    if failure := _written(job, lambda: folders.save(folder, files, key, stat_key)):
        return failure
    return Outcome("replaced" if record and record.key != key else "analysed", key)


def _written(job: Job, write: Callable[[], None]) -> Outcome | None:
    """Change the job's folder, and give the failure if that cannot be done."""
    try:
        write()
    except FileInUse as error:
        return Outcome("failed", str(error))
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise RetivasError(
                f"cannot write to {job.out}: {error.strerror}. Make room, then run the same command to go on"
            ) from None
        return Outcome("failed", f"the results cannot be written: {error.strerror}")
    return None


def crashed(job: Job, reason: str) -> Outcome:
    """Give the outcome of a job that its worker could not finish, and remove any result that it has outdated."""
    with suppress(OSError, FileInUse):
        folders.clear(job.out / job.entry.folder)
    return Outcome("failed", reason)


def _analysed(job: Job, key: str, stat_key: str) -> dict[str, bytes]:
    files = job.stage(job)
    if _stat_key(job) != stat_key:
        raise InputError("the file changed while it was being analysed", Flag.ANALYSIS_FAILED)
    result = {"id": job.entry.id, "key": key} | json.loads(files[RESULT])
    return files | {RESULT: json.dumps(result, ensure_ascii=False, indent=1).encode()}


def _stat_key(job: Job) -> str:
    """Give a key of the input files' sizes and times, which shows that they are unchanged without reading them."""
    marks = {}
    for name, path in job.entry.files.items():
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError as error:
            raise _unreadable(name, error) from None
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"the {_CALLED[name]} is not a regular file", Flag.MISSING_FILE)
        marks[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return job.key(marks)


def _content(name: str, path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(name, error) from None


def _unreadable(name: str, error: OSError) -> InputError:
    cause = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be opened: {error.strerror}"
    if error.errno == errno.ELOOP:
        cause = "is a symbolic link that leads to itself"
    return InputError(f"the {_CALLED[name]} {cause}", Flag.MISSING_FILE)
