"""Values as cells of a CSV file. Text that a spreadsheet would run as a formula is led by an apostrophe."""

import re

_FORMULA = re.compile(r"['\s]*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


def escape(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def as_cell(value: object) -> object:
    """What to hand to `csv.writer`, which itself writes numbers in full and None as a blank."""
    if isinstance(value, str):
        return escape(value)
    return "true" if value is True else "false" if value is False else value
