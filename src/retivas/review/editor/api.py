"""The requests that the editor's page makes. Each is a POST with a JSON body."""

import threading
from typing import Any

import numpy as np
from flask import Blueprint, abort, request

from retivas.corrections.eye import Place, ReviewedEye
from retivas.review.editor.desk import Desk
from retivas.review.editor.export import export_labels
from retivas.review.editor.eye_state import effects, stretch_in_zone, traced_line
from retivas.review.editor.session import Session

_MOST_POINTS = 50


def api(desk: Desk) -> Blueprint:
    """Give the routes of the editor."""
    routes, exporting = Blueprint("api", __name__), threading.Lock()
    exported = {"done": 0, "total": 0}

    def whole_run() -> Session:
        if not desk.sitting.sees_report:
            abort(400, "a masked or a second grader is not shown the whole run")
        return desk.session

    @routes.post("/eye")
    def eye() -> dict[str, Any]:
        return desk.session.open(field("folder", str), bool(field("ahead", bool, type(None))))

    @routes.post("/shapes")
    def shapes() -> dict[str, Any]:
        return desk.session.shapes(field("folder", str))

    @routes.post("/follow")
    def follow() -> dict[str, Any]:
        return desk.session.look(field("folder", str), lambda eye: traced_line(eye, _places(eye), field("class", str)))

    @routes.post("/stretch")
    def stretch() -> dict[str, Any]:
        return desk.session.look(field("folder", str), lambda eye: stretch_in_zone(eye, _places(eye)[0]))

    @routes.post("/effects")
    def doubt_effects() -> dict[str, Any]:
        if desk.sitting.masked:
            abort(400, "a masked grader is shown no values")
        return desk.session.look(field("folder", str), effects)

    @routes.post("/edit")
    def edit() -> dict[str, Any]:
        return desk.session.edit(field("folder", str), field("revision", str), _change)

    @routes.post("/edited")
    def edited() -> dict[str, Any]:
        return {"entries": {}, "trouble": ""} if desk.out is None or desk.watching else desk.session.edited()

    @routes.post("/methods")
    def methods() -> dict[str, str]:
        return {"methods": whole_run().methods()}

    @routes.post("/export")
    def export() -> dict[str, Any]:
        out = whole_run().out
        with exporting:
            exported.update(done=0, total=0)
            result = export_labels(out, lambda _, done, total: exported.update(done=done, total=total))
        return {"summary": result.summary(out), "leftOut": list(result.left_out.items())}

    @routes.post("/export-progress")
    def export_progress() -> dict[str, int]:
        return dict(exported)

    return routes


def field(name: str, *kinds: type) -> Any:
    """Give a value of the request's JSON body, which must have one of these types."""
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) not in kinds:
        abort(400, f"{name} is missing or of the wrong kind")
    return value


def _change(eye: ReviewedEye) -> object:
    sure = bool(field("sure", bool, type(None)))
    match field("kind", str):
        case "vessel":
            segments = field("segments", list)
            if any(type(segment) is not int for segment in segments):
                abort(400, "segments must be whole numbers")
            eye.classify(segments, field("class", str))
        case "trace":
            start, *through, stop = _places(eye, 2)
            eye.trace(start, stop, field("class", str), through, field("width", int, float, type(None)))
        case "width":
            eye.set_width(_places(eye)[0], field("width", int, float))
        case "six":
            eye.count(_places(eye)[0], field("among", bool))
        case "doubt":
            eye.settle_doubt(field("yes", bool))
        case "adopt":
            eye.adopt(field("yes", bool))
        case "set-aside":
            eye.set_aside(*_places(eye, 2)[:2])
        case "measure-again":
            eye.measure_again(_places(eye)[0])
        case "disc":
            eye.place_disc(*_places(eye)[0], field("diameter", int, float), sure)
        case "fovea":
            eye.place_fovea(*_places(eye)[0], sure)
        case "accept" | "reject" | "undo" | "redo" as kind:
            return getattr(eye, kind)()
        case _:
            abort(400, "there is no such edit")
    return None


def _places(eye: ReviewedEye, fewest: int = 1) -> list[Place]:
    """The request's `points`, each with its x and y on the page's picture, as places in the photograph's file."""
    points = field("points", list)
    sound = all(type(point) is dict and {type(point.get(axis)) for axis in "xy"} <= {int, float} for point in points)
    if not (sound and fewest <= len(points) <= _MOST_POINTS):
        abort(400, f"this needs {fewest} to {_MOST_POINTS} points, each with its x and y")
    in_file = eye.automatic.findings.frame.points_to_file(np.array([[own["y"], own["x"]] for own in points], float))
    return [(x, y) for y, x in in_file.tolist()]
