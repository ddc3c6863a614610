"""Descriptors, users' functions and columns of numbers, as the job that writes a view runs them."""

import sys

import numpy as np
import pytest
from scipy.fft import dct
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from view_examples import image_dataset, manifest_of, noise, table_of, write_wave

from latefusion.errors import InputError
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import stack_scores, write_view_scores
from latefusion.pipeline.store import read_arrays
from latefusion.pipeline.views import descriptors, jobs


def view_of(manifest, folder, **view):
    manifest.write(listed := folder / "manifest.json")
    parts = [folder / "1.npz", folder / "2.npz"] if view.get("descriptor") in ("hog", "colour", "lbp") else []
    for shard, path in enumerate(parts, 1):
        jobs.decode(path, listed, view.get("column"), {"resize": 64, "size": 64}, [shard, 2])
    jobs.collect(folder / "view.npz", listed, parts, view)
    stored = read_arrays(folder / "view.npz", "features")
    return stored["values"], str(stored["kind"])


@pytest.mark.parametrize(("name", "width"), [("hog", 1764), ("colour", 512), ("lbp", 236)])
def test_descriptors_are_histograms_that_tell_tiny_digits_apart(name, width, tmp_path):
    digits = load_digits(n_class=3)
    images, labels = np.repeat(digits.images[:60, ..., None] * 15, 3, 3).astype(np.uint8), digits.target[:60]
    values, kind = view_of(image_dataset(tmp_path, images), tmp_path, descriptor=name)
    assert (values.shape, values.dtype, kind) == ((60, width), np.float32, "descriptor")
    assert values.min() >= 0
    assert KNeighborsClassifier(1).fit(values[:30], labels[:30]).score(values[30:], labels[30:]) > 0.6


def test_colours_are_counted_where_they_are():
    image = np.full((16, 16, 3), (255, 0, 0), np.uint8)
    image[8:, 8:] = (0, 0, 255)
    quarters = descriptors.colour(image).reshape(4, 8, 4, 4)
    assert quarters[:3, 0, 3, 3].tolist() == [0.25] * 3  # red is the first hue
    assert quarters[3, 5, 3, 3] == 0.25  # blue lies two thirds round


def test_hog_has_one_length_at_any_size():
    assert {len(descriptors.hog(noise(size, size))) for size in (16, 23, 100)} == {1764}


def test_videos_have_no_descriptors(tmp_path):
    with pytest.raises(InputError, match="holds videos"):
        descriptors.described(manifest_of(tmp_path, ["a.avi"], "video"), {"descriptor": "hog"})


def test_the_cepstra_are_those_of_another_library():
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    samples = np.sin(np.arange(4000) ** 2 / 9000) + np.random.default_rng(0).normal(0, 1e-4, 4000)
    bands, hann = mel_filter_bank(201, 40, 0, 8000, 16_000), window_function(400)
    decibels = spectrogram(
        samples, hann, 400, 160, power=2, center=False, mel_filters=bands, log_mel="dB", db_range=80
    )
    np.testing.assert_allclose(descriptors.cepstra(samples), dct(decibels.T, norm="ortho")[:, :13], atol=1e-2)


@pytest.mark.parametrize("samples", [np.zeros(9000), np.ones(3)])
def test_silence_and_a_click_have_finite_coefficients(samples):
    values = descriptors.mfcc(samples)
    assert values.shape == (65,)
    assert np.isfinite(values).all()


def test_words_are_counted_in_any_case_and_script(tmp_path):
    texts = ["The cat, the CAT!", "cat the", "猫と犬", "犬", "?"]
    (tmp_path / "a.txt").write_text(texts[0])
    counts, kind = view_of(table_of(tmp_path, text=texts), tmp_path, descriptor="words", column="text")
    assert (counts.sum(axis=1).tolist(), kind) == ([4, 2, 3, 1, 0], "counts")
    np.testing.assert_equal(counts[0], 2 * counts[1])
    assert counts[2] @ counts[3] == 1
    from_file, _ = view_of(table_of(tmp_path, text=["a.txt"]), tmp_path, descriptor="words", column="text")
    np.testing.assert_equal(from_file, counts[:1])


@pytest.fixture
def own_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(body):
        source = f"import numpy as np\ndef describe(cells, folder):\n    return {body}\n"
        (tmp_path / "my_views.py").write_text(source)
        return "my_views:describe"

    yield write
    sys.modules.pop("my_views", None)


@pytest.mark.parametrize("name", ["colour", "mfcc", "words", "own"])
def test_an_empty_cell_is_missing_and_no_item_shapes_anothers_features(name, own_function, tmp_path):
    cells = image_dataset(tmp_path, noise(3, 9, 9)).paths if name in ("colour", "own") else ["a b", "b", "c"]
    if name == "mfcc":
        cells = [write_wave(tmp_path / f"{at}.wav", np.sin(np.arange(2000) / at) / 2) for at in (1, 2, 3)]
    if name == "own":
        name = own_function("[list((folder / cell).read_bytes()[60:70]) for cell in cells]")
    whole, _ = view_of(table_of(tmp_path, x=cells), tmp_path, descriptor=name, column="x")
    part, _ = view_of(
        table_of(tmp_path, x=["", "", cells[2], cells[0]]), tmp_path, descriptor=name, column="x"
    )
    assert len(np.unique(whole, axis=0)) == 3
    assert np.isnan(part[:2]).all()
    np.testing.assert_equal(part[2:], whole[[2, 0]])


def test_the_svm_of_a_users_function_has_a_bias(own_function, tmp_path):
    labels = (np.arange(200) % 10 == 0).astype(int)  # a rare class: the boundary lies far from the mean
    cells = list(map(str, np.random.default_rng(0).normal(9 * labels)))
    view_of(table_of(tmp_path, x=cells), tmp_path, descriptor=own_function("cells"), column="x")
    train, test = np.arange(200).reshape(2, -1)
    Split(train, test, labels[train], train // 20, 2).write(tmp_path / "split")
    write_view_scores(tmp_path / "scores", tmp_path / "view.npz", tmp_path / "split")
    assert np.mean(stack_scores([tmp_path / "scores"], "test")[:, 0].argmax(axis=1) == labels[test]) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", r"my_views\.py, line 3\. ZeroDivisionError"),
        ("np.ones((len(cells) + 1, 2))", r"For 2 cells it gave the shape \(3, 2\)"),
        ("None", "a row of numbers for each cell"),
        ("[[1] * len(cell) for cell in cells]", "all of one length"),
        ("[[1, np.nan] for cell in cells]", "NaN or infinity for the cell '1'"),
        ("(x := np.array(cells, float)) - x.mean()", "test items could shape the features"),
        ("np.eye(len(cells))", "test items could shape the features"),
    ],
)
def test_a_faulty_function_is_named(body, message, own_function, tmp_path):
    manifest = table_of(tmp_path, x=["1", "22", "333", "4"])
    with pytest.raises(InputError, match=f"my_views:describe.*{message}"):
        view_of(manifest, tmp_path, descriptor=own_function(body), column="x")


def test_columns_of_numbers_are_read_as_people_write_them(tmp_path):
    columns = {
        "age": ["41", "", "7", ""],
        "kg": ["70,5", "80", "NA", ""],
        "smokes": ["True", "FALSE", "", ""],
    }
    values, kind = view_of(table_of(tmp_path, **columns), tmp_path, columns=list(columns))
    np.testing.assert_equal(values, [[41, 70.5, 1], [np.nan, 80, 0], [7, np.nan, np.nan], [np.nan] * 3])
    assert kind == "precomputed"


@pytest.mark.parametrize(
    ("cells", "view", "message"),
    [
        (["1", "tall"], {"columns": ["x"]}, "column 'x', item 'item1'.*tall"),
        (["1", "inf"], {"columns": ["x"]}, "column 'x', item 'item1'"),
        (["", ""], {"columns": ["x"]}, "column 'x' of own is empty"),
        (["cat/1.jpg"], {"descriptor": "words", "column": "x"}, "words reads text, .* paths of images"),
        (["manifest.json"], {"descriptor": "words", "column": "x"}, "words reads text, .* paths of files"),
        (
            ["A cat."],
            {"descriptor": "hog", "column": "x"},
            "reads images, but the column 'x' of own holds text",
        ),
        (["absent.wav"], {"descriptor": "mfcc", "column": "x"}, r"absent\.wav"),
        (["absent.png"], {"descriptor": "hog", "column": "x"}, r"absent\.png"),
    ],
)
def test_a_column_that_does_not_suit_its_view_is_named(cells, view, message, tmp_path):
    with pytest.raises(InputError, match=message):
        view_of(table_of(tmp_path, x=cells), tmp_path, **view)
