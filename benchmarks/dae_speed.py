"""CPU seconds that a `dae` model takes on a photograph, on one thread.

python benchmarks/dae_speed.py data/DRIVE/test/images/01_test.tif [--model FILE]
"""

import argparse
import statistics
import time

import cv2

from retivas.fundus import prepare
from retivas.images import read_photograph
from retivas.model import load_model
from retivas.segment.patches import segment_patches

REPEATS = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph")
    parser.add_argument("--model", default="dae")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    model, pixels = load_model(arguments.model), read_photograph(arguments.photograph).pixels
    finding, segmenting = [], []
    for _ in range(REPEATS):
        start = time.process_time()
        fundus = prepare(pixels)
        middle = time.process_time()
        mask = segment_patches(fundus, model).mask
        finding.append(middle - start)
        segmenting.append(time.process_time() - middle)
    print(f"{mask.shape[1]} x {mask.shape[0]}, median of {REPEATS} runs")
    print(f"finding the field: {statistics.median(finding):.3f} CPU s")
    print(f"segmenting:        {statistics.median(segmenting):.3f} CPU s")


if __name__ == "__main__":
    main()
