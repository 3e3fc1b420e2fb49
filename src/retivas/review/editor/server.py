"""The editor's server. It answers only on loopback, only under its token, and only with this run's files."""

import hmac
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_file, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from retivas.errors import RetivasError, UsageError
from retivas.review.editor.api import api
from retivas.review.editor.session import Session, Stale, reviewing
from retivas.review.report import signed
from retivas.store import formats

_HOST = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"
_PICTURES = (formats.PHOTO, formats.OVERLAY, formats.SHAPES)
_TYPES = {".js": "text/javascript", ".css": "text/css"}
"""Windows' registry may give these files other types, which a browser would refuse."""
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
        return {"error": str(error)}, 409 if isinstance(error, Stale) else 500 if isinstance(error, OSError) else 400

    @app.get(f"/{token}/")
    def start() -> ResponseReturnValue:
        return redirect("report/index.html")

    @app.get(f"/{token}/report/index.html")
    def page() -> str:
        report = (out / formats.REPORT / "index.html").read_text(encoding="utf-8")
        return report.replace("</body>", (_STATIC / "editor.html").read_text(encoding="utf-8") + "</body>")

    @app.get(f"/{token}/editor/<name>")
    def editor(name: str) -> Response:
        return send_from_directory(_STATIC, name, mimetype=_TYPES.get(Path(name).suffix))

    @app.get(f"/{token}/<path:name>")
    def file(name: str) -> Response:
        folder, _, last = name.rpartition("/")
        path = (out / name).resolve()
        picture = folder in session.folders and last in _PICTURES
        if not (picture or (path.is_relative_to(out / formats.REPORT) and signed.is_ours(out / name))):
            abort(404)
        if not (path.is_relative_to(out) and path.is_file()):
            abort(404)
        return send_file(path, _TYPES.get(path.suffix), etag=False, download_name=last)

    app.register_blueprint(api(session), url_prefix=f"/{token}/api")
    return app
