"""Drawn vessels and eyes whose true widths, classes and shapes are known."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

BACKGROUND = np.array([200.0, 110, 55])
DARKENING = {"artery": np.array([0.06, 0.28, 0.15]), "vein": np.array([0.22, 0.42, 0.2])}
COLOUR = {"artery": (255, 0, 0), "vein": (0, 0, 255)}


@dataclass
class Stroke:
    points: np.ndarray
    width: float
    kind: str = "vein"


@dataclass
class Drawing:
    pixels: np.ndarray
    vessels: np.ndarray
    av: np.ndarray


def line(start, stop):
    return np.linspace(start, stop, int(np.linalg.norm(np.subtract(stop, start)) * 2) + 2)


def ray(centre, degrees, inner, outer):
    direction = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    return line(centre + inner * direction, centre + outer * direction)


def draw(strokes, size, *, blur=0.8, noise=0.0, reflex=0.0, margin=0.0, tilt=0.0, round_field=False, seed=0):
    """Strokes on a plain fundus. The masks are `margin` pixels too wide on each side."""
    image = np.ones((size, size, 3)) * BACKGROUND * (1 + tilt * np.linspace(-1, 1, size))[:, None]
    darkening = np.zeros((size, size, 3))
    masks = {kind: np.zeros((size, size), bool) for kind in COLOUR}
    for stroke in strokes:
        near = np.zeros((size, size), np.uint8)
        cv2.polylines(
            near, [stroke.points[:, ::-1].round().astype(np.int32)], False, 1, int(stroke.width + 2 * margin) + 6
        )
        where = np.nonzero(near)
        distance = KDTree(stroke.points).query(np.column_stack(where))[0]
        depth = np.clip(stroke.width / 2 + 0.5 - distance, 0, 1)
        depth *= 1 - reflex * np.exp(-0.5 * (distance / (0.1 * stroke.width)) ** 2)
        darkening[where] = np.maximum(darkening[where], depth[:, None] * DARKENING[stroke.kind])
        masks[stroke.kind][where] |= distance <= stroke.width / 2 + margin
    image = cv2.GaussianBlur(image * (1 - darkening), (0, 0), blur)
    image += np.random.default_rng(seed).normal(0, noise, image.shape)
    av = np.zeros((size, size, 3), np.uint8)
    for kind, mask in masks.items():
        av[mask] = COLOUR[kind]
    av[masks["artery"] & masks["vein"]] = (0, 255, 0)
    if round_field:
        outside = np.hypot(*(np.indices((size, size)) - (size - 1) / 2)) > 0.48 * size
        image[outside], av[outside] = 0, 0
    return Drawing(image.round().clip(0, 255).astype(np.uint8), av.any(axis=2), av)


ARTERY_MICRONS = (100, 90, 80, 70, 60, 50)
VEIN_MICRONS = (130, 115, 100, 90, 80, 70)


def eye_strokes(microns_per_pixel, rotation=0.0):
    """Six arteries and six veins leaving a central disc of 1,800 microns: strokes, image size and disc."""
    radius = 900 / microns_per_pixel
    size = round(9 * radius)
    centre = np.full(2, (size - 1) / 2)
    strokes = [
        Stroke(ray(centre, rotation + 60 * index + turn, 0.8 * radius, 4.1 * radius), microns / microns_per_pixel, kind)
        for kind, widths, turn in (("artery", ARTERY_MICRONS, 0), ("vein", VEIN_MICRONS, 30))
        for index, microns in enumerate(widths)
    ]
    return strokes, size, (centre[1], centre[0], 2 * radius)


def stretch_ratio(points, window):
    """The mean arc over chord of the stretches of one length along a densely drawn curve."""
    along = np.cumsum([0, *np.hypot(*np.diff(points, axis=0).T)])
    starts = np.linspace(0, along[-1] - window, 500)
    first, last = (np.array([np.interp(starts + ahead, along, axis) for axis in points.T]) for ahead in (0, window))
    return float(np.mean(window / np.hypot(*(last - first))))


def sine_wave(amplitude, wavelength, waves, start=(0, 0)):
    """Points, and their true arc over chord, mean and mean squared curvature, and Grisan's density."""
    x = np.linspace(0, waves * wavelength, 4000)
    k = 2 * np.pi / wavelength
    speed = np.hypot(1, amplitude * k * np.cos(k * x))
    curvature = amplitude * k**2 * np.abs(np.sin(k * x)) / speed**3
    density = (2 * waves - 1) * (speed.mean() - 1) / (speed.mean() * x[-1])
    truth = speed.mean(), np.average(curvature, weights=speed), np.average(curvature**2, weights=speed), density
    return np.column_stack([amplitude * np.sin(k * x), x]) + start, truth
