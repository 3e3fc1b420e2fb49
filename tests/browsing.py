"""Browsers for the tests of the page, and what a person does in them.

A test module that sets `pytest_plugins = ["browsing"]` has the fixtures `browser` and `page` for Chromium, and
`any_page`, which runs a test in Firefox too and can do only what `firefox.Page` can. No test waits for a time. A slow
server is one whose requests the test holds back and then lets through. PYTEST_DONT_REWRITE
"""

import io
import os
import shutil
from contextlib import contextmanager
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from retivas.analysis.pictures import OVERLAY_COLOURS
from retivas.core.vessels import Label

PATIENCE_MS = 120_000
AVR = "#values [data-name=avr] b"
QUIET = ("disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic")
expect.set_options(timeout=PATIENCE_MS)


def installed(name):
    """The path of a browser. Only outside CI may it be missing."""
    if not shutil.which(name) and "CI" not in os.environ:
        pytest.skip(f"{name} is not installed")
    return shutil.which(name) or pytest.fail(f"{name} is not installed")


@contextmanager
def chromium():
    """With the back/forward cache on, as people have it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=installed("chromium"),
            args=[f"--{flag}" for flag in QUIET],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def tab(browser, width=1100, height=640, **options):
    """A tab that must end with no error, no dialog and no request beyond this machine."""
    page, faults = browser.new_page(viewport={"width": width, "height": height}, **options), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "http://127.0.0.1:")) or faults.append(sent))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def page(browser):
    with tab(browser) as page:
        yield page


@pytest.fixture(scope="module")
def firefox_page(tmp_path_factory):
    from firefox import firefox

    with firefox(installed("firefox-esr"), tmp_path_factory.mktemp("firefox"), PATIENCE_MS / 1000) as page:
        yield page


@pytest.fixture(params=["chromium", "firefox"])
def any_page(request):
    if request.param == "chromium":
        with tab(request.getfixturevalue("browser"), has_touch=True) as page:
            yield page
    else:
        page = request.getfixturevalue("firefox_page")
        page.goto("about:blank")
        page.set_viewport_size({"width": 1100, "height": 640})
        yield page


def visit(page, address, id=None, query=""):
    """Open the page at the eye `id`, or at the view that `query` names."""
    address += "report/index.html" if address.endswith("/") else ""
    page.goto(address + (f"#eye/{quote(id, safe='')}{query}" if id else query))
    page.wait_for_selector("body[data-ready]")


def on_screen(page, place):
    """The x and y in the window of a (row, column) in the photograph."""
    return page.evaluate(
        """([row, column]) => {
            const box = viewer.stage.getBoundingClientRect(), { x, y, zoom } = viewer.view;
            return [box.x + box.width / 2 + (column - x) * zoom, box.y + box.height / 2 + (row - y) * zoom];
        }""",
        place.tolist(),
    )


def colours_at(page, *places):
    page.evaluate("viewer.draw()")
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return [np.array(screen.getpixel(tuple(map(int, on_screen(page, place))))) for place in places]


def class_of(colour):
    """The class in whose colour a vessel is drawn, or None."""
    near = np.flatnonzero(np.abs(OVERLAY_COLOURS.astype(int) - colour).max(axis=1) < 60)
    return Label(near[0]) if len(near) else None


def click(page, place, *held):
    for key in held:
        page.keyboard.down(key)
    page.mouse.click(*on_screen(page, place))
    for key in held:
        page.keyboard.up(key)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, start, stop):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, stop), steps=2)


@contextmanager
def holding(page, action):
    """Hold back the page's requests of one kind until the end of the block."""
    held, open_ = [], []
    page.route(f"**/api/{action}", lambda route: route.continue_() if open_ else held.append(route))
    yield
    open_.append(True)
    for route in held:
        route.continue_()
