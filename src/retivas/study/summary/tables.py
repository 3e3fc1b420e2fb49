"""A study's tables. The terminal, the page and the files under summary/ show the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass

from retivas.core.flags import ORDINARY, Flag
from retivas.evaluation.table import Cell, Table
from retivas.study.summary.differences import Difference
from retivas.study.summary.overview import NO_SUBJECT, Overview, Spread
from retivas.study.summary.people import MAIN
from retivas.study.summary.regression import Contrast
from retivas.study.summary.sample import RATES
from retivas.study.summary.wording import LABELS, decimals, headlines, shown

_MEANINGS: dict[str, str] = {NO_SUBJECT: "the manifest names no subject", **{flag: flag.sentence for flag in Flag}}
_STEPS = {
    "used": ("Photographs used", ""),
    "distinct_eyes": ("Eyes", "each counted once"),
    "eyes": ("Eyes at each visit", "an eye counts once for each visit"),
    "visits": ("Visits", ""),
    "measured_visits": ("Visits measured", ""),
    "subjects": ("People", ""),
    "measured_subjects": ("People measured", ""),
}
_INTERVAL = ("People", "Difference", "95% CI from", "95% CI to", "p")


@dataclass(frozen=True)
class Sheet:
    """A table whose numbers are rounded for reading."""

    name: str
    title: str
    header: list[str]
    rows: list[list[Cell]]

    def markdown(self) -> str:
        rows = [[_digits(cell) if isinstance(cell, float) else cell for cell in row] for row in self.rows]
        return Table(self.title, self.header, rows).markdown()


def sheets(overview: Overview) -> list[Sheet]:
    """Every table, even one without rows."""
    return [make(overview) for make in (_flow, _flags, _groups, _differences, _bias, _allowed, _graders, _cameras)]


def for_a_paper(overview: Overview) -> Sheet:
    """The main measurements by name, with each group's mean and its difference from the reference."""
    header = ["Measurement", "Group", "People", "Mean", "SD", "Difference", "95% CI from", "95% CI to"]
    header += [f"Adjusted for {', '.join(overview.adjust)}", "Adjusted CI from", "Adjusted CI to"] * bool(
        overview.adjust
    )
    found = {(difference.measurement, difference.group): difference for difference in overview.differences}
    rows: list[list[Cell]] = []
    for name in headlines(overview):
        for group, spreads in overview.groups.items():
            if spread := spreads.get(name):
                own, label = found.get((name, group)), LABELS[name][0].upper() + LABELS[name][1:]
                row: list[Cell] = [label, shown(group), spread.n, *_rounded(decimals(name), spread.mean, spread.sd)]
                for contrast in (own.plain, own.adjusted) if own else (None, None):
                    row += _interval(name, contrast)[1:4]
                rows.append(row[: len(header)])
    return Sheet("table", "The main measurements by group", header, rows)


def _flow(overview: Overview) -> Sheet:
    flows = [overview.total, *(overview.flows.values() if overview.by else ())]
    rows: list[list[Cell]] = [["Photographs", *(flow.steps["photographs"] for flow in flows), ""]]
    for flag, _ in overview.excluded.most_common():
        rows.append([f"Excluded: {flag}", *(flow.excluded[flag] for flow in flows), _MEANINGS.get(flag)])
    rows += [[title, *(flow.steps[step] for flow in flows), note] for step, (title, note) in _STEPS.items()]
    header = ["Step", "Count", *map(shown, overview.flows if overview.by else ()), "Note"]
    return Sheet("flow", "From photographs to people", header, rows)


def _flags(overview: Overview) -> Sheet:
    rows: list[list[Cell]] = [
        [flag, count, _MEANINGS.get(flag)] for flag, count in overview.flagged.most_common() if flag not in ORDINARY
    ]
    return Sheet("flags", "Blank or doubtful values in the photographs used", ["Flag", "Photographs", "Meaning"], rows)


def _groups(overview: Overview) -> Sheet:
    groups = overview.groups
    rows: list[list[Cell]] = [["People", *(overview.people[name] for name in groups)]] if groups else []
    for key in (*MAIN, *RATES):
        if any(key in spreads for spreads in groups.values()):
            rows.append([key, *(_mean_and_sd(spreads.get(key), decimals(key)) for spreads in groups.values())])
    title = f"Mean (SD) over people at their first usable visit{f', by {overview.by}' if overview.by else ''}"
    return Sheet("groups", title, ["Measurement", *map(shown, groups)], rows)


def _differences(overview: Overview) -> Sheet:
    def rows(found: Difference) -> Iterator[list[Cell]]:
        mean, name = overview.groups[overview.reference][found.measurement].mean, found.measurement
        models = {"nothing": found.plain} | ({", ".join(overview.adjust): found.adjusted} if overview.adjust else {})
        for title, contrast in models.items():
            percent = 100 * contrast.estimate / mean if contrast and mean and name not in RATES else None
            yield [name, found.group, title, *_interval(name, contrast), *_rounded(2, percent)]

    header = ["Measurement", "Group", "Adjusted for", *_INTERVAL, "Percent of the reference"]
    title = f"Each group's difference from {overview.reference}, by person"
    return Sheet("differences", title, header, [row for found in overview.differences for row in rows(found)])


def _bias(overview: Overview) -> Sheet:
    rows: list[list[Cell]] = [
        [factor.name, *_rounded(2, *factor.means.values()), _p(factor.p), "yes" if factor.differs else "no"]
        for factor in overview.factors
    ]
    header = ["Mean over people", *map(shown, overview.factors[0].means if rows else ()), "p", "Differs"]
    return Sheet("bias", "What else could explain a difference", header, rows)


def _allowed(overview: Overview) -> Sheet:
    rows: list[list[Cell]] = []
    names = headlines(overview)
    for found in (found for found in overview.differences if found.measurement in names):
        name, before = found.measurement, found.adjusted
        for causes, after in found.allowed.items():
            moved = _rounded(decimals(name), after.estimate - before.estimate if after and before else None)
            rows.append([name, found.group, ", ".join(causes), *_interval(name, after), *moved])
        if found.bounds:
            ends = _rounded(decimals(name), *found.bounds)
            rows.append(
                [name, found.group, "exclusions, at their worst (a range)", found.plain.n, None, *ends, None, None]
            )
    header = ["Measurement", "Group", "Allowing for", *_INTERVAL, "Moved by"]
    return Sheet("allowed", "The differences, allowing for what else differs", header, rows)


def _graders(overview: Overview) -> Sheet:
    rows: list[list[Cell]] = [
        [
            *(found.grader, found.against, found.measurement, found.photographs),
            *_rounded(2, found.difference_pct, *(found.limits_pct or (None, None))),
            *(*_rounded(3, found.icc), *_rounded(1, found.same_pct), *_rounded(2, found.kappa)),
        ]
        for found in overview.agreements
    ]
    header = ["Grader", "Against", "Measurement", "Photographs", "Mean difference, %", "Limits of agreement from, %"]
    header += ["To, %", "ICC", "Same verdict, %", "Kappa"]
    return Sheet("graders", "Agreement between graders, and with the automatic values", header, rows)


def _cameras(overview: Overview) -> Sheet:
    rows: list[list[Cell]] = [
        [
            *(camera.name or "(not named)", camera.field_diameter_px, camera.photographs),
            *(*_rounded(1, camera.disc_diameter_px), *_rounded(3, camera.microns_per_pixel), camera.eyes_registered),
        ]
        for camera in overview.cameras
    ]
    header = ["Camera", "Field, px", "Photographs", "Median disc, px", "Microns per pixel", "Pairs with another camera"]
    return Sheet("cameras", "Each camera's scale, estimated from the discs and from eyes seen on two", header, rows)


def _interval(name: str, contrast: Contrast | None) -> list[Cell]:
    if contrast is None:
        return [None] * len(_INTERVAL)
    return [contrast.n, *_rounded(decimals(name) + 1, contrast.estimate, contrast.low, contrast.high), _p(contrast.p)]


def _rounded(places: int, *values: float | None) -> list[Cell]:
    return [None if value is None else round(value, places) + 0.0 for value in values]


def _digits(value: float) -> str:
    """Only a tiny p is written with an exponent."""
    return f"{value:g}" if abs(value) < 1e-5 else f"{value:f}".rstrip("0").rstrip(".")


def _p(p: float | None) -> Cell:
    return None if p is None else float(f"{p:.2g}")


def _mean_and_sd(spread: Spread | None, places: int) -> str:
    if spread is None:
        return "n = 0"
    return f"{spread.mean:.{places}f}{'' if spread.sd is None else f' ({spread.sd:.{places}f})'}, n = {spread.n}"
