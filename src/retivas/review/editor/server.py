"""The editor's server. It answers only on loopback, only under its token, and only with this run's files."""

import hmac
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from retivas.errors import RetivasError, UsageError
from retivas.review.editor.api import api
from retivas.review.editor.desk import Desk
from retivas.review.editor.session import Refused
from retivas.review.editor.sitting import Sitting
from retivas.review.report import own_files
from retivas.review.report.listing import data_files
from retivas.review.report.shell import shell_files
from retivas.store import formats

_HOST = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"
_PICTURES = (formats.PHOTO, formats.OVERLAY, formats.SHAPES)
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".jpg": "image/jpeg"}
"""Windows' registry may give these files other types, which a browser would refuse."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MASKED_FAULT = "a file of this run cannot be read or written: retivas review without --masked says which"


class _Unlogged(WSGIRequestHandler):
    """Every address holds the token, and many hold an id."""

    def log(self, *_: Any) -> None:
        pass


@contextmanager
def serving(
    out: Path | None, port: int = 0, sitting: Sitting | None = None, extend: Callable[[Desk], Blueprint] | None = None
) -> Iterator[tuple[BaseWSGIServer, str]]:
    """Give a server, ready to `serve_forever`, and its address. On leaving, the tables and report hold every edit.

    `extend` may add routes, which are guarded like the editor's, and may open a run on the `Desk` later.
    """
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise UsageError(f"port {port} cannot be used: give another with --port, or none for a free one") from error
    with listener, closing(Desk(sitting or Sitting())) as desk:
        if out is not None:
            desk.open(out)
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = _app(desk, token)
        for routes in (_pages(desk), *([extend(desk)] if extend else [])):
            app.register_blueprint(routes, url_prefix=f"/{token}")
        app.register_blueprint(api(desk), url_prefix=f"/{token}/api")
        with make_server(_HOST, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()) as server:
            yield server, f"http://{_HOST}:{port}/{token}/"


def send_static(folder: Path, name: str) -> Response:
    """Answer with one of the package's own scripts or styles."""
    return send_from_directory(folder, name, mimetype=_TYPES.get(Path(name).suffix))


def _app(desk: Desk, token: str) -> Flask:
    # The token leads every path. A cookie would also go to whatever else listens on this machine.
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1 << 20
    app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.before_request
    def guard() -> None:
        host = request.headers.get("Host", "")
        # Any port, so that an SSH tunnel may use another.
        local = host.partition(":")[0] in (_HOST, "localhost")
        own_page = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        if not (local and own_page and hmac.compare_digest(request.path.split("/")[1].encode(), token.encode())):
            abort(403, "Open the whole address that retivas printed.")

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(RetivasError)
    @app.errorhandler(OSError)
    @app.errorhandler(HTTPException)
    def refusal(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        if isinstance(error, Refused):
            return {"error": str(error)}, error.status
        return {"error": _MASKED_FAULT if desk.sitting.masked else str(error)}, 500 if isinstance(
            error, OSError
        ) else 400

    return app


def _pages(desk: Desk) -> Blueprint:
    routes = Blueprint("pages", __name__)

    def text(files: dict[str, str], name: str) -> Response:
        return Response(files[name], mimetype=_TYPES[Path(name).suffix]) if name in files else abort(404)

    def stored(below: str, name: str) -> Response:
        out = (desk.out or abort(404)).resolve()
        if not ((path := (out / below / name).resolve()).is_relative_to(out / below) and path.is_file()):
            abort(404)
        return Response(path.read_bytes(), mimetype=_TYPES[path.suffix])

    @routes.get("/")
    def start() -> ResponseReturnValue:
        return redirect("report/index.html")

    @routes.get("/editor/<name>")
    def editor(name: str) -> Response:
        return send_static(_STATIC, name)

    @routes.get("/report/<name>")
    def page(name: str) -> Response:
        return text(shell_files((_STATIC / "editor.html").read_text(encoding="utf-8") + desk.extra_html), name)

    @routes.get("/report/data/<name>")
    def data(name: str) -> Response:
        if desk.out is None or desk.watching:
            return text(dict(data_files([], desk.about)), name)
        if not desk.sitting.sees_report:
            return text(desk.session.own_data, name)
        below = f"{formats.REPORT}/data"
        return stored(below, name) if own_files.is_ours(desk.out / below / name) else abort(404)

    @routes.get("/<path:shown>/<name>")
    def picture(shown: str, name: str) -> Response:
        if f"{shown}/{name}" in formats.STAMPS and desk.sitting.sees_report:
            return stored(shown, name)
        if name not in (_PICTURES if not desk.sitting.masked else [formats.PHOTO]):
            abort(404)
        try:
            folder = desk.session.folder(shown)
        except Refused:
            abort(404)
        return stored(folder, name)

    return routes
