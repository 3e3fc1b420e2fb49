"""One job from its files to its folder. Here a fault in an input becomes a failed row."""

import errno
import hashlib
import importlib
import json
import os
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from retivas.cohort.jobs import MEASURING, Job, Outcome, Settings, digest
from retivas.core.flags import Flag
from retivas.errors import FileInUse, InputError, RetivasError, UsageError
from retivas.store import records
from retivas.store.formats import CALIBRE, GRAPH, PROBABILITY, REGIONS, RESULT, SEGMENTS, VESSELS
from retivas.store.records import Record
from retivas.store.result import read_result, result_json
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
    "cup_mask": "cup mask",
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
    """Measure a job again from its stored analysis if that can be done, and else analyse its photograph."""
    settings = job.settings
    if job.analysed and read_result(job.out / job.entry.folder)["retivas_version"] == __version__:
        from retivas.store.remeasuring import measured_again

        options: dict[str, Any] = {name: job.options.get(name) for name in MEASURING}
        if changed := measured_again(job.out / job.entry.folder, regions=settings.regions, **options):
            return changed

    import cv2

    from retivas.pipeline import analyze
    from retivas.store import analysis_files

    cv2.setNumThreads(1)  # on macOS, OpenCV does not read this from the environment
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
    """Give the job's outcome if its result is there and whole, and its inputs need not be read to know that."""
    folder = job.out / job.entry.folder
    record = records.read_record(folder)
    with suppress(InputError):
        same = record and (record.terms, record.stat_key) == (job.terms, _stat_key(job))
        if record and same and record.files.keys() >= _wanted(job.settings) and _intact(folder, record) == record.files:
            return _outcome("reused", record)
    return None


def perform(job: Job) -> Outcome:
    """Bring a job's folder up to date.

    Raises `RetivasError` only for what would fail every job: a full disk, a wrong installation.
    """
    folder = job.out / job.entry.folder
    old = records.read_record(folder)
    try:
        stat_key = _stat_key(job)
        known = old and old.stat_key == stat_key and old.key
        key = known or job.key({name: _content(name, path) for name, path in job.entry.files.items()})
    except InputError as error:
        # The drive may only be away. An earlier result leaves the table, but is there when the file comes back.
        return Outcome("failed", cause=str(error), flag=error.flag)

    kept, wanted = _intact(folder, old) if old and old.key == key else {}, _wanted(job.settings)
    whole = old is not None and _is_whole(folder, old, kept, wanted)
    if old and whole and old.terms == job.terms and kept.keys() >= wanted:
        return _saved(job, "reused", {}, replace(old, stat_key=stat_key, files=kept))
    if {VESSELS, GRAPH} & kept.keys():  # a folder has all of its pictures or none
        job = replace(job, settings=replace(job.settings, pictures=True))
    try:
        files = job.stage(replace(job, analysed=whole))
        if _stat_key(job) != stat_key:
            raise InputError("the file changed while it was being analysed", Flag.ANALYSIS_FAILED)
    except InputError as error:
        if whole:  # only the scale is wrong
            return Outcome("failed", cause=str(error), flag=error.flag)
        return crashed(job, str(error), error.flag)

    result = {"id": job.entry.id} | json.loads(files[RESULT])
    files = files | {RESULT: result_json(result)}
    again, outdated = not files.keys() >= wanted, old is not None and (old.key, old.terms) != (key, job.terms)
    if outdated:  # the regions rest on the scale, and the overlay on the protocol
        kept = {name: kept[name] for name in kept if name != REGIONS and (again or name == PROBABILITY)}
    record = Record(key, stat_key, job.terms, result["provenance"]["photograph"]["digest"], kept)
    return _saved(job, "measured again" if again else "replaced" if outdated else "analysed", files, record)


def crashed(job: Job, cause: str, flag: Flag = Flag.ANALYSIS_FAILED) -> Outcome:
    """Give the outcome of a job that could not be finished, and remove any result that it has outdated."""
    with suppress(OSError, FileInUse):
        records.clear(job.out / job.entry.folder)
    return Outcome("failed", cause=cause, flag=flag)


def _wanted(settings: Settings) -> set[str]:
    asked = {VESSELS: settings.pictures, PROBABILITY: settings.probability, REGIONS: settings.regions}
    return {RESULT, SEGMENTS, CALIBRE, *filter(asked.get, asked)}


def _is_whole(folder: Path, record: Record, intact: dict[str, records.Mark], wanted: set[str]) -> bool:
    """Say whether no photograph need be read. Files that are not wanted may have been deleted, to make room."""
    lost = record.files.keys() - intact.keys()
    if any((folder / name).exists() for name in lost) or not intact.keys() >= wanted - {REGIONS}:
        return False
    return lost <= {PROBABILITY, REGIONS} or not {VESSELS, GRAPH} & intact.keys()


def _intact(folder: Path, record: Record) -> dict[str, records.Mark]:
    return {name: mark for name, mark in record.files.items() if records.mark_of(folder, name) == mark}


def _outcome(state: Any, record: Record) -> Outcome:
    return Outcome(state, record.files[RESULT][1], record.pixels, GRAPH in record.files)


def _saved(job: Job, state: str, files: dict[str, bytes], record: Record) -> Outcome:
    try:
        return _outcome(state, records.save(job.out / job.entry.folder, files, record))
    except FileInUse as error:
        return Outcome("failed", cause=str(error))
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise RetivasError(
                f"cannot write to {job.out}: {error.strerror}. Make room, then run the same command to go on"
            ) from None
        return Outcome("failed", cause=f"the results cannot be written: {error.strerror}")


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
