import io
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from reviewing import DISC, ODD_ID, ODD_TEXT, PATIENCE_MS, analyse, at, chromium, editor, fresh_run, open_eye, row_of

from retivas.core.types import Label
from retivas.datasets import open_dataset
from retivas.review import write_report
from retivas.store.pictures import OVERLAY_COLOURS
from retivas.store.table import write_rows

expect.set_options(timeout=PATIENCE_MS)
AVR = "#values [data-name=avr] b"


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "http://127.0.0.1:")) or faults.append(sent))
    yield page
    page.close()
    assert not faults


def visit(page, address, id=None):
    page.goto(address + (f"#eye/{quote(id, safe='')}" if id else ""))
    page.wait_for_selector("body[data-ready]")


def on_screen(page, place):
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


def settle(page):
    page.wait_for_selector("body:not(.busy)")
    expect(page.locator("#saved")).to_have_text("Saved")


def click(page, place, *held):
    for key in held:
        page.keyboard.down(key)
    page.mouse.click(*on_screen(page, place))
    for key in held:
        page.keyboard.up(key)
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def test_a_flipped_vessel_changes_avr_and_survives_a_kill(out, page):
    automatic = f"{float(row_of(out)['avr']):.3f}"
    with editor(out) as (_, address):
        visit(page, f"{address}report/index.html", "plain")
        expect(page.locator(AVR)).to_have_text(automatic)
        click(page, at(0, 2.5))
        corrected = page.inner_text(AVR)
        assert float(corrected) < float(automatic) - 0.05
        expect(page.locator("#values [data-name=avr] small")).to_have_text(f"automatic {automatic}")
    assert (f"{float(row_of(out)['avr']):.3f}", row_of(out)["corrected"]) == (corrected, "true")

    with editor(out) as (_, address):
        visit(page, f"{address}report/index.html", "plain")
        expect(page.locator(AVR)).to_have_text(corrected)
        page.click("#export")
        expect(page.locator("#message")).to_contain_text("Exported 1 eye")
    assert len(open_dataset(out / "corrections" / "labels-1" / "labels.csv").examples) == 1

    visit(page, (out / "report" / "index.html").as_uri(), "plain")
    expect(page.locator(AVR)).to_have_text(corrected)
    expect(page.locator("#accept")).to_be_hidden()
    assert [class_of(colour) for colour in colours_at(page, at(0, 3.5), at(0, 2.5), at(60, 3.5))] == [2, 2, 1]


def test_the_tools_and_keys_of_the_editor(out, page):
    def classes():
        av = open_eye(out, ODD_ID).reviewed().analysis.av
        places = at(0, 1.1), at(0, 2), at(0, 3.1), at(-20, 2.2), at(8, 4.1), at(14, 2.7)
        return "".join("-AV"[av[tuple(place.round().astype(int))]] for place in places)

    with editor(out) as (_, address):
        visit(page, f"{address}report/index.html", ODD_ID)
        assert classes() == "AAAAAV"
        page.keyboard.press("z")
        page.keyboard.press("-")
        page.keyboard.press("v")
        click(page, at(0, 2))
        assert classes() == "VVVAAV"
        press(page, "u")
        click(page, at(0, 2), "Shift")
        assert classes() == "VVVVVV"
        press(page, "Control+z", "x")
        click(page, at(0, 2), "Alt")
        assert classes() == "A-AAAV"

        page.keyboard.press("d")
        for start, stop in ((at(0, 0), at(90, 0.25)), (at(90, 1.25), at(90, 1.15))):
            page.mouse.move(*on_screen(page, start))
            page.mouse.down()
            page.mouse.move(*on_screen(page, stop), steps=2)
            page.mouse.up()
            settle(page)
        press(page, "Shift+ArrowRight")
        press(page, "]")
        disc = [float(row_of(out, ODD_ID)[name]) for name in ("disc_x", "disc_y", "disc_diameter_px")]
        assert disc == pytest.approx([DISC[0] + 0.018 * DISC[2], DISC[1] + DISC[2] / 8, 0.918 * DISC[2]], abs=1.2)

        press(page, "r")
        assert (row_of(out, ODD_ID)["avr"], page.inner_text(AVR)) == ("", "–")  # noqa: RUF001
        press(page, "Enter")
        assert row_of(out, ODD_ID)["avr"] and "accepted" in page.inner_text("#badges")
        page.keyboard.press("Escape")
        page.select_option("#sort", "id")
        page.click(".card")
        for key, name in (("ArrowRight", "broken"), ("n", "plain"), ("p", "broken")):
            expect(page.locator("#eye")).to_be_visible()
            page.keyboard.press(key)
            expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#accept")).to_be_disabled()


def test_layers_switch_from_disk_and_text_stays_text(out, page):
    visit(page, write_report(out).as_uri(), ODD_ID)
    assert page.inner_text("#name") == ODD_ID and page.text_content("#all-values [data-name=site] td") == ODD_TEXT
    places = at(60, 3.5), at(30, 3.5), at(45, 3.5), at(60, 2.5)
    artery, vein, background, _ = colours_at(page, *places)
    assert (class_of(artery), class_of(vein)) == (Label.ARTERY, Label.VEIN) and background[0] > 150
    page.keyboard.press("3")
    assert [class_of(colour) for colour in colours_at(page, *places)] == [None, None, None, Label.ARTERY]
    for key in "125":
        page.keyboard.press(key)
    artery, vein, background, measured = colours_at(page, *places)
    assert min(*artery, *vein, *measured) > 190 and background.max() == 0


def test_the_gallery_puts_doubt_first_and_sorts_filters_and_pages(out, page):
    row = row_of(out) | {"quality": "0.95", "avr_sd": "0.01", "av_disagreement": "0.05"}
    rows = [row | {"id": f"eye-{n:03}", "avr": str(0.6 + n / 4000)} for n in range(450)]
    rows[420] |= {"quality": "0.2", "status": "ungradable", "reason": "blurred", "avr": ""}
    rows[7] |= {"avr_sd": "0.08"}
    rows[300] |= {"av_disagreement": "0.3", "avr": "1.4"}
    write_rows(out, "results.csv", [list(row), *(list(cells.values()) for cells in rows)])
    visit(page, write_report(out).as_uri())
    names = page.locator(".card .name")
    assert page.inner_text("#counts [data-show=ok] b") == "449" and "blurred" in page.inner_text("#causes")

    page.locator("#plots figure").first.locator("circle").click()
    expect(page.locator(AVR)).to_have_text("1.400")
    page.keyboard.press("Escape")
    expect(names).to_have_count(24)
    assert names.all_inner_texts()[:3] == ["eye-420", "eye-007", "eye-300"]
    page.select_option("#sort", "avr")
    page.click("#page-on")
    assert names.first.inner_text() == "eye-024"
    page.click("#reverse")
    assert names.all_inner_texts()[:2] == ["eye-300", "eye-449"]
    page.fill("#search", "EYE-42")
    expect(names).to_have_count(10)
    page.select_option("#show", "ungradable")
    expect(names).to_have_text(["eye-420"])


def test_an_image_without_pictures_still_shows_its_values(out, page):
    analyse(out.parent, {"plain": "plain"}, tables_only=True, microns_per_pixel=14)
    with editor(out) as (_, address):
        for report in ((out / "report" / "index.html").as_uri(), f"{address}report/index.html"):
            visit(page, report, "plain")
            expect(page.locator("#no-picture")).to_contain_text("--tables-only")
            assert f"{float(row_of(out)['crae_um']):.1f} ± " in page.inner_text("#values [data-name=crae_um]")
        expect(page.locator("#reject")).to_be_disabled()
