"""The requests that the steps make. They pass the editor's guard, and no file is served but the run's own tables."""

import io
import zipfile
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, request, send_file

from retivas.cohort.results import Run
from retivas.cohort.table import refresh
from retivas.review.app import facts, table
from retivas.review.app.folders import list_folder
from retivas.review.app.pasting import paste
from retivas.review.app.project import project_at, recent, typed_path
from retivas.review.app.steps import Steps
from retivas.review.editor.api import field
from retivas.review.editor.desk import Desk
from retivas.review.editor.server import send_static

_STATIC = Path(__file__).with_name("static")
_ALL_TABLES, _LARGEST_REQUEST, _RECENT_SHOWN = "retivas-tables.zip", 1 << 24, 5


class App:
    """Give `routes` to the editor's `serving`, and close this before the server."""

    def __init__(self, first: Path | None = None) -> None:
        self._first = first and typed_path(str(first))

    def close(self) -> None:
        self._steps.work.stop()

    def routes(self, desk: Desk) -> Blueprint:
        desk.extra_html += (_STATIC / "app.html").read_text(encoding="utf-8")
        self._steps = steps = Steps(desk)
        if self._first:
            steps.choose(project_at(self._first))
        routes = Blueprint("app", __name__)

        @routes.get("/app/<name>")
        def static(name: str) -> Response:
            return send_static(_STATIC, name)

        @routes.post("/api/app/<name>")
        def answer(name: str) -> dict[str, Any]:
            request.max_content_length = _LARGEST_REQUEST
            return _answer(steps, name) or {}

        @routes.get("/app/tables/<path:name>")
        def download(name: str) -> Response:
            names = facts.current_tables(run := _level_run(steps))
            names = [each for each in names if (run.out / each).resolve().is_relative_to(run.out.resolve())]
            if name != _ALL_TABLES:
                return send_file(run.out / name, as_attachment=True) if name in names else abort(404)
            with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for each in names:
                    archive.write(run.out / each, each)
            return send_file(io.BytesIO(content.getvalue()), as_attachment=True, download_name=name)

        return routes


def _answer(steps: Steps, name: str) -> dict[str, Any] | None:
    match name:
        case "state":
            return steps.state(field("showing", int), field("have", int))
        case "folder":
            listing = list_folder(typed_path(field("path", str) or "~"))
            return listing | {"recent": [project.source for project in recent()[:_RECENT_SHOWN]]}
        case "choose":
            steps.choose(project_at(typed_path(field("path", str))))
        case "table":
            return {"table": table.read_table(steps.chosen()), "path": str(table.usual_place(steps.chosen()))}
        case "paste":
            pasted, words = paste(_table(), field("text", str), max(field("row", int), 1), field("column", int))
            return {"table": pasted, "words": words}
        case "save-table":
            with steps.idle():
                if field("source", str) != steps.chosen().source:
                    abort(409, "another tab has chosen other photographs: choose these again")
                path = typed_path(field("path", str))
                if not (field("replace", bool) or table.is_ours(steps.chosen(), path)):
                    return {"exists": path.name}
                steps.choose(table.save_table(steps.chosen(), _table(), path))
        case "commands" | "analyze" | "compare" | "summarize":
            form = {name: field(name, str) for name in ("out", "scale", "by", "reference")}
            return getattr(steps, name)(form | {"adjust": list(map(str, field("adjust", list)))})
        case "stop":
            if (work := steps.work).news:
                work.stop()
        case "settle":
            _level_run(steps)
        case _:
            abort(404)
    return None


def _level_run(steps: Steps) -> Run:
    """Give the run once its tables hold every edit. Raises `FileInUse` if one cannot be replaced."""
    refresh(out := steps.settled())
    return Run(out)


def _table() -> table.Table:
    rows = field("table", list)
    if not (len(rows) > 1 and all(type(row) is list and row and len(row) == len(rows[0]) for row in rows)):
        abort(400, "the table's rows must be lists of one length")
    return [[str(cell) for cell in row] for row in rows]
