"""corrections/alike.json: which rows have stood beside each other with the same pixels, or with pixels that look alike.

It lies with the corrections, so that they mean the same in whichever folder they are restored to.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from retivas.io.atomic import write_atomically
from retivas.store.formats import ALIKE, ALIKE_FORMAT, CORRECTIONS


@dataclass
class Alike:
    twins: dict[str, list[list[str]]] = field(default_factory=dict)
    """For the digest of pixels that were ever listed twice, the `code` of each row that had them, run after run."""
    apart: dict[str, list[str]] = field(default_factory=dict)
    """For the digest of edited pixels, those of other photographs that look the same and stood beside them."""
    offers: dict[str, list[str]] = field(default_factory=dict)
    """For a row's folder, the folders whose logs a person may take as that row's."""
    format: int = ALIKE_FORMAT


def code(folder: str) -> str:
    """Give the hash that ends a folder's name. It stands for the id without telling it."""
    return folder[-12:]


def read_alike(out: Path) -> Alike:
    """Give the file's content, which must not be changed. If the file is damaged, its `format` is 0."""
    try:
        return _parsed((out / CORRECTIONS / ALIKE).read_bytes())
    except FileNotFoundError:
        return Alike()
    except (OSError, ValueError, TypeError):
        return Alike(format=0)


def write_alike(out: Path, alike: Alike) -> None:
    (out / CORRECTIONS).mkdir(exist_ok=True)
    write_atomically(out / CORRECTIONS / ALIKE, json.dumps(asdict(alike), sort_keys=True).encode())


@lru_cache(1)
def _parsed(content: bytes) -> Alike:
    return Alike(**json.loads(content))
