"""Which photograph an edit was made on.

An edit records the `images.identity` of the photograph's own pixels. Release 0.5.0 recorded only a fingerprint of the
field and the frame that it was taken in, and both change with a field mask or with the way that the field is found.
"""

from typing import Any

from retivas.corrections.log import Edit
from retivas.images.identities import looks_the_same

SAME_BITS = 32
"""How many of a fingerprint's 256 bits may change when a photograph is saved again."""
_FRAME_SHIFT = 0.02
"""How far the field may seem to move in one photograph, as a share of its diameter."""


def stamp(result: dict[str, Any]) -> dict[str, Any]:
    """Give what an edit records of its photograph, from the content of result.json."""
    provenance = result["provenance"]
    known = {name: provenance[name] for name in ("photograph", "fingerprint") if name in provenance}
    return known | {"frame": result["frame"]}


def made_on(edit: Edit, result: dict[str, Any]) -> bool:
    """Say whether an edit was made on this result's photograph, at this size and in this position."""
    if "photograph" in edit and "photograph" in result["provenance"]:
        return looks_the_same(edit["photograph"], result["provenance"]["photograph"])
    then, now = edit["frame"], result["frame"]
    return (
        differing_bits(edit["fingerprint"], result["provenance"]["fingerprint"]) <= SAME_BITS
        and tuple(then["source_shape"]) == tuple(now["source_shape"])
        and all(abs(a - b) <= _FRAME_SHIFT * now["side"] for a, b in zip(square(then), square(now), strict=True))
    )


def differing_bits(first: str, second: str) -> int:
    return (int(first, 16) ^ int(second, 16)).bit_count()


def square(frame: dict[str, Any]) -> tuple[int, int, int]:
    """Give the top, left and side of a stored frame in the photograph as it is, not mirrored."""
    left = frame["source_shape"][1] - frame["left"] - frame["side"] if frame["mirrored"] else frame["left"]
    return frame["top"], left, frame["side"]
