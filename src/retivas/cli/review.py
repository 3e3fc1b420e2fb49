"""`retivas review`."""

import signal
import sys
from pathlib import Path

import click

from retivas.cli import options
from retivas.errors import UsageError


@click.command()
@click.argument("out", type=options.PATH)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1; by default a free one.")
@click.option("--export", is_flag=True, help="Write the reviewed eyes as labels for 'retivas train', and stop.")
def review(out: Path, port: int, export: bool) -> None:
    """Look at each eye in the browser, and correct its vessels, disc and fovea.

    OUT is the output folder of 'retivas analyze'.
    """
    if export:
        return _export(out)
    from retivas.review.editor.server import serving

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with serving(out, port) as (server, address):
        print(f"Open {address}\nEach edit is saved as you make it. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
        server.serve_forever()


def _export(out: Path) -> None:
    from retivas.cli.stages import showing_stages
    from retivas.review.editor.export import export_labels
    from retivas.review.editor.session import run_folders

    with showing_stages() as progress:
        done = export_labels(out, run_folders(out), progress)
    words = "\n".join([done.summary(), *(f"  {name}: {why}" for name, why in done.left_out.items())])
    if done.manifest is None:
        raise UsageError(words[0].lower() + words[1:].removesuffix("."))
    print(words, file=sys.stderr)
