"""Finding which of a subject's photographs show the same eye."""

from collections.abc import Sequence

from retivas.study.registration.centrelines import Centrelines
from retivas.study.registration.mapping import Registration, register

_MOST_TRIES = 4
"""A photograph that matches none of this many of an eye's is not of that eye, and only this many eyes are sought."""


class Matches:
    """The registrations among some photographs, which go by their numbers. Each is made once, when it is asked for."""

    def __init__(self, photographs: dict[int, Centrelines]) -> None:
        self.photographs = photographs
        self._made: dict[tuple[int, int], Registration | None] = {}

    def between(self, baseline: int, follow_up: int) -> Registration | None:
        if (baseline, follow_up) not in self._made:
            self._made[baseline, follow_up] = register(self.photographs[baseline], self.photographs[follow_up])
        return self._made[baseline, follow_up]

    def largest_eye(self, seeds: Sequence[int], others: Sequence[int] = ()) -> list[int]:
        """The most photographs that are of one eye, one of them from `seeds`. In a tie the earliest eye wins.

        A photograph belongs if it matches any of the first few, so a poor one does not part the others.
        """
        left, largest = sorted({*seeds, *others}), list[int]()
        for _ in range(_MOST_TRIES):
            if len(left) <= len(largest) or (seed := next((n for n in left if n in seeds), None)) is None:
                break
            left.remove(seed)
            eye = [seed]
            for place in range(_MOST_TRIES):
                eye += [number for number in left if place < len(eye) and self.same_eye(eye[place], number)]
                left = [number for number in left if number not in eye]
            largest = max(largest, sorted(eye), key=len)
        return largest

    def same_eye(self, one: int, other: int) -> bool:
        return self.between(min(one, other), max(one, other)) is not None
