"""The same eye photographed again: RIDB, MEXICO-DME's pairs, GRAPE's visits and MFIDDR's four fields.

python benchmarks/repeatability.py DATA
"""

import csv
from dataclasses import replace

import numpy as np
from common import arguments, table

import retivas
from retivas.evaluation.repeatability import repeatability
from retivas.measure import measure

MANIFESTS = {"RIDB": "repeats.csv", "MEXICO-DME": "repeats.csv", "GRAPE": "repeats.csv", "MFIDDR": "fields.csv"}
CALIBRES = ("crae_px", "crve_px", "avr")
TEMPORAL = tuple(f"{column}_temporal" for column in CALIBRES)
SHAPES = ("tortuosity_artery", "tortuosity_vein", "vessel_density", "fractal_dimension")
SQUARE_CROP_PX = 1200
"""MEXICO-DME's pictures are 1,000 pixels wide, so a larger field is the circle around a crop."""


def rows_of(options, name):
    """Each photograph's manifest row and values, and under `strict` those of the strict protocol."""
    with (options.data / name / MANIFESTS[name]).open(newline="") as file:
        for row in csv.DictReader(file):
            analysis = retivas.analyze(options.data / name / row["image"], model=options.model)
            strict = dict(measure(replace(analysis.findings, protocol="strict")))
            yield dict(analysis) | row | {"of": (row["subject"], row["eye"]), "strict": strict}


def groups(sets):
    cropped = {row["of"] for row in sets["MEXICO-DME"] if row["field_diameter_px"] > SQUARE_CROP_PX}
    return {
        "RIDB": sets["RIDB"],
        "RIDB, test": [row for row in sets["RIDB"] if row["split"] == "test"],
        "MEXICO-DME": [row for row in sets["MEXICO-DME"] if row["of"] not in cropped],
        "MEXICO-DME, crops": [row for row in sets["MEXICO-DME"] if row["of"] in cropped],
        "MFIDDR": [row for row in sets["MFIDDR"] if row["field"] in ("macula", "disc")],
        "GRAPE": sets["GRAPE"],
    }


def repeats(rows, column, protocol=None):
    values = ((row["of"], row[protocol] if protocol else row) for row in rows)
    return repeatability((eye, found[column], found[f"{column}_sd"]) for eye, found in values)


def print_repeats(chosen):
    figures = {
        "Within-eye SD, %": lambda found: f"{found.within_eye_sd_pct:.2f}",
        "ICC": lambda found: f"{found.icc:.2f}",
        "With a value, %": lambda found: f"{100 * found.share_with_value:.0f}",
        "Within one uncertainty, %": lambda found: f"{100 * found.within_one:.0f}",
        "Within two, %": lambda found: f"{100 * found.within_two:.0f}",
    }
    for title, figure in figures.items():
        # GRAPE's cameras differ in scale, so its pixels cannot be compared.
        lines = [
            [
                column,
                *(
                    "" if name == "GRAPE" and "_px" in column else figure(repeats(rows, column))
                    for name, rows in chosen.items()
                ),
            ]
            for column in (*CALIBRES, *TEMPORAL, *SHAPES)
        ]
        table([title, *(f"{name} ({len(rows)})" for name, rows in chosen.items())], lines)


def print_strict(chosen):
    lines = []
    for name in ("RIDB", "MEXICO-DME", "GRAPE"):
        rows = chosen[name]
        both = np.array([[[row["strict"][c], row[c]] for c in CALIBRES] for row in rows], float)
        changes, found = 100 * np.log(both[..., 0] / both[..., 1]), repeats(rows, "avr", "strict")
        figures = *np.nanmean(changes, axis=0), np.nanstd(changes[:, 2]), found.within_eye_sd_pct
        lines.append([name, f"{100 * found.share_with_value:.0f}", *(f"{figure:.1f}" for figure in figures)])
    table(
        ["Strict", "With AVR, %", *(f"{c}, % above" for c in CALIBRES), "SD of that, AVR", "Within-eye SD, AVR"], lines
    )


def print_fields(rows):
    """Each of MFIDDR's other fields against the one that is centred on the disc."""
    centred, lines = {row["of"]: row for row in rows if row["field"] == "disc"}, []
    for fields in (("macula",), ("upper", "lower")):
        for column in (*CALIBRES, *TEMPORAL):
            pairs = [(row, centred[row["of"]]) for row in rows if row["field"] in fields]
            values = np.array([[one[c] for one in pair for c in (column, f"{column}_sd")] for pair in pairs], float)
            own, own_sd, other, other_sd = values[np.isfinite(values).all(axis=1)].T
            off = np.abs(own - other) > np.maximum(0.05 * other, 2 * np.hypot(own_sd, other_sd))
            bias = f"{100 * np.log(own / other).mean():+.1f}"
            lines.append([" and ".join(fields), column, len(pairs), len(own), bias, off.sum()])
    table(["Field", "Column", "Photographs", "With a value", "Bias, %", "Off by 5% and two uncertainties"], lines)


def print_next_visit(rows, column):
    visits = {}
    for row in sorted(rows, key=lambda row: int(row["visit"])):
        visits.setdefault(row["of"], []).append(row[column])
    pairs = np.array([values[:2] for values in visits.values() if len(values) > 1 and None not in values[:2]])
    table(["First and next visit", "Eyes", "Pearson"], [[column, len(pairs), float(np.corrcoef(pairs.T)[0, 1])]])


def report(sets):
    chosen = groups(sets)
    print_repeats(chosen)
    print_strict(chosen)
    print_fields(sets["MFIDDR"])
    print_next_visit(sets["GRAPE"], "fractal_dimension")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    report({name: list(rows_of(options, name)) for name in MANIFESTS})
