"""`retivas demo`."""

from importlib.util import find_spec
from pathlib import Path

import click

from retivas.cli import options
from retivas.cli.analyze import analyze


@click.command()
@click.option(
    "--output", "-o", type=options.PATH, default="retivas-demo", metavar="OUT", help="The folder for the results."
)
def demo(output: Path) -> None:
    """Analyse the CC0 photograph that ships inside scikit-image."""
    package = find_spec("skimage")  # found without importing it, which only the worker need do
    assert package and package.origin
    photograph = Path(package.origin).parent / "data" / "retina.jpg"
    click.get_current_context().invoke(analyze, inputs=(photograph,), output=output)
