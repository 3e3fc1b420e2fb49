"""Until their callers have moved to `Log`."""

from typing import Any

from retivas.corrections.log import Edit, Log


def stamp(result: dict[str, Any]) -> dict[str, Any]:
    return Log(".", ".")._stamp(result)


def made_on(edit: Edit, result: dict[str, Any]) -> bool:
    log = Log(".", ".")
    log.result = result
    return log._made_here(edit)
