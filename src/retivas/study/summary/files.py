"""Writing OUT/summary/: each table as CSV, the two figures, and all of it as text and for the report."""

import json
from dataclasses import asdict

from retivas.cohort.results import Run
from retivas.study.summary.figures import figure, flow_chart
from retivas.study.summary.overview import Overview
from retivas.study.summary.sample import Sample
from retivas.study.summary.tables import for_a_paper, sheets

FOLDER = "summary"
FIGURE, SUMMARY = f"{FOLDER}/figure.svg", f"{FOLDER}/summary.json"
SUMMARY_FORMAT = 1


def markdown(overview: Overview) -> str:
    """The tables that have rows, and then the findings."""
    tables = [sheet.markdown() for sheet in sheets(overview) if sheet.rows]
    lines = ["".join(c if c.isprintable() else " " for c in sentence) for sentence in overview.findings]
    return "\n".join([*tables, *(["## Findings\n", *(f"- {line}" for line in lines), ""] if lines else [])])


def write_summary(run: Run, overview: Overview, sample: Sample) -> None:
    """Every file is written each time, so that none is left from a call with other groups."""
    tables = [*sheets(overview), for_a_paper(overview)]
    for sheet in tables:
        run.write_rows(f"{FOLDER}/{sheet.name}.csv", [sheet.header, *sheet.rows], second=True)
    figures = [
        {"name": "figure", "title": "The main measurements by group", "file": FIGURE},
        {"name": "flow", "title": "From photographs to people", "file": f"{FOLDER}/flow.svg"},
    ]
    about = {
        "format": SUMMARY_FORMAT,
        **{name: getattr(overview, name) for name in ("by", "adjust", "reference", "findings", "notes")},
        "groups": list(overview.flows),
        "tables": [asdict(sheet) | {"file": f"{FOLDER}/{sheet.name}.csv"} for sheet in tables[:-1] if sheet.rows],
        "figures": figures,
    }
    files = {
        FIGURE: figure(overview, sample),
        figures[1]["file"]: flow_chart(overview),
        f"{FOLDER}/summary.md": overview.text.encode(),
        SUMMARY: json.dumps(about, allow_nan=False, indent=1).encode(),
    }
    for name, content in files.items():
        run.write_bytes(name, content, second=True)
