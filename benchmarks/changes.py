"""What `retivas compare` finds between real repeats, different eyes, and vessels that were made wider.

    python benchmarks/changes.py DATA RUNS [--fit]

Each set is analysed into a folder under RUNS, where a later call finds it done. `--fit` instead fits the uncertainty of
a change on the training rows, and writes it into the package.
"""

import itertools
import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, examples, table
from degradations import widen
from repeatability import SQUARE_CROP_PX

import retivas
from retivas.store import analysis_files
from retivas.study.change.measure import measure_change
from retivas.study.change.task import compare_pair, stored_findings
from retivas.study.change.uncertainty import WEIGHTS_FILE, Estimate
from retivas.study.pairs import Pair
from retivas.study.registration import register
from retivas.study.registration.centrelines import Centrelines
from retivas.study.subjects import Subjects
from retivas.training.errors.variance import most_likely

NAMES = ("crae", "crve", "avr", "tortuosity_artery", "tortuosity_vein", "vessel_density")
STRANGERS = 300
WIDENED = 30
VISITS_WEIGHT = 0.3
"""GRAPE's visits hold real change too, so they count for less in the fit than repeats of one day."""
BLUR_UNKNOWN = {"crae": 0.045**2, "crve": 0.03**2, "avr": 0.02**2, "vessel_width": 0.06**2}
"""What the widths of release 0.5.0 add: on MEXICO-DME's pairs their changes are 4.8%, 3.3% and 3.1%."""


def eyes_of(options):
    """Each eye's set, folder and rows, in order of visit."""
    for name in ("RIDB", "MEXICO-DME", "GRAPE"):
        out = options.runs / name
        if not (out / "results.csv").is_file():
            retivas.analyze_cohort(manifest=options.data / name / "repeats.csv", out=out, model=options.model)
        for _, rows in Subjects(out).grouped(["split", "camera", "field_diameter_px"]):
            for side in sorted({row["eye"] for row in rows}):
                own = [row for row in rows if row["eye"] == side]
                cropped = any(float(row["field_diameter_px"] or 0) > SQUARE_CROP_PX for row in own)
                yield f"{name}, crops" if name == "MEXICO-DME" and cropped else name, out, own


def compared(out, rows, every_pair=False):
    """Each later photograph with its baseline, and their change: None if either is unusable, False if unmatched."""
    usable = {row["id"]: Centrelines(stored_findings(out, row)) for row in rows if row["status"] == "ok"}
    first = next((row for row in rows if row["id"] in usable), rows[0])
    for old, new in itertools.combinations(rows, 2) if every_pair else ((first, r) for r in rows if r is not first):
        if old["id"] in usable and new["id"] in usable:
            registration = register(usable[old["id"]], usable[new["id"]])
            yield old, new, registration is not None and measure_change(registration)
        else:
            yield old, new, None


def repeats(eyes):
    groups = defaultdict(list)
    for name, out, rows in eyes:
        for old, new, change in compared(out, rows):
            camera = f", {'same' if old['camera'] == new['camera'] else 'other'} camera" if name == "GRAPE" else ""
            groups[name + camera].append(change)
            if new["split"] == "test":
                groups[f"{name}{camera}, test"].append(change)
    for title, changes in sorted(groups.items()):
        lines = []
        for name in NAMES:
            found = [e for change in changes if change and isinstance(e := change.estimates[name], Estimate)]
            pct, sd = np.array([(e.pct, e.pct_sd) for e in found]).reshape(-1, 2).T
            shares = len(found) / len(changes), np.mean(abs(pct) <= sd), np.mean(abs(pct) <= 2 * sd)
            sizes = np.sqrt(np.mean(pct**2)), pct.mean(), np.median(sd)
            lines.append([name, *(f"{size:.2f}" for size in sizes), *(f"{100 * share:.0f}" for share in shares)])
        heading = f"{title}: {len(changes)} pairs, {changes.count(False)} unmatched, {changes.count(None)} ungradable"
        header = ["RMS, %", "Mean", "Median uncertainty", "With a value, %", "Within one, %", "Within two, %"]
        table([heading, *header], lines)


def strangers(eyes):
    """Other people's eyes of the same side and set, which are the likeliest to be taken for one."""
    alike = defaultdict(list)
    for name, out, rows in eyes:
        alike[name, rows[0]["eye"]] += [(out, row) for row in rows if row["status"] == "ok"][:1]
    pairs = [pair for group in alike.values() for pair in itertools.combinations(group, 2)]
    chosen = [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))[:STRANGERS]]
    matched = sum(register(*(stored_findings(*photograph) for photograph in pair)) is not None for pair in chosen)
    print(f"Pairs of different eyes that were matched: {matched} of {len(chosen)}\n")


def widened(options, eyes):
    """The second photograph of a real pair, with every vessel stretched to 10% wider."""
    found = []
    for _, out, rows in [eye for eye in eyes if eye[0] == "MEXICO-DME"][:WIDENED]:
        if rows[0]["status"] == rows[1]["status"] == "ok":
            second = retivas.analyze(options.data / "MEXICO-DME" / rows[1]["id"], model=options.model)
            wider = retivas.analyze(widen(second), model=options.model)
            registration = None if wider.status != "ok" else register(stored_findings(out, rows[0]), wider.findings)
            estimates = measure_change(registration).estimates if registration else {}
            found.append([getattr(estimates.get(name), "pct", np.nan) for name in NAMES[:2]])
    medians = " and ".join(f"{median:.1f}%" for median in np.nanmedian(found, axis=0))
    print(f"Median change of arteries and veins that were made 10% wider, in {len(found)} real pairs: {medians}\n")


def timed(options):
    """One pair of 8 megapixels, from its folders to its record."""
    out, rows = options.runs / "timed", []
    for example in examples(options, "HRF")[:2]:
        (out / example.name).mkdir(parents=True, exist_ok=True)
        for name, content in analysis_files(retivas.analyze(example.image, model=options.model)).items():
            (out / example.name / name).write_bytes(content)
        rows.append(defaultdict(str, id=example.name, folder=example.name, status="ok"))
    for kind, follow_up in (("one eye", rows[0]), ("different eyes", rows[1])):
        start = time.process_time()
        for _ in range(5):
            compare_pair(Pair(out, rows[:1], follow_up))
        print(f"CPU seconds for a pair of 8 megapixels, of {kind}: {(time.process_time() - start) / 5:.2f}")


def disc_scale(options):
    """What a scale from each eye's own disc does to a real difference between groups. HRF has one camera."""
    found = defaultdict(list)
    for path in sorted((options.data / "HRF/images").iterdir()):
        if (group := path.stem.partition("_")[2]) in ("h", "dr"):
            analysis = retivas.analyze(path, model=options.model)
            if analysis["crae_px"]:
                found[group].append([analysis["crae_px"], analysis["crae_px"] / analysis["disc_diameter_px"]])
    one, own = 100 * (np.mean(found["dr"], axis=0) / np.mean(found["h"], axis=0) - 1)
    counts = f"{len(found['dr'])} diabetic eyes against {len(found['h'])} healthy ones"
    print(f"CRAE of HRF's {counts}: {one:+.1f}% with one scale, {own:+.1f}% with each eye's own disc")


def fit(eyes):
    seen = defaultdict(list)
    for name, out, rows in eyes:
        if rows[0]["split"] == "training":
            # Each eye counts by its photographs, not by its pairs.
            weight = (VISITS_WEIGHT if name == "GRAPE" else 1) * 2 / len(rows) ** 1.5
            for change in filter(None, (change for *_, change in compared(out, rows, every_pair=True))):
                of_vessels = (found for vessel in change.vessels for found in (vessel.width, vessel.tortuosity))
                for found in (*change.found.values(), *of_vessels):
                    if isinstance(found, Estimate):
                        seen[found.family].append((weight, found.log_ratio**2, found.terms))
    weights = {family: most_likely(*zip(*found, strict=True)) for family, found in sorted(seen.items())}
    for family, variance in BLUR_UNKNOWN.items():
        weights[family]["blur_unknown"] = round(variance, 6)
    kept = {family: {term: weight for term, weight in terms.items() if weight} for family, terms in weights.items()}
    WEIGHTS_FILE.write_text(json.dumps(kept, indent=1) + "\n")


def main():
    parser = arguments(__doc__)
    parser.add_argument("runs", type=Path, help="the folder for the analyses")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    eyes = list(eyes_of(options))
    if options.fit:
        fit(eyes)
        return
    repeats(eyes)
    strangers(eyes)
    widened(options, eyes)
    timed(options)
    disc_scale(options)


if __name__ == "__main__":
    main()
