"""What a notebook uses: DataFrames, and an `Analysis` that shows itself."""

import io

import pytest
import visits
from PIL import Image
from reviewing import open_eye, row_of
from visits import ODD_SUBJECT, VISITS

import retivas
from retivas import store


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return visits.fresh_run(tmp_path, tmp_path_factory)


def test_an_analysis_is_short_has_a_picture_and_gives_any_column(retina_analysis):
    assert repr(retina_analysis).startswith("<Analysis: ok, 1411 x 1411 px, left eye, crae_px ")
    assert len(repr(retina_analysis)) < 140
    assert Image.open(io.BytesIO(retina_analysis._repr_jpeg_())).size == (1411, 1411)
    assert retina_analysis["avr_sd"] == pytest.approx(retina_analysis.measurements["avr"].sd, rel=1e-5)
    assert dict(retina_analysis) == store.values(retina_analysis) and "eye" in retina_analysis
    with pytest.raises(KeyError):
        retina_analysis["no_such_column"]


def test_a_runs_tables_keep_text_as_text_and_type_the_rest(out):
    results = retivas.read_results(str(out)).set_index("id")
    assert sorted(results.index) == sorted(VISITS)
    assert list(results.loc["=odd 1", ["subject", "group"]]) == [ODD_SUBJECT, "NA"]
    assert (results.subject["first"], results.n_arteries["first"]) == ("007", 6)
    assert results.avr["first"] == pytest.approx(float(row_of(out, "first")["avr"])) and results.avr.isna()["broken"]
    types = results.dtypes[["n_arteries", "corrected", "crae_um", "verdict"]]
    assert list(map(str, types)) == ["Int64", "boolean", "float64", "string"]

    assert retivas.read_results(out, "changes").crae_change_pct.count() == 3
    assert retivas.read_results(out, "vessel_changes").groupby("follow_up").width_change_pct.count()["wider"] == 12
    with pytest.raises(retivas.UsageError, match="run 'retivas summarize'"):
        retivas.read_results(out, "people")
    retivas.summarize(out)
    assert retivas.read_results(out, "people").n_photographs.sum() == 7


def test_an_eyes_vessels_from_an_analysis_a_folder_or_an_id_with_corrections(out):
    folder, eye = out / row_of(out, "first")["folder"], open_eye(out, "first")
    vessels = retivas.read_vessels(out, "first")
    assert vessels.equals(retivas.read_vessels(str(folder))) and vessels.equals(retivas.read_vessels(eye.automatic))
    assert vessels[vessels.in_calibre].vessel.nunique() == 12
    calibre = retivas.read_vessels(folder, table="calibre")
    assert len(calibre[calibre.region == "zone_b"]) == 12
    eye.classify([0], "excluded")
    assert retivas.read_vessels(folder)["class"][0] == retivas.read_vessels(out, "first")["class"][0] == "excluded"
    with pytest.raises(retivas.UsageError, match="broken failed"):
        retivas.read_vessels(out, "broken")


def test_the_version(monkeypatch, capsys):
    assert visits.command(monkeypatch, capsys, "--version") == (0, f"retivas {retivas.__version__}\n", "")
