from dataclasses import replace

import numpy as np
import pytest
import torch
from drawn_sets import draw, drive
from skimage.filters import threshold_otsu

from retivas.datasets import open_dataset
from retivas.errors import UsageError
from retivas.evaluation.scores import confusion_scores
from retivas.fundus import prepare
from retivas.model import Card, load_model
from retivas.segment.patches import normalise, probability_map, segment_patches, thresholds, working_green
from retivas.training.dae import Recipe, train, train_dae
from retivas.training.dae.descent import optimiser_for, take_step
from retivas.training.dae.network import AutoEncoder, Network, squared_error
from retivas.training.dae.samples import PatchSampler, load_sample
from retivas.training.export import exported, write_with_card

TINY = Recipe(steps=600, field_diameter=116, patch=8, stride=2, hidden=(32, 24, 16), batch=32)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return open_dataset(drive(tmp_path_factory.mktemp("DRIVE")))


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.onnx"
    train_dae([dataset], path, recipe=TINY)
    return load_model(path)


@pytest.mark.parametrize(("patch", "stride"), [(6, 1), (5, 1), (8, 4), (7, 3)])
def test_fast_inference_equals_a_loop_over_windows(patch, stride):
    random = np.random.default_rng(0)
    image, weights = random.normal(size=(37, 41)).astype(np.float32), random.normal(size=(patch**2,) * 2)
    field = np.hypot(*(np.indices(image.shape) - 15)) < 17

    def predict(patches):
        return (1 / (1 + np.exp(-patches @ weights))).astype(np.float32)

    padded = np.pad(image, patch)
    total, count = np.zeros((2, *padded.shape))
    for row in range(0, image.shape[0], stride):
        for column in range(0, image.shape[1], stride):
            top, left = row + patch - patch // 2, column + patch - patch // 2
            window = np.s_[top : top + patch, left : left + patch]
            total[window] += predict(padded[window].ravel()).reshape(patch, patch)
            count[window] += 1
    expected = total[patch:-patch, patch:-patch] / count[patch:-patch, patch:-patch] * field
    assert probability_map(image, field, predict, patch=patch, stride=stride) == pytest.approx(expected, abs=1e-5)


def test_the_threshold_is_t_times_otsu_inside_the_field():
    random = np.random.default_rng(0)
    probability, field = random.beta(0.4, 0.9, (200, 200)), np.tri(200, dtype=bool)
    probability[~field] = 1
    assert thresholds(probability, field, 0.8) == pytest.approx(0.8 * threshold_otsu(probability[field]), abs=0.005)


def test_onnx_equals_torch(tmp_path):
    network = Network(16, (7, 6, 5), torch.Generator().manual_seed(0))
    patches = torch.randn(9, 16, generator=torch.Generator().manual_seed(1))
    card, path = Card("x", "dae", "", {}, {}, [], []), tmp_path / "x.onnx"
    write_with_card(exported(network, {"patches": patches[:2].numpy()}, ["vessel"], [0]), card, path)
    result = load_model(path).run({"patches": patches.numpy()})["vessel"]
    assert result == pytest.approx(network(patches).detach().numpy(), abs=1e-6)


@pytest.mark.parametrize("decay", [0.0, 0.3])
def test_a_step_equals_the_papers_back_propagation(decay):
    random, rate, batch = np.random.default_rng(0), 0.7, 6
    x, y = random.normal(size=(batch, 4)), random.integers(0, 2, (batch, 4)).astype(float)
    network = Network(4, (5, 3, 2), torch.Generator().manual_seed(0)).double()

    def matrices():
        """Each layer's weights from neuron i to neuron j, with the bias neuron's in row 0."""
        return [torch.vstack([one.bias, one.weight.T]).detach().numpy() for one in (*network.hidden, network.output)]

    weights, activations = matrices(), [x]
    for matrix in weights:  # Equation 1
        activations.append(1 / (1 + np.exp(-(matrix[0] + activations[-1] @ matrix[1:]))))
    out = activations.pop()
    term, expected = out * (1 - out) * (y - out), []  # Equation 6
    for matrix, a in zip(weights[::-1], activations[::-1], strict=True):
        change = rate / batch * np.column_stack([np.ones(batch), a]).T @ term  # Equation 4
        change[1:] -= rate * decay * matrix[1:]  # Equation 2's penalty
        expected.insert(0, matrix + change)  # Equation 3
        term = a * (1 - a) * (term @ matrix[1:].T)  # Equation 5

    loss = squared_error(network(torch.tensor(x)), torch.tensor(y))
    take_step(optimiser_for(network, Recipe(weight_decay=decay)), loss, rate)
    for after, wanted in zip(matrices(), expected, strict=True):
        assert after == pytest.approx(wanted, abs=1e-12)


def test_auto_encoders_train_the_networks_own_layers():
    generator = torch.Generator().manual_seed(0)
    network = Network(4, (5, 3, 2), generator)
    patches = torch.randn(6, 4, generator=generator)
    both = AutoEncoder(network, 2, generator)(network.features(patches, 2))
    assert both.shape == (6, 3 + 4)
    assert torch.allclose(both[:, 3:], network(patches))


def test_sampled_patches_line_up_with_their_labels(dataset):
    sampler = PatchSampler([load_sample(e, 116) for e in dataset.training], replace(TINY, noise=0), torch.device("cpu"))
    patches, labels = sampler.draw(2000, seed=1)
    shifted = {shift: np.corrcoef(patches.ravel(), labels.roll(shift, 1).ravel())[0, 1] for shift in (-8, -1, 0, 1, 8)}
    assert min(shifted, key=shifted.get) == 0
    assert shifted[0] < -0.5
    assert not torch.equal(patches, sampler.draw(2000, seed=2)[0])


def test_a_trained_model_finds_unseen_vessels_in_either_hand(model):
    pixels, colours, field = draw(99)
    mask = segment_patches(prepare(pixels), model).mask
    assert confusion_scores(mask[field], colours.any(axis=2)[field])["dice"] > 0.8
    assert np.array_equal(segment_patches(prepare(pixels[:, ::-1]), model).mask[:, ::-1], mask)
    assert model.card.data == [{"name": "DRIVE", "images": 3, "credit": "Staal et al. 2004", "terms": "Research use"}]
    assert model.card.scores["training photographs, inside the field"]["SP"] == pytest.approx(0.97, abs=0.003)


@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_frame_has_no_vessels(model, level):
    result = segment_patches(prepare(np.full((100, 120, 3), level, np.uint8)), model)
    assert not result.mask.any() and not result.probability.any() and np.isfinite(result.threshold)


def test_what_lies_outside_the_field_does_not_matter():
    green, field = working_green(prepare(draw(0)[0]), 116)
    assert np.array_equal(normalise(green, field), normalise(np.where(field, green, 255), field))


@pytest.mark.parametrize("stop", [("auto-encoder 2", 20), ("auto-encoder 3", 40), ("fine-tuning", 100)])
def test_a_killed_training_goes_on_to_the_same_model(dataset, model, tmp_path, monkeypatch, stop):
    def kill(stage, done, total):
        if (stage, done) == stop:
            raise KeyboardInterrupt

    path, seen = tmp_path / "tiny.onnx", []
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(train, "CHECKPOINT_SECONDS", 0)
        train_dae([dataset], path, recipe=TINY, progress=kill)
    with pytest.raises(UsageError, match="other data or settings"):
        train_dae([dataset], path, recipe=TINY, seed=1)
    train_dae([dataset], path, recipe=TINY, progress=lambda stage, done, total: seen.append((stage, done)))
    assert stop not in seen
    assert path.read_bytes() == model.path.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_test_photographs_are_never_trained_on(dataset, tmp_path):
    with pytest.raises(UsageError, match="only test photographs"):
        train_dae([replace(dataset, examples=dataset.test)], tmp_path / "x.onnx")
