"""The page as people use it from disk, in Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import visits
from browsing import AVR, class_of, colours_at, on_screen, press, visit
from playwright.sync_api import expect
from reviewing import ODD_ID, ODD_TEXT, STROKES, analyse, at, fresh_run, open_eye, row_of, xy
from stand_in import store_rows

import retivas
from retivas.cohort.results import Run
from retivas.core.vessels import Label
from retivas.review import write_report
from retivas.review.changes import write_changes_page
from retivas.review.report.own_files import as_script, read_script

pytest_plugins = ["browsing"]


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def test_layers_switch_from_disk_and_text_stays_text(out, page):
    visit(page, write_report(out).as_uri(), ODD_ID)
    assert page.inner_text("#name") == ODD_ID and page.text_content("#all-values [data-name=site] td") == ODD_TEXT
    press(page, "-")
    places = at(60, 0.88), at(30, 0.88), at(45, 4), at(60, 2.5), at(45, 2.5)  # on the disc, nothing is measured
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
    edges = offsets[shown[:, 0] > 100]
    assert edges[edges > 0].mean() - edges[edges < 0].mean() == pytest.approx(width, rel=0.1) and shown[40].max() == 0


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


def test_pixels_of_different_sizes_are_not_pooled_and_each_link_opens_what_it_shows(out, page):
    def drawn(number, **cells):
        camera, diameter = (("Small", 1000), ("Large", 2000 + number % 5), ("Large", 3000))[number % 3]
        sized = {"crae_px": str(diameter / 100 + number / 100), "field_diameter_px": str(diameter), "Camera": camera}
        varied = {"avr": str(0.7 + number / 1000), "Group": "AB"[number % 2], "Subject": str(number // 2)}
        return good | sized | varied | {"id": f"{number // 2}_{number}", "folder": f"images/{number}"} | cells

    def opens(link, ids):
        page.click("#to-summary")
        page.locator(link).last.click()
        expect(page.locator(".card .name")).to_have_text(ids)

    good, blank = row_of(out), {"avr": "", "notes": "only 3 veins (blank: crve_px, avr)"}
    special = {
        40: {"avr": "3"}, 41: {"avr": "9"}, 42: {"avr": "0.1"}, 43: blank,
        44: {"avr": "", "status": "ungradable", "reason": "it is blurred"},
        45: {"avr": "", "status": "ungradable", "reason": "it is blurred, or else hazy"},
    }  # fmt: skip
    store_rows(out, sorted((drawn(number, **special.get(number, {})) for number in range(48)), key=lambda r: r["id"]))
    visit(page, write_report(out).as_uri())
    captions = page.locator("[data-name=crae_px] figcaption").all_inner_texts()
    assert len(captions) == 3 and all("n = 16" in caption and "outlying" not in caption for caption in captions)
    opens("#causes >> text=/blurred$/", ["22_44"])
    opens("#causes >> text=Only 3 veins", ["21_43"])
    expect(page.locator(".card")).to_contain_text("Only 3 veins")
    page.click(".card")
    expect(page.locator("#values [data-name=avr]")).to_contain_text("only 3 veins")
    opens("[data-name=avr] .dot", ["20_41", "20_40"])

    visit(page, write_report(out).as_uri(), query="#gallery?sort=id")
    page.select_option("[aria-label=camera]", "Small")
    page.select_option("[aria-label=group]", "A")
    expect(page.locator(".card .name")).to_have_text([f"{number // 2}_{number}" for number in range(0, 48, 6)])
    visit(page, write_report(out).as_uri(), query="#gallery?sort=id&search=3")
    expect(page.locator(".card .name")).to_have_text(["3_6", "3_7"])
    page.fill("#search", "small")
    expect(page.locator("#range")).to_have_text("1 to 16 of 16")


def test_a_region_shows_its_own_values_and_widths_in_microns_hold_the_magnification(out, page):
    row = row_of(out)
    in_microns = {"microns_per_pixel": "10", "magnification": "1.2", "scale_source": "given"}
    store_rows(out, [row | in_microns | {"avr_zone_c": "0.555", "crae_um_zone_c": "123.4"}])
    visit(page, write_report(out).as_uri(), "plain")
    assert float(page.inner_text("[data-vessel=A1] b")) == pytest.approx(12 * STROKES[0].width, rel=0.05)
    page.select_option("#region", "zone_c")
    assert page.locator("#calibres b").all_inner_texts()[:2] == ["0.555", "123.4"]


def test_the_cup_and_a_width_set_by_hand_are_marked(out, page):
    path = out / row_of(out)["folder"] / "shapes.js"
    shapes = read_script(path)
    shapes["cup"] = [round(10 * number) for way in range(0, 360, 10) for number in (*xy(way, 0.4), 0)]
    max(shapes["measured"], key=lambda v: (v["region"] == "zone_b", -v["label"], v["width"]))["byHand"] = True
    path.write_text(as_script(shapes))
    visit(page, write_report(out).as_uri(), "plain")
    press(page, "z")
    assert np.abs(colours_at(page, at(45, 0.4))[0] - (0, 90, 70)).max() < 50 and "cup" in page.inner_text("#legend")
    assert page.locator("#widths button", has_text="✎").all_inner_texts()[0].startswith("A1")
    assert "width set by hand" in page.inner_text("#measured")


def test_after_a_reload_next_leads_to_an_eye_that_is_not_reviewed(out, page):
    row = row_of(out)
    verdicts = {"a": "accepted", "b": "accepted", "c": "rejected", "d": "", "e": ""}
    store_rows(out, [row | {"id": id, "folder": f"images/{id}", "verdict": said} for id, said in verdicts.items()])
    visit(page, write_report(out).as_uri(), "b")
    expect(page.locator("#position")).to_have_text("3 of 5")
    press(page, "n")
    expect(page.locator("#name")).to_have_text("d")


def test_a_restored_backup_outdates_the_page_and_a_new_report_comes_without_a_reload(out, page):
    open_eye(out).accept()
    shutil.copytree(out / "corrections", out.parent / "backup")
    open_eye(out).reject()
    visit(page, write_report(out).as_uri())
    expect(page.locator("#counts [data-show=rejected] b")).to_have_text("1")
    expect(page.locator("#outdated")).to_be_hidden()

    shutil.copytree(out.parent / "backup", out / "corrections", dirs_exist_ok=True)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#outdated")).to_be_visible()
    expect(page.locator("#copy")).to_be_disabled()
    write_report(out)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#outdated")).to_be_hidden()
    expect(page.locator("#counts [data-show=rejected] b")).to_have_text("0")
    expect(page.locator("#methods")).to_contain_text("1 was accepted as found")


def test_an_eye_over_time_is_aligned_and_leads_to_the_vessel_that_changed_most(tmp_path, page):
    wider = visits.analysed(0, arteries=1.1, degrees=7, shift=30j)
    photographs = [(id, visits.analysed(0), {"camera": "One"}) for id in "ab"] + [("c", wider, {"camera": "Two"})]
    out = visits.run_of(tmp_path / "out", *photographs, ("d", visits.analysed(1), {"camera": "Two"}))
    retivas.compare(out, workers=1)
    visit(page, write_changes_page(out).as_uri(), query="#gallery?sort=crae_change")
    page.click(".card")
    expect(page.locator("#pair")).to_contain_text("2022-03-01 against the baseline")
    page.reload()
    expect(page.locator("#visit-list a")).to_have_count(4)
    change = next(float(row["crae_change_pct"]) for row in Run(out).table("changes.csv") if row["follow_up"] == "c")
    assert f"+{change:.1f}%" in page.inner_text("#changes [data-name=crae]")
    arteries = page.locator("#series [data-name=crae]")
    heights = [float(dot.get_attribute("cy")) for dot in arteries.locator("circle").all()]
    assert len(heights) == 3 and heights[2] < min(heights[:2]) - 10 and arteries.locator(".camera").count() == 1

    graph = visits.analysed(0).graph
    on_veins = graph.points[graph.label[graph.segment_of_point] == Label.VEIN]
    on_veins = on_veins[np.hypot(*(on_veins - visits.SIZE / 2).T) < 250][::60]
    press(page, "4", "1")
    before = np.array(colours_at(page, *on_veins))[:, 1]
    press(page, "2")
    after, beside = (np.array(colours_at(page, *places))[:, 1] for places in (on_veins, on_veins + 12))
    assert len(on_veins) > 10 and np.abs(after - before.astype(int)).mean() < (beside.mean() - after.mean()) / 3

    zoom, first = page.evaluate("report.view.zoom"), page.locator("#vessel-changes button").first
    first.click()
    assert first.inner_text().startswith("Artery") and page.evaluate("report.view.zoom") > 1.2 * zoom
    press(page, "ArrowDown")
    expect(page.locator("#pair")).to_contain_text("Not compared")
    press(page, "o")
    expect(page.locator("#name")).to_have_text("d")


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
