"""Changed copies of an analysed photograph. Each function takes an `Analysis` and gives RGB pixels or a mask."""

import cv2
import numpy as np

from retivas import Label
from retivas.core import curves
from retivas.graph import forest_of


def as_bytes(pixels):
    return (pixels + 0.5).clip(0, 255).astype(np.uint8)


def jpeg(pixels, quality):
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def blurred(analysis, share):
    """By a Gaussian whose standard deviation is a share of the disc's diameter."""
    return cv2.GaussianBlur(analysis.fundus.pixels, (0, 0), share * analysis.landmarks.disc.diameter_px)


def sharpened(analysis):
    return cv2.addWeighted(analysis.fundus.pixels, 2, blurred(analysis, 0.01), -1, 0)


def shrunk(analysis, field_px=512):
    zoom = field_px / analysis.findings.frame.side
    return jpeg(cv2.resize(analysis.fundus.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), 90)


def hazy(analysis):
    fundus = analysis.fundus
    return as_bytes((np.float32(0.4) * fundus.pixels + np.float32([102, 72, 54])) * fundus.field[..., None])


def noisy(analysis):
    fundus = analysis.fundus
    noise = 8 * np.random.default_rng(0).standard_normal(fundus.pixels.shape, np.float32)
    return as_bytes((fundus.pixels + noise) * fundus.field[..., None])


def moved(analysis, shift=0.0, degrees=0.0):
    """Shifted down and to the right by some pixels, and turned about the picture's middle."""
    pixels = analysis.fundus.pixels
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += shift
    return cv2.warpAffine(pixels, matrix, (width, height), flags=cv2.INTER_CUBIC)


def cut(analysis, side, radii=1.5):
    """The field ends some radii from the disc's centre, on its "nasal" or "lower" side."""
    disc, pixels = analysis.landmarks.disc, analysis.fundus.pixels.copy()
    if side == "lower":
        pixels[round(disc.row + radii * disc.radius_px) :] = 0
    else:
        nasal = (np.arange(pixels.shape[1]) - disc.column) * (1 if analysis.landmarks.eye == "right" else -1)
        pixels[:, nasal > radii * disc.radius_px] = 0
    return pixels


def widest(analysis, label):
    """The graph's points at which the widest artery or vein of zone B was measured."""
    vessels = [vessel for vessel in analysis.calibre_vessels if vessel.region == "zone_b" and vessel.label == label]
    return max(vessels, key=lambda vessel: vessel.width_px).points


def with_blood(analysis, radii=0.8):
    """A round bleed of this many disc radii hides the widest vein where it crosses zone B."""
    fundus, disc = analysis.fundus, analysis.landmarks.disc
    places = analysis.graph.points[widest(analysis, Label.VEIN)]
    centre = places[np.abs(np.hypot(*(places - disc.centre).T) - 2.5 * disc.radius_px).argmin()]
    cover = _round_patch(fundus, centre, radii * disc.radius_px)
    colour = np.median(fundus.pixels[cover[..., 0] > 0.5], axis=0) * (0.72, 0.5, 0.5)
    grain = 1.2 * np.random.default_rng(0).standard_normal(cover.shape, np.float32)
    return as_bytes(fundus.pixels * (1 - cover) + cover * (np.float32(colour) + grain))


def with_atrophy(analysis):
    """A pale crescent borders the disc on the side of the field's centre. Vessels still show on it."""
    fundus, disc = analysis.fundus, analysis.landmarks.disc
    side = 1 if disc.column < fundus.pixels.shape[1] / 2 else -1
    crescent = _round_patch(fundus, (disc.row, disc.column + 0.5 * side * disc.radius_px), 1.45 * disc.radius_px)
    crescent *= 1 - _round_patch(fundus, disc.centre, disc.radius_px)
    return as_bytes(fundus.pixels * (1 + crescent * np.float32([0.1, 0.45, 0.45])))


def with_faded_artery(analysis, kept=0.2):
    """The widest artery keeps this share of its contrast, from the disc to where it divides."""
    forest, pixels = forest_of(analysis.findings), analysis.fundus.pixels.copy()
    way = [forest.vessels[forest.vessel_of_point[widest(analysis, Label.ARTERY)[0]]].points[-1]]
    while forest.upstream[way[-1]] >= 0:
        way.append(forest.upstream[way[-1]])
    reach = round(1.7 * np.median(forest.graph.radius_px[way]) + 1)
    band = np.zeros(pixels.shape[:2], np.uint8)
    cv2.polylines(band, [forest.graph.points[way, ::-1].round().astype(np.int32)], False, 1, 2 * reach)
    left, top, width, height = cv2.boundingRect(band)
    box = np.s_[max(top - 4 * reach, 0) : top + height + 4 * reach, max(left - 4 * reach, 0) : left + width + 4 * reach]
    labels, part = analysis.findings.av[box], np.float32(pixels[box])
    bare = np.float32((band[box] == 0) & (labels == Label.BACKGROUND) & analysis.fundus.field[box])
    ground = _smooth(part * bare[..., None], reach) / (_smooth(bare, reach)[..., None] + 1e-6)
    cover = _smooth(np.float32((band[box] > 0) & (labels != Label.VEIN) & analysis.fundus.field[box]), reach / 8)
    # The finest grain stays, or the faded band would be smoother than any retina.
    pixels[box] = as_bytes(part + (1 - kept) * cover[..., None] * (ground - _smooth(part, reach / 10)))
    return pixels


def with_widths_scaled(analysis, factor, label=None):
    """Every vessel, or those of one class, `factor` times as wide: the picture is stretched about their centrelines."""
    graph, pixels = analysis.graph, analysis.fundus.pixels
    cells = tuple(graph.points.round().astype(int).clip(0, np.subtract(pixels.shape[:2], 1)).T)
    empty = np.ones(pixels.shape[:2], np.uint8)
    empty[cells] = 0
    distance, seeds = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    point_of_seed = np.zeros(seeds.max() + 1, int)
    point_of_seed[seeds[cells]] = np.arange(len(graph.points))
    near = distance < 4 * graph.radius_px.max()
    nearest, places = point_of_seed[seeds[near]], np.indices(pixels.shape[:2], np.float32)
    normals = curves.normals(graph.points, graph.starts)[nearest]
    across = ((places[:, near].T - graph.points[nearest]) * normals).sum(axis=1)
    fading = np.clip(2 - np.maximum(np.abs(across), distance[near] - 2) / (1.6 * graph.radius_px[nearest]), 0, 1)
    if label is not None:
        fading *= graph.label[graph.segment_of_point[nearest]] == label
    places[:, near] -= (normals * (across * (1 - 1 / factor) * fading)[:, None]).T
    return cv2.remap(pixels, places[1], places[0], cv2.INTER_CUBIC)


def av_mask(analysis, *, thicker=0, within=np.inf):
    """Our own artery/vein map in colour: some pixels thicker or thinner on each side, or only `within` some radii."""
    labels, disc = analysis.findings.av.copy(), analysis.landmarks.disc
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(thicker) + 1,) * 2)
    if thicker > 0:
        labels = np.where(labels > 0, labels, cv2.dilate(labels, kernel))
    else:
        labels *= cv2.erode(np.uint8(labels > 0), kernel)
    rows, columns = np.ogrid[: labels.shape[0], : labels.shape[1]]
    labels[(rows - disc.row) ** 2 + (columns - disc.column) ** 2 > (within * disc.radius_px) ** 2] = 0
    return np.uint8([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255)])[labels]


def _round_patch(fundus, centre, radius):
    """(H, W, 1): one inside a circle and the field, with a soft edge."""
    rows, columns = np.ogrid[: fundus.field.shape[0], : fundus.field.shape[1]]
    distance = np.hypot(np.float32(rows - centre[0]), np.float32(columns - centre[1]))
    return (np.clip(0.5 + (1 - distance / np.float32(radius)) / 0.15, 0, 1) * fundus.field)[..., None]


def _smooth(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)
