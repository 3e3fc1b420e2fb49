"""The stages in order, for one photograph."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from retivas import artery_vein
from retivas.core.types import Analysis, AvMethod, Eye, Findings, Label, Photograph
from retivas.errors import InputError, require_choice
from retivas.fundus import fingerprint, prepare
from retivas.fundus.scale import choose_scale
from retivas.images import as_rgb, read_av, read_mask, read_photograph, require_same_size
from retivas.landmarks import find_landmarks, placed_disc
from retivas.measure import measure
from retivas.model import Model, load_model
from retivas.quality import assess
from retivas.segment import segment
from retivas.tracing import given_maps, network_maps, trace, working_mask

Picture = str | Path | np.ndarray
_GIVEN_COVER = 0.4
"""The share of a working pixel that a given mask must cover, low enough to keep thin diagonal lines whole."""


def analyze(
    photograph: Picture,
    *,
    model: str | Path | Model = "default",
    av: AvMethod = "network",
    microns_per_pixel: float | Literal["disc"] | None = None,
    eye: Eye | None = None,
    field_mask: Picture | None = None,
    vessel_mask: Picture | None = None,
    av_mask: Picture | None = None,
    disc: tuple[float, float, float] | None = None,
) -> Analysis:
    """Analyse one photograph: a file, or an (H, W, 3) RGB array.

    A mask (a file or an array) or a `disc` (x, y and diameter in pixels) replaces that stage's prediction.
    Raises `InputError` if a file cannot be used. A poor photograph is no error: its `status` is `ungradable`.
    """
    require_choice("av", av, AvMethod)
    if eye is not None:
        require_choice("eye", eye, Eye)
    chosen = load_model(model)
    network = chosen if chosen.card.recipe == "default" else load_model("default")
    source = Photograph(as_rgb(photograph)) if isinstance(photograph, np.ndarray) else read_photograph(photograph)
    given_vessels = _given("the vessel mask", vessel_mask, read_mask, source.pixels)
    given_av = _given("the artery/vein mask", av_mask, read_av, source.pixels)
    fundus = prepare(source.pixels, _given("the field mask", field_mask, read_mask, source.pixels))
    frame = fundus.frame
    scale, scale_notes = choose_scale(microns_per_pixel, source.microns_per_pixel, frame.side)
    landmarks = find_landmarks(
        fundus, network, disc=None if disc is None else placed_disc(*disc, frame), eye=eye or source.eye
    )

    if given_vessels is None and given_av is not None:
        given_vessels = given_av != Label.BACKGROUND
    segmentation = None
    if given_vessels is None:
        segmentation = segment(fundus, chosen)
        vessels, working_vessels = segmentation.mask, working_mask(segmentation)
    else:
        vessels, working_vessels = given_vessels, frame.to_working(given_vessels) > _GIVEN_COVER

    maps = None
    if given_av is not None:
        maps = given_maps(given_av, fundus)
    elif av == "network" and not fundus.grey:
        run = segmentation if segmentation is not None and network is chosen else segment(fundus, network)
        maps = network_maps(run, working_vessels)

    graph, edges = trace(fundus, vessels, working_vessels, maps)
    if maps is None:
        graph = artery_vein.classify_by_votes(graph)
        labels = artery_vein.paint_from_graph(graph, vessels, frame)
    elif given_av is not None:
        graph = artery_vein.classify_by_vote_of_map(graph, maps.artery, frame)
        labels = np.where(given_av > 0, given_av, np.uint8(Label.UNCLASSIFIED)) * vessels
    else:
        graph = artery_vein.classify_by_network(graph, maps.artery, frame, maps.crossing)
        labels = artery_vein.paint_from_network(graph, maps.artery, maps.crossing, vessels, frame)

    quality = assess(fundus, graph, edges, landmarks.disc)
    notes = (*source.notes, *fundus.notes, *scale_notes)
    if given_av is not None and quality.fault:
        quality, notes = replace(quality, fault=""), (*notes, f"measured on the given mask, although {quality.fault}")
    if quality.doubt:
        notes += (quality.doubt,)
    if fundus.grey and given_av is None:
        notes += ("the photograph has no colour, so arteries are not told from veins",)
    findings = Findings(frame, fundus.field, labels, graph.as_stored(), landmarks, scale, quality, notes)

    given = {"field_mask": field_mask, "vessel_mask": vessel_mask, "av_mask": av_mask, "disc": disc, "eye": eye}
    provenance = {
        "settings": {"model": chosen.card.name, "av": av, "microns_per_pixel": microns_per_pixel},
        "given": [name for name, value in given.items() if value is not None],
        "model_recipe": chosen.card.recipe,
        "model_sha256": chosen.sha256,
        "network_sha256": network.sha256,
        "camera": source.camera,
        "fingerprint": fingerprint(fundus),
    }
    return Analysis(findings, *measure(findings), provenance, fundus, segmentation)


def _given(
    what: str, mask: Picture | None, read: Callable[[Picture], np.ndarray], pixels: np.ndarray
) -> np.ndarray | None:
    if mask is None:
        return None
    try:
        values = read(mask)
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
    require_same_size(what, values, pixels)
    return values
