"""Vessel maps, artery/vein maps and vessel measurements from colour fundus photographs."""

import importlib
from typing import TYPE_CHECKING, Any

from retivas.errors import InputError, RetivasError, UsageError
from retivas.version import __version__

if TYPE_CHECKING:
    from retivas.analysis.result import Analysis
    from retivas.cohort.run import analyze_cohort
    from retivas.core.vessels import Label
    from retivas.pipeline import analyze
    from retivas.study.change import compare
    from retivas.study.frames import read_results, read_vessels
    from retivas.study.summary import summarize

# Imported on first use, so that `retivas --help` does not wait for numpy.
_HOMES = {
    "analyze": "retivas.pipeline",
    "analyze_cohort": "retivas.cohort.run",
    "compare": "retivas.study.change",
    "summarize": "retivas.study.summary",
    "read_results": "retivas.study.frames",
    "read_vessels": "retivas.study.frames",
    "Analysis": "retivas.analysis.result",
    "Label": "retivas.core.vessels",
}
__all__ = [
    "Analysis",
    "InputError",
    "Label",
    "RetivasError",
    "UsageError",
    "__version__",
    "analyze",
    "analyze_cohort",
    "compare",
    "read_results",
    "read_vessels",
    "summarize",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'retivas' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
