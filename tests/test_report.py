import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reviewing import IMAGES, ODD_ID, ODD_TEXT, analyse, fresh_run, open_eye, row_of
from stand_in import store_rows

from retivas.core.columns import COLUMNS
from retivas.errors import UsageError
from retivas.fundus.scale import magnification
from retivas.review import write_report
from retivas.review.report.counts import Counts
from retivas.review.report.listing import index_entry
from retivas.review.report.methods import methods_of, methods_paragraph
from retivas.review.report.own_files import read_script
from retivas.review.report.rules import MAGNIFICATION, of_release
from retivas.store import read_result
from retivas.version import __version__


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


@pytest.mark.parametrize("name", ["index.html", "page.js", "data/rows-0.js"])
def test_a_file_that_someone_else_wrote_is_never_replaced(out, name):
    (out / "report" / "data").mkdir(parents=True)
    (out / "report" / name).write_text("mine")
    with pytest.raises(UsageError, match="did not write"):
        write_report(out)
    assert (out / "report" / name).read_text() == "mine"


def test_rows_that_left_the_table_leave_the_report_and_other_files_stay(out):
    row = row_of(out)
    store_rows(out, [row | {"id": f"dropout-{n:03}"} for n in range(450)])
    write_report(out)
    (out / "report" / "data" / "mine.js").write_text("mine")
    store_rows(out, [row])
    write_report(out)
    assert not any(b"dropout" in content for content in contents(out / "report").values())
    assert (out / "report" / "data" / "mine.js").read_text() == "mine"


def test_a_table_that_a_spreadsheet_rewrote_changes_nothing(out):
    before, table = contents(write_report(out).parent), out / "results.csv"
    table.write_bytes(table.read_bytes().replace(b",", b";"))
    assert contents(write_report(out).parent) == before


def test_the_methods_follow_the_run_and_its_review(out):
    open_eye(out).classify([0], "excluded")
    open_eye(out, ODD_ID).reject()
    methods = text_of(write_report(analyse(out.parent, IMAGES, microns_per_pixel="disc")), "methods")
    for words in (
        "(n = 3)",
        "Vessels were taken from supplied masks",
        "The optic disc was supplied",
        "assumed disc diameter of 1,800 µm (n = 1)",
        "1 was gradable",
        "1 was rejected on review",
        "1 was corrected",
    ):
        assert words in methods
    assert "2 photographs were reviewed:" in methods
    assert not any(words in methods for words in ("by a U-Net", "ETDRS", "strict", "magnification", "masked"))


def test_the_methods_tell_the_protocol_the_regions_and_the_magnification(out):
    rows = [row_of(out) | {"scale_source": "given", "microns_per_pixel": "14", "magnification": "1"}] * 4
    eyes = [("26", "-5"), ("", "-5"), ("NA", "2"), ("", "")]
    rows = [
        row | {"id": f"{number}", "Axial length (mm)": length, "refraction_d": refraction, "cup_disc_ratio": "0.4"}
        for number, (row, (length, refraction)) in enumerate(zip(rows, eyes, strict=True))
    ]
    store_rows(out, rows, protocol="strict", regions=False)
    methods = methods_of(out)
    for words in (
        "(L - 1.82) / (23.5 - 1.82), where L is the axial length in mm (Bennett et al. 1994; n = 1)",
        "1 - 0.017 S, where S is the spherical equivalent in dioptres (Bengtsson and Krakau 1992; n = 2)",
        "neither was known (n = 1)",
        "telecentric",
        "strict protocol",
        "4 a cup-to-disc ratio",
    ):
        assert words in methods
    assert not any(sentence in methods for sentence in of_release(__version__).protocol)

    run = json.loads((out / "run.json").read_bytes())
    run["settings"]["regions"] = True
    assert re.search(r"ETDRS grid.*4\.76 mm from the disc to the fovea \(n = 3\)", methods_paragraph(run, counted(3)))


def test_the_formulas_in_the_methods_are_those_that_were_used():
    by_length, by_refraction = (words.partition(",")[0] for words in MAGNIFICATION.values())
    assert eval(by_length, {"L": 27}) == pytest.approx(magnification(27, None))
    assert eval(by_refraction.replace(" S", " * S"), {"S": -6}) == pytest.approx(magnification(None, -6))


def test_an_eye_that_was_only_accepted_is_not_called_corrected_and_graders_are_counted(out):
    run, counts, result = json.loads((out / "run.json").read_bytes()), Counts(), {"provenance": {"given": []}}
    row = row_of(out) | {"verdict": "accepted", "corrected": "true"}
    counts.add(row, result, [{"kind": "accept", "grader": "Ann", "masked": True}])
    assert "1 photograph was reviewed by 1 grader, masked to ids, groups and values: 1 was accepted as found." in (
        methods_paragraph(run, counts)
    )
    counts.add(
        row | {"flags": "width_by_hand"}, result, [{"kind": kind, "grader": "Bo"} for kind in ("width", "accept")]
    )
    methods = methods_paragraph(run, counts)
    assert "by 2 graders, masked to ids, groups and values for 1 of them: 1 was corrected and 1 was accepted" in methods
    assert "edges were set in 1 photograph" in methods and "Ann" not in methods


@pytest.mark.parametrize(
    ("cells", "cause", "notable"),
    [
        ({"flags": "no_scale;no_fork;zone_partial;too_little_vessel;soft"}, "", "soft"),
        ({"flags": "zone_partial", "zone_coverage": "0.7"}, "", "zone_partial"),
        ({"flags": "too_little_vessel", "tortuosity_vein": ""}, "", "too_little_vessel"),
        (
            {
                "avr": "",
                "flags": "too_few_vessels",
                "notes": "soft; only 3 veins (blank: crve_px, avr, avr_hubbard); too few (blank: avr_zone_c)",
            },
            "only 3 veins",
            "too_few_vessels",
        ),
    ],
)
def test_a_blank_avr_has_its_cause_and_only_flags_on_main_values_stand_out(cells, cause, notable):
    good = dict.fromkeys(COLUMNS, "1") | {"status": "ok", "reason": "", "notes": ""}
    entry = index_entry(good | cells)
    assert (entry["cause"], entry["notable"]) == (cause, notable)


def counted(ok, **counts):
    made = Counts()
    made.rows["ok"] = ok
    for name, values in counts.items():
        getattr(made, name).update(values)
    return made


def test_the_methods_name_the_model_and_the_way_of_telling_arteries(out):
    run = json.loads((out / "run.json").read_bytes())
    default = methods_paragraph(run, counted(21, scales={"dicom": 5}, scale_range={"dicom": (6.5, 7)}))
    assert run["model"]["sha256"][:12] in default and "by the same network" in default and "Fan and Mo" not in default
    assert "spacing of 6.5 to 7 µm per pixel (n = 5), and otherwise left in pixels (n = 16)" in default
    assert "minus one" in default and "outside" in default

    run["model"]["recipe"], run["settings"]["av"] = "dae", "colour-plain"
    paper = methods_paragraph(run, counted(21, given={"disc": 4}))
    assert "Fan and Mo 2016" in paper and "one clustering per photograph" in paper and "or supplied (n = 4)" in paper


def test_the_methods_count_what_was_measured_and_claim_no_classes_in_a_grey_photograph(out):
    row, run = row_of(out), json.loads((out / "run.json").read_bytes())
    grey = row | {"avr": "", "flags": "no_colour", "folder": "images/grey"}
    counts = Counts()
    counts.add(grey, {"provenance": {"given": []}})
    alone = methods_paragraph(run, counts)
    assert "Arteries and veins were not told apart" in alone and "Knudtson" not in alone and "0 had an AVR" in alone

    counts.add(row | {"scale_source": "given", "microns_per_pixel": "14"}, read_result(out / row["folder"]))
    both = methods_paragraph(run, counts)
    assert "supplied labels (n = 1), or not told apart" in both and "told apart by" not in both
    assert "2 were gradable" in both and "1 had an AVR" in both
    assert "a supplied scale of 14 µm per pixel (n = 1)" in both


def test_the_methods_of_an_older_release_are_its_own(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "fixtures" / "release-0.5.0" / "out", tmp_path / "out")
    methods = text_of(write_report(out), "methods")
    assert "retivas 0.5.0" in methods and "vessels between forks" in methods and "simulated gradings" in methods
    assert "1 could not be analysed, 1 was ungradable" in methods and "2 had an AVR" in methods


def test_writing_the_report_opens_no_picture_and_needs_no_heavy_import(out):
    program = (
        "import sys, retivas.review; retivas.review.write_report(sys.argv[1]);"
        "assert not {'numpy', 'PIL', 'flask', 'jinja2'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, out]).returncode == 0


def test_corrections_of_an_image_that_left_the_run_are_named(out):
    eye = open_eye(out)
    eye.reject()
    write_report(analyse(out.parent, {"other": "tangled"}))
    assert read_script(out / "report" / "data" / "run.js")["strays"]["first"] == [eye.folder]
