"""The stages in order, for one photograph."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from retivas import artery_vein
from retivas.analysis.result import Analysis
from retivas.core.choices import AvMethod, Eye, Protocol
from retivas.core.threads import one_thread
from retivas.core.types import Findings
from retivas.errors import require_choice
from retivas.fundus import prepare
from retivas.fundus.scale import chosen_scale, stated_scale
from retivas.graph import sample_profiles, with_widths
from retivas.images import Picture, as_photograph, identity, read_given_masks
from retivas.landmarks import find_landmarks
from retivas.measure import measure
from retivas.model import Model, load_model
from retivas.pipeline.given import given_in, with_cup, without_guessed_eye
from retivas.pipeline.grading import graded
from retivas.pipeline.vessels import classes, segmentation
from retivas.quality import assess


@one_thread()
def analyze(
    photograph: Picture,
    *,
    model: str | Path | Model = "default",
    av: AvMethod = "network",
    protocol: Protocol = "default",
    microns_per_pixel: float | Literal["disc"] | None = None,
    axial_length_mm: float | None = None,
    refraction_d: float | None = None,
    eye: Eye | None = None,
    field_mask: Picture | None = None,
    vessel_mask: Picture | None = None,
    av_mask: Picture | None = None,
    disc_mask: Picture | None = None,
    cup_mask: Picture | None = None,
    disc: tuple[float, float, float] | None = None,
    fovea: tuple[float, float] | None = None,
) -> Analysis:
    """Analyse one photograph. Nothing is written.

    Args:
        photograph: A file, a PIL image, or an array of shape (H, W, 3) in RGB order.
        model: `default`, `dae`, a model file, or a loaded model.
        av: How arteries are told from veins: `network`, `colour` or `colour-plain`.
        protocol: `strict` measures calibres as the graders' protocol does.
        microns_per_pixel: The camera's scale, or `disc` to estimate it. Without one, values in microns are blank.
        axial_length_mm: The eye's length, which corrects values in microns for its magnification.
        refraction_d: The spherical equivalent, which does so less exactly where there is no length.
        eye: `left` or `right`, if known.
        field_mask, vessel_mask, av_mask, disc_mask, cup_mask: A file or an array of the photograph's size, which
            replaces that stage's prediction.
        disc: The disc's x, y and diameter in pixels, which replace the prediction.
        fovea: The fovea's x and y, likewise.

    Returns:
        The maps, landmarks and measurements. A poor photograph is no error: its `status` is `ungradable`.

    Raises:
        InputError: A file cannot be used, or a given place or scale cannot be true of this photograph.
        UsageError: An argument is wrong in itself.

    >>> import skimage.data
    >>> analysis = analyze(skimage.data.retina(), microns_per_pixel=8)
    >>> analysis.status, analysis["eye"], 0.5 < analysis["avr"] < 1
    ('ok', 'left', True)
    """
    require_choice("av", av, AvMethod)
    require_choice("protocol", protocol, Protocol)
    if eye is not None:
        require_choice("eye", eye, Eye)
    chosen = load_model(model)
    network = chosen if chosen.card.recipe == "default" else load_model("default")
    masks = {"field_mask": field_mask, "vessel_mask": vessel_mask, "av_mask": av_mask, "cup_mask": cup_mask}
    source = as_photograph(photograph)
    read = read_given_masks(source.pixels, disc_mask=disc_mask, **masks)

    fundus = prepare(source.pixels, read.field)
    given = given_in(fundus.frame, read, disc, fovea)
    landmarks = find_landmarks(fundus, network, disc=given.disc, fovea=given.fovea, eye=eye or source.eye)
    landmarks = with_cup(without_guessed_eye(landmarks) if source.turned else landmarks, given)
    scale = stated_scale(source, fundus.frame, landmarks)
    scale = chosen_scale(scale, fundus.frame, microns_per_pixel, axial_length_mm, refraction_d)
    found = segmentation(fundus, chosen, network if av == "network" else None, given)
    graph = artery_vein.trace(found, landmarks.disc)
    profiles = sample_profiles(graph, fundus.pixels, found.mask, fundus.field)
    graph, edges = with_widths(graph, profiles)
    graph = artery_vein.with_colour_votes(graph, profiles, edges, fundus, plain=av == "colour-plain")
    graph, labels = classes(graph, found, given)
    quality = assess(
        fundus, graph, edges, landmarks.disc, found.in_view, given=given.vessels is not None, equalised=found.equalised
    )
    notes, frame = (*source.notes, *fundus.notes), fundus.frame
    findings = Findings(
        frame, fundus.field, frame.as_stored(labels), graph.as_stored(), landmarks, scale, quality, notes, found.in_view
    )
    analysis = measure(graded(replace(findings, protocol=protocol), fundus, network, given))

    offered = masks | {"disc": given.disc, "fovea": fovea, "eye": eye}
    provenance = {
        "settings": {"model": chosen.card.name, "av": av, "microns_per_pixel": microns_per_pixel},
        "given": [name for name, value in offered.items() if value is not None],
        "model_recipe": chosen.card.recipe,
        "model_sha256": chosen.sha256,
        "network_sha256": network.sha256,
        "camera": source.camera,
        "photograph": identity(source.file_pixels),
    }
    return replace(analysis, provenance=provenance, fundus=fundus, segmentation=found)
