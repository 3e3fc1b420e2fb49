"""The editor's server. It answers only on loopback, only under its token, and only with this run's files."""

import hmac
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import methodcaller
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from retivas.corrections.eye import ReviewedEye
from retivas.errors import RetivasError, UsageError
from retivas.review.editor.export import export_labels
from retivas.review.editor.session import Session, reviewing
from retivas.review.report import signed
from retivas.review.report.corrected_pictures import corrected_pictures

_HOST = "127.0.0.1"
_PICTURES = ("photo.jpg", "overlay.jpg", "av.png")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Unlogged(WSGIRequestHandler):
    """Every address holds the token, and many hold an id."""

    def log(self, *_: Any) -> None:
        pass


@contextmanager
def serving(out: Path, port: int = 0) -> Iterator[tuple[BaseWSGIServer, str]]:
    """A server, ready to `serve_forever`, and its address. On leaving, results.csv and the report hold every edit."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise UsageError(f"port {port} cannot be used: give another with --port, or none for a free one") from error
    with listener, reviewing(out) as session:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = _app(session, token)
        with make_server(_HOST, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()) as server:
            yield server, f"http://{_HOST}:{port}/{token}/"


def _app(session: Session, token: str) -> Flask:
    # The token leads every path. A cookie would also go to whatever else listens on this machine.
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1 << 20
    app.json.sort_keys = False  # type: ignore[attr-defined]
    out = session.out.resolve()

    @app.before_request
    def guard() -> None:
        host = request.headers.get("Host", "")
        # Any port, so that an SSH tunnel may use another.
        local = host.partition(":")[0] in (_HOST, "localhost")
        own_page = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        if not (local and own_page and hmac.compare_digest(request.path.split("/")[1].encode(), token.encode())):
            abort(403, "Open the whole address that retivas review printed.")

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
        return {"error": str(error)}, 400 if isinstance(error, RetivasError) else 500

    @app.get(f"/{token}/")
    def start() -> ResponseReturnValue:
        return redirect("report/index.html")

    @app.get(f"/{token}/report/index.html")
    def page() -> str:
        report = (out / "report" / "index.html").read_text(encoding="utf-8")
        return report.replace("</body>", '<script src="../editor.js"></script>\n</body>')

    @app.get(f"/{token}/editor.js")
    def editor() -> Response:
        return send_file(Path(__file__).parent / "static" / "editor.js", "text/javascript")

    @app.get(f"/{token}/<path:name>")
    def file(name: str) -> Response:
        folder, _, last = name.rpartition("/")
        picture = folder in session.folders and last in _PICTURES
        if not picture and not (folder in ("report", "report/data") and signed.is_ours(out / name)):
            abort(404)
        path = (out / name).resolve()
        if not (path.is_relative_to(out) and path.is_file()):
            abort(404)
        return send_file(path, "text/javascript" if path.suffix == ".js" else None, etag=False, download_name=last)

    @app.post(f"/{token}/api/eye")
    def eye() -> dict[str, Any]:
        return session.open(_field("folder", str))

    @app.post(f"/{token}/api/pictures")
    def pictures() -> dict[str, str]:
        if (folder := _field("folder", str)) not in session.folders:
            abort(404)
        return {"name": corrected_pictures(out, folder).name}

    @app.post(f"/{token}/api/edit")
    def edit() -> dict[str, Any]:
        return session.edit(_field("folder", str), _field("result", str), _change())

    @app.post(f"/{token}/api/export")
    def export() -> dict[str, str]:
        manifest, count = export_labels(out, session.folders)
        place = manifest.relative_to(out)
        return {"message": f"Exported {count} eye{'s' * (count > 1)} to {place} in the output folder."}

    return app


def _change() -> Callable[[ReviewedEye], None]:
    kind = _field("kind", str)
    if kind == "vessel":
        segments = _field("segments", list)
        if any(type(segment) is not int for segment in segments):
            abort(400, "segments must be whole numbers")
        return methodcaller("classify", segments, _field("class", str))
    if kind == "disc":
        return methodcaller("place_disc", *(_field(name, int, float) for name in ("x", "y", "diameter")))
    if kind not in ("accept", "reject", "undo"):
        abort(400, "there is no such edit")
    return methodcaller(kind)


def _field(name: str, *kinds: type) -> Any:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) not in kinds:
        abort(400, f"{name} is missing or of the wrong kind")
    return value
