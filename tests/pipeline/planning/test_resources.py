"""The requests, for jobs whose needs were measured."""

import pytest

from latefusion.pipeline.planning import resources
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.views import video


class Wildcards(dict):
    __getattr__ = dict.__getitem__


@pytest.fixture(scope="module")
def plan():
    return Plan({})


def test_a_request_is_the_need_times_the_margin_and_doubles_on_retry(plan, tmp_path):
    (tmp_path / "made").write_bytes(bytes(10**6))
    memory = resources.megabytes(plan, 100, per_1000_items=10, per_input_gb=300_000, times=lambda _: 2)
    job = Wildcards(dataset="cifar10"), [tmp_path / "made", tmp_path / "not made yet"]
    assert [memory(*job, attempt) for attempt in (1, 2, 3)] == [3000, 6000, 12_000]


def test_no_attempt_passes_the_caps_even_in_a_group():
    capped = Plan({"cluster": {"max_hours": "2", "max_mem_mb": 4000}})
    pets, cifar = Wildcards(dataset="pets"), Wildcards(dataset="cifar10")
    assert [resources.megabytes(capped, 2000)(pets, [], attempt) for attempt in (1, 2)] == [3000, 4000]
    assert [resources.minutes(capped, 30)(pets, [], attempt) for attempt in (1, 2)] == [90, 120]
    grouped = resources.minutes(capped, 30, grouped=True)
    assert (grouped(pets, [], 3), grouped(cifar, [], 3)) == (24, 120)  # an official split runs once


def test_by_default_a_request_fits_a_partition_of_one_day(plan):
    assert resources.minutes(plan, 10_000)(Wildcards(), [], 3) == 24 * 60
    assert resources.minutes(Plan({"cluster": {"max_hours": None}}), 10_000)(Wildcards(), [], 1) == 30_000


def test_extraction_follows_the_network_and_the_frames(plan):
    def minutes(dataset, network, shards):
        return resources.extraction_minutes(plan, Wildcards(dataset=dataset, network=network, shards=shards))

    assert 1.5 < minutes("pets", "resnet18", "4") < 3  # measured: about two minutes
    assert minutes("pets", "vgg19", "4") > 10 * minutes("pets", "resnet18", "4")
    frames = minutes("ucf101", "googlenet", "1") / minutes("pets", "googlenet", "1") * 7349 / 13_320
    assert frames == pytest.approx(video.FRAMES)
    assert resources.CLIPS == video.CLIPS
