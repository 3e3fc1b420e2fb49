"""The editor as a grader uses it, in one Chromium."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from browsing import AVR, class_of, click, colours_at, drag, holding, on_screen, press, tab, visit
from PIL import Image
from playwright.sync_api import expect
from reviewing import (
    DISC,
    IMAGES,
    ODD_ID,
    STROKES,
    analyse,
    at,
    editor,
    flip_widest_artery,
    fresh_run,
    open_eye,
    real_run,
    row_of,
    served,
    write_eye,
    xy,
)

from retivas.core.vessels import Label
from retivas.datasets import open_dataset
from retivas.review import write_report

pytest_plugins = ["browsing"]


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def settle(page, status="Saved"):
    page.wait_for_selector("body:not(.busy)")
    expect(page.locator("#saved")).to_have_text(status)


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
    assert [class_of(colour) for colour in colours_at(page, at(0, 0.9), at(60, 0.9))] == [Label.VEIN, Label.ARTERY]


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
            if key == "t":
                expect(page.locator("#draft-save")).to_be_enabled()
                assert not kinds(out)
                press(page, "Enter")
            settle(page)
        expect(page.locator("#widths .artery")).to_have_count(6)
        assert float(page.inner_text("[data-vessel=A1] b")) == pytest.approx(STROKES[0].width, rel=0.07)
        assert "not measured" in page.inner_text("#legend")
        press(page, "t")
        click(page, at(15, 2))
        press(page, "Escape")
        click(page, at(15, 4))
        expect(page.locator("#eye-view")).to_be_visible()
    assert kinds(out) == ["trace", "stretch", "fovea"]
    assert float(row_of(out)["fovea_x"]) == pytest.approx(xy(180, 4)[0], abs=1.5)


def test_an_eye_opens_on_its_most_doubtful_vessel_and_one_key_answers(tmp_path, page, monkeypatch):
    monkeypatch.setattr("retivas.review.editor.eye_state._WORTH_ASKING", 0)
    eye = open_eye(out := real_run(tmp_path), "demo.jpg")
    automatic, (other, kept) = eye.automatic, (f"{eye.if_settled(change)['avr']:.3f}" for change in (True, False))
    with served(out) as address:
        visit(page, address)
        expect(page.locator("#asked")).to_contain_text(f"AVR is then {other}, and otherwise {kept}.")
        view = page.evaluate("report.view")
        off_centre = np.hypot(*(automatic.graph.points[automatic.doubt.point] - (view["y"], view["x"])))
        assert off_centre < automatic.landmarks.disc.radius_px / 2 and view["zoom"] > 2
        with holding(page, "edit"):
            press(page, "c", "c")
        settle(page)
        assert page.inner_text(AVR) == other
    assert kinds(out, "demo.jpg") == ["vessel"]


def test_a_masked_grader_moves_an_edge_and_chooses_the_six(out, page):
    with served(analyse(out.parent, {"Smith": "plain"}), grader="Ana", masked=True) as address:
        visit(page, address)
        press(page, "w")
        click(page, at(0, 2.5))
        expect(page.locator("#wider")).to_be_enabled()
        edge = at(0, 2.5) + np.array([STROKES[0].width / 2, 0])
        drag(page, edge, edge + np.array([2, 0]))
        page.mouse.up()
        press(page, "Enter", "z", "i")
        settle(page)
        click(page, at(60, 2.5))
        settle(page)
        expect(page.locator("#widths .artery")).to_have_count(5)
        assert not re.search(r"\d\.\d", page.inner_text("#eye-view")) and page.inner_text("#name") == "Eye 1"
        assert not re.search("Smith|Leeds", page.url + page.content() + page.evaluate("JSON.stringify([run, rows])"))
    widest = open_eye(out, "Smith").reviewed().analysis.measured_vessels[0]
    assert widest.by_hand and widest.measured_width_px == pytest.approx(STROKES[0].width + 2, abs=0.4)


def test_the_keyboard_alone_traces_a_vessel_and_answers_an_offer(out, any_page):
    page = any_page
    write_eye(out.parent, "plain", labelled=STROKES[1:])
    open_eye(analyse(out.parent, {"plain": "plain"})).place_fovea(*xy(180, 4))
    Image.open(out.parent / "plain.png").point(lambda level: level + (level == 200)).save(out.parent / "plain.png")
    with served(analyse(out.parent, {"plain": "plain"})) as address:
        visit(page, address)
        assert "placing the fovea" in page.inner_text("#asked")
        press(page, "c", "t")
        page.wait_for_selector("body:not(.busy)")
        press(page, "z")
        pan = "dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', shiftKey: true }))"
        for _ in range(2):
            page.evaluate(f"[{pan}, {pan}]")  # the tests' Firefox presses one key at a time
            press(page, "g")
        page.wait_for_selector("#draft-save[aria-disabled=false]")
        press(page, "Enter", "Enter")
        page.wait_for_selector("#accept[aria-pressed=true]")
    assert kinds(out) == ["fovea", "trace", "accept"] and row_of(out)["n_arteries"] == "6"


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
        # Before the page loads, so that its very first edit is sure to be caught.
        page.route("**/api/edit", lambda route: route.abort() if lost else route.continue_())
        visit(page, address, ODD_ID, "?sort=id")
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


def test_a_refused_edit_holds_up_no_verdict_and_a_queried_one_can_be_insisted_on(out, page):
    open_eye(out).place_fovea(*xy(0, 4))
    with served(out) as address:
        visit(page, address, "plain")
        press(page, "f")
        with holding(page, "edit"):
            click(page, at(0, 0))
            press(page, "u", "Enter")
        settle(page, "Not saved")
        assert kinds(out) == ["fovea", "accept"] and "the edit before it was not saved" in page.inner_text("#unsaved")
        expect(page.locator("[data-tool=swap]")).to_have_attribute("aria-pressed", "true")
        press(page, "f")
        click(page, at(180, 4))
        expect(page.locator("#unsaved")).to_contain_text("nasal side")
        page.click("text=Save it all the same")
        settle(page, "Not saved")
        assert [row_of(out)[name] for name in ("eye", "verdict")] == ["right", ""]
        page.click("#unsaved >> text=Dismiss")
        settle(page)


def test_edits_can_be_sent_again_to_a_server_that_was_started_anew(out, page):
    with served(out) as address:
        visit(page, address, "plain", "?sort=id&reverse=1")
        expect(page.locator(AVR)).to_have_text(re.compile(r"\d"))
    page.route("**/api/*", lambda route: route.abort() if route.request.url.startswith(address) else route.continue_())
    click(page, at(0, 2.5))
    press(page, "Enter")
    settle(page, "Not saved")
    assert "does not answer" in page.evaluate("whyNoPicture(report.row)")[1]
    with served(out) as again:
        page.fill("#new-address", again)
        press(page, "Enter")
        page.wait_for_url(f"{again}**")
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("#badges")).to_contain_text("accepted")
    assert kinds(out) == ["vessel", "accept"] and "unsaved" not in page.url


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
    flip_widest_artery(out).log.path.write_text("{")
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
            expect(page.locator("#methods")).to_contain_text("1 was corrected")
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
        expect(page.locator("#exported li")).to_contain_text("is damaged")
    assert len(open_dataset(out / "corrections" / "labels-1" / "labels.csv").examples) == 1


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


def test_an_image_without_pictures_takes_no_verdict(out, page):
    analyse(out.parent, {"plain": "plain"}, tables_only=True, microns_per_pixel=14, av="colour")
    with served(out) as address:
        visit(page, address, "plain")
        expect(page.locator("#no-picture")).to_contain_text("--tables-only")
        expect(page.locator("#reject")).to_be_disabled()


def test_a_folder_of_release_0_5_can_be_reviewed(tmp_path, page):
    out = shutil.copytree(Path(__file__).parent / "fixtures" / "release-0.5.0" / "out", tmp_path / "out")
    stored = f"{float(row_of(out, 'corrected')['avr']):.3f}"
    with served(out) as address:
        visit(page, address, "corrected")
        assert page.inner_text(AVR) == stored and "artery" in page.inner_text("#legend")
        press(page, "Enter")
        settle(page)
    assert "accepted in review" in row_of(out, "corrected")["notes"]
