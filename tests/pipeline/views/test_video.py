import numpy as np
import pytest
from torch import nn
from view_examples import classifier, image_dataset, manifest_of, noise, reader_of, write_video

from latefusion.errors import InputError
from latefusion.pipeline.datasets.media import decode_frames
from latefusion.pipeline.views.catalogue import Geometry, Network
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.pixels import sample_positions, sample_video, write_pixels

GREYS = np.arange(20, 220, 10)
CODEC_ERROR = 4.9  # under half the step between frames


def brightness_reader(network):
    """Its logits are the mean of each colour, from 0 to 255."""
    convolution, pool = (
        (nn.Conv3d, nn.AdaptiveAvgPool3d) if network.clip else (nn.Conv2d, nn.AdaptiveAvgPool2d)
    )
    model = nn.Sequential(convolution(3, 3, 1, groups=3, bias=False), pool(1), nn.Flatten())
    nn.init.constant_(model[0].weight, 255)
    return reader_of(network, classifier(network, model, ([0.0] * 3, [1.0] * 3)), "logits")


def test_every_frame_is_decoded_in_order(tmp_path):
    path = tmp_path / "un été: 1.avi"
    write_video(path, GREYS)
    frames = np.stack([frame.to_ndarray(format="rgb24") for frame in decode_frames(path)])
    assert (frames.shape, frames.dtype) == ((20, 32, 48, 3), np.uint8)
    np.testing.assert_allclose(frames.mean((1, 2, 3)), GREYS, atol=CODEC_ERROR)


def test_clips_are_consecutive_and_spread_evenly():
    assert sample_positions(10, 2, 2).tolist() == [[2, 3], [6, 7]]
    assert sample_positions(3, 1, 5).tolist() == [[0, 1, 2, 2, 2]]
    assert sample_positions(25, 25, 1).ravel().tolist() == list(range(25))


def test_sampled_clips_hold_those_frames(tmp_path):
    write_video(tmp_path / "a.avi", GREYS)
    clips = np.array(sample_video(tmp_path / "a.avi", sample_positions(20, 2, 4), np.asarray))
    assert clips.shape == (2, 4, 32, 48, 3)
    np.testing.assert_allclose(clips.mean((2, 3, 4)), [GREYS[4:8], GREYS[12:16]], atol=CODEC_ERROR)


@pytest.mark.parametrize("clip", [None, 4])
def test_a_videos_features_are_the_mean_over_its_samples(clip, tmp_path):
    videos = {"skipped.avi": [0], "long.avi": GREYS, "short.avi": [240], "dark.avi": [30] * 7}
    for name, greys in videos.items():
        write_video(tmp_path / name, greys)
    manifest, rows = manifest_of(tmp_path, list(videos), "video"), range(1, 4)
    write_pixels(tmp_path / "lengths.npz", manifest, rows, Geometry(16, 12))
    reader = brightness_reader(Network("net", "", 16, 12, clip=clip))
    for decoded in (tmp_path / "lengths.npz", None):
        features = extract(reader, manifest, rows, decoded=decoded, threads=2)
        np.testing.assert_allclose(features["logits"].mean(1), [GREYS.mean(), 240, 30], atol=CODEC_ERROR)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", None])
def test_an_unreadable_video_is_named(content, tmp_path):
    if content is not None:
        (tmp_path / "bad.avi").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.avi"):
        next(decode_frames(tmp_path / "bad.avi"))


def test_a_video_network_refuses_images(tmp_path):
    reader = brightness_reader(Network("net", "", 8, 8, clip=4))
    with pytest.raises(InputError, match="reads video clips"):
        extract(reader, image_dataset(tmp_path, noise(1, 8, 8)), range(1))
