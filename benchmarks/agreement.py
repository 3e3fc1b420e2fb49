"""Values from our labels against those from the experts'; fellow eyes; and calibres beside adult values."""

import numpy as np
from common import arguments, examples, icc, table

import retivas
from retivas.datasets import open_dataset

NAMES = ("crae_um", "crve_um", "avr", "tortuosity_artery", "tortuosity_vein")


def numbers(options, image, **given):
    found = retivas.analyze(image, model=options.model, microns_per_pixel="disc", **given).measurements
    return np.array([found[name].value for name in NAMES], float)


def agreement(pairs, *columns):
    """For each column of (N, 2, M) pairs: the ICC over those that have both values, and their number."""
    kept = (pairs[np.isfinite(pairs[..., k]).all(axis=1), :, k] for k in map(NAMES.index, columns))
    return [f"{icc(*both.T):.2f} ({len(both)} of {len(pairs)})" for both in kept]


def main():
    options = arguments(__doc__).parse_args()
    sets = {name: open_dataset(options.data / name).examples for name in ("DRIVE", "CHASE_DB1", "HRF", "ORVS")}
    ours = {e.image: numbers(options, e.image) for e in (*sum(sets.values(), ()), *examples(options, "AVRDB"))}
    hrf = sets.pop("HRF")
    sets |= {
        f"HRF, {name}": [e for e in hrf if e.name.endswith(end)] for name, end in (("healthy", "h"), ("diabetic", "dr"))
    }
    rows = []
    for name, chosen in sets.items():
        values = np.array([ours[example.image] for example in chosen]).T
        spreads = (
            f"{np.nanmean(v):.{d}f} ± {np.nanstd(v, ddof=1):.{d}f}" for v, d in zip(values, (0, 0, 2), strict=False)
        )
        rows.append([name, f"{np.isfinite(values[2]).sum()} of {len(chosen)}", *spreads])
    table(["Set", "With AVR", "CRAE, µm", "CRVE, µm", "AVR"], rows)

    fellows = np.array([ours[example.image] for example in sets["CHASE_DB1"]]).reshape(-1, 2, len(NAMES))
    table(["ICC(A,1)", *NAMES[:3]], [["Fellow eyes of CHASE_DB1", *agreement(fellows, *NAMES[:3])]])
    rows = []
    for name in ("RITE", "HRF-AV", "AVRDB"):
        pairs = np.array([[ours[e.image], numbers(options, e.image, av_mask=e.av)] for e in examples(options, name)])
        rows.append([name, *agreement(pairs, *NAMES[2:])])
    table(["ICC(A,1) against the experts' labels", *NAMES[2:]], rows)


if __name__ == "__main__":
    main()
