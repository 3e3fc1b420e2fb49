"""The manual's commands and snippets run, on small drawn stand-ins for the public data."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import cv2
import drawn_sets
import pytest

from retivas.core.flags import Flag
from retivas.model import load_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def lay_out_data(data):
    drawn_sets.drive(data / "DRIVE")
    drawn_sets.chase(data / "CHASE_DB1")
    lay_out = drawn_sets.lay_out
    lay_out(data / "DRIVE/test", ["01", "02"], "", "2nd_manual/{}_manual2.gif", seed=1)
    lay_out(data / "CHASE_DB1", ["03L"], "Image_{}.jpg", "Image_{}_1stHO.png", seed=50)
    for split, keys in (("test", ["01", "02"]), ("training", ["21", "22", "23"])):
        lay_out(
            data, keys, "", f"DRIVE-disc/{{}}_{split}.png", av=f"RITE/{split}/av/{{}}_{split}.png", seed=int(keys[0])
        )
        lay_out(data / "ORVS" / split, keys, "images/{}.jpg", "labels/{}.png", seed=70 + int(keys[0]))
    lay_out(data / "STARE", [f"im000{n}" for n in range(1, 5)], "stare-images/{}.ppm.gz", "labels-ah/{}.ah.ppm.gz")
    lay_out(data, ["06_h"], "HRF/images/{}.jpg", "HRF/manual1/{}.tif", av="HRF-AV/{}_AVmanual.png", seed=6)
    lay_out(data / "ORDS/training", ["1"], "images/{}.jpg", "expert1/{}.png", seed=7)
    lay_out(data / "AVRDB/training", ["1"], "images/{}.jpg", "", av="labels/{}.png", seed=8)
    for kind in ("wide-field", "infant", "scanning-laser", "angiogram"):
        lay_out(data / "out-of-scope" / kind, ["1"], "{}.jpg", "", seed=len(kind))
    lay_out(data / "MEXICO-DME", ["1"], "unlabelled/{}.jpg", "", seed=9)
    for name in ("RIDB", "MEXICO-DME", "GRAPE"):
        lay_out(data / name, ["1"], "{}.jpg", "", seed=20 + len(name))
        (data / name / "repeats.csv").write_text("image,subject,eye,visit,split\n1.jpg,1,left,1,training\n")
    for name, table in (("MFIDDR", "fields"), ("DR-CLINIC", "grades"), ("PALM", "discs"), ("Drishti-GS", "cups")):
        lay_out(data / name, ["1"], "{}.jpg", "", seed=30 + len(name))
        masks = {"PALM": ",disc_mask", "Drishti-GS": ",disc_mask,cup_mask"}.get(name, "")
        (data / name / f"{table}.csv").write_text(f"image,subject{masks}\n1.jpg,1\n")
    for name, table in (("IDRiD", "centres.csv"), ("CODRAS", "discs.csv")):
        lay_out(data / name, ["1"], "images/{}.jpg", "", seed=len(name))
        (data / name / table).write_text("image,disc_x,disc_y\n1.jpg,30,60\n")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("^```(sh|python)", p.read_text(), re.M)], ids=lambda p: p.name
)
def test_page_runs(tmp_path, retina, page):
    (tmp_path / "photos").mkdir()
    photograph = cv2.resize(retina[..., ::-1], (800, 800), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(tmp_path / "photos/left.jpg"), photograph)
    cv2.imwrite(str(tmp_path / "photos/right.jpg"), photograph[:, ::-1])
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    (tmp_path / "default-0.6.0.onnx").symlink_to(load_model().path)
    lay_out_data(tmp_path / "data")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, title, code in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).write_text(code)
            # Each photograph that a manifest lists is the demo's, turned a little more.
            for turn, (name, eye) in enumerate(re.findall(r"^(photos/[^,]+),\w+,(left|right)\b", code, re.MULTILINE)):
                turned = cv2.warpAffine(photograph, cv2.getRotationMatrix2D((400, 400), turn, 1), (800, 800))
                if not (tmp_path / name).exists():
                    cv2.imwrite(str(tmp_path / name), turned[:, :: 1 if eye == "left" else -1])
        elif language in ("sh", "python") and "pip install" not in code:  # .ci/run does the installing
            brief = re.sub(r"^(retivas (?:train|reproduce))", r"\1 --steps 2", code, flags=re.MULTILINE)
            (tmp_path / "snippet").write_text(brief)
            call = ["bash", "-e", "snippet"] if language == "sh" else [sys.executable, "snippet"]
            environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}
            run = subprocess.run(call, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
            assert run.returncode == 0, f"{code}\n{run.stderr}"


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


def test_the_columns_and_flags_in_the_manual_are_the_products():
    made = runpy.run_path(str(ROOT / "docs/make_tables.py"))["page"]()
    assert (ROOT / "docs/columns.md").read_text(encoding="utf-8") == made, "run python docs/make_tables.py"
    assert all(f"| `{flag}` | {flag.sentence} |" in made for flag in Flag)
