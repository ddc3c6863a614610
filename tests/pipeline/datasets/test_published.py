import shutil
from collections import Counter
from importlib import import_module
from pathlib import Path

import av
import numpy as np
import pytest
import tiny_datasets as tiny
from sklearn.datasets import load_digits
from tiny_datasets import write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets import table
from latefusion.pipeline.datasets.archives import unpack
from latefusion.pipeline.datasets.download import Unavailable
from latefusion.pipeline.datasets.matrices import read_matrix
from latefusion.pipeline.datasets.media import read_images

POOL = {"pool": 36}
IMAGE_SETS = {
    "flowers17": (POOL, "flower 02"),
    "pascal_sentence": (POOL, "bicycle"),
    "wikipedia": (POOL, "biology"),
    "cifar10": ({"train": 15, "test": 21}, "automobile"),
    "cifar100": ({"train": 15, "test": 21}, "aquarium_fish"),
    "pets": (POOL, "american_bulldog"),
    "voc2007": (POOL, "bicycle"),
}


def images(manifest):
    return [np.asarray(image) for image in read_images(manifest, range(len(manifest)))]


def colours(manifest):
    return [image.mean(axis=(0, 1)).argmax() for image in images(manifest)]


def unpack_release(dataset, folder):
    for name, content in tiny.RELEASES[dataset]().items():
        path = write_files(folder, {name: content}) / name
        if name.endswith(("gz", ".tar", ".zip")):
            unpack(path, folder / "unpacked")
            shutil.copytree(folder / "unpacked", folder, dirs_exist_ok=True)
            shutil.rmtree(folder / "unpacked")
            path.unlink()
    return folder


@pytest.mark.parametrize("name", IMAGE_SETS)
def test_each_image_set_goes_from_its_download_to_labelled_images(server, load, name):
    manifest = load(name, server.publish(name))
    parts, second_class = IMAGE_SETS[name]
    assert Counter(manifest.parts) == parts
    assert manifest.classes[1] == second_class
    assert colours(manifest) == manifest.single_labels().tolist()
    assert len(set(manifest.ids)) == 36
    assert any(note.startswith("This copy has 36 items; the official set has") for note in manifest.notes)
    for file, digest in manifest.checksums.items():
        assert tiny.checksum(server.files[f"{name}/{file}"]) == f"sha256:{digest}"


@pytest.mark.parametrize("name", tiny.RELEASES)
def test_an_unpacked_copy_gives_the_download_s_items_and_agrees_with_the_table(server, load, data_dir, name):
    downloaded = load(name, server.publish(name))
    folder = unpack_release(name, data_dir / "collections" / name)
    for inner in [path for path in folder.rglob("*") if path.is_dir()]:
        write_files(
            inner, {".DS_Store": b"", "._2008_000001.jpg": b"", "Thumbs.db": b"", "__MACOSX/a.jpg": b""}
        )
    before = sorted(data_dir.rglob("*"))
    copied = load(name)
    assert (copied.ids, copied.labels, copied.parts) == (downloaded.ids, downloaded.labels, downloaded.parts)
    assert any("could not be verified" in note for note in copied.notes)
    assert f"{name} (contents)" in copied.checksums
    assert sorted(data_dir.rglob("*")) == before
    described = table.describe(name, {})
    assert described.matrices == tuple(copied.matrices)
    assert described.columns == tuple(copied.columns)
    assert described.official_split == ("pool" not in copied.parts)
    assert described.items == import_module(described.import_name).OFFICIAL_ITEMS


def test_digits_need_no_download_and_set_aside_a_seeded_share_of_each_class(load):
    manifest = load("digits", {"pretrain_share": 0.2}, seed=1)
    digits = load_digits()
    np.testing.assert_allclose(np.array(images(manifest))[..., 0] / 255 * 16, digits.images, atol=0.04)
    assert manifest.single_labels().tolist() == digits.target.tolist()
    set_aside = np.bincount(digits.target[manifest.rows("pretrain")])
    assert set_aside.tolist() == np.round(0.2 * np.bincount(digits.target)).tolist()
    assert load("digits", {"pretrain_share": 0.2}, seed=1).parts == manifest.parts
    assert load("digits", {"pretrain_share": 0.2}, seed=2).parts != manifest.parts
    assert not manifest.notes


@pytest.mark.parametrize("name", ["cifar10", "cifar100"])
def test_cifar_records_keep_every_pixel(server, load, name):
    np.testing.assert_array_equal(images(load(name, server.publish(name)))[16], tiny.pixels(1, 5))


def test_a_cut_cifar_batch_is_named(load, data_dir):
    batch = unpack_release("cifar10", data_dir) / "cifar-10-batches-bin/data_batch_2.bin"
    batch.write_bytes(batch.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"data_batch_2\.bin is cut short"):
        load("cifar10")


def test_flowers_splits_and_distances_follow_the_items_that_are_left(load, data_dir):
    whole = load("flowers17", {"path": str(unpack_release("flowers17", data_dir))})
    write_files(data_dir, {"jpg/image_0002.jpg": b"broken"})
    manifest = load("flowers17", skip_unreadable=True)
    assert manifest.ids == [name for name in whole.ids if name != "image_0002"]
    assert "Skipped in every view, as unreadable: image_0002." in manifest.notes
    for number, split in enumerate(manifest.ranking_splits, 1):
        assert sorted(split["train"] + split["validation"] + split["test"]) == list(range(35))
        assert {(int(manifest.ids[row][-4:]) - 1 + number) % 4 for row in split["test"]} == {3}
    assert len(manifest.ranking_splits) == 3
    for view in table.FLOWER_DISTANCES:
        distances, kind = read_matrix(manifest, view)
        assert kind == "distances"
        assert np.count_nonzero(distances) == 35 * 34
        np.testing.assert_array_equal(
            distances, np.delete(np.delete(read_matrix(whole, view)[0], 1, 0), 1, 1)
        )


def test_flowers_do_without_their_optional_files_until_these_are_put_in_data_dir(server, load, data_dir):
    settings = server.publish("flowers17")
    optional = {name: server.files.pop(f"flowers17/{name}") for name in list(settings["archives"])[1:]}
    manifest, stamp = load("flowers17", settings), table.describe("flowers17", settings, data_dir).stamp
    assert (len(manifest), manifest.matrices, manifest.ranking_splits) == (36, {}, [])
    with pytest.raises(InputError, match=r"no matrix 'hsv'.*distancematrices17itfeat08\.mat.*data_dir"):
        read_matrix(manifest, "hsv")
    write_files(data_dir / "flowers17", optional)
    assert table.describe("flowers17", settings, data_dir).stamp != stamp
    assert len(load("flowers17", settings).matrices) == 7


def test_wikipedia_without_images_serves_its_features_alone(load, data_dir):
    shutil.rmtree(unpack_release("wikipedia", data_dir) / "wikipedia_dataset/images")
    manifest = load("wikipedia")
    for view, width in {"sift": 8, "lda": 4}.items():
        values, kind = read_matrix(manifest, view)
        assert (values.shape, kind) == ((36, width), "precomputed")
        assert values.argmax(axis=1).tolist() == manifest.single_labels().tolist()
    with pytest.raises(InputError, match=r"no images.*sift, lda"):
        images(manifest)


def test_a_bad_line_of_a_published_list_is_named(load, data_dir):
    write_files(
        unpack_release("wikipedia", data_dir), {"wikipedia_dataset/testset_txt_img_cat.list": b"\na b 0"}
    )
    with pytest.raises(InputError, match=r"testset_txt_img_cat\.list, line 2"):
        load("wikipedia")


def test_ucf101_loads_flat_or_in_class_folders_and_skips_a_broken_video(load, data_dir):
    unpack_release("ucf101", data_dir)
    flat = load("ucf101")
    assert Counter(flat.parts) == {"train": 21, "test": 15}
    for path in (data_dir / "UCF101").iterdir():
        write_files(data_dir / "UCF-101" / path.name.split("_")[1], {path.name: path.read_bytes()})
    shutil.rmtree(data_dir / "UCF101")
    write_files(data_dir, {"UCF-101/Archery/v_Archery_g01_c01.avi": b"broken"})
    manifest = load("ucf101", skip_unreadable=True)
    assert manifest.ids == [name for name in flat.ids if name != "v_Archery_g01_c01"]
    for path, label in zip(manifest.paths, manifest.single_labels(), strict=True):
        with av.open(str(Path(manifest.root, path))) as clip:
            assert next(clip.decode(video=0)).to_ndarray(format="rgb24").mean(axis=(0, 1)).argmax() == label


def test_ucf101s_clips_are_grouped_by_their_video(load, data_dir):
    unpack_release("ucf101", data_dir)
    write_files(data_dir, {"UCF101/v_Archery_g01_c02.avi": tiny.video(1, 99)})
    with (data_dir / "ucfTrainTestlist/trainlist01.txt").open("a") as file:
        file.write("Archery/v_Archery_g01_c02.avi 2\n")
    manifest = load("ucf101")
    assert Counter(manifest.groups).most_common(2) == [("v_archery_g01", 2), ("v_applyeyemakeup_g01", 1)]
    assert "by source video: each of the 36 groups" in manifest.how_split()


def test_the_multimodal_sets_come_from_their_makers_or_from_a_table_in_data_dir(server, load, data_dir):
    captions = load("pascal_captions", server.publish("pascal_captions"))
    assert captions.columns["caption"] == [f"A {name.partition('/')[0]}. Sun & sky." for name in captions.ids]
    pictures = read_images(captions, range(36), "image")
    assert [np.mean(one, axis=(0, 1)).argmax() for one in pictures] == captions.single_labels().tolist()
    speech = load("spoken_digits", server.publish("spoken_digits"))
    assert Counter(speech.groups) == {f"voice{n}": 6 for n in range(6)}
    assert Path(speech.root, speech.columns["audio"][-1]).read_bytes() == tiny.tone(2, 11)
    rows = zip(speech.ids, speech.columns["audio"], speech.groups, speech.single_labels(), strict=True)
    text = [f"{item},{speech.root}/{file},{speaker},{label}" for item, file, speaker, label in rows]
    write_files(data_dir, {"items/spoken_digits.csv": tiny.lines(["id,audio,speaker,label", *text])})
    copy = load("spoken_digits")
    assert (copy.ids, copy.labels, copy.groups) == (speech.ids, speech.labels, speech.groups)


def test_ccv_is_multi_label_and_must_be_fetched_by_hand(load, data_dir):
    with pytest.raises(Unavailable, match=r"Ask for .*columbia"):
        load("ccv")
    manifest = load("ccv", {"path": str(unpack_release("ccv", data_dir))})
    assert manifest.multi_label
    assert manifest.classes[1] == "Ice Skating"
    assert manifest.labels[33:37] == [[0], [], [0, 2], [0]]
    assert manifest.rows("test").tolist() == list(range(36, 72))
    np.testing.assert_allclose(
        read_matrix(manifest, "stip")[0][36:], tiny.histograms([0, 1, 2] * 12, 1, 5), 1e-6
    )


def test_with_no_network_one_message_names_every_file_and_its_place(load, data_dir, cache):
    write_files(data_dir, {"dogs/images.tar.gz": b"another dataset's"})
    with pytest.raises(
        Unavailable, match=r"does not resolve.*images\.tar\.gz.*annotations\.tar\.gz"
    ) as failure:
        load("pets")
    assert str(data_dir / "pets") in str(failure.value)
    assert not (cache / "source.json").exists()


def test_an_archive_in_data_dir_is_used_and_said_to_differ(load, data_dir):
    write_files(data_dir, tiny.cifar10())
    manifest = load("cifar10")
    assert len(manifest) == 36
    assert any("differs from the official one" in note for note in manifest.notes)
    assert len(list(data_dir.rglob("*"))) == 1


@pytest.mark.parametrize("content", [b"<html>", tiny.tar({"other": b""})], ids=["page", "other"])
def test_a_wrong_archive_in_data_dir_is_named_and_kept(load, data_dir, content):
    archive = write_files(data_dir, {"cifar-10-binary.tar.gz": content}) / "cifar-10-binary.tar.gz"
    with pytest.raises(InputError, match=r"cifar-10-binary\.tar\.gz (is damaged|does not hold)"):
        load("cifar10")
    assert archive.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "file"), [("pets", "images.tar.gz"), ("wikipedia", "wikipedia_dataset.zip")]
)
def test_a_damaged_cached_archive_is_fetched_again_with_or_without_a_checksum(
    server, load, cache, name, file
):
    settings = server.publish(name)
    first = load(name, settings)
    (cache / name / file).write_bytes(server.files[f"{name}/{file}"][:5000])
    server.requests.clear()
    assert load(name, settings) == first
    assert server.requests == [(f"{name}/{file}", 0)]


def test_a_file_lost_from_the_cache_is_named_and_then_restored_without_a_download(server, load):
    settings = server.publish("pets")
    first = load("pets", settings)
    Path(first.root, first.paths[3]).unlink()
    with pytest.raises(InputError, match=r"Abyssinian_1\.jpg is missing.*sources/pets\.json"):
        images(first)
    server.files.clear()
    assert load("pets", settings) == first


def test_pascal_sentence_passes_over_a_moved_page_and_fetches_only_what_is_missing(server, load):
    settings = server.publish("pascal_sentence")
    server.files["moved/"] = b"<html>This page has moved.</html>"
    settings["archives"]["pascal-sentences.html"]["urls"].insert(0, server.url("moved/"))
    last = "pascal_sentence/bird/2008_000112.jpg"
    server.faults[last] = [404]
    with pytest.raises(Unavailable, match="404"):
        load("pascal_sentence", settings)
    server.requests.clear()
    assert len(load("pascal_sentence", settings)) == 36
    assert [name for name, _ in server.requests if not name.startswith("moved")] == [last]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("flower17", {}, "Did you mean 'flowers17'"),
        ("mine", {"kind": "folder"}, "Did you mean 'folders'"),
        ("pets", {"archives": {"image.tar.gz": {}}}, "Did you mean 'images.tar.gz'"),
        ("pets", {"path": "nowhere"}, "nowhere, which does not exist"),
    ],
)
def test_a_slip_in_the_settings_is_named(load, name, settings, message):
    with pytest.raises(InputError, match=message):
        load(name, settings)
