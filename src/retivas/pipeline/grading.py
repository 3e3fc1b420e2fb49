"""Whether a picture is measured: its kind, its quality, and what a user's own masks overrule."""

from dataclasses import replace

from retivas.core.flags import Flag, Note
from retivas.core.photograph import Fundus
from retivas.core.types import Findings
from retivas.gate import refusal
from retivas.model import Model
from retivas.pipeline.given import Given
from retivas.quality import refused


def graded(findings: Findings, fundus: Fundus, network: Model, given: Given) -> Findings:
    """Return the findings with the reason, if any, that they are not to be measured."""
    # A user who gives the vessels has already said that the picture shows some, and a given disc refuses no picture.
    disc = None if given.disc else findings.landmarks.disc
    if kind := refusal(fundus, network, disc) if given.vessels is None else fundus.fault:
        landmarks = findings.landmarks if given.av is not None else replace(findings.landmarks, fovea=None, cup=None)
        quality = refused(findings.quality, kind, sure=kind == fundus.fault)
        findings = replace(findings, landmarks=landmarks, quality=quality)
    if given.av is None:
        return replace(findings, notes=findings.notes + (Note(Flag.NO_COLOUR),) * fundus.grey)
    if fault := findings.quality.fault:
        overruled = Note(Flag.QUALITY_OVERRULED, f"measured on the given mask, although {fault}")
        return replace(findings, quality=replace(findings.quality, fault=None), notes=(*findings.notes, overruled))
    return findings
