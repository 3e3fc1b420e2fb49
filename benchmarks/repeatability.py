"""The same eye photographed again: RIDB, MEXICO-DME's whole-field pairs and GRAPE's visits.

    python benchmarks/repeatability.py DATA RUNS

Each set is analysed into a folder under RUNS, where a later call finds it done.
"""

from pathlib import Path

from common import arguments, table
from scipy.stats import pearsonr

import retivas
from retivas.cohort.table import read_rows
from retivas.evaluation.repeatability import repeatability

IN_PIXELS = ("crae_px", "crve_px", "crae_px_temporal", "crve_px_temporal")
UNITLESS = ("avr", "avr_temporal", "tortuosity_artery", "tortuosity_vein", "vessel_density", "fractal_dimension")
SQUARE_CROP_PX = 1200
"""MEXICO-DME's pictures are 1,000 pixels wide, so a larger field is the circle around a crop."""


def rows_of(options, name):
    out = options.runs / name
    retivas.analyze_cohort(manifest=options.data / name / "repeats.csv", out=out, model=options.model)
    rows = list(read_rows(out))
    if name == "MEXICO-DME":
        cropped = {eye(row) for row in rows if float(row["field_diameter_px"] or 0) > SQUARE_CROP_PX}
        return {
            name: [r for r in rows if eye(r) not in cropped],
            f"{name}, crops": [r for r in rows if eye(r) in cropped],
        }
    return {name: rows, f"{name}, test": [row for row in rows if row["split"] == "test"]}


def eye(row):
    return row["subject"], row["eye"]


def number(cell):
    return float(cell) if cell else None


def next_visit_pearson(rows, column):
    visits = {}
    for row in sorted(rows, key=lambda row: int(row["visit"])):
        visits.setdefault(eye(row), []).append(number(row[column]))
    pairs = [values[:2] for values in visits.values() if len(values) > 1 and None not in values[:2]]
    return [column, f"{len(pairs)} of {len(visits)}", float(pearsonr(*zip(*pairs, strict=True))[0])]


def main():
    parser = arguments(__doc__)
    parser.add_argument("runs", type=Path, help="the folder for the analyses")
    options = parser.parse_args()
    for name in ("RIDB", "MEXICO-DME", "GRAPE"):
        for title, rows in rows_of(options, name).items():
            lines = []
            # GRAPE's cameras differ in scale, so its pixels cannot be compared.
            for column in (*IN_PIXELS * (name != "GRAPE"), *UNITLESS):
                found = repeatability((eye(r), number(r[column]), number(r[f"{column}_sd"])) for r in rows)
                shares = (found.share_with_value, found.within_one, found.within_two)
                lines.append([column, f"{found.within_eye_sd_pct:.2f}", found.icc, *(f"{100 * s:.0f}" for s in shares)])
            header = ["Within-eye SD, %", "ICC", "With a value, %", "Within one uncertainty, %", "Within two, %"]
            table([f"{title} ({len(rows)} photographs)", *header], lines)
            if name == "GRAPE":
                table(
                    [f"{title}: first and next visit", "Eyes", "Pearson"],
                    [next_visit_pearson(rows, "fractal_dimension")],
                )


if __name__ == "__main__":
    main()
