"""The report and the editor as a grader uses them, in one Chromium.

No test waits for a time. A slow server is one whose requests the test holds back and then lets through.
"""

import io
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from reviewing import (
    DISC,
    IMAGES,
    ODD_ID,
    ODD_TEXT,
    PATIENCE_MS,
    STROKES,
    analyse,
    at,
    chromium,
    editor,
    flip_widest_artery,
    fresh_run,
    open_eye,
    row_of,
    served,
    write_eye,
    xy,
)

import retivas
from retivas.analysis.pictures import OVERLAY_COLOURS
from retivas.core.vessels import Label
from retivas.corrections.log import log_path
from retivas.datasets import open_dataset
from retivas.review import write_report
from retivas.review.changes import write_changes_page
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


@contextmanager
def tab(browser, width=1100, height=640, **options):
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


def visit(page, address, id=None, query=""):
    address += "report/index.html" if address.endswith("/") else ""
    page.goto(address + (f"#eye/{quote(id, safe='')}{query}" if id else query))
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


def settle(page, status="Saved"):
    page.wait_for_selector("body:not(.busy)")
    expect(page.locator("#saved")).to_have_text(status)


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


def kinds(out, id="plain"):
    return [edit["kind"] for edit in open_eye(out, id).reviewed().edits]


def disc_of(out):
    return [float(row_of(out)[name]) for name in ("disc_x", "disc_y", "disc_diameter_px")]


def test_a_flipped_vessel_changes_avr_and_survives_a_kill(out, page):
    automatic = f"{float(row_of(out)['avr']):.3f}"
    with editor(out) as (_, address):
        visit(page, address, "plain")
        expect(page.locator(AVR)).to_have_text(automatic)
        page.mouse.dblclick(*on_screen(page, at(0, 2.5)))
        settle(page)
        corrected = page.inner_text(AVR)
        assert float(corrected) < float(automatic) - 0.05 and kinds(out) == ["vessel"]
        expect(page.locator("#values [data-name=avr] small")).to_have_text(f"automatic {automatic}")
    assert (f"{float(row_of(out)['avr']):.3f}", row_of(out)["corrected"]) == (corrected, "true")

    visit(page, write_report(out).as_uri(), "plain")
    expect(page.locator(AVR)).to_have_text(corrected)
    expect(page.locator("#accept")).to_have_count(0)
    assert [class_of(colour) for colour in colours_at(page, at(0, 1.2), at(60, 1.2))] == [Label.VEIN, Label.ARTERY]


def test_the_tools_and_keys_of_the_editor(out, page):
    def classes():
        settle(page)
        av = open_eye(out, ODD_ID).findings().av
        places = at(0, 1.1), at(0, 2), at(0, 3.1), at(-20, 2.2), at(8, 4.1), at(14, 2.7)
        return "".join("-AV"[av[tuple(place.round().astype(int))]] for place in places)

    with served(out) as address:
        visit(page, address, ODD_ID)
        press(page, "z", "-", "v", "[", "]")
        click(page, at(0, 2))
        assert classes() == "VVVAAV" and kinds(out, ODD_ID) == ["vessel"]
        press(page, "u")
        expect(page.locator("#message")).to_have_text("Undid making a vessel a vein.")
        press(page, "Control+Shift+Z")
        expect(page.locator("#message")).to_have_text("Redid making a vessel a vein.")
        assert classes() == "VVVAAV"
        press(page, "Enter")
        page.dblclick("#undo")
        assert classes() == "VVVAAV" and kinds(out, ODD_ID) == ["vessel"]
        press(page, "Control+z")
        settle(page)
        click(page, at(0, 2), "Shift")
        assert classes() == "VVVVVV"
        press(page, "u", "x")
        settle(page)
        click(page, at(0, 2), "Alt")
        assert classes() == "A-AAAV"

        press(page, "r")
        settle(page)
        assert (row_of(out, ODD_ID)["avr"], page.inner_text(AVR)) == ("", "–")  # noqa: RUF001
        press(page, "Enter")
        settle(page)
        assert row_of(out, ODD_ID)["avr"] and "accepted" in page.inner_text("#badges")
        press(page, "Escape")
        page.select_option("#sort", "id")
        page.click(".card")
        for key, name in (("ArrowRight", "broken"), ("n", "plain"), ("p", "broken")):
            press(page, key)
            expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#accept")).to_be_disabled()


def test_a_grader_traces_a_vessel_sets_a_stretch_aside_and_places_the_fovea(out, page):
    write_eye(out.parent, "plain", labelled=STROKES[1:])
    with served(analyse(out.parent, {"plain": "plain"})) as address:
        visit(page, address, "plain")
        expect(page.locator("#widths .artery")).to_have_count(5)
        for key, places in (("t", [at(0, 0.9), at(0, 4)]), ("m", [at(60, 2.2), at(60, 2.6)]), ("f", [at(180, 4)])):
            press(page, key)
            for place in places:
                click(page, place)
            settle(page)
        expect(page.locator("#widths .artery")).to_have_count(6)
        assert float(page.inner_text("[data-vessel=A1] b")) == pytest.approx(STROKES[0].width, rel=0.05)
        assert "not measured" in page.inner_text("#legend")
        press(page, "t")
        click(page, at(15, 2))
        press(page, "Escape")
        click(page, at(15, 4))
        expect(page.locator("#eye-view")).to_be_visible()
    assert kinds(out) == ["trace", "stretch", "fovea"]
    assert float(row_of(out)["fovea_x"]) == pytest.approx(xy(180, 4)[0], abs=1.5)


def test_verdicts_typed_while_eyes_load_reach_their_own_eyes(out, page):
    ids = [f"eye-{number}" for number in range(4)]
    for number, id in enumerate(ids):
        write_eye(out.parent, id, STROKES[: len(STROKES) - number])
    with served(analyse(out.parent, {id: id for id in ids})) as address:
        with page.expect_request(lambda sent: sent.url.endswith("api/eye") and sent.post_data_json["ahead"]) as ahead:
            visit(page, address, ids[0], "?sort=id")
        assert ahead.value.post_data_json["folder"] == row_of(out, ids[1])["folder"]
        assert page.inner_text("#left") == "4 left to review"
        press(page, "Enter")
        settle(page)
        press(page, "ArrowRight")
        assert page.inner_text("#saved") == ""
        with holding(page, "eye"):
            press(page, "r", "ArrowRight", "Enter", "ArrowRight", "r")
            assert (page.inner_text("#name"), page.inner_text("#saved")) == (ids[3], "Saving…")
        settle(page)
        assert page.inner_text("#left") == "All reviewed"
    assert [row_of(out, id)["verdict"] for id in ids] == ["accepted", "rejected"] * 2


def test_a_tab_that_is_out_of_date_changes_nothing_and_catches_up(out, browser, page):
    with served(out) as address, tab(browser) as other:
        for each in (page, other):
            visit(each, address, "plain")
        click(page, at(60, 2.5))
        settle(page)
        other.evaluate("dispatchEvent(new Event('focus'))")
        expect(other.locator(AVR)).to_have_text(page.inner_text(AVR))

        click(page, at(0, 2.5))
        settle(page)
        with holding(other, "edit"):
            press(other, "u", "Enter")
        settle(other, "Not saved")
        expect(other.locator("#unsaved li")).to_have_count(2)
        assert other.inner_text(AVR) == page.inner_text(AVR) and kinds(out) == ["vessel", "vessel"]
        press(other, "Enter")
        settle(other, "Not saved")
        other.click("#unsaved >> text=Dismiss")
        settle(other)
    assert kinds(out) == ["vessel", "vessel", "accept"]


def test_an_edit_that_was_not_saved_stays_on_show_until_it_is(out, page):
    lost = True
    with served(out) as address:
        visit(page, address, ODD_ID, "?sort=id")
        page.route("**/api/edit", lambda route: route.abort() if lost else route.continue_())
        press(page, "r")
        settle(page, "Not saved")
        lost = False
        press(page, "n", "n", "Enter")
        settle(page, "Not saved")
        press(page, "p", "p")
        expect(page.locator(AVR)).to_have_text(re.compile(r"\d"))
        click(page, at(60, 2.5))
        settle(page, "Not saved")
        assert f"rejecting on {ODD_ID}" in page.inner_text("#unsaved")
        page.click("text=Try again")
        settle(page)
    assert (row_of(out, ODD_ID)["verdict"], row_of(out)["verdict"]) == ("rejected", "accepted")


def test_the_disc_stays_in_hand_while_its_last_place_is_saved(out, page):
    with served(out) as address:
        visit(page, address, "plain")
        press(page, "z", "d")
        with holding(page, "edit"):
            drag(page, at(0, 0), at(90, 0.25))
            page.mouse.up()
            drag(page, at(90, 1.25), at(90, 1.15))
        settle(page)
        page.mouse.up()
        press(page, "Shift+ArrowRight", "]")
        settle(page)
    assert disc_of(out) == pytest.approx([DISC[0] + 0.018 * DISC[2], DISC[1] + DISC[2] / 8, 0.918 * DISC[2]], abs=1.5)


def test_the_gallery_summary_and_export_follow_the_edits(out, page):
    log_path(out, flip_widest_artery(out).folder).write_text("{")
    with served(analyse(out.parent, IMAGES)) as address:
        visit(page, address, query="#gallery?show=unreviewed")
        page.click(".card")
        expect(page.locator(AVR)).to_have_text(re.compile(r"\d"))
        click(page, at(60, 2.5))
        press(page, "Enter")
        settle(page)
        avr = page.inner_text(AVR)
        for _ in range(2):
            page.click("#to-summary")
            expect(page.locator("#methods")).to_contain_text("1 was corrected and 1 was accepted")
            page.click("#counts [data-show=unreviewed]")
            expect(page.locator("#range")).to_have_text("No photograph matches")
            page.select_option("#show", "accepted")
            expect(page.locator(".card")).to_contain_text(f"AVR {avr}")
            expect(page.locator(".card canvas")).to_be_visible()
            page.reload()
            page.wait_for_selector("body[data-ready]")

        with holding(page, "export"):
            page.click("#export")
            expect(page.locator("#exported progress")).to_be_visible()
        expect(page.locator("#exported")).to_contain_text("Exported 1 eye")
        page.click("#to-summary")
        expect(page.locator("#exported li")).to_contain_text("plain: the file in corrections/")
    assert len(open_dataset(out / "corrections" / "labels-1" / "labels.csv").examples) == 1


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
    row = row_of(out) | {"quality": "0.95", "avr_sd": "0.01", "av_disagreement": "0.05", "folder": "images/none"}
    rows = [row | {"id": f"eye-{n:03}", "avr": str(0.6 + n / 4000)} for n in range(450)]
    rows[420] |= {"quality": "0.2", "status": "ungradable", "reason": "blurred", "flags": "blurred", "avr": ""}
    rows[7] |= {"avr_sd": "0.08"}
    rows[300] |= {"av_disagreement": "0.3", "avr": "1.4"}
    rows[449] |= {"id": f"{'a site with a long name/' * 4}eye-449_OS.png", "site": "a|b"}
    write_rows(out, "results.csv", [list(row), *(list(cells.values()) for cells in rows)])
    return write_report(out).as_uri()


def test_the_gallery_puts_doubt_first_and_sorts_filters_and_pages(cohort, page):
    visit(page, cohort)
    names = page.locator(".card .name")
    assert page.inner_text("#counts [data-show=avr] b") == "449" and "blurred" in page.inner_text("#causes")
    page.locator("#plots figure").first.locator("circle").click()
    expect(page.locator(AVR)).to_have_text("1.400")
    assert "high AVR" in page.inner_text("#badges") and "images/none is missing" in page.inner_text("#no-picture")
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
    page.click("#flags >> text=blurred")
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


def test_the_page_of_changes_is_linked_and_served_while_it_is_current(out, page):
    manifest = out.parent / "visits.csv"
    manifest.write_text(
        "id,image,av_mask,subject,visit,eye\n" + "".join(f"{n},plain.png,plain-av.png,s,{n},left\n" for n in "12")
    )
    with ThreadPoolExecutor(1) as here:
        retivas.analyze_cohort(out=out, manifest=manifest, workers=here)
        retivas.compare(out, workers=here)
    write_changes_page(out)
    with served(out) as address:
        visit(page, address, "1")
        page.click("#to-changes")
        expect(page.locator("#pairs li")).to_have_count(1)
        page.go_back()
        expect(page.locator("#to-changes")).to_be_visible()
        press(page, "r")
        settle(page)
        expect(page.locator("#to-changes")).to_be_hidden()
    assert '"changes": null' in (out / "report" / "index.html").read_text(encoding="utf-8")


def test_the_summary_prints_whole(cohort, page):
    visit(page, cohort)
    page.emulate_media(media="print")
    assert page.evaluate("document.body.clientHeight") > page.locator("#methods").bounding_box()["y"] > 640
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A5"))) > 1


def test_a_narrow_window_with_touch_can_do_everything(out, browser):
    with served(out) as address, tab(browser, 680, 900, has_touch=True) as page:
        for view in ("#summary", "#gallery", f"#eye/{quote(ODD_ID, safe='')}"):
            visit(page, address, query=view)
            assert page.evaluate(
                "[$('html'), $('main'), ...$('#eye-view').children].every((e) => e.scrollWidth <= e.clientWidth)"
            )
        expect(page.locator(AVR)).to_have_text(re.compile(r"\d"))
        stage, (left, _), (_, top) = (
            page.locator("#stage").bounding_box(),
            *(on_screen(page, at(d, 4.3)) for d in (180, 270)),
        )
        assert 0 < top - stage["y"] < 20 and left > 0

        page.select_option("#extent", "branches")
        page.touchscreen.tap(*on_screen(page, at(0, 2)))
        settle(page)
        page.tap("#accept")
        settle(page)
        zoom, touches = page.evaluate("report.view.zoom"), page.context.new_cdp_session(page)
        for kind, spread in (("touchStart", 40), ("touchMove", 80), ("touchEnd", 0)):
            points = [{"x": 340 + side * spread, "y": 300, "id": side + 1} for side in (-1, 1) if spread]
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_function("(zoom) => Math.abs(report.view.zoom / zoom - 2) < 0.05", arg=zoom)
    edits = open_eye(out, ODD_ID).reviewed().edits
    assert [edit["kind"] for edit in edits] == ["vessel", "accept"] and len(edits[0]["lines"]) == 6


def test_an_image_without_pictures_still_shows_its_values(out, page):
    analyse(out.parent, {"plain": "plain"}, tables_only=True, microns_per_pixel=14, av="colour")
    with served(out) as address:
        for report in ((out / "report" / "index.html").as_uri(), address):
            visit(page, report, "plain")
            expect(page.locator("#no-picture")).to_contain_text("--tables-only")
            assert f"{float(row_of(out)['crae_um']):.1f} ± " in page.inner_text("#values [data-name=crae_um]")
            assert "Disputed" not in page.inner_text("#values")
        expect(page.locator("#reject")).to_be_disabled()


def test_a_folder_of_release_0_5_shows_its_layers_and_values(tmp_path, page):
    out = shutil.copytree(Path(__file__).parent / "fixtures" / "release-0.5.0" / "out", tmp_path / "out")
    stored = f"{float(row_of(out, 'corrected')['avr']):.3f}"
    with served(out) as address:
        for report in ((out / "report" / "index.html").as_uri(), address):
            visit(page, report, "corrected")
            assert page.inner_text(AVR) == stored and "artery" in page.inner_text("#legend")
        press(page, "Enter")
        settle(page)
    assert "accepted in review" in row_of(out, "corrected")["notes"]
