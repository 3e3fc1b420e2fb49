"""How far CRAE, CRVE and AVR move when one eye is mirrored, turned, resized, dimmed or padded."""

import cv2
import numpy as np
from common import arguments, calibres, examples, table

import retivas
from retivas.images import read_photograph


def rotated(pixels, degrees):
    height, width = pixels.shape[:2]
    side = round(1.15 * max(height, width))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(pixels, turn, (side, side), flags=cv2.INTER_CUBIC)


CHANGES = {
    "mirrored": (lambda p: p[:, ::-1], 1),
    "rotated 17 degrees": (lambda p: rotated(p, 17), 1),
    "resized to 75%": (lambda p: cv2.resize(p, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA), 0.75),
    "dimmed to 60%": (lambda p: cv2.convertScaleAbs(p, alpha=0.6), 1),
    "padded": (lambda p: np.pad(p, ((61, 140), (203, 30), (0, 0))), 1),
}


def main():
    options = arguments(__doc__).parse_args()
    pairs = {name: [] for name in CHANGES}
    for example in examples(options, "DRIVE", "CHASE_DB1", "HRF"):
        pixels = read_photograph(example.image).pixels
        first = calibres(retivas.analyze(pixels, model=options.model))
        if np.isfinite(first).all():
            for name, (change, zoom) in CHANGES.items():
                pairs[name].append([first, calibres(retivas.analyze(change(pixels), model=options.model), zoom)])
    pairs["all but mirrored"] = [pair for name in list(CHANGES)[1:] for pair in pairs[name]]

    rows = []
    for name, found in pairs.items():
        (before, sd), (after, _) = np.moveaxis(np.array(found), 0, 2)
        change = np.abs(after - before)
        both = np.isfinite(change).all(axis=1)
        medians, within = np.median((change / before)[both], axis=0), (change <= 2 * sd)[both].mean(axis=0)
        rows.append(
            [
                name,
                f"{both.sum()} of {len(both)}",
                *(" / ".join(f"{100 * v:.1f}" for v in x) for x in (medians, within)),
            ]
        )
    table(["Change", "Eyes", "Median change, %: CRAE / CRVE / AVR", "Within two uncertainties, %"], rows)
    print(f"Median avr_sd: {np.median(sd[:, 2]):.3f}")


if __name__ == "__main__":
    main()
