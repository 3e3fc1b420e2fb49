"""Subjects' names that would silently merge two people, or split one."""

import re
import unicodedata

from retivas.io.sheets import is_missing


class Subjects:
    """The subjects that have been seen so far, by what is left of a name without its case, marks and leading zeros."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}

    def problem(self, subject: str, where: str) -> str:
        """Note a subject, met `where`, and return what is wrong with its name, if anything."""
        if not subject:
            return ""
        if is_missing(subject):
            return (
                f"{subject!r} is no subject, and its rows would be taken for one person: name them, or leave it blank"
            )
        plain = re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", subject).casefold())
        key = " ".join(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", plain)) or plain.lstrip("0")
        other, there = self._first.setdefault(key, (subject, where))
        if other == subject:
            return ""
        return f"{subject!r} is nearly {other!r} of {there}: spell one person alike, or two people more differently"
