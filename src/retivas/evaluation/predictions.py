"""Where predictions come from: a model, anyone's folder of pictures, or the output of `retivas analyze`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retivas.core.choices import AvMethod
from retivas.core.photograph import Fundus
from retivas.core.vessels import Label
from retivas.core.words import listing
from retivas.datasets import Dataset, Example
from retivas.datasets.pairing import pair, pictures
from retivas.errors import InputError, UsageError
from retivas.evaluation.runs import rows_of
from retivas.fundus import fingerprint, same_photograph
from retivas.images import read_av, read_mask
from retivas.images.decode import decode
from retivas.model import Model
from retivas.store.runs import is_output


@dataclass(frozen=True, eq=False)
class Prediction:
    """Arrays at the photograph's size."""

    vessels: np.ndarray
    probability: np.ndarray | None = None
    av: np.ndarray | None = None
    fundus: Fundus | None = None
    """Saves finding the field a second time."""
    in_training: bool | None = None
    """Whether the model was trained on this photograph, if that can be known."""


Predictor = Callable[[Example], Prediction]


def from_model(model: Model, av: AvMethod = "network") -> Predictor:
    """Analyse each photograph as `retivas analyze` would: the data set's field masks play no part."""
    from retivas.pipeline import analyze

    def predict(example: Example) -> Prediction:
        analysis = analyze(example.image, model=model, av=av)
        assert analysis.segmentation is not None and analysis.fundus is not None
        seen = was_trained_on(model, analysis.fundus)
        probability = analysis.fundus.frame.to_file(analysis.segmentation.probability)
        return Prediction(analysis.vessels, probability, analysis.av, analysis.fundus, seen)

    return predict


def was_trained_on(model: Model, fundus: Fundus) -> bool:
    mark = fingerprint(fundus)
    return any(same_photograph(mark, trained) for trained in model.card.fingerprints)


def from_folder(folder: Path, dataset: Dataset, examples: Sequence[Example]) -> Predictor:
    """Read saved predictions. Raises `UsageError` unless each of `examples` has exactly one."""
    if not folder.is_dir():
        raise UsageError(f"there is no folder of predictions {folder}")
    analysed, wanted = is_output(folder), [example.name for example in examples]
    if analysed:
        rows = rows_of(folder, dataset, examples)
        paired = {name: folder / row["folder"] for name, row in rows.items() if row["status"] != "failed"}
    else:
        paired = pair((example.name for example in dataset.examples), pictures(folder), wanted=wanted)
    if missing := [name for name in wanted if name not in paired]:
        raise UsageError(
            f"{folder} has no prediction for {len(missing)} of {len(wanted)} photographs: {listing(missing)}. "
            + ("They failed or were not given" if analysed else "A file's name must hold its photograph's name")
        )
    if not analysed:
        return lambda example: read_prediction(paired[example.name])
    return lambda example: _read_analysis(paired[example.name])


def read_prediction(path: Path) -> Prediction:
    """A binary mask, a grey probability map that is cut at one half, or a red and blue artery/vein map."""
    samples = np.atleast_3d(decode(path))
    if samples.shape[2] >= 3:
        red, green, blue = cv2.split(samples)[:3]
        if max(cv2.absdiff(red, green).max(), cv2.absdiff(red, blue).max()) > samples[..., :3].max() / 8:
            return _read_colours(samples)
    grey = samples[..., 0]
    if not grey.min() >= 0 or not np.isfinite(grey.max()):
        raise InputError(f"the prediction's values must be probabilities, but run from {grey.min()} to {grey.max()}")
    peak = grey.max()
    between = grey[(grey > grey.min()) & (grey < peak)]
    # JPEG smears a mask's two values, but not as far as the middle of the range.
    smeared = path.suffix.lower() in (".jpg", ".jpeg") and np.count_nonzero(
        (between > 0.35 * peak) & (between < 0.65 * peak)
    ) < 0.01 * np.count_nonzero(grey > peak / 2)
    if not between.size or smeared:
        return Prediction(read_mask(samples))
    if grey.dtype.kind != "f" and len(np.unique(between)) < 4 and peak < 16:
        raise InputError(f"the prediction holds class numbers 0 to {peak}: save arteries red and veins blue")
    full = next((top for top in (1, 255, 65535) if peak <= top and (top > 255 or grey.dtype != np.uint16)), None)
    if full is None:
        raise InputError(f"the prediction's values must be probabilities, but reach {peak}")
    probability = grey.astype(np.float32) / np.float32(full)
    return Prediction(probability >= 0.5, probability)


def _read_colours(samples: np.ndarray) -> Prediction:
    brightest = np.maximum.reduce(cv2.split(samples)[:3])
    if np.count_nonzero(brightest > brightest.max() / 5) > 0.4 * brightest.size:
        raise InputError("the prediction is in colour but not on black: it looks like a photograph or an overlay")
    # A mask drawn in one colour makes no claim about arteries and veins.
    vessels = read_mask(samples)
    if len(np.unique((samples[vessels, :3] > brightest.max() / 2) @ [1, 2, 4])) == 1:
        return Prediction(vessels)
    av = read_av(samples)
    both = np.any(av == Label.ARTERY) and np.any(av == Label.VEIN)
    return Prediction(vessels, av=av if both else None)


def _read_analysis(folder: Path) -> Prediction:
    vessels, probability, av = (folder / f"{name}.png" for name in ("vessels", "probability", "av"))
    if not vessels.is_file():
        raise InputError(f"there is no {vessels}: analyse again without --tables-only")
    return Prediction(
        read_mask(vessels),
        decode(probability) / np.float32(255) if probability.is_file() else None,
        read_av(av) if av.is_file() else None,
    )
