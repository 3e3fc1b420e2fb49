"""Our thinning and neighbour search against the libraries' own, with what importing those costs a cold start."""

import subprocess
import sys
import time
from timeit import Timer

from common import table
from scipy.spatial import KDTree
from skimage import data, morphology

import retivas
from retivas.core.nearby import pairs_within
from retivas.graph.thinning import thin


def milliseconds(call):
    return f"{1000 * min(Timer(call, timer=time.process_time).repeat(5, 1)):.1f}"


def to_import(module):
    """After NumPy and OpenCV, which an analysis loads in any case."""
    code = f"import time, numpy, cv2; t = time.process_time(); import {module}; print(time.process_time() - t)"
    return f"{1000 * float(subprocess.check_output([sys.executable, '-c', code])):.0f}"


if __name__ == "__main__":
    analysis = retivas.analyze(data.retina())
    mask = analysis.findings.frame.to_working(analysis.vessels) > 0.5
    points, reach = analysis.graph.points, analysis.findings.frame.side / 16
    tips = points[analysis.graph.end_point]
    skimage_import = to_import("skimage.morphology._skeletonize")
    rows = [
        ["Thinning, ours", milliseconds(lambda: thin(mask)), 0],
        ["skimage.morphology.skeletonize", milliseconds(lambda: morphology.skeletonize(mask)), skimage_import],
        ["skimage.morphology.thin", milliseconds(lambda: morphology.thin(mask)), skimage_import],
        ["Neighbour search, ours", milliseconds(lambda: pairs_within(points, tips, reach)), 0],
        [
            "scipy.spatial.KDTree",
            milliseconds(lambda: KDTree(points).sparse_distance_matrix(KDTree(tips), reach, output_type="ndarray")),
            to_import("scipy.spatial"),
        ],
    ]
    table(["Routine", "CPU ms for one photograph", "CPU ms to import"], rows)
