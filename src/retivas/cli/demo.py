"""`retivas demo`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli.analyze import analyze


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the results.")] = Path(
        "retivas-demo"
    ),
) -> None:
    """Analyse the CC0 photograph that ships inside scikit-image."""
    package = find_spec("skimage")  # found without importing it, which only the worker need do
    assert package and package.origin
    analyze(output, [Path(package.origin).parent / "data" / "retina.jpg"])
