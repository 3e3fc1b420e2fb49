import html
import json
import re
from collections import Counter

import pytest
from reviewing import IMAGES, ODD_ID, ODD_TEXT, analyse, fresh_run, open_eye, row_of

from retivas.errors import UsageError
from retivas.review import write_report
from retivas.review.report.methods import methods_paragraph
from retivas.store.table import write_rows


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def text_of(page, id):
    return html.unescape(re.search(f'id="{id}">(.*?)</p>', page.read_text(encoding="utf-8"))[1])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_report_writes_only_in_its_folder_and_names_no_path_or_host(out):
    before = contents(out)
    assert write_report(out) == out / "report" / "index.html"
    report = contents(out / "report")
    assert contents(out) == before | report
    text = b"".join(report.values()).decode()
    assert str(out.parent) not in text and "plain.png" not in text
    assert set(re.findall(r"https?://[\w.]+", text)) == {"http://www.w3.org"}  # the name of SVG
    assert ODD_TEXT not in report[out / "report" / "index.html"].decode()


@pytest.mark.parametrize("name", ["index.html", "viewer.js", "data/rows-0.js"])
def test_a_file_that_someone_else_wrote_is_never_replaced(out, name):
    (out / "report" / "data").mkdir(parents=True)
    (out / "report" / name).write_text("mine")
    with pytest.raises(UsageError, match="did not write"):
        write_report(out)
    assert (out / "report" / name).read_text() == "mine"


def test_rows_that_left_the_table_leave_the_report_and_other_files_stay(out):
    row = row_of(out)
    write_rows(out, "results.csv", [list(row), *(list((row | {"id": f"dropout-{n}"}).values()) for n in range(450))])
    write_report(out)
    (out / "report" / "data" / "mine.js").write_text("mine")
    write_rows(out, "results.csv", [list(row), list(row.values())])
    write_report(out)
    assert not any(b"dropout" in content for content in contents(out / "report").values())
    assert (out / "report" / "data" / "mine.js").read_text() == "mine"


def test_a_table_that_a_spreadsheet_rewrote_is_refused_in_words(out):
    table = out / "results.csv"
    table.write_bytes(table.read_bytes().replace(b",", b";"))
    with pytest.raises(UsageError, match="another program changed"):
        write_report(out)


def test_the_methods_follow_the_run_and_its_review(out):
    open_eye(out).classify([0], "excluded")
    open_eye(out, ODD_ID).reject()
    methods = text_of(write_report(analyse(out.parent, IMAGES, microns_per_pixel="disc")), "methods")
    for words in (
        "(n = 3)",
        "Vessels were taken from supplied masks",
        "placed at supplied coordinates",
        "assumed disc diameter of 1,800 µm (n = 1)",
        "1 was measured",
        "1 more was rejected",
        "1 was corrected",
    ):
        assert words in methods
    assert "network" not in methods


def test_the_methods_name_the_model_and_the_way_of_telling_arteries(out):
    run = json.loads((out / "run.json").read_bytes())
    counts = Counter({"all": 21, "analysed": 21, "ok": 21, "dicom": 5})
    default = methods_paragraph(run, counts)
    assert run["model"]["sha256"][:12] in default and "by the same network" in default and "Fan and Mo" not in default
    assert "DICOM pixel spacing (n = 5), and otherwise left in pixels (n = 16)" in default and "21 were" in default

    run["model"]["recipe"], run["settings"]["av"] = "dae", "colour"
    paper = methods_paragraph(run, counts + Counter({"disc": 4}))
    assert "Fan and Mo 2016" in paper and "clustering" in paper and "or placed at supplied coordinates (n = 4)" in paper


def test_corrections_of_an_image_that_left_the_run_are_named(out):
    eye = open_eye(out)
    eye.reject()
    page = write_report(analyse(out.parent, {"renamed": "plain"})).read_text(encoding="utf-8")
    assert f"<li>{eye.folder}</li>" in page
