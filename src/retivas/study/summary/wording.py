"""A study's measurements and findings in words."""

from collections.abc import Iterator

from retivas.core.columns import COLUMNS
from retivas.core.words import joined_by_and
from retivas.study.summary.bias import EXCLUSIONS, Factor
from retivas.study.summary.differences import Difference
from retivas.study.summary.overview import Overview
from retivas.study.summary.regression import Contrast

LABELS = {
    "crae_um": "CRAE in microns",
    "crve_um": "CRVE in microns",
    "crae_px": "CRAE in pixels",
    "crve_px": "CRVE in pixels",
    "avr": "AVR",
    "tortuosity_artery": "artery tortuosity",
    "tortuosity_vein": "vein tortuosity",
    "fractal_dimension": "fractal dimension",
    "vessel_density": "vessel density",
    "cup_disc_ratio": "cup-to-disc ratio",
    "crae_pct_per_year": "CRAE's change in percent a year",
    "crve_pct_per_year": "CRVE's change in percent a year",
    "avr_pct_per_year": "AVR's change in percent a year",
}
_EXPLAINED = 0.5
"""A difference may be explained if less than this share of it is left."""
_LITTLE_OVERLAP = 1.5
"""An allowance that widens an interval this much rests on extrapolation."""
_MOST_TOLD = 4
"""The most groups whose differences are put in words."""


def headlines(overview: Overview) -> list[str]:
    """The measurements of the figure, the paper's table and the findings. Microns stand for pixels if all have them."""

    def people(name: str) -> int:
        return sum(spreads[name].n for spreads in overview.groups.values() if name in spreads)

    known = [name for name in LABELS if people(name)]
    return [name for name in known if not name.endswith("_px") or people(name) > people(name.replace("_px", "_um"))]


def decimals(name: str) -> int:
    """How many a mean or a difference is given with."""
    if name.startswith(("tortuosity", "vessel_density")):
        return 4
    return {"1": 3, "um": 1}.get(COLUMNS[name].unit, 2) if name in COLUMNS else 2


def shown(group: str) -> str:
    return group or "(blank)"


def findings(overview: Overview) -> Iterator[str]:
    """Say which differences are clear, what else differs between the groups, and how far that moves them."""
    names = headlines(overview)
    groups = list(dict.fromkeys(found.group for found in overview.differences))[:_MOST_TOLD]
    told = [found for group in groups for found in overview.differences if found.group == group]
    told = [found for found in told if found.measurement in names]
    adjusted = f", adjusted for {joined_by_and(overview.adjust)}" if overview.adjust else ""
    for group in groups:
        lead, own = f"In {group} against {overview.reference}{adjusted}", [d for d in told if d.group == group]
        clear = [f"{LABELS[d.measurement]} differs by {_amount(d, d.adjusted)}" for d in own if _clear(d.adjusted)]
        if not any(found.adjusted for found in own):
            yield f"{lead}, no difference can be given: too few people are left, or the adjustment follows the group."
        elif clear:
            yield f"{lead}, {joined_by_and(clear)}."
        else:
            yield f"{lead}, every interval includes zero. A true difference may still lie anywhere within one."
    if any(_clear(found.adjusted) for found in told):
        yield f"There are {len(told)} main intervals, and one in twenty excludes zero by chance alone."
    if told:
        yield from _doubts(overview, told)


def _doubts(overview: Overview, told: list[Difference]) -> Iterator[str]:
    differing = [factor for factor in overview.factors if factor.differs]
    if not differing:
        yield "Nothing that was checked for bias differs clearly between the groups. A small study can miss much."
        return
    causes = list(dict.fromkeys(factor.cause for factor in differing))
    named = joined_by_and(causes)
    yield f"The groups also differ in {named}, which can move measurements while the vessels are the same."
    yield from (f"{factor.name[0].upper()}{factor.name[1:]}: {_by_group(factor)}." for factor in differing)
    for name, flow in overview.flows.items() if EXCLUSIONS in causes else ():
        if flow.excluded:
            why = joined_by_and([f"{count} as {flag}" for flag, count in flow.excluded.most_common(3)])
            share = f"{flow.excluded.total()} of {flow.steps['photographs']}"
            yield f"In {shown(name)}, {share} photographs were excluded: {why}."
    several, moved = len({found.group for found in told}) > 1, False
    for found in told:
        what = f"the difference in {LABELS[found.measurement]}{f' of {found.group}' if several else ''}"
        after = found.allowed.get(found.causes)
        if found.causes and (_clear(found.adjusted) or _clear(after)):
            moved = True
            yield f"Allowing for {joined_by_and(found.causes)}, {what} {_movement(found, after)}."
        if found.bounds and _clear(found.plain) and found.bounds[0] < 0 < found.bounds[1]:
            yield f"Who was excluded could by itself explain {what}."
    if not moved and any(found.causes for found in told):
        yield "Allowing for these makes no difference clear. The table shows how far each one moves."


def _movement(found: Difference, after: Contrast | None) -> str:
    if after is None:
        return "cannot be estimated: the groups cannot be told apart from what else differs"
    before, places = found.adjusted or found.plain, decimals(found.measurement)
    moves = f"moves from {before.estimate:+.{places}f} to {_amount(found, after)}"
    if not before.clear:
        return f"{moves}. That is no finding: the allowance is rough, and can overshoot where groups hardly overlap"
    if after.estimate / before.estimate < _EXPLAINED and not (after.clear and after.estimate * before.estimate > 0):
        return f"{moves}, so the photographs may explain it"
    if after.high - after.low > _LITTLE_OVERLAP * (before.high - before.low):
        return f"{moves}. But the groups hardly overlap in these, so the photographs cannot be ruled out as its cause"
    return f"{moves}, so it remains" if after.clear else f"{moves}, which is too uncertain to say whether it remains"


def _clear(contrast: Contrast | None) -> bool:
    return contrast is not None and contrast.clear


def _amount(found: Difference, contrast: Contrast | None) -> str:
    assert contrast is not None
    estimate, low, high = (
        f"{v:+.{decimals(found.measurement)}f}" for v in (contrast.estimate, contrast.low, contrast.high)
    )
    return f"{estimate} (95% CI {low} to {high})"


def _by_group(factor: Factor) -> str:
    known = [(group, mean) for group, mean in factor.means.items() if mean is not None]
    return joined_by_and([f"{mean:.3g} in {shown(group)}" for group, mean in known[: _MOST_TOLD + 1]])
