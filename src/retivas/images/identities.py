"""Knowing a photograph again by its own pixels, whatever its name, its masks or the settings of a run."""

import hashlib
import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

Identity = dict[str, Any]

_ROWS = 256
_BLOCKS = 12
_SAME_LEVELS = 2
"""How far the mean of a block may move, in 8-bit levels, when a photograph is saved again."""
_STEP = 2 * _SAME_LEVELS + 1


def identity(pixels: "np.ndarray") -> Identity:
    """Describe (H, W, 3) 8-bit pixels, as they were read, in a few values that can be stored as JSON.

    `digest` is equal only for equal pixels. `blocks` holds the mean green of 12 by 12 blocks, which survives saving the
    photograph again and shows no vessel. Both come from 256 to 511 evenly spaced rows, which takes a few milliseconds.
    """
    import numpy as np  # comparing identities does without it

    rows = np.ascontiguousarray(pixels[:: max(len(pixels) // _ROWS, 1)])
    bands = np.array([band.mean(axis=0) for band in np.array_split(rows[..., 1], _BLOCKS)])
    blocks = np.array([block.mean(axis=1) for block in np.array_split(bands, _BLOCKS, axis=1)])
    return {
        "shape": list(pixels.shape[:2]),
        "digest": hashlib.sha256(rows.data).hexdigest()[:32],
        "blocks": blocks.round().astype(np.uint8).tobytes().hex(),
    }


def is_identity(stored: Identity) -> bool:
    """Say whether a stored value has all that `identity` gives."""
    return {"shape", "digest", "blocks"} <= set(stored) and len(bytes.fromhex(stored["blocks"])) == _BLOCKS**2


def looks_the_same(first: Identity, second: Identity) -> bool:
    """Say whether two identities are of one photograph at one size, though it may have been saved again."""
    blocks = zip(bytes.fromhex(first["blocks"]), bytes.fromhex(second["blocks"]), strict=True)
    return first["shape"] == second["shape"] and all(abs(one - other) <= _SAME_LEVELS for one, other in blocks)


class Lookalikes:
    """Identities, indexed by the coarse levels of four blocks, so that a photograph is compared with few of them."""

    def __init__(self, identities: Iterable[Identity]) -> None:
        self._index: dict[tuple[int, ...], list[Identity]] = {}
        for known in identities:
            self._index.setdefault(tuple(level // _STEP for level in _indexed_levels(known)), []).append(known)

    def of(self, photograph: Identity) -> list[Identity]:
        """Give those that look the same as `photograph`."""
        levels = _indexed_levels(photograph)
        steps = ({(level - _SAME_LEVELS) // _STEP, (level + _SAME_LEVELS) // _STEP} for level in levels)
        near = (known for key in itertools.product(*steps) for known in self._index.get(key, ()))
        return [known for known in near if looks_the_same(known, photograph)]


def _indexed_levels(photograph: Identity) -> list[int]:
    blocks = bytes.fromhex(photograph["blocks"])
    return [blocks[_BLOCKS * column + row] for column, row in ((3, 6), (8, 6), (5, 2), (6, 9))]
