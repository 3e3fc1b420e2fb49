"""Several things in one sentence."""

from collections.abc import Sequence


def listing(names: Sequence[str], most: int = 5) -> str:
    """Name the first few, and count the rest.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def joined_by_and(items: Sequence[str]) -> str:
    """Name them all.

    >>> joined_by_and(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
