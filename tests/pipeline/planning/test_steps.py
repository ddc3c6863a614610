"""What the rules declare for a job: when it is outdated, what it asks of a cluster, and what it writes."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from tiny_datasets import write_files

from latefusion.errors import InputError
from latefusion.pipeline import provenance
from latefusion.pipeline.console.failures import Fault, gaps
from latefusion.pipeline.planning import early_checks
from latefusion.pipeline.planning.jobs import Job, Need, data, features
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.steps import Steps
from latefusion.pipeline.records import Records


def first(plan):
    return Job("arrays:f", "first", settings={"seed": plan.config["seed"]}, need=Need(2000, 30))


def second(plan):
    return Job("arrays:f", "second", inputs={"a": "first"}, need=Need(200, 10_000, megabytes_per_gb=800_000))


def table(plan):
    return Job("arrays:f", "table", inputs={"rows": ["second"]}, optional=["rows"])


CHAIN = (first, second, table)


def refuse(error):
    raise error


def planned(folder, seed=0, **cluster):
    caps = {"time_margin": 3, "memory_margin": 1.5, "max_hours": 24, "max_mem_mb": None, **cluster}
    steps = Steps(SimpleNamespace(results_dir=folder, config={"seed": seed, "cluster": caps}), refuse)
    for job in CHAIN:
        steps.inputs(job)({})
    return steps


def outdated(folder, **config):
    return {step.outputs[0] for step in planned(folder, **config).outdated}


@pytest.fixture
def made(tmp_path):
    records = Records(tmp_path)
    for number, step in enumerate(planned(tmp_path)):
        (path,) = step.outputs
        (tmp_path / path).write_text(path)
        records.write(path, step.recipe, step.inputs, path, {"numpy": "1" if number else "0"})
    return tmp_path


def times(folder):
    return [(folder / job.__name__).stat().st_mtime_ns for job in CHAIN]


def test_a_setting_outdates_its_job_even_if_the_result_is_deleted_or_dated_in_the_future(made):
    assert outdated(made) == set()
    os.utime(made / "first", (4e9, 4e9))
    *_, newest = planned(made, seed=1).inputs(first)({})
    assert Path(newest).stat().st_mtime > (made / "first").stat().st_mtime
    (made / "first").unlink()
    assert outdated(made, seed=1) == {"first"} and outdated(made) == set()


def test_a_result_is_outdated_by_an_input_from_another_run_or_a_damaged_record(made):
    (made / "first").write_text("other")
    step = planned(made).by_output["first"]
    Records(made).write("first", step.recipe, [], "first", {})
    assert outdated(made) == {"second"}
    (made / "cache/records/table.json").write_text("{")
    assert outdated(made) == {"second", "table"}


def test_a_copy_in_any_order_is_dated_as_it_was_made_but_an_edited_input_stays_newer(made):
    before = times(made)
    assert not outdated(made) and times(made) == before
    for age, job in enumerate(CHAIN):
        os.utime(made / job.__name__, (1e9 - age,) * 2)
    assert not outdated(made) and times(made) == sorted(times(made))
    (made / "first").write_text("edited")
    planned(made)
    assert times(made)[0] > times(made)[1]


def test_the_versions_named_are_those_that_made_each_result(made):
    assert provenance.made_with([made / "table"])["Versions"] == "numpy 0 (first) and 1 (second, table)"
    assert provenance.made_with([made / "first"])["Versions"] == "numpy 0"


def test_a_failure_blocks_what_needs_it_and_leaves_what_can_do_without(made):
    fault = Fault("first", [str(made / "first")], "No disk.")
    assert gaps(planned(made), [fault]) == ({"first": "No disk.", "second": "No disk."}, ["table"])
    assert gaps(planned(made), []) == ({}, [])


def test_a_request_is_the_need_times_the_margin_and_doubles_on_retry_up_to_the_caps(tmp_path):
    def asked(job, resource, **cluster):
        return [planned(tmp_path, **cluster).requests(job)[resource]({}, attempt) for attempt in (1, 2, 3)]

    assert asked(second, "mem_mb") == [300, 600, 1200]
    (tmp_path / "first").write_bytes(bytes(10**6))
    assert asked(second, "mem_mb") == [1500, 3000, 6000]
    assert asked(first, "mem_mb", max_mem_mb=4000) == [3000, 4000, 4000]
    assert asked(first, "runtime", max_hours=2) == [90, 120, 120]
    assert asked(second, "runtime") == [24 * 60] * 3
    assert asked(second, "runtime", max_hours=None)[0] == 30_000


def test_extraction_follows_the_network_and_the_frames():
    plan = Plan({})

    def minutes(dataset, network, shards):
        return features.extract_shard(plan, dataset, network, "", "pool", "1", shards).need.minutes

    assert 2.5 < minutes("pets", "resnet18", "4") < 4  # measured: about two minutes, and the start
    assert minutes("pets", "vgg19", "4") > 7 * minutes("pets", "resnet18", "4")
    assert minutes("ucf101", "googlenet", "1") > 25 * minutes("pets", "googlenet", "1")


def test_a_run_that_cannot_fit_on_the_disk_is_refused(tmp_path, data_dir, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e9))
    write_files(data_dir, {"photos/a/1.jpg": b"", "photos/b/1.JPG": b"", "photos/b/notes.txt": b""})
    mine = {"kind": "folders", "path": "photos"}
    config = {"data_dir": str(data_dir), "results_dir": str(tmp_path / "out"), "sources": {"mine": mine}}

    def check(job, **wildcards):
        steps = Steps(Plan(config), refuse)
        steps.inputs(job)(wildcards)
        early_checks.check_disk(steps.folder, steps.bytes_to_write())

    def decode(dataset, size="224"):
        check(
            features.decode_shard, dataset=dataset, pixels=f"{size}-{size}", column="", shard="1", shards="1"
        )

    with pytest.raises(InputError, match=r"at least 14\.0 GB.*1\.0 GB are free.*results_dir"):
        check(data.fetch_dataset, dataset="ucf101")
    write_files(data_dir, {"ucf101/UCF101_videos.zip": b""})
    check(data.fetch_dataset, dataset="ucf101")

    with pytest.raises(InputError, match=r"at least 1\.1 GB"):  # 7,349 x 224 x 224 x 3 bytes
        decode("pets")
    with pytest.raises(InputError, match=r"at least 2\.4 GB"):
        decode("mine", "20000")
    decode("ucf101")
    write_files(tmp_path, {"out/cache/decoded/pets/224-224/1of1.npz": b""})
    decode("pets")


def test_a_run_is_finished_only_when_nothing_behind_its_targets_is_outdated(made, tmp_path_factory):
    assert planned(made).is_finished()
    assert not planned(made, seed=1).is_finished()
    assert not planned(tmp_path_factory.mktemp("empty")).is_finished()


@pytest.mark.parametrize("name", ["a {b}", "file"])
def test_a_results_dir_that_cannot_be_one_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"results_dir .* must be a folder"):
        Plan({"results_dir": str(tmp_path / name)})
