"""Every published dataset, from a tiny release on loopback to the tables, with some missing at first."""

import pytest
from tiny_datasets import Server
from workflow_runs import Project

IMAGES = ["flowers17", "pascal_sentence", "wikipedia", "cifar10", "cifar100", "pets", "voc2007"]
NETWORK = {"model": "cifar/sresnet5", "size": 8, "samples": 2, "weights": "tiny.safetensors"}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Server() as running:
        yield running


def test_what_cannot_be_fetched_is_marked_and_a_later_run_fills_in_only_that(server, tmp_path):
    views = {name: ["colour"] for name in IMAGES} | {"ucf101": ["tiny.pool"]}
    grids = {"cost": [1, 10], "lam": [4, 8], "gamma": [1, 4]}
    ranking = [{"name": "ccv", "dataset": "ccv", "views": ["sift", "stip", "mfcc"], **grids}]
    config = {
        "svm": {"folds": 2},
        "sources": {name: server.publish(name) | {"shards": 1} for name in [*views, "ccv"]},
        "networks": {"tiny": NETWORK},
        "suites": {
            "tiny": {"datasets": list(views), "views": views, "methods": ["hcmf"], "ranking": ranking}
        },
    }
    project = Project(tmp_path, config)
    save_random_weights(tmp_path / NETWORK["weights"])
    whole = dict(server.files)
    page, cut = "pets/images.tar.gz", "cifar100/cifar-100-binary.tar.gz"
    server.files |= {page: b"<!doctype html><html>This page has moved.</html>", cut: whole[cut][:-100]}

    output = project.run("tiny", succeeds=False)
    message = output.partition("Not everything could be made")[2]
    assert "images.tar.gz" in message and "cifar-100-binary.tar.gz" in message and "data_dir=" in message
    assert "Traceback" not in output
    table = project.table("tiny", "accuracy")
    assert set(table["dataset"]) == set(views)
    missing = table[table["status"] == "not run"]
    assert set(missing["dataset"]) == {"pets", "cifar100"}
    assert missing["accuracy"].isna().all() and missing["cause"].str.contains("could not be downloaded").all()
    assert (
        "Oxford-IIIT Pet: pets could not be downloaded" in (tmp_path / "results/tiny/report.html").read_text()
    )

    server.files |= whole
    work = {
        name
        for name in project.planned("tiny")
        if not name.startswith(("tiny/tables", "tiny/figures", "tiny/report", "tiny/summary", "tiny/README"))
    }
    assert work and all("pets" in name or "cifar100" in name for name in work)
    project.run("tiny")
    table = project.table("tiny", "accuracy")
    assert set(table["status"]) == {"ok"}
    assert (
        table.loc[table["dataset"].isin(IMAGES), "accuracy"].min() > 80
    )  # each class has a colour of its own
    assert "the official set has" in (tmp_path / "results/tiny/report.html").read_text()
    assert "rlf" in set(project.table("tiny", "map")["method"])


def save_random_weights(path):
    import torch
    from safetensors.torch import save_file

    from latefusion.pipeline.views.cifar_networks import cifar_network

    torch.manual_seed(0)
    save_file(cifar_network("sresnet5", 10).state_dict(), path)
