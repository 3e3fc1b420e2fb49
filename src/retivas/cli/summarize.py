"""`retivas summarize`."""

import sys
from pathlib import Path

import click

from retivas.cli import options


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let `--adjust age sex` stand for `--adjust age --adjust sex`, as click's options take one value."""
        spelt: list[str] = []
        for word in args:
            spelt += ["--adjust", word] if spelt[-2:-1] == ["--adjust"] and not word.startswith("-") else [word]
        # In `--adjust age OUT`, the last word is no column.
        if spelt[-2:-1] == ["--adjust"] and spelt.count("--adjust") > 1 and not Path(spelt[0]).is_dir():
            spelt[-2:] = spelt[-1:] if Path(spelt[-1]).is_dir() else spelt[-2:]
        return super().parse_args(ctx, spelt)


@click.command(cls=_Command)
@click.argument("out", type=options.PATH)
@click.option("--by", metavar="COLUMN", help="A column of the manifest whose values are the groups.")
@click.option("--adjust", metavar="COLUMN...", multiple=True, help="Columns, such as age, to adjust differences for.")
@click.option("--reference", metavar="GROUP", help="The group that the others are set against. [default: the first]")
def summarize(out: Path, by: str | None, adjust: tuple[str, ...], reference: str | None) -> None:
    """Combine photographs into people, compare their groups, and check what else could explain a difference.

    OUT is the output folder of 'retivas analyze'.
    """
    from retivas.review import write_report
    from retivas.study import summary
    from retivas.study.summary.files import FIGURE
    from retivas.study.summary.people import PEOPLE

    overview = summary.summarize(out, by, adjust, reference=reference)
    print(overview, flush=True)
    lines = [*(f"Note: {note}" for note in overview.notes), f"Table:  {out / PEOPLE}", f"Figure: {out / FIGURE}"]
    print(*lines, f"Report: {write_report(out)}", sep="\n", file=sys.stderr)
