"""Make the manual's pictures, from the demo photograph and from drawings.

    python docs/make_pictures.py [NAME...]

With no name it makes them all. Needs the dev extra and chromium.
"""

import io
import shutil
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import skimage.data
from matplotlib.figure import Figure
from matplotlib.patches import Annulus, Circle
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.ndimage import map_coordinates

import retivas
from retivas.core import curves
from retivas.core.quantities import ZONES
from retivas.review import write_report
from retivas.review.app.api import App
from retivas.review.editor.server import serving
from retivas.store import analysis_files

DOCS = Path(__file__).parent
QUIET = ("disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic")
INK, ZONE, RED, BLUE = "#1c2229", "#e6edf5", "#d8483e", "#146eff"


@cache
def demo() -> retivas.Analysis:
    return retivas.analyze(skimage.data.retina())


def overlay() -> Image.Image:
    """What `retivas demo` draws."""
    return Image.open(io.BytesIO(analysis_files(demo())["overlay.jpg"])).resize((720, 720), Image.Resampling.LANCZOS)


def zones() -> Image.Image:
    """The disc, the fovea, and zones B and C."""
    figure, disc, fovea = Figure((7.2, 5.8), facecolor="black"), demo().landmarks.disc, demo().landmarks.fovea
    axes, centre, radius = figure.add_axes((0, 0, 1, 1)), (disc.column, disc.row), disc.radius_px
    axes.imshow(demo().fundus.pixels)
    (inner, outer), (_, far) = ZONES["zone_b"], ZONES["zone_c"]
    axes.add_patch(Annulus(centre, outer * radius, (outer - inner) * radius, color="white", alpha=0.25, lw=0))
    for radii in (1, inner, outer, far):
        axes.add_patch(Circle(centre, radii * radius, fill=False, color="white", ls="--" if radii == far else "-"))
    style = {"color": "white", "size": 12, "weight": "bold", "ha": "center", "va": "center"}

    def at(radii: float, degrees: float) -> np.ndarray:
        return centre + radii * radius * np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])

    axes.text(*centre, "Optic\ndisc", **style | {"color": INK})
    for words, first, last, degrees in (("Zone B", inner, outer, 38), ("Zone C", inner, far, -38)):
        arrow = {"arrowstyle": "<->", "color": "white", "lw": 1.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", at(first, degrees), at(last, degrees), arrowprops=arrow)
        axes.text(*at(last + 0.15, degrees), f"{words}: {first:g} to {last:g} disc radii", **style | {"ha": "left"})
    if fovea:
        axes.plot(fovea.column, fovea.row, "+", color="white", ms=13, mew=1.8)
        axes.text(fovea.column, fovea.row + 0.5 * radius, "Fovea", **style)
    axes.set_axis_off()
    return rendered(figure)


def width_profile() -> Image.Image:
    """A line across a vein, and the green channel along that line."""
    graph, pixels = demo().graph, demo().fundus.pixels
    veins = [vessel for vessel in demo().measured_vessels if vessel.label == retivas.Label.VEIN]
    *_, third, vein, _ = sorted(veins, key=lambda vessel: vessel.width_px)
    normals, reach, channel = curves.normals(graph.points, graph.starts), 1.5 * vein.width_px, pixels[..., 1] * 1.0
    across, along = np.linspace(-reach, reach, 241), np.linspace(-0.5, 0.5, 9) * vein.width_px

    def profile(point: int) -> np.ndarray:
        offsets = across[:, None, None] * normals[point] + along[:, None] * normals[point, ::-1] * (1, -1)
        return map_coordinates(channel, (graph.points[point] + offsets).transpose(2, 0, 1), order=1).mean(axis=1)

    # Where the retina on both sides is most even, no other vessel is near.
    point = min([*vein.points, *third.points], key=lambda point: np.ptp(profile(point)[np.abs(across) > vein.width_px]))
    middle, normal, green = graph.points[point], normals[point], profile(point)
    retina, darkest = np.mean([green[:30], green[-30:]]), green.min()
    half = (retina + darkest) / 2
    edges = across[green < half][[0, -1]]

    figure = Figure((8, 3.2), layout="constrained")
    picture, plot = figure.subplots(1, 2, width_ratios=(1, 1.7))
    picture.imshow(pixels, interpolation="bicubic")
    picture.plot(*(middle + np.outer([-reach, reach], normal))[:, ::-1].T, color="white")
    picture.plot(*(middle + np.outer(edges, normal))[:, ::-1].T, "o", color=BLUE, mec="white")
    picture.set(xlim=middle[1] + np.array([-2, 2]) * reach, ylim=middle[0] + np.array([2, -2]) * reach)
    picture.set_axis_off()
    plot.plot(across, green, color="#1d8a4e", lw=2)
    for level, words in ((retina, "retina"), (half, "half of the contrast"), (darkest, "darkest")):
        plot.axhline(level, color="#8a949e", lw=0.8, ls=":")
        plot.text(1.03 * reach, level, words, va="center", color=INK)
    plot.annotate("", (edges[0], half), (edges[1], half), arrowprops={"arrowstyle": "<->", "color": BLUE, "lw": 1.8})
    plot.annotate("width", (edges.mean(), half), (0, 5), textcoords="offset points", ha="center", color=BLUE)
    plot.set(xlim=(-reach, reach), xlabel="Distance across the vein, in pixels", ylabel="Brightness in green")
    plot.spines[["top", "right"]].set_visible(False)
    return rendered(figure)


def fork() -> Image.Image:
    """Which parts of two forking vessels enter an equivalent."""
    figure, (inner, outer) = Figure((8, 3.2), layout="constrained"), ZONES["zone_b"]
    titles = "It forks before the zone: both daughters count", "It forks in the zone: the trunk counts, once"
    for axes, parts, title in zip(figure.subplots(1, 2), (1.4, 2.65), titles, strict=True):
        axes.add_patch(Annulus((0, 0), outer, outer - inner, color=ZONE))
        axes.add_patch(Circle((0, 0), 1, color="#ffe9b8"))
        trunk = np.column_stack([np.linspace(0.55, parts, 200), np.zeros(200)])
        run = np.linspace(0, 3.9 - parts, 200)
        daughters = [np.column_stack([parts + run, side * 0.55 * run**0.85]) for side in (1, -1)]
        for line, width in ((trunk, 11), *((daughter, 8) for daughter in daughters)):
            axes.plot(*line.T, color=RED, lw=width, solid_capstyle="round")
        for line, width in [(trunk, 11)] if parts > inner else [(daughter, 8) for daughter in daughters]:
            measured = line[(np.hypot(*line.T) > inner) & (np.hypot(*line.T) < outer)]
            axes.plot(*measured.T, color=INK, lw=width + 5, solid_capstyle="butt")
            axes.plot(*measured.T, color="#ffd60a", lw=width, solid_capstyle="butt")
        axes.text(0.1, 0.35, "Optic disc", ha="center", color=INK)
        axes.text(1.95, 1.45, "Zone B", ha="center", color=INK)
        axes.set(xlim=(-1.05, 4.05), ylim=(-1.75, 1.75), aspect=1)
        axes.set_title(title, size=11, color=INK)
        axes.set_axis_off()
    return rendered(figure)


def app() -> Image.Image:
    """The app's steps, after it has analysed a made-up study: the photograph, turned and mirrored."""
    with scratch_folder() as folder, chromium() as page:
        rows = ["image,subject,eye,date"]
        for number, (eye, year) in enumerate(product(("left", "right"), (2024, 2025))):
            pixels = turned(skimage.data.retina(), 4 * number)[:, :: 1 if eye == "left" else -1]
            Image.fromarray(pixels).save(folder / f"{eye}-{year}.jpg", quality=95)
            rows.append(f"{eye}-{year}.jpg,demo,{eye},{year}-03-05")
        (folder / "manifest.csv").write_text("\n".join(rows))
        with served(None, extend=(steps := App(folder)).routes) as address, closing(steps):
            page.goto(f"{address}report/index.html#steps?step=analyze")
            page.check("[name=scale][value=disc]")
            page.click("[data-start=analyze]")
            page.wait_for_selector("#analyze-form a")
            # The temporary folder's name says nothing to a reader.
            page.evaluate(
                """(folder) => {
                    $("#out").value = $("#out").value.replace(folder, "/data");
                    $("#same code").textContent = $("#same code").textContent.replaceAll(folder, "/data");
                }""",
                str(folder.parent),
            )
            page.mouse.move(0, 0)
            return screenshot(page)


def editor() -> Image.Image:
    """The editor, as it opens."""
    with scratch_folder() as folder, chromium() as page:
        Image.fromarray(skimage.data.retina()).save(folder / "demo.png")
        retivas.analyze_cohort(folder, out=folder / "out", workers=1)
        with served(folder / "out") as address:
            page.goto(address)
            return screenshot(page)


def change() -> Image.Image:
    """An eye over time, for made-up visits: the photograph is turned, and its arteries are narrowed."""
    sys.path.insert(0, str(DOCS.parent / "benchmarks"))
    from changed_copies import with_widths_scaled

    with scratch_folder() as folder, chromium() as page:
        rows = ["image,subject,date"]
        for year, degrees, factor in ((2022, 0, 1), (2023, 4, 0.94), (2025, -3, 0.86)):
            pixels = with_widths_scaled(demo(), factor, retivas.Label.ARTERY)
            Image.fromarray(turned(pixels, degrees)).save(folder / f"{year}.png")
            rows.append(f"{year}.png,demo,{year}-03-05")
        (folder / "visits.csv").write_text("\n".join(rows))
        retivas.analyze_cohort(manifest=folder / "visits.csv", out=folder / "out", workers=1)
        retivas.compare(folder / "out", workers=1)
        page.goto(f"{write_report(folder / 'out').as_uri()}#visits/2025.png")
        return screenshot(page)


def turned(pixels: np.ndarray, degrees: float) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).rotate(degrees, Image.Resampling.BICUBIC))


@contextmanager
def scratch_folder():
    """A new folder. The app's list of recent folders goes beside it, and not among the user's settings."""
    with tempfile.TemporaryDirectory() as scratch, patch("click.get_app_dir", return_value=scratch):
        (folder := Path(scratch, "study")).mkdir()
        yield folder


@contextmanager
def served(out, **options):
    with serving(out, **options) as (server, address):
        threading.Thread(target=server.serve_forever).start()
        try:
            yield address
        finally:
            server.shutdown()


def rendered(figure: Figure) -> Image.Image:
    figure.savefig(content := io.BytesIO(), dpi=110)
    return Image.open(content)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[f"--{f}" for f in QUIET])
        page = browser.new_page(viewport={"width": 1280, "height": 780})
        page.set_default_timeout(300_000)
        yield page
        browser.close()


def screenshot(page) -> Image.Image:
    page.wait_for_selector("body[data-ready]")
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    return Image.open(io.BytesIO(page.screenshot()))


PICTURES = {
    "demo-overlay.jpg": overlay,
    "pictures/zones.jpg": zones,
    "pictures/width-profile.png": width_profile,
    "pictures/fork.png": fork,
    "pictures/app.jpg": app,
    "pictures/editor.jpg": editor,
    "pictures/change.jpg": change,
}

if __name__ == "__main__":
    (DOCS / "pictures").mkdir(exist_ok=True)
    for name, make in PICTURES.items():
        if Path(name).stem in sys.argv[1:] or not sys.argv[1:]:
            made = make().convert("RGB")
            (made.quantize(128) if name.endswith(".png") else made).save(DOCS / name, quality=80, optimize=True)
