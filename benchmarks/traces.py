"""How well a trace keeps to a real artery, and whether a line over bare retina can enter an equivalent.

Each artery that enters CRAE is removed from the model's result and traced across zone B. The arteries are the experts'
in RITE and HRF-AV, and the model's own in GRAPE, which has no labels. The simulated grader clicks both ends, off by a
quarter of the width, and adds a click where the line strays most, up to four in all.
"""

import io

import cv2
import numpy as np
from common import arguments, examples, table
from PIL import Image
from scipy.spatial import KDTree

import retivas
from retivas import Label
from retivas.analysis.pictures import jpeg, preview
from retivas.corrections.traces import traced_widths, with_measured_width
from retivas.corrections.vessel_path import Tracer
from retivas.graph import forest_of

MOST_CLICKS, BARE_LINES = 4, 10
INNER, OUTER = 1.3, 4.0
"""In disc radii."""


def arteries(analysis):
    """The centreline and width of each artery of zone B, from near the disc outward."""
    forest, graph = forest_of(analysis.findings), analysis.graph
    for vessel in analysis.measured_vessels:
        if vessel.label == Label.ARTERY:
            points = forest.vessels[forest.vessel_of_point[vessel.points[0]]].points
            radii = forest.ruler.radii(graph.points[points])
            points = points[(np.maximum.accumulate(radii) > INNER) & (np.maximum.accumulate(radii) < OUTER)]
            if len(points) * graph.spacing_px > forest.ruler.radius_px:
                steps = np.linspace(0, len(points) - 1, 4 * len(points))  # also fills the gaps at crossings
                line = np.column_stack([np.interp(steps, range(len(points)), axis) for axis in graph.points[points].T])
                yield line, vessel.width_px


def without(av, line, width):
    """The map without the artery along a line."""
    stroke = np.zeros_like(av)
    cv2.polylines(stroke, [line[:, ::-1].round().astype(np.int32)], False, 1, round(2 * width))
    return np.where((stroke > 0) & (av != Label.VEIN), np.uint8(Label.VEIN) * (av == Label.CROSSING), av)


def contrast(picture, zoom, line, width):
    """By what share the artery's middle is darker in green than the retina on each side."""
    normals = np.gradient(line, axis=0)[:, ::-1] * (1, -1)
    normals /= np.hypot(*normals.T)[:, None] + 1e-9
    places = (((line + side * 1.3 * width * normals) * zoom).round().astype(int) for side in (-1, 0, 1))
    left, middle, right = (picture[..., 1][tuple(p.clip(0, np.subtract(picture.shape[:2], 1)).T)] for p in places)
    return 1 - middle.mean() / (left.mean() / 2 + right.mean() / 2)


def trace(tracer, av, line, width, rng):
    """The clicks that it took to stay within a width of the artery, or None; and the last way."""
    clicks = {at: line[at] + rng.normal(0, width / 4, 2) for at in (0, len(line) - 1)}
    while True:
        way = tracer.follow(
            np.clip([clicks[at] for at in sorted(clicks)], 0, np.subtract(av.shape, 1)), av, Label.ARTERY
        )
        drawn = way.line[:, 1::-1]
        missed = KDTree(drawn).query(line)[0]
        if max(missed.max(), KDTree(line).query(drawn)[0].max()) <= width:
            return len(clicks), way
        if len(clicks) == MOST_CLICKS or (worst := int(missed.argmax())) in clicks:
            return None, way
        clicks[worst] = line[worst] + rng.normal(0, width / 4, 2)


def width_error(way, picture, findings, width):
    """By what share a trace's width differs from the one that the result had there, or NaN if either has none."""
    graph = findings.graph
    own = KDTree(way.line[:, 1::-1]).query(graph.points)[0] < width / 2
    way = with_measured_width(way, picture, findings.field)
    if way.width_px is None or np.isfinite(graph.width_px[own]).sum() < len(way.line) / 2:
        return np.nan
    return np.nanmedian(traced_widths(way.line, picture, findings.field)[0]) / np.nanmedian(graph.width_px[own]) - 1


def bare_lines(findings, vessels, rng):
    """Pairs of clicks across zone B, with no vessel near the straight line between them."""
    disc, clear = findings.landmarks.disc, cv2.distanceTransform((findings.field & ~vessels).view(np.uint8), 2, 3)
    found = 0
    for angle, turn, inner, outer in rng.uniform((0, -0.3, 1.3, 2.8), (2 * np.pi, 0.3, 2.0, 4.0), (500, 4)):
        ends = [
            r * disc.radius_px * np.array([np.sin(a), np.cos(a)]) for r, a in ((inner, angle), (outer, angle + turn))
        ]
        line = np.linspace(*(disc.centre + ends), 200).round().astype(int)
        if (line < 0).any() or (line >= clear.shape).any() or found == BARE_LINES:
            continue
        if (gaps := clear[tuple(line.T)] / disc.radius_px).min() > 0.03 and np.quantile(gaps, 0.1) > 0.12:
            found += 1
            yield disc.centre + ends


def photographs(options):
    for name in ("RITE", "HRF-AV"):
        for example in examples(options, name):
            yield name, example.image, example.av
    rows = [row.split(",") for row in (options.data / "GRAPE" / "repeats.csv").read_text().splitlines()]
    for row in [row for row in rows if options.split in row][:: 3 * options.every]:
        yield "GRAPE", options.data / "GRAPE" / row[0], None


def cases(options):
    """Per photograph: its set, the model's findings, the copy that the editor has, its arteries and its bare lines."""
    for name, image, labels in photographs(options):
        analysis = retivas.analyze(image, model=options.model)
        if (disc := analysis.landmarks.disc) is None:
            continue
        place = disc.column, disc.row, disc.diameter_px
        truth = retivas.analyze(image, av_mask=labels, disc=place) if labels else analysis
        picture = np.array(Image.open(io.BytesIO(jpeg(preview(analysis.fundus)))))
        vessels = (analysis.findings.av > 0) | (truth.findings.av > 0)
        bare = list(bare_lines(analysis.findings, vessels, np.random.default_rng(0)))
        yield name, analysis.findings, picture, list(arteries(truth)), bare


def outcomes(clicks, way):
    followed = clicks <= MOST_CLICKS
    return clicks <= 2, followed, followed and way.shows, followed and way.measurable


def report(cases):
    traced, bare, errors, rng = [], [], [], np.random.default_rng(0)
    for name, findings, picture, lines, pairs in cases:
        tracer, zoom = Tracer(picture, findings), len(picture) / len(findings.field)
        for line, width in lines:
            clicks, way = trace(tracer, without(findings.av, line, width), line, width, rng)
            traced.append((name, contrast(picture, zoom, line, width), clicks or np.inf, way))
            errors += [width_error(way, picture, findings, width)] if clicks else []
        bare += [(name, tracer.follow(pair, findings.av, Label.ARTERY)) for pair in pairs]

    palest = np.quantile([row[1] for row in traced], 0.25)
    groups = {name: [row for row in traced if row[0] == name] for name in dict.fromkeys(row[0] for row in traced)}
    groups |= {f"Palest quarter, under {palest:.1%}": [row for row in traced if row[1] < palest], "All": traced}
    rows = [[name, len(own), *np.mean([outcomes(*row[2:]) for row in own], axis=0)] for name, own in groups.items()]
    table(["Arteries", "Number", "Followed, two clicks", "Up to four", "Also not refused", "Also measured"], rows)
    rows = [
        [name, len(own), sum(way.shows for way in own), sum(way.measurable for way in own)]
        for name in dict.fromkeys(name for name, _ in bare)
        for own in [[way for other, way in bare if other == name]]
    ]
    table(["Bare retina", "Lines", "Not refused", "Dark enough to measure"], rows)
    errors = 100 * np.array(errors)[np.isfinite(errors)]
    row = [len(errors), np.median(errors), *np.quantile(np.abs(errors), (0.5, 0.95, 1))]
    table(["Widths compared", "Median difference, %", "Median size", "95th percentile", "Largest"], [row])


if __name__ == "__main__":
    report(cases(arguments(__doc__).parse_args()))
