import io
import os
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from tiny_datasets import image, video, write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets import local, table
from latefusion.pipeline.datasets.media import read_images

SETTINGS = {"kind": "folders", "path": "photos"}
FILES = {"cat/a #1.JPG": image(0), "cat/more/b.png": image(0, kind="PNG"), "café/a.jpg": image(1)}


@pytest.fixture
def photos(data_dir):
    return write_files(data_dir / "photos", FILES)


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def test_folders_are_classes_and_litter_is_ignored(load, photos, data_dir):
    stamp, clean = table.describe("mine", SETTINGS, data_dir).stamp, load("mine", SETTINGS)
    litter = ("cat/._a.jpg", "cat/Thumbs.db", ".DS_Store", "__MACOSX/cat/a.jpg", ".ipynb_checkpoints/a.jpg")
    write_files(photos, dict.fromkeys(litter, b"litter"))
    (photos / "cat/loop").symlink_to(photos / "cat")
    assert load("mine", SETTINGS) == clean
    assert table.describe("mine", SETTINGS, data_dir).stamp == stamp
    assert (clean.classes, clean.labels, clean.notes) == (["café", "cat"], [[0], [1], [1]], [])
    assert [np.asarray(found).mean(axis=(0, 1)).argmax() for found in read_images(clean, [2, 0, 1])] == [
        0,
        1,
        0,
    ]
    assert not table.describe("mine", SETTINGS, data_dir).official_split


def test_train_and_test_folders_are_an_official_split(load, data_dir):
    write_files(data_dir / "photos/Train", FILES)
    write_files(data_dir / "photos", {"test/cafe\u0301/z.jpg": image(1), "val/cat/v.jpg": image(0)})
    manifest = load("mine", SETTINGS)
    assert Counter(manifest.parts) == {"train": 3, "test": 1}
    assert manifest.classes[manifest.labels[3][0]] == "café"
    assert "val/cat/v.jpg" in manifest.notes[0]
    assert table.describe("mine", SETTINGS, data_dir).official_split


@pytest.mark.parametrize(
    "names",
    [
        ("train", "val"),
        ("Training", "Test"),
        ("valid", "test_set"),
        ("seg_train", "seg_test"),
        ("train2017", "val2017"),
    ],
)
def test_the_usual_names_of_parts_are_a_split_and_not_classes(load, data_dir, names):
    for seed, name in enumerate(names):
        write_files(data_dir / "photos" / name, {"oak/a.jpg": image(0, seed), "elm/a.jpg": image(1, seed)})
    manifest = load("mine", SETTINGS)
    assert (manifest.classes, manifest.parts) == (["elm", "oak"], ["train", "train", "test", "test"])
    assert manifest.ids[0] == f"{names[0]}/elm/a.jpg"


def test_a_class_may_be_called_train(load, data_dir):
    write_files(data_dir / "photos", {"train/a.jpg": image(0), "bus/a.jpg": image(1)})
    assert load("mine", SETTINGS).classes == ["bus", "train"]


def test_a_pattern_finds_each_files_group(load, data_dir):
    names = ["ill/P1_a.jpg", "ill/p1_b.jpg", "ill/p2_a.jpg", "well/p2_b.jpg"]
    write_files(data_dir / "photos", {name: image(0, seed) for seed, name in enumerate(names)})
    assert load("mine", SETTINGS | {"groups": "^([^_]+)_"}).groups == ["p1", "p1", "p2", "p2"]
    for pattern, message in {r"^(p\d)": "no group in.*P1_a", "p.": "no brackets", "(": "missing"}.items():
        with pytest.raises(InputError, match=message):
            load("mine", SETTINGS | {"groups": pattern})


def test_folders_of_videos(load, data_dir):
    write_files(data_dir / "photos", {"run/a.avi": video(0), "walk/a.avi": video(1)})
    assert load("mine", SETTINGS, skip_unreadable=True).media == "video"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.jpg", "b.jpg"], "one folder for each"),
        (["train/a.jpg", "val/a.jpg"], "train and test"),
        (["Oak/a.jpg", "oak/a.jpg", "elm/a.jpg"], "are 'Oak' and 'oak' one class"),
        (["train/cat/a.jpg", "train/dog/a.jpg", "test/Dog/a.jpg"], "'Dog' under test but not under train"),
        (["cat/a.jpg", "dog/a.mp4"], "both images and videos"),
    ],
)
def test_a_layout_that_cannot_be_meant_is_explained(load, data_dir, names, message):
    write_files(data_dir / "photos", dict.fromkeys(names, b""))
    with pytest.raises(InputError, match=message):
        load("mine", SETTINGS)


@pytest.mark.parametrize("content", [b"", b"<html>", image(0)[:800]], ids=["empty", "page", "cut"])
def test_an_unreadable_image_stops_the_job_unless_it_may_be_skipped(load, photos, content):
    write_files(photos, {"cat/bad.jpg": content})
    with pytest.raises(InputError, match=r"bad\.jpg cannot be read.*skip_unreadable: true"):
        list(read_images(load("mine", SETTINGS), range(4)))
    manifest = load("mine", SETTINGS, skip_unreadable=True)
    assert len(list(read_images(manifest, range(len(manifest))))) == 3
    assert manifest.notes == ["Skipped in every view, as unreadable: cat/bad.jpg."]


def test_images_come_upright_and_in_eight_bit_rgb(load, data_dir):
    upright = np.arange(18, dtype=np.uint8).reshape(3, 2, 3)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    files = {
        "a/turned.jpg": saved(Image.fromarray(np.rot90(upright)), "PNG", exif=exif),
        "b/deep.png": saved(Image.fromarray(np.full((2, 2), 0x8000, np.uint16)), "PNG"),
    }
    write_files(data_dir / "photos", files)
    turned, deep = read_images(load("mine", SETTINGS), range(2))
    np.testing.assert_array_equal(turned, upright)
    np.testing.assert_array_equal(deep, np.full((2, 2, 3), 128))


def test_the_stamp_sees_every_change_and_the_digest_only_those_of_content(load, photos, data_dir):
    changes = [
        lambda: None,
        lambda: os.utime(photos / "café/a.jpg", (0, 0)),
        lambda: write_files(photos, {"café/a.jpg": image(2)}),
        lambda: (photos / "cat/more").rename(photos / "café/more"),
    ]
    stamps, digests = [], []
    for change in changes:
        change()
        stamps.append(table.describe("mine", SETTINGS, data_dir).stamp)
        digests.append(load("mine", SETTINGS).checksums["mine (contents)"])
    assert len(set(stamps)) == 4
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3


def test_the_stamp_of_a_huge_copy_still_sees_new_files(photos, monkeypatch):
    monkeypatch.setattr(local, "MOST_FILES_EXAMINED", 0)
    before = local.stamp([photos])
    write_files(photos, {"cat/b.jpg": b""})
    assert local.stamp([photos]) != before


def test_a_data_dir_changes_only_the_stamps_of_the_datasets_in_it(photos, data_dir):
    for name in table.BUILT_IN:
        assert table.describe(name, {}, data_dir).stamp == table.describe(name, {}, None).stamp
