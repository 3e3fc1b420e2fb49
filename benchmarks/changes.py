"""What `retivas compare` finds in real repeats, in series with a planted narrowing, and across cameras.

    python benchmarks/changes.py DATA RUNS [--only repeats|planted|cameras|strangers]

Each set is analysed into a folder under RUNS, where a later call finds it done.
"""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from changed_copies import with_widths_scaled
from common import arguments, table
from PIL import Image

import retivas
from retivas.store import read_analysis
from retivas.study.registration import Centrelines, register

CALIBRES = ("crae", "crve", "avr")
OTHERS = ("tortuosity_artery", "tortuosity_vein", "vessel_density", "fractal_dimension")
NARROWING = 0.98
YEARS_APART = {"RIDB": 1, "MEXICO-DME": 4}
"""So that both sets' series span four years."""
STRANGERS = 100


def listed(options, name):
    """A set's manifest, in which each visit comes some years after the last."""
    rows = pd.read_csv(options.data / name / "repeats.csv", dtype=str)
    rows["years"] = (rows.visit.astype(int) - 1) * YEARS_APART.get(name, 1)
    dates = [f"{2010 + years}-06-01" for years in rows.years]
    return rows.assign(id=rows.image, image=[options.data / name / image for image in rows.image], date=dates)


def compared(options, name, rows):
    out = options.runs / name
    retivas.analyze_cohort(manifest=rows, out=out, model=options.model, workers=1)
    retivas.compare(out, workers=1)
    return out


def repeats(options):
    groups = {}
    for name in ("MEXICO-DME", "RIDB", "GRAPE"):
        rows = listed(options, name)
        pairs = retivas.read_results(compared(options, name, rows), "changes")
        pairs["split"] = pairs.follow_up.map(rows.set_index("id").split)
        for (split, other), own in pairs.groupby(["split", pairs["flags"].str.contains("camera_changed", na=False)]):
            groups[f"{name}, {split}{', another camera' * bool(other)}"] = own
    lines = []
    for (title, pairs), name in itertools.product(groups.items(), (*CALIBRES, *OTHERS)):
        change, sd = pairs[f"{name}_change_pct"].dropna(), pairs[f"{name}_change_pct_sd"].dropna()
        shares = len(change) / len(pairs), np.mean(abs(change) <= 2 * sd)
        sizes = np.sqrt(np.mean(change**2)), change.mean(), abs(change).max(), sd.median()
        counts = len(pairs), sum(pairs.status == "unmatched")
        lines.append([title, name, *counts, *(f"{size:.2f}" for size in sizes), *(f"{100 * s:.0f}" for s in shares)])
    header = ["RMS, %", "Mean", "Worst", "Median uncertainty", "With a value, %", "Within two, %"]
    table(["Pairs", "Change of", "Number", "Unmatched", *header], lines)


def planted(options):
    """Each repeat stands for a later visit, with every vessel narrowed by its years, or not at all."""
    lines = []
    series = {name: listed(options, name) for name in YEARS_APART}
    # RIDB's vessels widen from its first flash to its last, which a random order spreads over the years.
    rows, random = series["RIDB"], np.random.default_rng(0)
    order = rows.groupby(["subject", "eye"]).image.transform(lambda own: random.permutation(own.index)).astype(int)
    series["RIDB-shuffled"] = rows.assign(image=rows.image[order].to_numpy())
    for name, rows in series.items():
        folder = options.runs / f"{name}-narrowed-photographs"
        folder.mkdir(parents=True, exist_ok=True)
        narrowed = rows.copy()
        for place, row in rows[rows.years > 0].iterrows():
            if not (path := folder / f"{place}.png").is_file():
                found = retivas.analyze(row.image, model=options.model)
                pixels = with_widths_scaled(found, NARROWING**row.years) if len(found.graph) else found.fundus.pixels
                Image.fromarray(pixels).save(path, compress_level=1)
            narrowed.loc[place, "image"] = path
        for run, manifest, truth in ((name, rows, 0), (f"{name}-narrowed", narrowed, 100 * (NARROWING - 1))):
            trends = retivas.read_results(compared(options, run, manifest), "trends")
            for calibre in CALIBRES:
                slope, sd = trends[f"{calibre}_pct_per_year"].dropna(), trends[f"{calibre}_pct_per_year_sd"].dropna()
                true = truth * (calibre != "avr") + 0
                sizes = slope.mean(), slope.std(), slope[abs(slope - true).idxmax()], sd.median()
                within = f"{100 * np.mean(abs(slope - true) <= 2 * sd):.0f}"
                lines.append([run, calibre, f"{true:.0f}", len(slope), *(f"{size:.2f}" for size in sizes), within])
    header = ["Eyes", "Mean slope", "SD", "Worst", "Median uncertainty", "Within two, %"]
    table(["Series", "Calibre", "Planted, % a year", *header], lines)


def cameras(options):
    """GRAPE is given the scales that `summarize` prints, and its calibres in microns are set beside `compare`."""
    rows = listed(options, "GRAPE")
    out = compared(options, "GRAPE", rows)
    pairs, found = retivas.read_results(out, "changes"), retivas.summarize(out).cameras
    results, lines = retivas.read_results(out).set_index("id"), []
    taken = {end: pairs[end].map(results.camera) for end in ("baseline", "follow_up")}
    for (first, second), own in pairs.groupby([*taken.values()]):
        for name in CALIBRES[:2] if first != second else ():
            row = [f"{first} to {second}", name]
            for scale in (lambda camera: camera.microns_per_pixel, lambda camera: 1 / camera.disc_diameter_px):
                microns = results[f"{name}_px"] * results.camera.map({camera.name: scale(camera) for camera in found})
                change = 100 * (own.follow_up.map(microns) / own.baseline.map(microns) - 1).astype(float)
                both = change.notna() & own[f"{name}_change_pct"].notna()
                row.append(f"{change[both].mean():.1f}")
            lines.append([*row, f"{own[f'{name}_change_pct'][both].mean():.1f}", both.sum()])
    table(
        ["Cameras", "Calibre", "Mean change in microns, %", "With each camera's own discs", "By compare", "Pairs"],
        lines,
    )
    print(retivas.read_results(out, "cameras").to_string(), "\n")


def strangers(options):
    """Other people's eyes of the same side and set, which are the likeliest to be taken for one."""
    pairs = []
    for name in ("MEXICO-DME", "RIDB", "GRAPE"):
        results = retivas.read_results(compared(options, name, listed(options, name)))
        for _, own in results[results.status == "ok"].drop_duplicates(["subject", "eye"]).groupby("eye"):
            pairs += itertools.combinations([options.runs / name / folder for folder in own.folder], 2)
    chosen = [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))[:STRANGERS]]
    lines = ((Centrelines(read_analysis(folder, vessel_map=False).findings) for folder in pair) for pair in chosen)
    print(f"Pairs of different eyes that were matched: {sum(bool(register(*pair)) for pair in lines)} of {len(chosen)}")


def main():
    parts = {part.__name__: part for part in (repeats, planted, cameras, strangers)}
    parser = arguments(__doc__)
    parser.add_argument("runs", type=Path, help="the folder for the analyses")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    options.data, options.runs = options.data.resolve(), options.runs.resolve()
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
