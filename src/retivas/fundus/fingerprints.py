"""Recognising a photograph again after it was renamed, resized or saved anew."""

import cv2
import numpy as np

from retivas.core.photograph import Fundus

_SIDE = 24


def fingerprint(fundus: Fundus) -> str:
    """256 bits in hex: where the middle of the field is darker than its surroundings. No picture comes back from it."""
    green = cv2.resize(fundus.working_pixels[..., 1].astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = cv2.Laplacian(green[:, ::-1].copy() if fundus.frame.mirrored else green, cv2.CV_32F)[4:-4, 4:-4]
    return np.packbits(detail > np.median(detail)).tobytes().hex()


def same_photograph(first: str, second: str) -> bool:
    """Whether two fingerprints are of one photograph."""
    return (int(first, 16) ^ int(second, 16)).bit_count() <= 32
