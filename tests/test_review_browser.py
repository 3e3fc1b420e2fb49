"""The page as people use it from disk, in Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from browsing import AVR, class_of, colours_at, on_screen, press, visit
from playwright.sync_api import expect
from reviewing import ODD_ID, ODD_TEXT, analyse, at, fresh_run, row_of
from stand_in import store_rows

from retivas.core.vessels import Label
from retivas.review import write_report

pytest_plugins = ["browsing"]


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def test_layers_switch_from_disk_and_text_stays_text(out, page):
    visit(page, write_report(out).as_uri(), ODD_ID)
    assert page.inner_text("#name") == ODD_ID and page.text_content("#all-values [data-name=site] td") == ODD_TEXT
    press(page, "-")
    places = at(60, 1.2), at(30, 1.2), at(45, 4), at(60, 2.5), at(45, 2.5)
    artery, vein, background, *_ = colours_at(page, *places)
    assert (class_of(artery), class_of(vein)) == (Label.ARTERY, Label.VEIN) and background[0] > 150
    press(page, "3")
    assert [class_of(colour) for colour in colours_at(page, *places)] == [None, None, None, Label.ARTERY, None]
    press(page, "1", "2", "5")
    artery, vein, background, measured, zone = colours_at(page, *places)
    assert min(*artery, *vein, *measured) > 190 and background.max() == zone.max() == 0

    page.mouse.move(*on_screen(page, at(60, 2.5)))
    expect(page.locator("#widths .chosen")).to_contain_text("A2")
    press(page, "2", "5", "4")
    page.click("[data-vessel=A2]")
    width, across = float(page.inner_text("[data-vessel=A2] b")), at(150, 1) - at(0, 0)
    offsets = np.linspace(-width, width, 81)
    shown = np.array(colours_at(page, *(at(60, 2.5) + offset * across / np.hypot(*across) for offset in offsets)))
    assert np.ptp(offsets[shown[:, 0] > 100]) == pytest.approx(width, rel=0.1) and shown[40].max() == 0


def test_retina_that_could_not_be_seen_is_hatched(out, page):
    path = out / row_of(out)["folder"] / "shapes.js"
    path.write_text(path.read_text().replace('"unseen":[]', '"unseen":[[0,0,0,0,3000,0,3000,0,0]]'))
    visit(page, write_report(out).as_uri(), "plain")
    press(page, "1", "3", "4", "5")
    inside, outside = ([np.array([row, column]) for column in range(60, 90)] for row in (100, 400))
    assert np.max(colours_at(page, *inside)) > 60 and np.max(colours_at(page, *outside)) == 0
    assert "retina not seen" in page.inner_text("#legend")


@pytest.fixture
def cohort(out):
    """The report of 450 rows."""
    row = row_of(out) | {"quality": "0.95", "avr_sd": "0.01", "avr_doubt": "0"}
    rows = [row | {"id": f"eye-{n:03}", "folder": f"images/{n}", "avr": str(0.6 + n / 4000)} for n in range(450)]
    rows[420] |= {"quality": "0.2", "status": "ungradable", "reason": "blurred", "flags": "blurred", "avr": ""}
    rows[7] |= {"avr_doubt": "0.03"}
    rows[300] |= {"avr_sd": "0.1", "avr": "1.4"}
    rows[449] |= {"id": f"{'a site with a long name/' * 4}eye-449_OS.png", "site": "a|b"}
    store_rows(out, rows)
    return write_report(out).as_uri()


def test_the_gallery_puts_doubt_first_and_sorts_filters_and_pages(cohort, page):
    visit(page, cohort)
    names = page.locator(".card .name")
    assert page.inner_text("#counts [data-show=avr] b") == "449" and "Blurred" in page.inner_text("#causes")
    page.locator("#plots figure").first.locator(".dot").click()
    expect(page.locator(AVR)).to_have_text("1.400")
    assert "high AVR" in page.inner_text("#badges") and "images/300 is missing" in page.inner_text("#no-picture")
    press(page, "Escape")
    assert names.all_text_contents()[:3] == ["eye-420", "eye-007", "eye-300"]
    page.select_option("#sort", "avr")
    page.click("#page-on")
    assert names.first.text_content() == "eye-024"
    page.click("#reverse")
    card, end = (names.nth(1).locator(part).bounding_box() for part in ("..", "text=eye-449_OS.png"))
    assert end["x"] + end["width"] <= card["x"] + card["width"]
    page.fill("#search", "EYE-42")
    expect(names).to_have_count(10)
    page.select_option("#show", "ungradable")
    expect(names).to_have_text(["eye-420"])

    page.click("#to-summary")
    page.click("#flags code >> text=blurred")
    expect(names).to_have_text(["eye-420"])
    page.go_back()
    bar = page.locator("#plots .bar-link").nth(3)
    count = bar.text_content().split()[0]
    bar.click()
    expect(page.locator("#range")).to_have_text(re.compile(f"of {count}$"))


def test_the_place_in_the_gallery_survives_reload_and_back_and_the_focus_stays(cohort, page):
    def place():
        controls = [page.input_value(f"#{name}") for name in ("search", "show", "sort")]
        return [*controls, page.inner_text("#range"), page.evaluate("scrollY")]

    visit(page, cohort, query="#gallery")
    page.focus("#search")
    press(page, "x", "Backspace", *"eye-1")
    page.select_option("#show", "ok")
    page.select_option("#sort", "avr")
    page.focus("#page-on")
    press(page, *["Enter"] * 6)
    expect(page.locator("#page-on")).to_be_focused()
    press(page, "ArrowLeft")
    page.evaluate("new Promise((done) => { addEventListener('scroll', done); scrollTo(0, 300); })")
    before = place()
    assert before == ["eye-1", "ok", "avr", "73 to 96 of 100", 300]
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert place() == before

    card = page.locator(".card").nth(6)
    card.evaluate("(card) => card.focus({ preventScroll: true })")
    press(page, "Enter")
    expect(page.locator("#position")).to_have_text("79 of 100")
    page.go_back()
    expect(card).to_be_focused()
    assert place() == before
    page.go_forward()
    page.reload()
    expect(page.locator("#position")).to_have_text("79 of 100")


def test_the_summary_prints_whole(cohort, page):
    visit(page, cohort)
    page.emulate_media(media="print")
    assert page.evaluate("document.body.clientHeight") > page.locator("#methods").bounding_box()["y"] > 640
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A5"))) > 1


def test_an_image_without_pictures_still_shows_its_values(out, page):
    analyse(out.parent, {"plain": "plain"}, tables_only=True, microns_per_pixel=14, av="colour")
    visit(page, write_report(out).as_uri(), "plain")
    expect(page.locator("#no-picture")).to_contain_text("--tables-only")
    assert f"{float(row_of(out)['crae_um']):.1f} ± " in page.inner_text("#values [data-name=crae_um]")


def test_a_folder_of_release_0_5_shows_its_layers_and_values(tmp_path, page):
    out = shutil.copytree(Path(__file__).parent / "fixtures" / "release-0.5.0" / "out", tmp_path / "out")
    visit(page, write_report(out).as_uri(), "corrected")
    assert page.inner_text(AVR) == f"{float(row_of(out, 'corrected')['avr']):.3f}"
    assert "artery" in page.inner_text("#legend")
