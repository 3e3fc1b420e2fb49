"""Gathering several data sets into one list of photographs, each with all of its labels."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import torch

from retivas.core.types import Fundus, Progress
from retivas.datasets import Dataset, Example
from retivas.errors import InputError
from retivas.fundus import fingerprint, prepare
from retivas.images import read_photograph


@dataclass(frozen=True, eq=False)
class Corpus:
    squares: list[torch.Tensor]
    fingerprints: list[str]


def merged(examples: Sequence[Example]) -> list[Example]:
    """One example per photograph, so that DRIVE's vessels and RITE's arteries are learnt together."""
    by_image: dict[Any, Example] = {}
    for example in examples:
        first = by_image.setdefault(example.image.resolve(), example)
        added = {f.name: getattr(example, f.name) for f in fields(example) if getattr(first, f.name) is None}
        by_image[example.image.resolve()] = replace(first, **added)
    return list(by_image.values())


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Split examples by subject into those kept and about `share` of them held out."""
    subjects = sorted({example.subject for example in examples})
    count = min(int(np.ceil(share * len(subjects))), len(subjects) - 1)
    held = set(np.random.default_rng(seed).permutation(subjects)[: max(count, 0)])
    return [e for e in examples if e.subject not in held], [e for e in examples if e.subject in held]


def load(examples: Sequence[Example], square: Callable[[Example, Fundus], np.ndarray], progress: Progress) -> Corpus:
    """Read every example through the product's own field finder, onto the GPU if there is one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"

    def read(example: Example) -> tuple[torch.Tensor, str]:
        try:
            fundus = prepare(read_photograph(example.image).pixels)
            return torch.from_numpy(square(example, fundus)).to(device), fingerprint(fundus)
        except InputError as error:
            raise InputError(f"{example.name}: {error}") from error

    loaded = Corpus([], [])
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for done, (tensor, mark) in enumerate(pool.map(read, examples), 1):
            loaded.squares.append(tensor)
            loaded.fingerprints.append(mark)
            progress("reading photographs", done, len(examples))
    return loaded


def credits(datasets: Sequence[Dataset], used: Sequence[Example]) -> list[dict[str, Any]]:
    """The card's row for each data set that gave a photograph."""
    images = {example.image.resolve() for example in used}
    counts = [sum(example.image.resolve() in images for example in dataset.examples) for dataset in datasets]
    return [
        {"name": dataset.name, "images": count, "credit": dataset.credit, "terms": dataset.terms}
        for dataset, count in zip(datasets, counts, strict=True)
        if count
    ]
