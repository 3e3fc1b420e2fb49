"""Small labelled photographs, drawn, and laid out as the public data sets are."""

import gzip
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

SIDE = 128


def draw(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A photograph of dark lines on an orange disc, its red and blue label, and its field."""
    random = np.random.default_rng(seed)
    field = np.hypot(*(np.indices((SIDE, SIDE)) - 63.5)) < 58
    av = np.zeros((SIDE, SIDE, 3), np.uint8)
    for index in range(6):
        start, end = (index % 2 * 127, int(random.integers(20, 108))), (64, int(random.integers(0, 128)))
        cv2.line(av, start, end, (255, 0, 0) if index % 2 else (0, 0, 255), 2 + index % 3)
    av *= field[..., None]
    shade = cv2.GaussianBlur(av.any(axis=2).astype(np.float32), (0, 0), 0.8)[..., None]
    pixels = (200, 110, 50) - shade * (20, 45, 10) + random.normal(0, 3, av.shape)
    return (pixels * field[..., None]).astype(np.uint8), av, field


def save(path: Path, array: np.ndarray) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(array.astype(np.uint8) * 255 if array.dtype == bool else array)
    if path.suffix == ".gz":
        image.save(content := io.BytesIO(), "PPM")
        path.write_bytes(gzip.compress(content.getvalue()))
    else:
        image.save(path)
    return path


def lay_out(
    folder: Path, keys: list[str], image: str, label: str, field: str = "", av: str = "", seed: int = 0
) -> Path:
    """Draw a photograph for each key. The patterns are paths below `folder`, with `{}` for the key."""
    for index, key in enumerate(keys):
        pixels, colours, inside = draw(seed + index)
        for pattern, array in ((image, pixels), (label, colours.any(axis=2)), (field, inside), (av, colours)):
            if pattern:
                save(folder / pattern.format(key), array)
    return folder


def drive(folder: Path) -> Path:
    for split, keys in (("test", ["01", "02"]), ("training", ["21", "22", "23"])):
        patterns = f"images/{{}}_{split}.tif", "1st_manual/{}_manual1.gif", f"mask/{{}}_{split}_mask.gif"
        lay_out(folder / split, keys, *patterns, seed=int(keys[0]))
    return folder


def chase(folder: Path) -> Path:
    keys = ["01L", "01R", "02L", "02R", "11L", "11R"]
    lay_out(folder, keys, "", "Image_{}_2ndHO.png", seed=60)
    return lay_out(folder, keys, "Image_{}.jpg", "Image_{}_1stHO.png", seed=40)
