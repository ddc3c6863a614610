"""Files of every depth, orientation and rate decode to what a viewer shows or a player plays."""

import wave

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from tiny_datasets import video, write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets import media
from latefusion.pipeline.datasets.media import decode_frames
from latefusion.pipeline.manifest import Manifest

LATIN_TITLE = "été à Paris".encode("latin-1")
RAMP = np.tile(np.linspace(0, 1, 64), (64, 1))


def table_of(folder, **columns):
    ids = list(map(str, range(len(next(iter(columns.values()))))))
    return Manifest("own", "table", str(folder), [], ids, [""] * len(ids), [], [], columns=columns)


def decoded(folder, values, name):
    if values is not None:
        Image.fromarray(values).save(folder / name)
    return np.asarray(next(media.read_images(table_of(folder, image=[name]), [0], "image")))


def write_wave(path, samples, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("unit.tif", RAMP.astype(np.float32)),
        ("bytes.tif", (255 * RAMP).astype(np.float32)),
        ("signed.tif", (2000 * RAMP - 1000).astype(np.float32)),
        ("tiny.tif", (1e-6 * RAMP).astype(np.float32)),
        ("whole.tif", (2000 * RAMP - 1000).astype(np.int32)),
        ("low.png", (250 * RAMP).astype(np.uint16)),
        ("twelve_bits.png", (4095 * RAMP).astype(np.uint16)),
        ("band.tif", (30_000 + 250 * RAMP).astype(np.uint16)),
    ],
)
def test_a_deep_image_shows_its_whole_range(name, values, tmp_path):
    np.testing.assert_allclose(decoded(tmp_path, values, name)[..., 1], 255 * RAMP, atol=2)


def test_a_deep_image_that_uses_its_range_keeps_its_brightness(tmp_path):
    dim = 0.1 + 0.3 * RAMP
    for name, values in {"a.tif": dim.astype(np.float32), "a.png": (65535 * dim).astype(np.uint16)}.items():
        np.testing.assert_allclose(decoded(tmp_path, values, name)[..., 1], 255 * dim, atol=1)


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e9])
def test_one_odd_pixel_does_not_blacken_the_rest(odd, tmp_path):
    values = (500 * RAMP).astype(np.float32)
    values[0, 0] = odd
    np.testing.assert_allclose(decoded(tmp_path, values, "a.tif")[1:, :, 1], 255 * RAMP[1:], atol=2)


@pytest.mark.parametrize(
    ("name", "codec", "form"), [("a.png", "png", "rgb48be"), ("a.tif", "tiff", "rgb48le")]
)
def test_narrow_sixteen_bit_colour_is_not_black(name, codec, form, tmp_path):
    colours = np.dstack([RAMP, RAMP.T, 1 - RAMP])
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 64, 64, form
    frame = av.VideoFrame.from_ndarray((250 * colours).astype(np.uint16), form)
    (tmp_path / name).write_bytes(b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)])))
    np.testing.assert_allclose(decoded(tmp_path, None, name), 255 * colours, atol=2)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_in_colour_are_read(dtype, tmp_path):
    colours = np.dstack([RAMP, RAMP.T, 1 - RAMP])
    tifffile.imwrite(tmp_path / "a.tif", colours.astype(dtype), photometric="rgb")
    np.testing.assert_allclose(decoded(tmp_path, None, "a.tif"), 255 * colours, atol=2)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_a_transparent_ground_stands_out(ink, tmp_path):
    drawing = np.dstack([np.full((64, 64, 3), ink), 255 * (RAMP > 0.5)]).astype(np.uint8)
    np.testing.assert_equal(decoded(tmp_path, drawing, "a.png")[..., 0], np.where(RAMP > 0.5, ink, 255 - ink))


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_video_is_turned_as_its_metadata_say(turns, tmp_path):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 255
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=48, height=32)
        stream.set_display_rotation(90 * turns)  # anticlockwise, as np.rot90 is
        for _ in range(2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(stored)))
        container.mux(stream.encode())
    for frame in decode_frames(tmp_path / "a.mp4"):
        np.testing.assert_allclose(media.upright(frame), np.rot90(stored, turns), atol=20)


@pytest.mark.parametrize(("rate", "gains"), [(16_000, [1]), (8_000, [1]), (44_100, [1.5, 0.5])])
def test_sound_comes_at_the_rate_asked_for_in_one_channel(rate, gains, tmp_path):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate)

    write_wave(tmp_path / "a.wav", np.outer(tone(rate), gains), rate)
    samples = media.read_sound(tmp_path / "a.wav", 16_000)
    np.testing.assert_allclose(samples[50:-50], tone(16_000)[50:-50], atol=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_document_is_read_however_it_was_saved(encoding, tmp_path):
    (tmp_path / "a.txt").write_text("Un été à Paris", encoding=encoding)
    assert media.read_document(tmp_path / "a.txt") == "Un été à Paris"


def test_a_tables_unreadable_files_are_found_and_its_empty_cells_are_not(tmp_path):
    write_wave(tmp_path / "good.wav", np.zeros((99, 1)), 8_000)
    (tmp_path / "bad.wav").write_text("<html>")
    manifest = table_of(tmp_path, audio=["good.wav", "", "bad.wav", "absent.wav"], note=["a.", "b", "", "c"])
    assert media.unreadable_rows(manifest) == [2, 3]
    with pytest.raises(InputError, match=r"bad\.wav"):
        media.read_sound(tmp_path / "bad.wav", 16_000)


def test_a_video_whose_title_is_not_utf8_is_kept_and_read(load, data_dir):
    content = video(0, title=LATIN_TITLE)
    assert LATIN_TITLE in content
    write_files(data_dir / "clips", {"a/old.avi": content, "a/bad.avi": b"broken", "b/new.avi": video(1)})
    manifest = load("mine", {"kind": "folders", "path": "clips"}, skip_unreadable=True)
    assert manifest.ids == ["a/old.avi", "b/new.avi"]
    assert len(list(decode_frames(data_dir / "clips/a/old.avi"))) == 4


def test_pyav_19_is_not_given_the_argument_that_it_dropped(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.avi": video(0)})
    installed = av.open
    monkeypatch.setattr(av, "__version__", "19.1.0")
    monkeypatch.setattr(av, "open", lambda file, mode: installed(file, mode))
    assert len(list(decode_frames(tmp_path / "a.avi"))) == 4
