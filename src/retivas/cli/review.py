"""`retivas review`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from retivas.errors import UsageError


def review(
    out: Annotated[Path, typer.Argument(help="The output folder of 'retivas analyze'.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; by default a free one.")] = 0,
    export: Annotated[
        bool, typer.Option("--export", help="Write the reviewed eyes as labels for 'retivas train', and stop.")
    ] = False,
) -> None:
    """Look at each eye in the browser, and correct its vessels, disc and fovea."""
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
