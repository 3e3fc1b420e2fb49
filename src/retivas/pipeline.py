"""The stages in order, for one photograph."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from retivas import artery_vein
from retivas.analysis.result import Analysis
from retivas.core.choices import AvMethod, Eye
from retivas.core.flags import Flag, Note
from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.core.threads import one_thread
from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.errors import require_choice
from retivas.fundus import fingerprint, prepare
from retivas.fundus.scale import choose_scale
from retivas.gate import refusal
from retivas.graph import sample_profiles, with_widths
from retivas.images import Picture, as_photograph, identity, read_given_masks
from retivas.landmarks import find_landmarks
from retivas.landmarks.given import disc_of_mask, placed_disc, placed_fovea
from retivas.measure import measure
from retivas.model import Model, load_model
from retivas.quality import assess, refused
from retivas.segment import segment


@one_thread()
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
    disc_mask: Picture | None = None,
    disc: tuple[float, float, float] | None = None,
    fovea: tuple[float, float] | None = None,
) -> Analysis:
    """Analyse one photograph: a file, a PIL image or an (H, W, 3) RGB array.

    A mask (a file or an array), a `disc` (x, y and diameter in pixels) or a `fovea` (x and y) replaces that stage's
    prediction. Raises `InputError` if a file cannot be used. A poor photograph is no error: its `status` is
    `ungradable`.
    """
    require_choice("av", av, AvMethod)
    if eye is not None:
        require_choice("eye", eye, Eye)
    chosen = load_model(model)
    network = chosen if chosen.card.recipe == "default" else load_model("default")
    source = as_photograph(photograph)
    masks = read_given_masks(
        source.pixels, field_mask=field_mask, vessel_mask=vessel_mask, av_mask=av_mask, disc_mask=disc_mask
    )
    fundus = prepare(source.pixels, masks.field)
    frame = fundus.frame
    scale, scale_notes = choose_scale(microns_per_pixel, source.microns_per_pixel, frame.side)
    given_disc = None if masks.disc is None else disc_of_mask(masks.disc, frame)
    landmarks = find_landmarks(
        fundus,
        network,
        disc=placed_disc(*disc, frame) if disc is not None else given_disc,
        fovea=placed_fovea(*fovea, frame) if fovea is not None else None,
        eye=eye or source.eye,
    )

    found = _segmentation(fundus, chosen, network if av == "network" else None, masks.vessels, masks.av)
    graph = artery_vein.trace(found, landmarks.disc)
    profiles = sample_profiles(graph, fundus.pixels, found.mask, fundus.field)
    graph, edges = with_widths(graph, profiles)
    graph = artery_vein.with_colour_votes(graph, profiles, edges, fundus, plain=av == "colour-plain")
    graph, labels = _classes(graph, found, masks.av)
    quality = assess(fundus, graph, edges, landmarks.disc, found.in_view, given=masks.vessels is not None)

    notes = (*source.notes, *fundus.notes, *scale_notes)
    # A user who gives the vessels has already said that the picture shows some.
    fault = refusal(fundus, network) if masks.vessels is None else fundus.fault
    if fault:
        quality = refused(quality, fault, sure=fault == fundus.fault)
        landmarks = landmarks if masks.av is not None else replace(landmarks, fovea=None)
    if masks.av is not None and quality.fault:
        notes += (Note(Flag.QUALITY_OVERRULED, f"measured on the given mask, although {quality.fault}"),)
        quality = replace(quality, fault=None)
    if fundus.grey and masks.av is None:
        notes += (Note(Flag.NO_COLOUR),)
    findings = Findings(frame, fundus.field, labels, graph.as_stored(), landmarks, scale, quality, notes, found.in_view)

    files = {"field_mask": field_mask, "vessel_mask": vessel_mask, "av_mask": av_mask}
    given = files | {"disc": disc if disc_mask is None else disc_mask, "fovea": fovea, "eye": eye}
    provenance = {
        "settings": {"model": chosen.card.name, "av": av, "microns_per_pixel": microns_per_pixel},
        "given": [name for name, value in given.items() if value is not None],
        "model_recipe": chosen.card.recipe,
        "model_sha256": chosen.sha256,
        "network_sha256": network.sha256,
        "camera": source.camera,
        "fingerprint": fingerprint(fundus),
        "photograph": identity(source.pixels),
    }
    return replace(measure(findings), provenance=provenance, fundus=fundus, segmentation=found)


def _segmentation(
    fundus: Fundus, model: Model, classifier: Model | None, vessels: np.ndarray | None, av: np.ndarray | None
) -> Segmentation:
    """The given vessels or the model's, with the given classes, the classifier's or none."""
    found = segment(fundus, model) if vessels is None else artery_vein.given_segmentation(fundus, vessels)
    if av is not None:
        return artery_vein.with_given_classes(found, av)
    if classifier is None or fundus.grey:
        return replace(found, artery=None, crossing=None)
    return found if found.artery is not None else artery_vein.with_classes_of(found, segment(fundus, classifier))


def _classes(graph: VesselGraph, found: Segmentation, given: np.ndarray | None) -> tuple[VesselGraph, np.ndarray]:
    """The graph with a class for each segment, and a `Label` for each pixel of the photograph."""
    if found.artery is None:
        graph = artery_vein.classify_by_votes(graph)
        return graph, artery_vein.paint_from_graph(graph, found.mask, found.fundus.frame)
    if given is not None:
        graph = artery_vein.classify_by_vote_of_map(graph, found.artery, found.frame)
        return graph, np.where(given > 0, given, np.uint8(Label.UNCLASSIFIED)) * found.mask
    graph = artery_vein.classify_by_network(graph, found.artery, found.frame, found.crossing)
    return graph, artery_vein.paint_from_network(graph, found)
