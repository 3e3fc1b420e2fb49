"""AVR from our labels against the experts'; fellow eyes; calibres beside adult values; who is ungradable."""

import numpy as np
from common import arguments, calibres, examples, icc, table

import retivas
from retivas.datasets import open_dataset
from retivas.measure.suite import DISC_MICRONS


def against_experts(options, ours):
    rows, pooled = [], []
    for name in ("RITE", "HRF-AV"):
        chosen = examples(options, name)
        pairs = np.array(
            [
                [ours[e.image][1][0], calibres(retivas.analyze(e.image, av_mask=e.av, model=options.model))[0]]
                for e in chosen
            ]
        )
        pooled.append(pairs)
    for name, pairs in zip(("RITE", "HRF-AV", "both"), [*pooled, np.concatenate(pooled)], strict=True):
        both = pairs[np.isfinite(pairs).all(axis=(1, 2))]
        difference = both[:, 0, 2] - both[:, 1, 2]
        rows.append(
            [name, f"{len(both)} of {len(pairs)}", icc(*both[..., 2].T), difference.mean(), difference.std(ddof=1)]
        )
    table(["Labels", "Eyes with both", "ICC(A,1) of AVR", "Mean difference", "Its SD"], rows)


def main():
    options = arguments(__doc__).parse_args()
    ours, rows = {}, []
    for name in ("DRIVE", "CHASE_DB1", "HRF", "ORVS"):
        chosen = open_dataset(options.data / name).examples
        for example in chosen:
            analysis = retivas.analyze(example.image, model=options.model)
            disc = analysis.landmarks.disc
            scale = DISC_MICRONS / disc.diameter_px if disc else np.nan
            ours[example.image] = analysis.status, calibres(analysis), scale
        status, values, scale = zip(*(ours[example.image] for example in chosen), strict=True)
        values = np.array(values)[:, 0]
        values[:, :2] *= np.array(scale)[:, None]
        spreads = [
            f"{np.nanmean(v):.{d}f} ± {np.nanstd(v, ddof=1):.{d}f}" for v, d in zip(values.T, (0, 0, 2), strict=True)
        ]
        rows.append([name, len(chosen), status.count("ungradable"), np.isfinite(values[:, 2]).sum(), *spreads])
        if name == "CHASE_DB1":
            fellows = values.reshape(-1, 2, 3)
    table(["Set", "Photographs", "Ungradable", "With AVR", "CRAE, µm", "CRVE, µm", "AVR"], rows)

    fellows = fellows[np.isfinite(fellows).all(axis=(1, 2))]
    rows = [[name, len(fellows), icc(*fellows[..., k].T)] for k, name in enumerate(("CRAE", "CRVE", "AVR"))]
    table(["Fellow eyes of CHASE_DB1", "Children", "ICC(A,1)"], rows)
    against_experts(options, ours)


if __name__ == "__main__":
    main()
