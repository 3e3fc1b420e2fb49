"""The command line that does the same as a step."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping

_USUAL = {"model": "default", "av": "network", "protocol": "default"}


def command(name: str, arguments: Iterable[object], options: Mapping[str, object], system: str = sys.platform) -> str:
    """Spell a call as that system's shell takes it. `options` are named as in Python, and the usual ones are left out.

    >>> command("summarize", ["my results"], {"by": "group", "adjust": ["age", "sex"], "reference": None}, "linux")
    "retivas summarize 'my results' --by group --adjust age --adjust sex"
    """
    words = ["retivas", name, *map(str, arguments)]
    for option, given in options.items():
        flag = "-o" if option == "out" else f"--{option.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if value and value != _USUAL.get(option):
                words += [flag] if value is True else [flag, str(value)]
    return " ".join(map(_for_windows if system == "win32" else shlex.quote, words))


def _for_windows(word: str) -> str:
    """Double quotes suit both of its shells. What they cannot protect is quoted for PowerShell."""
    if re.fullmatch(r"[\w:./\\-]+", word):
        return word
    return "'" + word.replace("'", "''") + "'" if re.search(r'["$`%]|\\$', word) else f'"{word}"'
