"""`retivas models`."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from retivas.model import Model


@click.command()
@click.argument("names", nargs=-1, metavar="[FILE]...")
def models(names: tuple[str, ...]) -> None:
    """Show each model's card: what it is, its settings and scores, and its training data with their terms.

    Without a FILE, the bundled models are shown.
    """
    from retivas.model import BUNDLED, load_model

    print(*(card_text(load_model(name)) for name in names or BUNDLED), sep="\n\n")


def card_text(model: "Model") -> str:
    card = model.card
    lines = [
        f"{card.name}: {card.description}",
        f"  recipe: {card.recipe}",
        f"  file: {model.path.stat().st_size / 1e6:.1f} MB, sha256 {model.sha256}",
        f"  settings: {_pairs(card.settings)}",
        f"  training: {_pairs(card.training)}",
        "  training data:",
        *(f"    {r['name']}, {r['images']} images | Credit: {r['credit']} | Terms: {r['terms']}" for r in card.data),
    ]
    if card.scores:
        lines += ["  scores:", *(f"    {name}: {_pairs(scores)}" for name, scores in card.scores.items())]
    return "\n".join(lines)


def _pairs(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())
