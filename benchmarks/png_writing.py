"""CPU time and size of av.png by retivas's own writer, and by the libraries that could replace it."""

import io
import time

import cv2
import skimage.data
from common import table
from PIL import Image

import retivas
from retivas.analysis.pictures import av_png
from retivas.images import AV_COLOURS

RUNS = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]


def by_pillow(colours):
    Image.fromarray(colours).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def main():
    labels, rows = retivas.analyze(skimage.data.retina()).av, []
    for side in (600, 1400, 2900):
        sized = cv2.resize(labels, (side, side), interpolation=cv2.INTER_NEAREST)
        colours = AV_COLOURS[sized]  # not counted against the libraries
        writers = {
            "retivas": (av_png, sized),
            "OpenCV": (lambda picture: cv2.imencode(".png", picture, RUNS)[1], colours),
            "Pillow": (by_pillow, colours),
        }
        for name, (write, picture) in writers.items():
            size, start = len(write(picture)), time.process_time()
            for _ in range(5):
                write(picture)
            rows.append([f"{side**2 / 1e6:.1f}", name, f"{(time.process_time() - start) * 200:.1f}", size // 1000])
    table(["Megapixels", "Writer", "CPU ms", "kB"], rows)


if __name__ == "__main__":
    main()
