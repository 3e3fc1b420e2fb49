"""The requests that the editor's page makes. Each is a POST with a JSON body."""

import threading
from collections.abc import Callable
from operator import methodcaller
from typing import Any

from flask import Blueprint, abort, request

from retivas.corrections.eye import Place, ReviewedEye
from retivas.review.editor.export import export_labels
from retivas.review.editor.session import Session


def api(session: Session) -> Blueprint:
    """The routes of one session."""
    routes, exporting = Blueprint("api", __name__), threading.Lock()
    exported = {"done": 0, "total": 0}

    @routes.post("/eye")
    def eye() -> dict[str, Any]:
        return session.open(_field("folder", str), bool(_field("ahead", bool, type(None))))

    @routes.post("/shapes")
    def shapes() -> dict[str, str]:
        return {"name": session.shapes_file(_field("folder", str)).name}

    @routes.post("/edit")
    def edit() -> dict[str, Any]:
        return session.edit(_field("folder", str), _field("revision", str), _change())

    @routes.post("/edited")
    def edited() -> dict[str, Any]:
        return session.edited()

    @routes.post("/methods")
    def methods() -> dict[str, str]:
        return {"methods": session.methods()}

    @routes.post("/export")
    def export() -> dict[str, Any]:
        with exporting:
            exported.update(done=0, total=0)
            result = export_labels(session.out, session.folders, lambda _, n, of: exported.update(done=n, total=of))
        return {"summary": result.summary(session.out), "leftOut": list(result.left_out.items())}

    @routes.post("/export-progress")
    def export_progress() -> dict[str, int]:
        return dict(exported)

    return routes


def _change() -> Callable[[ReviewedEye], object]:
    match _field("kind", str):
        case "vessel":
            segments = _field("segments", list)
            if any(type(segment) is not int for segment in segments):
                abort(400, "segments must be whole numbers")
            return methodcaller("classify", segments, _field("class", str))
        case "trace":
            return methodcaller("trace", _place("x", "y"), _place("toX", "toY"), _field("class", str))
        case "set-aside":
            return methodcaller("set_aside", _place("x", "y"), _place("toX", "toY"))
        case "measure-again":
            return methodcaller("measure_again", _place("x", "y"))
        case "disc":
            return methodcaller("place_disc", *_place("x", "y"), _field("diameter", int, float))
        case "fovea":
            return methodcaller("place_fovea", *_place("x", "y"))
        case "accept" | "reject" | "undo" | "redo" as kind:
            return methodcaller(kind)
    abort(400, "there is no such edit")


def _place(x: str, y: str) -> Place:
    return _field(x, int, float), _field(y, int, float)


def _field(name: str, *kinds: type) -> Any:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) not in kinds:
        abort(400, f"{name} is missing or of the wrong kind")
    return value
