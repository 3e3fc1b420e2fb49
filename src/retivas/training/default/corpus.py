"""Gathering several data sets into one list of photographs, each with all of its labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from retivas.core.choices import Progress
from retivas.core.frame import Frame
from retivas.datasets import Dataset, Example
from retivas.errors import InputError
from retivas.fundus import fingerprint, prepare
from retivas.images import read_photograph
from retivas.model.views import working_picture


@dataclass(frozen=True, eq=False)
class Photo:
    """An example with its photograph read, and kept at the working size only."""

    example: Example
    frame: Frame
    picture: np.ndarray
    grey: bool
    fingerprint: str


def merged(examples: Sequence[Example]) -> list[Example]:
    """Return one example per photograph, so that DRIVE's vessels and RITE's arteries are learnt together."""
    by_image: dict[Any, Example] = {}
    for example in examples:
        first = by_image.setdefault(example.image.resolve(), example)
        added = {f.name: getattr(example, f.name) for f in fields(example) if getattr(first, f.name) is None}
        fit = first.fit_for_width and example.fit_for_width
        by_image[example.image.resolve()] = replace(first, **added, fit_for_width=fit)
    return list(by_image.values())


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Split examples by subject into those kept and about `share` of them held out."""
    subjects = sorted({example.subject for example in examples})
    count = min(int(np.ceil(share * len(subjects))), len(subjects) - 1)
    held = set(np.random.default_rng(seed).permutation(subjects)[: max(count, 0)])
    return [e for e in examples if e.subject not in held], [e for e in examples if e.subject in held]


def load(examples: Sequence[Example], progress: Progress) -> list[Photo]:
    """Read every example's photograph through the product's own field finder."""
    photos = []
    for example in examples:
        try:
            fundus = prepare(read_photograph(example.image).pixels)
        except InputError as error:
            raise InputError(f"{example.name}: {error}") from error
        photos.append(Photo(example, fundus.frame, working_picture(fundus), fundus.grey, fingerprint(fundus)))
        progress("reading photographs", len(photos), len(examples))
    return photos


def by_folder(photos: Sequence[Photo]) -> list[list[Photo]]:
    """Group photographs by their folders, each of which is taken to hold one camera's."""
    folders = defaultdict(list)
    for photo in photos:
        folders[photo.example.image.parent].append(photo)
    return list(folders.values())


def credits(datasets: Sequence[Dataset], used: Sequence[Example]) -> list[dict[str, Any]]:
    """Return the card's row for each data set that gave a photograph."""
    images = {example.image.resolve() for example in used}
    counts = [sum(example.image.resolve() in images for example in dataset.examples) for dataset in datasets]
    return [
        {"name": dataset.name, "images": count, "credit": dataset.credit, "terms": dataset.terms}
        for dataset, count in zip(datasets, counts, strict=True)
        if count
    ]
