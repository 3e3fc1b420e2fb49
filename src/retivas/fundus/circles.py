"""Circles that hold a region, or that its outline follows. Outlines are (x, y) points, as OpenCV gives them."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Circle:
    row: float
    column: float
    radius: float

    def distances(self, points_xy: np.ndarray) -> np.ndarray:
        """How far each point lies outside the circle; negative within it."""
        return np.hypot(points_xy[:, 0] - self.column, points_xy[:, 1] - self.row) - self.radius


def circle_around(mask: np.ndarray) -> Circle:
    """The smallest circle that holds a mask that is not empty."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return enclosing(np.concatenate(outlines)[:, 0])


def enclosing(points_xy: np.ndarray) -> Circle:
    (column, row), radius = cv2.minEnclosingCircle(points_xy.astype(np.float32))
    return Circle(row, column, radius + 0.5)


def fit_circle(outline: np.ndarray, shape: tuple[int, ...]) -> tuple[Circle, float]:
    """The circle that most of an outline follows and that holds it, and the share of its circumference followed."""
    circle, arc = followed_circle(outline, shape, 96)
    spills = np.mean(circle.distances(_off_border(outline, shape)) > 0.04 * circle.radius) > 0.12 if arc else True
    too_large = cv2.contourArea(outline.astype(np.float32)) > 1.05 * np.pi * circle.radius**2
    return circle, 0.0 if spills or too_large else arc


def _off_border(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return outline[((outline > 0) & (outline < (shape[1] - 1, shape[0] - 1))).all(axis=1)]


def followed_circle(outline: np.ndarray, shape: tuple[int, ...], tries: int) -> tuple[Circle, float]:
    """The circle that most of an outline follows, and the share of its circumference followed."""
    nothing = Circle(0, 0, 0), 0.0
    points = _off_border(outline, shape)
    if len(points) < 60:
        return nothing
    # x² + y² = 2ax + 2by + c is linear in the centre (a, b), so three points give a circle.
    design, target = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(axis=1)
    triples = np.random.default_rng(0).integers(len(points), size=(tries, 3))
    triples = triples[np.abs(np.linalg.det(design[triples])) > 100]
    if not len(triples):
        return nothing
    trials = np.linalg.solve(design[triples], target[triples][..., None])[..., 0]

    def radii_and_misses(solutions: np.ndarray, every: int = 1) -> tuple[np.ndarray, np.ndarray]:
        radii = np.sqrt(solutions[:, 2] + (solutions[:, :2] ** 2).sum(axis=1))
        return radii, (target[::every] - solutions @ design[::every].T) / (2 * radii[:, None])

    radii, misses = radii_and_misses(trials, every=6)
    plausible = (radii > 0.15 * min(shape)) & (radii < 0.75 * max(shape))
    if not plausible.any():
        return nothing
    best = np.argmax((np.abs(misses) < 1.5).sum(axis=1) * plausible)
    (miss,) = radii_and_misses(trials[best, None])[1]
    for _ in range(3):
        on = np.abs(miss) < 1.5
        solution = np.linalg.lstsq(design[on], target[on], rcond=None)[0]
        (radius,), (miss,) = radii_and_misses(solution[None])
    offsets = points[np.abs(miss) < 1.5] - solution[:2]
    sectors = (np.arctan2(offsets[:, 1], offsets[:, 0]) * (90 / np.pi)).round().astype(int) % 180
    return Circle(solution[1], solution[0], radius), np.count_nonzero(np.bincount(sectors)) / 180
