"""How far a camera moves the numbers: photographs against changed copies of themselves."""

import cv2
import numpy as np
from common import arguments, examples, table
from scipy.spatial import KDTree

import retivas
from retivas import store
from retivas.core import curves

SETS = ("ORVS", "CHASE_DB1", "HRF", "AVRDB")
COLUMNS = ("crae_px", "crve_px", "avr", "vessel_density", "fractal_dimension", "tortuosity", "branch_count")


def blur(share):
    return lambda a: cv2.GaussianBlur(a.fundus.pixels, (0, 0), share * a.landmarks.disc.diameter_px)


def sharpen(analysis):
    return cv2.addWeighted(analysis.fundus.pixels, 2, blur(0.01)(analysis), -1, 0)


def jpeg(pixels, quality):
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1]


def shrink(analysis):
    zoom = 512 / analysis.findings.frame.side
    return jpeg(cv2.resize(analysis.fundus.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), 90)


def within_field(change):
    return lambda a: (change(a.fundus.pixels.astype(np.float32)) * a.fundus.field[..., None]).clip(0, 255).astype("u1")


def cut_nasally(analysis):
    """The field ends 1.5 radii nasal of the disc's centre."""
    disc, pixels = analysis.landmarks.disc, analysis.fundus.pixels.copy()
    nasal = (np.arange(pixels.shape[1]) - disc.column) * (1 if analysis.landmarks.eye == "right" else -1)
    pixels[:, nasal > 1.5 * disc.radius_px] = 0
    return pixels


def widen(analysis):
    """Every vessel 10% wider: the picture is stretched away from the centrelines, less and less beyond their edges."""
    graph, pixels = analysis.graph, analysis.fundus.pixels
    places = np.indices(pixels.shape[:2], np.float32)
    near = cv2.dilate(analysis.vessels.view(np.uint8), np.ones((2 * int(2 * graph.radius_px.max()) + 1,) * 2, "u1")) > 0
    nearest = KDTree(graph.points).query(places[:, near].T)[1]
    normals = curves.normals(graph.points, graph.starts)[nearest]
    across = ((places[:, near].T - graph.points[nearest]) * normals).sum(axis=1)
    fading = np.clip(2 - np.abs(across) / (1.6 * graph.radius_px[nearest]), 0, 1)
    places[:, near] -= (normals * (across * (1 - 1 / 1.1) * fading)[:, None]).T
    return cv2.remap(pixels, places[1], places[0], cv2.INTER_CUBIC)


CHANGES = {
    "Mirrored": lambda a: a.fundus.pixels[:, ::-1],
    "Blur of 1% of the disc's diameter": blur(0.01),
    "Blur of 2%": blur(0.02),
    "Unsharp mask": sharpen,
    "Field of 512 px, JPEG 90": shrink,
    "JPEG 50": lambda a: jpeg(a.fundus.pixels, 50),
    "Haze of 60%": within_field(lambda p: 0.4 * p + 0.6 * np.float32([170, 120, 90])),
    "Noise of 8 levels": within_field(lambda p: p + 8 * np.random.default_rng(0).standard_normal(p.shape, np.float32)),
    "Cut 1.5 radii nasal of the disc": cut_nasally,
    "Every vessel 10% wider": widen,
}


def numbers(analysis, zoom=1.0):
    row = store.values(analysis)
    return np.array([row[name] for name in (*COLUMNS, "quality")], float) / [zoom, zoom, *[1] * (len(COLUMNS) - 1)]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--only", default="", help="only the changes whose names hold one of these words")
    options = parser.parse_args()
    found = {name: [] for name in CHANGES if any(word in name for word in options.only.split() or [""])}
    for example in examples(options, *options.sets):
        original = retivas.analyze(example.image, model=options.model)
        if original.measurements["avr"].value is None:
            continue
        before = numbers(original)
        for name, rows in found.items():
            if name.startswith("Cut") and (
                original.measurements["zone_coverage"].value < 0.95 or not original.landmarks.eye
            ):
                continue
            copy = CHANGES[name](original)
            after = numbers(retivas.analyze(copy, model=options.model), len(copy) / len(original.av))
            rows.append([*100 * (after / before - 1)[:-1], after[-1]])
    lines = []
    for name, rows in found.items():
        rows = np.array(rows)
        typical = (np.nanmean if name.startswith("Cut") else np.nanmedian)(rows, axis=0)
        changes = (f"{change:+.1f}" for change in typical[:-1])
        lines.append([name, *changes, f"{typical[-1]:.2f}", f"{np.isfinite(rows[:, 2]).sum()} of {len(rows)}"])
    table(["Median change, % (mean for the cut)", *COLUMNS, "Quality", "With AVR"], lines)


if __name__ == "__main__":
    main()
