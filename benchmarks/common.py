"""What the validation scripts share."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from retivas.datasets import open_dataset

cv2.setNumThreads(1)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds DRIVE, HRF and the other data sets")
    parser.add_argument("--model", default="default")
    parser.add_argument("--split", choices=["test", "training"], default="test")
    parser.add_argument("--every", type=int, default=1, help="use every Nth photograph")
    return parser


def examples(options, *names):
    return [e for name in names for e in getattr(open_dataset(options.data / name), options.split)[:: options.every]]


def table(header, rows):
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def icc(first, second):
    """ICC(A,1): two-way, absolute agreement, single measures (McGraw and Wong 1996)."""
    ratings = np.column_stack([first, second])
    n = len(ratings)
    rows, columns = 2 * ratings.mean(axis=1).var(ddof=1), n * ratings.mean(axis=0).var(ddof=1)
    error = np.diff(ratings).var(ddof=1) / 2
    return float((rows - error) / (rows + error + 2 * (columns - error) / n))
