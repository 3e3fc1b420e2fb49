"""Write docs/columns.md from the product's own definitions: python docs/make_tables.py"""

from pathlib import Path

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.core.quantities import QUANTITIES

GROUPS = {
    Flag.MISSING_FILE: "The row failed",
    Flag.NOT_FUNDUS: "The picture cannot be measured",
    Flag.NO_SCALE: "A value is blank",
    Flag.ZONE_PARTIAL: "A value is doubtful, or rests on an assumption",
    Flag.CAMERA_CHANGED: "A change between visits is blank or doubtful",
}
"""Each group of flags, by its first."""
PAGE = """\
# Columns and flags

These are the columns of `results.csv`. Unit `1` is a ratio, `um` is microns and `DD` is a disc diameter.

## The photograph

| Column | Unit | Definition |
|---|---|---|
{columns}

## Measurements

A measurement's first region has no suffix, and the others add their name. Those taken by class add `_artery` or
`_vein` before it, as in `tortuosity_vein_zone_c`. A standard uncertainty ends in `_sd`.

| Measurement | Unit | Regions | By class | With `_sd` | Definition | Source |
|---|---|---|---|---|---|---|
{quantities}

## Flags

A code keeps its meaning in every later release, so filter on `flags` and never on the words of `notes` or `reason`.
{flags}
"""


def page():
    columns = [f"| `{c.name}` | {c.unit} | {c.definition} |" for c in COLUMNS.values() if not c.region]
    quantities, flags = [], []
    for q in QUANTITIES:
        marks = ["yes" * (len(q.vessels) > 1), "yes" * q.uncertain]
        quantities.append(
            f"| {' | '.join([f'`{q.key}`', q.unit, ', '.join(q.regions), *marks, q.definition, q.source])} |"
        )
    for flag in Flag:
        flags += [f"\n| {GROUPS[flag]} | Because |\n|---|---|"] if flag in GROUPS else []
        flags.append(f"| `{flag}` | {flag.sentence} |")
    return PAGE.format(columns="\n".join(columns), quantities="\n".join(quantities), flags="\n".join(flags))


if __name__ == "__main__":
    Path(__file__).with_name("columns.md").write_text(page(), encoding="utf-8")
