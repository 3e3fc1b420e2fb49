"""The one page in Chromium and in Firefox: with Back, by keyboard alone, on an upright tablet and on paper."""

import io
import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import visits
from browsing import press, visit
from PIL import Image
from pypdf import PdfReader
from reviewing import open_eye

import retivas
from retivas.review import write_report
from retivas.version import __version__

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.filterwarnings("ignore:.telnetlib. is deprecated")  # Marionette imports it


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    out = visits.fresh_run(tmp_path, tmp_path_factory)
    retivas.summarize(out, by="group")
    write_report(out)
    return out


@pytest.fixture
def report(out):
    return (out / "report" / "index.html").as_uri()


def one(selector):
    return f"document.querySelector({json.dumps(selector)})"


def until(page, condition):
    page.wait_for_function(f"() => {condition}")


def shows(page, selector, words):
    until(page, f"{one(selector)}?.checkVisibility() && {one(selector)}.innerText.includes({words!r})")


def tab_to(page, selector, most):
    """Press Tab until the focus is on an element, which must take no more than so many presses."""
    for _ in range(most):
        press(page, "Tab")
        if page.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
            return
    pytest.fail(f"{selector} is more than {most} Tabs away")


def in_sight(page, selector):
    """Whether nothing covers an element, and it is wholly in the window."""
    return page.evaluate(f"""((element) => {{
        const {{ left, top, right, bottom }} = element.getBoundingClientRect();
        const corners = [[left + 2, top + 2], [right - 2, bottom - 2]];
        return corners.every((corner) => element.contains(document.elementFromPoint(...corner)));
    }})({one(selector)})""")


def tap(page, selector):
    box = page.evaluate(
        f"((element) => (element.scrollIntoView({{ block: 'nearest' }}), element.getBoundingClientRect().toJSON()))"
        f"({one(selector)})"
    )
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def stage(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.evaluate(f"{one('#stage')}.getBoundingClientRect().toJSON()")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("L")
    return np.asarray(picture.crop([round(box[side]) for side in ("left", "top", "right", "bottom")]), float)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def on_a_web_server(out):
    """Chromium keeps a page for Back only if it came from a server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=out)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            thread.join()


def test_back_never_shows_an_old_change_as_current(out, any_page):
    page = any_page
    (out / "elsewhere.html").write_text("<h1>Elsewhere</h1>")

    def away_and_back(meanwhile):
        page.goto(address + "elsewhere.html")
        meanwhile()
        page.go_back(wait_until="commit")
        until(page, "document.body.dataset.kept")

    def reject_the_baseline():
        open_eye(out, "first").reject()

    def compare():
        retivas.compare(out, workers=1)
        write_report(out)

    with on_a_web_server(out) as address:
        visit(page, address, query="#visits/again")
        shows(page, "#pair", "No calibre changed by more than the error")
        page.evaluate("document.body.dataset.kept = 'by the cache'")

        away_and_back(reject_the_baseline)
        shows(page, "#no-picture", "out of date")
        assert page.inner_text("#course") == "" and "out of date" in page.inner_text("#outdated")

        away_and_back(compare)
        shows(page, "#pair", "The arteries narrowed by")
        assert page.evaluate(f"{one('#outdated')}.hidden")


def test_the_keyboard_alone_reaches_every_view(report, any_page):
    page = any_page
    visit(page, report)
    press(page, "PageDown")
    until(page, "scrollY > 300")
    tab_to(page, "#copy", 22)

    visit(page, report, query="#gallery?sort=id")
    shows(page, "#range", "1 to 8 of 8")
    press(page, "/", *"007", "Tab")
    shows(page, "#range", "1 to 6 of 6")
    press(page, "ArrowRight")
    assert page.evaluate(f"{one('#show')}.value") == "all"
    tab_to(page, ".card", 12)
    press(page, "Enter")
    shows(page, "#values", "6 arteries")
    assert page.inner_text("#name") == "again"

    tab_to(page, "#region", 8)
    press(page, "ArrowDown")
    page.wait_for_selector("#values [data-name=avr_zone_c]")
    press(page, "o")
    shows(page, "#name", "Subject 007, left eye")
    press(page, "ArrowUp")
    shows(page, "#pair", "The arteries widened by")
    tab_to(page, "#vessel-changes button", 8)
    press(page, "ArrowDown", "Enter")
    page.wait_for_selector("#vessel-changes button:nth-child(2).chosen")
    press(page, "Escape")
    until(page, "document.activeElement.matches('.card') && /wider/.test(document.activeElement.href)")


def test_an_upright_tablet_keeps_the_picture_and_the_values_together(report, any_page):
    page = any_page
    page.set_viewport_size({"width": 768, "height": 1024})
    for view, words in (("summary", "Measurements"), ("gallery", "wider"), ("study", "From photographs to people")):
        visit(page, report, query=f"#{view}")
        shows(page, "main", words)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for view, vessel in (("eye", "[data-vessel=V6]"), ("visits", "#vessel-changes button:nth-child(5)")):
        visit(page, report, query=f"#{view}/wider")
        page.wait_for_selector(vessel)
        whole = stage(page)
        tap(page, vessel)
        page.wait_for_selector(f"{vessel}.chosen")
        assert in_sight(page, "#stage") and in_sight(page, vessel) and min(whole.shape) > 400
        assert np.abs(stage(page) - whole).mean() > 10, "the picture goes to the vessel"


def test_every_sheet_names_its_source_and_an_eye_fits_on_one(report, any_page):
    page = any_page

    def sheets(view, selector):
        visit(page, report, query=view)
        page.wait_for_selector(selector)
        printed = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
        return printed, [" ".join(sheet.extract_text().split()) for sheet in printed]

    for view, selector, words in (("eye", "[data-vessel]", "CRAE, 6 arteries"), ("visits", "#pair", "widened by")):
        (sheet,), (text,) = sheets(f"#{view}/wider", selector)
        assert "wider" in text and f"retivas {__version__}" in text and words in text
        assert max(min(image.image.size) for image in sheet.images) > 400
    _, texts = sheets("#summary", "#plots figure")
    assert len(texts) > 1 and all(f"retivas {__version__}" in text for text in texts)
    assert "Knudtson" in " ".join(texts)
