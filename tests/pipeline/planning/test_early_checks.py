import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from tiny_datasets import write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets.table import describe
from latefusion.pipeline.planning import early_checks
from latefusion.pipeline.planning.early_checks import check_machine


class Wildcards(dict):
    __getattr__ = dict.__getitem__


def job(rule, output="nothing yet", **wildcards):
    return SimpleNamespace(rule=SimpleNamespace(name=rule), output=[output], wildcards=Wildcards(wildcards))


@pytest.fixture
def plan(tmp_path, data_dir, monkeypatch):
    """With 1 GB free."""
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e9))
    sources = {"ucf101": {}, "pets": {}, "mine": {"kind": "folders", "path": "photos"}}
    return SimpleNamespace(
        config={"device": "auto", "gpu": False},
        results_dir=tmp_path / "results",
        data_dir=data_dir,
        datasets={name: describe(name, settings, data_dir) for name, settings in sources.items()},
    )


def test_a_download_that_cannot_fit_is_refused_unless_a_copy_is_at_hand(plan):
    jobs = [job("fetch_dataset", dataset="ucf101")]
    with pytest.raises(InputError, match=r"at least 14\.0 GB.*1\.0 GB are free.*results_dir"):
        check_machine(plan, jobs, runs_here=False)
    write_files(plan.data_dir, {"ucf101/UCF101_videos.zip": b""})
    assert check_machine(plan, jobs, runs_here=False) == []


def test_decoded_images_count_unless_they_are_only_replaced(plan):
    def shards(dataset, size=224, **more):
        return [job("decode_shard", dataset=dataset, shards="2", size=str(size), **more)] * 2

    with pytest.raises(InputError, match=r"at least 1\.1 GB"):  # 7,349 x 224 x 224 x 3 bytes
        check_machine(plan, shards("pets"), runs_here=True)
    assert check_machine(plan, shards("pets", output=__file__) + shards("ucf101"), runs_here=True) == []
    write_files(plan.data_dir, {"photos/a/1.jpg": b"", "photos/b/1.JPG": b"", "photos/b/notes.txt": b""})
    with pytest.raises(InputError, match=r"at least 2\.4 GB"):
        check_machine(plan, shards("mine", 20_000), runs_here=True)


def test_a_required_gpu_is_tried_only_where_networks_will_run(plan, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    plan.config["gpu"] = True
    assert check_machine(plan, [job("extract_shard")], runs_here=False) == []
    assert check_machine(plan, [job("train_svm")], runs_here=True) == []
    with pytest.raises(InputError, match="`gpu: true`, but PyTorch finds no GPU"):
        check_machine(plan, [job("extract_shard")], runs_here=True)


def test_a_card_that_auto_passes_over_is_a_warning(plan, monkeypatch):
    monkeypatch.setattr(early_checks, "TRY_DEVICE", "import logging; logging.warning('On the CPU.')")
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert check_machine(plan, [job("train_network")], runs_here=True) == []
    monkeypatch.setattr(shutil, "which", Path)
    assert check_machine(plan, [job("train_network")], runs_here=True) == ["WARNING:root:On the CPU."]
