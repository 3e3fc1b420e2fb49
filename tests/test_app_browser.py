"""`retivas app` as a person uses it: from a folder to saved tables, and through a stop and a kill."""

import csv
import io
import os
import re
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from browsing import press, visit
from PIL import Image
from playwright.sync_api import expect
from stand_in import ENVIRONMENT, called, calls, photographs, started, wait_for

from retivas.cohort.table import read_rows

pytest_plugins = ["browsing"]


@contextmanager
def app(home, main="retivas.cli"):
    """The command as a process, for a person with this home folder, and the address that it prints."""
    own = dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA"), str(home))
    with started("-c", f"from {main} import main; main()", "app", env=ENVIRONMENT | own) as process:
        said = process.stderr.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+/\S+", said)
        assert address, said + process.stderr.read()
        yield process, address[0]


def use(page, selector, key="Enter"):
    """Reach a control with Tab alone, and work it."""
    control = page.locator(selector)
    expect(control).to_be_visible()
    for _ in range(80):
        if control.evaluate("(control) => control === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {selector}")


def at_step(page, name):
    expect(page.locator(f"[data-step={name}] h2")).to_be_focused()


def standing(page, name):
    return expect(page.locator(f"#steps a[href$={name}] small"))


def test_the_whole_walk_from_a_folder_to_saved_tables_by_keyboard_alone(page, tmp_path, retina):
    (folder := tmp_path / "my <b> eyes").mkdir()
    small = Image.fromarray(retina).reduce(2)
    for name, picture in {"a": small, "b": small.rotate(4, Image.Resampling.BICUBIC)}.items():
        picture.save(folder / f"{name}.png")
    (folder / "c.png").write_text("no image")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with app(tmp_path) as (process, address):
        visit(page, address)
        use(page, "#inside button:has-text('my <b> eyes')")
        expect(page.locator("#pictures")).to_contain_text("3 pictures")
        use(page, "#choose")

        at_step(page, "table")
        cells = "File\tSubject\tEye\tDate\r\nb.png\t007\tboth\t2025-03-05\r\na.png\t007\tL\t2024-03-05\r\n"
        page.evaluate("(text) => navigator.clipboard.writeText(text)", cells)
        use(page, "[aria-label='subject of a.png']", "Control+v")
        expect(page.locator("#pasted")).to_have_text("Filled 2 of 3 rows, matched by name.")
        use(page, "[aria-label='group of a.png']", "X")
        press(page, "Enter", "X", "Escape", "Enter")
        expect(page.locator("#fault")).to_contain_text("manifest.csv, row 3, column eye: 'both' is not an eye")
        expect(page.locator("[aria-label='eye of b.png']")).to_be_focused()
        press(page, "Control+a", "L", "Escape", "Enter")

        at_step(page, "analyze")
        use(page, "#microns", "9")
        expect(page.locator("#same code")).to_have_text(re.compile(r"eyes/retivas-results' --microns-per-pixel 9\.0$"))
        press(page, "Enter")
        standing(page, "analyze").to_have_text("2 ok, 1 failed")
        use(page, "#analyze-form a")
        at_step(page, "review")
        use(page, "[data-step=review] .primary")
        page.wait_for_function("() => report.state?.revision")
        accepted = page.evaluate("report.row.id")
        press(page, "Enter")
        use(page, "#to-steps")
        at_step(page, "review")
        standing(page, "review").to_have_text("1 left to review")

        for step in ("compare", "summarize"):
            use(page, f".next[href$={step}]")
            at_step(page, step)
            use(page, f"[data-start={step}]")
            standing(page, step).to_have_text("Up to date")
        use(page, "#see-study")
        expect(page.locator("#study-view")).to_contain_text("summary/groups.csv")
        use(page, "#to-steps")
        use(page, ".next[href$=save]")
        at_step(page, "save")
        with page.expect_download() as saved:
            use(page, "#save-all")
        with zipfile.ZipFile(saved.value.path()) as archive:
            results, changes, people = (
                list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode())))
                for name in ("results", "changes", "people")
            )
        process.terminate()
        assert process.wait() == 0 and "Traceback" not in process.stderr.read()
    assert [(row["subject"], row["group"], row["microns_per_pixel"]) for row in results[:2]] == [
        ("007", "X", "9.0")
    ] * 2
    assert [row["id"] for row in results if row["verdict"] == "accepted"] == [accepted]
    assert [(row["baseline"], row["follow_up"], row["status"]) for row in changes] == [("a.png", "b.png", "ok")]
    assert [row["subject"] for row in people] == ["007", "007"]


def is_running(process):
    """A process whose parent was killed may be left uncollected in a container."""
    try:
        os.kill(process, 0)
        return not Path("/proc").is_dir() or ") Z" not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False


def test_results_appear_as_they_finish_and_neither_stopping_nor_killing_loses_one(page, tmp_path):
    folder = photographs(tmp_path / "eyes", {"a.jpg": "one", "b.jpg": "three", "c.jpg": "held", ".hold": ""})
    button, out = page.locator("[data-start=analyze]"), tmp_path / "elsewhere"

    def workers():
        wait_for(lambda: "c.jpg" in (name for name, *_ in calls(folder)))
        return {worker for _, worker, _ in calls(folder)}

    with app(tmp_path, "stand_in") as (process, address):
        visit(page, address)
        page.fill("#path", str(folder))
        page.click("#choose")
        page.click("#skip")
        page.fill("#microns", "6.5")
        page.fill("#out", str(out))
        button.dblclick()
        expect(page.locator("#latest .card")).to_have_count(2)
        page.click("#to-gallery")
        expect(page.locator("#cards .card")).to_have_count(2)
        page.click("nav a:has-text('Steps 66%')")
        stopped = workers()
        button.click()
        standing(page, "analyze").to_have_text("Stopped at 2 of 3")
        assert not any(map(is_running, stopped)) and called(folder) == ["a.jpg", "b.jpg", "c.jpg"]

        button.click()
        killed = workers()
        process.kill()
        wait_for(lambda: not any(map(is_running, killed)))
        expect(page.locator("#fault")).to_contain_text("does not answer")
    assert called(folder) == ["c.jpg"]

    (folder / ".hold").unlink()
    with app(tmp_path, "stand_in") as (_, address):
        visit(page, address)
        page.click("#recent button")
        standing(page, "analyze").to_have_text("Stopped at 2 of 3")
        page.click("button:text-is('Go on')")
        standing(page, "analyze").to_have_text("3 ok")
    assert called(folder) == ["c.jpg"]
    assert [(row["crae_px"], row["microns_per_pixel"]) for row in read_rows(out)] == [(n, "6.5") for n in "354"]
