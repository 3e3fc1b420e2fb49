"""How far each region's density moves when a photograph is turned by 12 degrees."""

import time
from collections import defaultdict

import cv2
import numpy as np
from common import arguments, examples, table

import retivas
from retivas.images import read_photograph
from retivas.store import region_rows

DEGREES = 12


def turned(pixels):
    height, width = pixels.shape[:2]
    side = round(1.15 * max(height, width))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), DEGREES, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(pixels, turn, (side, side), flags=cv2.INTER_CUBIC)


def main():
    options = arguments(__doc__).parse_args()
    changes, seconds = defaultdict(list), []
    for example in examples(options, "DRIVE", "HRF"):
        pixels, densities = read_photograph(example.image).pixels, []
        for analysis in (retivas.analyze(each, model=options.model) for each in (pixels, turned(pixels))):
            start, rows = time.process_time(), region_rows(analysis)
            seconds.append(time.process_time() - start)
            densities.append([r for r in rows if (r["vessels"], r["measurement"]) == ("all", "vessel_density")])
        for before, after in zip(*densities, strict=True):
            if before["value"] and after["value"] is not None:
                changes[before["region"]].append((before["value"], 100 * abs(after["value"] / before["value"] - 1)))
    lines = []
    for name, own in changes.items():
        (density, median), (_, high) = np.percentile(own, [50, 90], axis=0)
        lines.append([name, len(own), float(density), f"{median:.1f}", f"{high:.1f}"])
    table(["Region", "Eyes", "Median density", "Median change, %", "90th percentile"], lines)
    print(f"Median CPU seconds for one photograph's regions: {np.median(seconds):.2f}")


if __name__ == "__main__":
    main()
