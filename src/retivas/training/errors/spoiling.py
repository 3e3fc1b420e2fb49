"""Changed copies of a photograph whose vessels have not changed: worse ones, and ones that have lost a main vessel."""

from collections.abc import Callable

import cv2
import numpy as np

from retivas.analysis.result import Analysis
from retivas.core import curves
from retivas.core.vessels import Label
from retivas.graph import forest_of
from retivas.training.widths.camera import photographed

_WIDE_VESSEL = 0.14
"""In disc radii."""

Change = Callable[[Analysis, np.random.Generator], np.ndarray]
"""It takes the analysis of a photograph that has a disc, and gives RGB pixels of the same view, perhaps fewer."""


def spoilt(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """Blurred, hazy, noisy, shadowed or small, up to and past what can be measured, or as a random camera took it."""
    changes = blurred, hazy, noisy, _shadowed, _small, _photographed, _photographed
    return changes[random.integers(len(changes))](analysis, random)


def blurred(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, radius_px = _parts(analysis)
    return _as_bytes(cv2.GaussianBlur(image, (0, 0), radius_px * 0.025 * 5 ** random.random()), field)


def hazy(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, _ = _parts(analysis)
    veil = random.uniform(1, 1.4) * np.float32(cv2.mean(image, field.view(np.uint8))[:3]) + random.uniform(0, 40)
    return _as_bytes(image + np.float32(1 - 0.04 ** random.uniform(0.25, 1)) * (veil.astype(np.float32) - image), field)


def noisy(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, radius_px = _parts(analysis)
    noise = random.standard_normal(image.shape, np.float32) * np.float32(radius_px * random.uniform(0.08, 0.5))
    return _as_bytes(image + noise, field)


def _shadowed(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, _ = _parts(analysis)
    rows, columns = np.ogrid[-1 : 1 : len(image) * 1j, -1 : 1 : image.shape[1] * 1j]
    turn = random.uniform(0, 2 * np.pi)
    light = (random.uniform(0, 0.7) - rows * np.sin(turn) - columns * np.cos(turn)) * 3
    image *= light.clip(0.04, 1)[..., None].astype(np.float32)
    return _as_bytes(image + random.standard_normal(image.shape, np.float32), field)


def _small(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, radius_px = _parts(analysis)
    zoom = min(random.uniform(14, 40) / radius_px, 1)
    return np.asarray(cv2.resize(_as_bytes(image, field), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def _photographed(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    image, field, radius_px = _parts(analysis)
    copy = photographed(_as_bytes(image, field), _WIDE_VESSEL * radius_px, random, 0)[0]
    copy *= cv2.resize(field.view(np.uint8), copy.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)[..., None]
    return copy


def overlaid(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """With its local contrast equalised, or under dark strands: the shadows of lashes, and streaks of blood."""
    image, field, radius_px = _parts(analysis)
    if random.random() < 0.4:
        light, *chroma = cv2.split(cv2.cvtColor(_as_bytes(image, field), cv2.COLOR_RGB2LAB))
        light = cv2.createCLAHE(random.uniform(1.5, 4)).apply(light)
        return _as_bytes(cv2.cvtColor(cv2.merge([light, *chroma]), cv2.COLOR_LAB2RGB), field)
    ink, along, side = np.zeros(field.shape, np.uint8), np.linspace(0, 1, 20)[:, None], analysis.findings.frame.side
    middle, turn = np.divide(field.shape[::-1], 2), random.uniform(0, 2 * np.pi)
    for bearing in turn + random.normal(0, 0.35, random.integers(5, 20)):
        root = middle + random.uniform(0.3, 0.55) * side * np.array([np.cos(bearing), np.sin(bearing)])
        heading = -random.uniform(0.12, 0.4) * side * np.array([np.cos(turn), np.sin(turn)])
        lean, curl = random.normal(0, 0.04 * side, (2, 2))
        strand = root + along * (heading + lean) + along**2 * curl
        cv2.polylines(ink, [strand.astype(np.int32)], False, 255, max(round(radius_px * random.uniform(0.04, 0.16)), 1))
    disc = forest_of(analysis.findings).ruler.disc
    assert disc is not None
    for bearing in random.uniform(0, 2 * np.pi, 3):
        start = disc.centre[::-1] + radius_px * random.uniform(1.3, 3) * np.array([np.cos(bearing), np.sin(bearing)])
        course = bearing + random.normal(0, 0.5)
        streak = start + along * radius_px * random.uniform(0.4, 1.8) * np.array([np.cos(course), np.sin(course)])
        cv2.polylines(ink, [streak.astype(np.int32)], False, 255, max(round(radius_px * random.uniform(0.1, 0.2)), 1))
    shade = cv2.GaussianBlur(ink, (0, 0), radius_px * random.uniform(0.015, 0.05)) / np.float32(255)
    return _as_bytes(image * (1 - random.uniform(0.25, 0.55) * shade[..., None]), field)


def bled(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """With blood over a main vessel near the disc."""
    image, field, radius_px = _parts(analysis)
    ruler, places = forest_of(analysis.findings).ruler, analysis.graph.points[_main_vessel(analysis, 0.7, random)]
    row, column = places[np.abs(ruler.radii(places) - random.uniform(1.9, 3.1)).argmin()]
    axes = tuple((2 * radius_px * random.uniform(0.5, 1.7) * np.array([1, random.uniform(0.65, 1)])).tolist())
    ink = cv2.ellipse(np.zeros(field.shape, np.uint8), ((column, row), axes, random.uniform(0, 180)), 255, cv2.FILLED)
    cover = cv2.blur(ink, (max(round(radius_px * random.uniform(0.08, 0.3)), 1),) * 2)[..., None] / np.float32(255)
    colour = np.float32(cv2.mean(image, ink * field)[:3]) * (np.array([0.75, 0.45, 0.5]) + random.normal(0, 0.07, 3))
    grain = 1.5 * random.standard_normal(cover.shape, np.float32)
    return _as_bytes(image + cover * (colour.astype(np.float32) + grain - image), field)


def faded(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """With little or no contrast left in a main vessel, most often an artery."""
    image, field, _ = _parts(analysis)
    graph, way = analysis.graph, _main_vessel(analysis, 0.15, random)
    band, thickness = np.zeros(field.shape, np.uint8), round(3.2 * float(np.median(graph.radius_px[way])) + 2)
    cv2.polylines(band, [graph.points[way, ::-1].astype(np.int32)], False, 1, thickness)
    labels = analysis.findings.av
    bare = ((band == 0) & (labels == Label.BACKGROUND) & field).astype(np.float32)
    window = (2 * thickness + 1,) * 2
    ground = cv2.blur(image * bare[..., None], window) / (cv2.blur(bare, window)[..., None] + 1e-6)
    own = (band > 0) & np.isin(labels, (Label.BACKGROUND, graph.label[graph.segment_of_point[way[-1]]]))
    image[own] += random.uniform(0.65, 0.95) * (ground[own] - cv2.blur(image, (3, 3))[own])
    return _as_bytes(image, field)


def joined(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """With a second vessel that runs out from the disc along a main one, touching it, and then turns away."""
    image, field, radius_px = _parts(analysis)
    graph, way = analysis.graph, _main_vessel(analysis, 0.5, random)
    radii = forest_of(analysis.findings).ruler.radii(graph.points[way])
    way = way[: max(np.argmax(np.append(radii, np.inf) > random.uniform(2.2, 3.5)), 2)]
    line, whole, host = graph.points[way], np.array([0, len(way)]), float(np.median(graph.radius_px[way]))
    own, side = host * random.uniform(0.55, 1), random.choice([-1, 1])
    across = side * curves.normals(curves.smooth(line, whole, 20), whole)
    line = line + across * (host + own) * random.uniform(0.65, 0.95)
    heading = curves.unit(curves.unit(line[-1] - line[max(-len(line), -10)]) + across[-1] * random.uniform(0.3, 1.2))
    path = np.vstack([line, line[-1] + 2.5 * radius_px * heading])[:, ::-1]
    ink = cv2.polylines(np.zeros(field.shape, np.uint8), [path.round().astype(np.int32)], False, 255, round(2 * own))
    cover = cv2.GaussianBlur(ink, (0, 0), 0.35 * own) / np.float32(255)
    tint = np.array([0.88, 0.72, 0.82], np.float32) ** np.float32(random.uniform(0.6, 1.3))
    return _as_bytes(image * (1 + (cover * (1 - 0.7 * (analysis.findings.av > 0)))[..., None] * (tint - 1)), field)


def cut(analysis: Analysis, random: np.random.Generator) -> np.ndarray:
    """With the field ending at a straight edge near the disc, most often on its nasal side."""
    image, field, radius_px = _parts(analysis)
    disc = analysis.landmarks.disc
    assert disc is not None
    nasal = np.pi * (analysis.landmarks.eye == "left")
    turn = nasal + (random.normal(0, 0.3) if random.random() < 0.65 else random.uniform(-2, 2))
    rows, columns = np.ogrid[: field.shape[0], : field.shape[1]]
    beyond = (rows - disc.row) * np.sin(turn) + (columns - disc.column) * np.cos(turn)
    return _as_bytes(image, field & (beyond < random.uniform(0.6, 1.9) * radius_px))


def _main_vessel(analysis: Analysis, chance_of_vein: float, random: np.random.Generator) -> np.ndarray:
    """The graph's points from the disc to the end of one of zone B's two widest veins or arteries."""
    label, forest = Label.VEIN if random.random() < chance_of_vein else Label.ARTERY, forest_of(analysis.findings)
    vessels = sorted((v for v in analysis.measured_vessels if v.label == label), key=lambda vessel: -vessel.width_px)
    vessel = forest.vessel_of_point[vessels[int(random.random() < 0.3)].points[0]]
    return forest.way_to(int(forest.vessels[vessel].points[-1]))


def _parts(analysis: Analysis) -> tuple[np.ndarray, np.ndarray, float]:
    assert analysis.fundus is not None and analysis.landmarks.disc is not None
    return analysis.fundus.pixels.astype(np.float32), analysis.fundus.field, analysis.landmarks.disc.radius_px


def _as_bytes(image: np.ndarray, field: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.convertScaleAbs(image.clip(0) * field[..., None]))
