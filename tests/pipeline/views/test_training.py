from dataclasses import replace

import numpy as np
import pytest
import torch
from view_examples import CPU, image_dataset, noise, reader_of, table_of

from latefusion.errors import InputError
from latefusion.pipeline.views import pixels, training
from latefusion.pipeline.views.catalogue import Geometry, Network
from latefusion.pipeline.views.libraries import load_trained
from latefusion.pipeline.views.training import Recipe, augment, train, training_set

NETWORK = Network("net", "cifar/sresnet5", 8, 8)
RECIPE = Recipe(steps=8, batch=8, shift=1)


def planted(count, seed):
    """Images whose class is their brightest colour."""
    labels, images = np.arange(count) % 3, noise(count, 8, 8, seed=seed) // 2
    images[np.arange(count), :, :, labels] += 100
    return images, labels


def trained(path, recipe=RECIPE, seed=0):
    train(path, NETWORK, recipe, *planted(21, 0), n_classes=3, seed=seed, device=CPU)
    return path.read_bytes()


def count_steps(monkeypatch, kill_after=None):
    steps = []

    def counted(*arguments):
        if len(steps) == kill_after:
            raise KeyboardInterrupt
        steps.append(None)
        return augment(*arguments)

    monkeypatch.setattr(training, "augment", counted)
    return steps


def kill(path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    count_steps(monkeypatch, kill_after=5)
    with pytest.raises(KeyboardInterrupt):
        trained(path)
    assert not path.exists()


def test_it_learns_a_planted_rule(tmp_path):
    trained(tmp_path / "net.npz", replace(RECIPE, steps=40))
    images, labels = planted(30, 1)
    logits = reader_of(NETWORK, load_trained(NETWORK, tmp_path / "net.npz"), "logits")({"pixels": images})[
        "logits"
    ]
    assert logits.shape == (30, 3)
    assert (logits.argmax(1) == labels).all()


def test_the_seed_decides_the_weights(tmp_path):
    assert trained(tmp_path / "a") == trained(tmp_path / "b") != trained(tmp_path / "c", seed=1)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    whole = trained(tmp_path / "whole")
    kill(tmp_path / "net", monkeypatch)
    steps = count_steps(monkeypatch)
    assert trained(tmp_path / "net") == whole
    assert len(steps) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net", "whole"]


@pytest.mark.parametrize("damaged", [True, False])
def test_a_damaged_or_foreign_checkpoint_is_not_used(damaged, tmp_path, monkeypatch):
    kill(tmp_path / "net", monkeypatch)
    if damaged:
        (tmp_path / "net.checkpoint").write_bytes((tmp_path / "net.checkpoint").read_bytes()[:999])
    steps = count_steps(monkeypatch)
    trained(tmp_path / "net", RECIPE if damaged else replace(RECIPE, rate=0.05))
    assert len(steps) == RECIPE.steps


def test_the_default_schedule_is_the_authors():
    rates = [Recipe().rate_at(step) for step in (0, 34_999, 35_000, 54_999, 55_000, 69_999)]
    assert rates == pytest.approx([0.1, 0.1, 0.01, 0.01, 0.001, 0.001])


def test_divergence_is_reported(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        trained(tmp_path / "net", replace(RECIPE, rate=1e30))


@pytest.mark.parametrize(("mirror", "columns"), [(False, {1, 2, 3}), (True, {1, 2, 3, 4, 5, 6})])
def test_augmentation_moves_and_mirrors(mirror, columns):
    images = np.zeros((200, 8, 8, 3), np.uint8)
    images[:, 4, 2] = 1
    moved = augment(images, Recipe(shift=1, mirror=mirror), np.random.default_rng(0))
    _, rows, found, _ = moved.nonzero()
    assert (set(rows), set(found)) == ({3, 4, 5}, columns)


@pytest.mark.parametrize(
    ("parts", "rows"),
    [
        (["train", "pretrain", "test", "pool", "pretrain"], [1, 4]),
        (["test", "train", "train", "train", "test"], [1, 2, 3]),
        (["pool"] * 5, None),
    ],
)
def test_training_sees_no_item_that_may_be_tested(parts, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(pixels, "BLOCK", 2)
    images, labels, shards = noise(5, 8, 8), np.array([0, 1, 1, 0, 0]), [tmp_path / "1", tmp_path / "2"]
    manifest = image_dataset(tmp_path, images, labels=labels, parts=parts)
    pixels.write_pixels(shards[0], manifest, range(3), Geometry(8, 8))
    pixels.write_pixels(shards[1], manifest, range(3, 5), Geometry(8, 8))
    if rows is None:
        with pytest.raises(InputError, match="pretrain_share"):
            training_set(manifest, shards)
    else:
        np.testing.assert_equal(training_set(manifest, shards), (images[rows], labels[rows]))


def test_a_copy_of_a_test_image_is_not_trained_on(tmp_path):
    images = noise(3, 8, 8)[[0, 1, 2, 1]]
    manifest = image_dataset(tmp_path, images, labels=[0, 1, 1, 1], parts=["train"] * 3 + ["test"])
    pixels.write_pixels(tmp_path / "1", manifest, range(4), Geometry(8, 8))
    found = training_set(replace(manifest, groups=list("abcb")), [tmp_path / "1"])
    np.testing.assert_equal(found, (images[[0, 2]], [0, 1]))


def test_training_passes_over_items_without_an_image(tmp_path):
    images, paths = noise(3, 8, 8), ["0.png", "", "1.png", "2.png"]
    image_dataset(tmp_path, images)
    manifest = replace(table_of(tmp_path, photo=paths), labels=[[0], [0], [0], [1]])
    manifest = replace(manifest, parts=["test", "train", "train", "train"])
    pixels.write_pixels(tmp_path / "1", manifest, [0, 2, 3], Geometry(8, 8), "photo")
    np.testing.assert_equal(training_set(manifest, [tmp_path / "1"], "photo"), (images[1:], [0, 1]))


def test_running_out_of_memory_names_the_batch(tmp_path, monkeypatch):
    def full(*_):
        raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")

    monkeypatch.setattr(torch.Tensor, "backward", full)
    with pytest.raises(InputError, match=r"batches of 8\. Lower its `train: batch`"):
        trained(tmp_path / "net")
