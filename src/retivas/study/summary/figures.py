"""A study's figure and its flow chart, as SVG. The templates beside this file do the drawing."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
import numpy as np

from retivas.study.summary.overview import Flow, Overview
from retivas.study.summary.sample import Sample
from retivas.study.summary.wording import LABELS, decimals, headlines, shown

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which people with poor colour vision can tell apart."""
_MOST_DOTS, _MOST_COLUMNS = 150, 4


@dataclass(frozen=True)
class _Axis:
    """Puts values between 0 and 1, with round numbers as ticks."""

    low: float
    high: float

    @classmethod
    def over(cls, values: list[float]) -> "_Axis":
        margin = 0.05 * (max(values) - min(values)) or 0.1 * abs(values[0]) or 1
        return cls(min(values) - margin, max(values) + margin)

    def __call__(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[float]:
        power = 10 ** math.floor(math.log10((self.high - self.low) / 5))
        step = next(power * factor for factor in (1, 2, 5, 10) if (self.high - self.low) / (power * factor) <= 5.5)
        return [count * step for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def figure(overview: Overview, sample: Sample) -> bytes:
    """For each main measurement: the people of each group, beside its differences from the reference."""
    panels = [_panel(overview, sample, name) for name in headlines(overview)]
    causes = dict.fromkeys(cause for found in overview.differences for cause in found.causes)
    models = {"plain": "as measured", "adjusted": overview.adjust and f"adjusted for {', '.join(overview.adjust)}"}
    models["allowed"] = f"allowing for {', '.join(causes)}" if causes else ""
    models = {kind: title for kind, title in models.items() if title and overview.differences}
    return _drawn("figure.svg", panels=panels, models=models, reference=overview.reference)


def flow_chart(overview: Overview) -> bytes:
    """From photographs to people, with a column for each of a few groups, or else one for all."""
    apart = overview.by and len(overview.flows) <= _MOST_COLUMNS and overview.flows
    flows = {shown(name): flow for name, flow in overview.flows.items()} if apart else {"All": overview.total}
    return _drawn("flow.svg", columns=[(name, _boxes(flow)) for name, flow in flows.items()])


def _panel(overview: Overview, sample: Sample, name: str) -> dict[str, Any]:
    found = {own.group: own for own in overview.differences if own.measurement == name}
    rows, values, ends = [], list[float](), [0.0]
    for number, group in enumerate(sample.names):
        if (spread := overview.groups.get(group, {}).get(name)) is None:
            continue
        own = np.sort(sample.measurements[name][sample.groups == number])[: spread.n]
        dots = own[np.linspace(0, len(own) - 1, min(len(own), _MOST_DOTS)).round().astype(int)].tolist()
        contrasts = {}
        if difference := found.get(group):
            contrasts = {"plain": difference.plain, "adjusted": difference.adjusted if overview.adjust else None}
            contrasts["allowed"] = difference.allowed.get(difference.causes)
        drawn = {kind: contrast for kind, contrast in contrasts.items() if contrast}
        values += dots
        ends += [end for contrast in drawn.values() for end in (contrast.low, contrast.high)]
        colour = _COLOURS[number % len(_COLOURS)]
        rows.append({"name": shown(group), "colour": colour, "spread": spread, "dots": dots, "contrasts": drawn})
    title, axes = LABELS[name][0].upper() + LABELS[name][1:], (_Axis.over(values), _Axis.over(ends) if found else None)
    return {"title": title, "decimals": decimals(name), "rows": rows, "axes": axes}


def _boxes(flow: Flow) -> list[list[str]]:
    steps, causes = flow.steps, [f"{count} {flag.replace('_', ' ')}" for flag, count in flow.excluded.most_common()]
    return [
        [f"{steps['photographs']} photographs", f"of {steps['subjects']} people"],
        [f"{flow.excluded.total()} excluded", *causes],
        [f"{steps['used']} photographs used", f"of {steps['distinct_eyes']} eyes"],
        [f"{steps['measured_subjects']} people measured", f"at {steps['measured_visits']} visits"],
    ]


def _drawn(template: str, **content: object) -> bytes:
    return _templates().get_template(template).render(content).encode()


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__, "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_plain)


def _plain(value: object) -> object:
    """XML has no place for control characters, and a drawing needs no more than a tenth of a unit."""
    if isinstance(value, str) and not value.isprintable() and not hasattr(value, "__html__"):
        return "".join(character if character.isprintable() else " " for character in value)
    return round(value, 1) if isinstance(value, float) else value
