"""How an `Analysis` shows itself at a prompt and in Jupyter."""

from retivas.core.types import Analysis
from retivas.store import pictures
from retivas.store.row import values

_SHOWN = ("crae_px", "crve_px", "avr", "vessel_density")


def short_description(analysis: Analysis) -> str:
    """One line with the status and the main values."""
    row, (height, width) = values(analysis), analysis.findings.frame.source_shape
    parts = [analysis.status, f"{width} x {height} px", *[f"{row['eye']} eye"] * bool(row["eye"])]
    if row["reason"]:
        return f"<Analysis: {', '.join(parts)}: {row['reason']}>"
    parts += [f"{name} {'blank' if row[name] is None else format(row[name], '.3g')}" for name in _SHOWN]
    return f"<Analysis: {', '.join(parts)}>"


def overlay_jpeg(analysis: Analysis) -> bytes | None:
    """The content of overlay.jpg, or None for an analysis that was read from disk and so has no photograph."""
    if analysis.fundus is not None:
        return pictures.jpeg(pictures.overlay(analysis, pictures.preview(analysis.fundus)))
    return None
