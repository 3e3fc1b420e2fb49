"""`retivas app`."""

import os
import signal
import sys
import webbrowser
from contextlib import closing
from pathlib import Path

import click

from retivas.cli import options
from retivas.errors import UsageError


@click.command("app")
@click.argument("folder", type=options.PATH, required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1; by default a free one.")
def open_app(folder: Path | None, port: int) -> None:
    """Go from photographs to tables in the browser: analyse, review, compare and summarize.

    FOLDER holds photographs or earlier results, or is a manifest. Without it, you choose one in the page.
    """
    if folder and not folder.exists():
        raise UsageError(f"there is no file or folder {folder.absolute()}")
    from retivas.cohort.workers.worker import ONE_THREAD

    os.environ.update(ONE_THREAD)  # before numpy is imported
    from retivas.review.app.api import App
    from retivas.review.editor.server import serving

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    app = App(folder)
    with serving(None, port, extend=app.routes) as (server, address), closing(app):
        print(f"Open {address}\nKeep this window open while you work. Ctrl+C stops.", file=sys.stderr, flush=True)
        # On Linux, the token would stand in the browser's command line, which other users can read.
        if sys.platform in ("win32", "darwin") and sys.stderr.isatty():
            webbrowser.open(address)
        server.serve_forever()
