"""What a person has chosen to work on, and the list of earlier choices that lets them go on later."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import click

from retivas.errors import UsageError
from retivas.io.atomic import write_atomically
from retivas.io.sheets import read_sheet
from retivas.store.derived import checksum
from retivas.store.runs import is_output

MANIFEST, RESULTS = "manifest.csv", "retivas-results"
_FORMAT, _REMEMBERED = 1, 50


@dataclass(frozen=True)
class Project:
    """Absolute paths. With neither a folder nor a manifest, there are only results to look at."""

    out: str
    folder: str = ""
    manifest: str = ""
    saved: str = ""
    """The checksum of the manifest as the app last wrote it, if it did."""
    analysed: str = ""
    """Its checksum in the last analysis that reached its end, and then the digest of that run's list."""

    @property
    def source(self) -> str:
        """The path that the person chose."""
        return self.folder or self.manifest or self.out

    @property
    def inputs(self) -> list[Path]:
        return [Path(self.folder)] if self.folder else []

    def manifest_checksum(self) -> str:
        return checksum(Path(self.manifest)) if Path(self.manifest).is_file() else ""


def typed_path(text: str) -> Path:
    """Give the absolute path that a person typed or pasted. Windows copies a path with quotes round it."""
    if "\0" in text:
        raise UsageError("a path cannot hold a NUL character")
    return Path(os.path.abspath(os.path.expanduser(text.strip().strip('"'))))  # noqa: PTH100, PTH111


def project_at(path: Path) -> Project:
    """Give the project of a folder of photographs, a manifest or an output folder."""
    for project in sorted(recent(), key=lambda project: project.source != str(path)):
        if str(path) == project.manifest:
            return replace(project, folder="")
        if str(path) in (project.folder, project.out):
            lost = project.folder and project.manifest and not Path(project.manifest).exists()
            return Project(project.out, project.folder) if lost else project
    if path.is_file():
        return Project(str(path.with_name(f"{path.stem}-results")), manifest=str(path))
    if is_output(path):
        return Project(str(path))
    with suppress(UsageError, OSError):
        read_sheet(path / MANIFEST)
        return Project(str(path / RESULTS), str(path), str(path / MANIFEST))
    return Project(str(path / RESULTS), str(path))


def recent() -> list[Project]:
    """Give the remembered projects, the latest first."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(_memory().read_bytes())
        if stored["format"] == _FORMAT:
            return [Project(**project) for project in stored["projects"]]
    return []


def remember(project: Project) -> None:
    """Put a project first in the list. That is kept out of the output folder, since paths can name patients."""
    others = [other for other in recent() if project.source != other.source]
    content = {"format": _FORMAT, "projects": [asdict(each) for each in [project, *others][:_REMEMBERED]]}
    with suppress(OSError):  # the usual names then find the results again
        _memory().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_memory(), json.dumps(content, indent=1).encode())


def _memory() -> Path:
    return Path(click.get_app_dir("retivas"), "recent.json")
