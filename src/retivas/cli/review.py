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
@click.option("--grader", metavar="NAME", default="", help="Store this name with each edit and verdict.")
@click.option("--masked", is_flag=True, help="Hide ids, groups and values, and shuffle the order.")
@click.option(
    "--second",
    metavar="N",
    type=click.IntRange(1),
    help="Grade a random sample of N photographs again, apart from the first grading and from results.csv.",
)
@click.option("--export", is_flag=True, help="Write the reviewed eyes as labels for 'retivas train', and stop.")
def review(out: Path, port: int, grader: str, masked: bool, second: int | None, export: bool) -> None:
    """Look at each eye in the browser, and correct its vessels, disc and fovea.

    OUT is the output folder of 'retivas analyze'.
    """
    if export:
        if second:
            raise UsageError("--export writes the first grading only: leave out --second")
        return _export(out)
    from retivas.review.editor.server import serving
    from retivas.review.editor.sitting import Sitting

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with serving(out, port, Sitting(grader, masked, second or 0)) as (server, address):
        print(f"Open {address}\nEach edit is saved as you make it. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
        server.serve_forever()


def _export(out: Path) -> None:
    from retivas.cli.stages import showing_stages
    from retivas.review.editor.export import export_labels

    with showing_stages() as progress:
        done = export_labels(out, progress)
    words = "\n".join([done.summary(), *(f"  {name}: {why}" for name, why in done.left_out.items())])
    if done.manifest is None:
        raise UsageError(words[0].lower() + words[1:].removesuffix("."))
    print(words, file=sys.stderr)
