"""The shipped networks and view sets, and the checks on a user's own."""

import pytest
from view_examples import CONFIG

from latefusion.errors import InputError
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.views import catalogue
from latefusion.pipeline.views.weights import Published, published

NETWORKS = CONFIG["networks"]


def network_views(names):
    for name in names:
        network, _, layer = name.partition(".")
        view = CONFIG["views"].get(name, {"network": network, "layer": layer})
        if "network" in view:
            yield view["network"], view["layer"]


def weights_of(name):
    entry = NETWORKS[name]
    if entry["model"].startswith("hf/"):
        return Published(None, entry["model"], entry.get("checksum"))
    return (
        name if "train" in entry else published(entry["model"], entry.get("weights"), entry.get("checksum"))
    )


def test_the_sets_have_the_papers_sizes():
    sizes = {"cifar10_paper": 14, "cifar100_paper": 12, "cifar10_table6": 11, "cifar100_table6": 10}
    sizes |= {name.replace("_paper", "") + "_exact": size for name, size in sizes.items()}
    sizes |= {"imagenet_paper": 8, "ucf101_paper": 5}
    assert {name: len(CONFIG["view_sets"][name]) for name in sizes} == sizes


def test_no_two_views_share_weights_and_layer():
    views = {view for names in CONFIG["view_sets"].values() for view in network_views(names)}
    assert len({(weights_of(network), layer) for network, layer in views}) == len(views) > 70
    assert len({weights_of(name) for name in NETWORKS}) == len(NETWORKS)


def test_every_shipped_view_comes_from_its_networks_one_pass():
    # The early layers get short passes of their own: listing them would rename every stored extraction.
    for names in (names for name, names in CONFIG["view_sets"].items() if name != "imagenet_early"):
        for network, layer in network_views(names):
            assert layer in catalogue.listed_layers(NETWORKS[network])


def test_the_shipped_image_networks_keep_the_papers_geometry():
    found = {catalogue.stated_geometry(name, e) for name, e in NETWORKS.items() if "hf/" not in e["model"]}
    assert found == {(*sides, "bilinear") for sides in [(256, 224), (128, 112), (32, 32), (8, 8)]}


def test_every_download_has_a_checksum():
    assert all(weights_of(name).checksum for name, entry in NETWORKS.items() if "train" not in entry)


def test_only_the_exact_sets_train_for_hours_and_they_substitute_nothing():
    for name, views in CONFIG["view_sets"].items():
        entries = [NETWORKS[network] for network, _ in network_views(views)]
        assert any("train" in entry and "steps" not in entry["train"] for entry in entries) == (
            "exact" in name
        )
        if "exact" in name:
            assert {entry["model"] for entry in entries if "stands_for" in entry} <= {"pytorchcv/nin_cifar10"}


def test_a_users_entry_inherits_nothing_from_a_shipped_one_of_its_name():
    whole = {"networks": {"whisper": {"model": "hf/a/b"}}, "views": {"sound": {"network": "whisper"}}}
    config = Plan({**whole, "views": {**whole["views"], "hog": {"size": 32}}}).config
    assert config["networks"]["whisper"] == {"model": "hf/a/b"}
    assert config["views"]["sound"] == {"network": "whisper"}
    assert config["views"]["hog"] == {"descriptor": "hog", "size": 32}


def test_an_unlisted_layer_leaves_the_listed_pass_alone():
    entry = {"model": "timm/resnet18.a1_in1k", "layers": ["layer3", "layer4"]}
    assert catalogue.layers_in_pass(entry, "layer4") == ["layer3", "layer4"]
    assert catalogue.layers_in_pass(entry, "layer2") == ["layer2"]


def test_words_for_the_report_are_no_setting():
    entry = {"model": "cifar/resnet8", "size": 32}
    settings = catalogue.network_settings("net", entry | {"stands_for": "Text.", "layers": ["pool"]})
    assert settings == {"name": "net", "resize": 32, "interpolation": "bilinear", **entry}


@pytest.mark.parametrize(
    ("key", "entry", "message"),
    [
        ("views", {"descriptor": "color"}, "views.own: .* Did you mean 'colour'"),
        ("views", {"network": "resnet18", "descriptor": "hog"}, "views.own: give one of `network`"),
        ("views", {"column": "age"}, "views.own: give one of `network`"),
        ("views", {"descriptor": "mfcc", "size": 64}, "views.own: mfcc takes no `size`"),
        ("networks", {"model": "hf/a/b", "weights": "x"}, "networks.own: .* write hf/FOLDER"),
        ("networks", {"model": "cifar/resnet8", "resize": 20}, "networks.own: the crop"),
        ("networks", {"model": "cifar/resnet8", "train": {}, "weights": "x.pt"}, "random weights"),
    ],
)
def test_senseless_entries_are_refused(key, entry, message):
    catalogue.check(CONFIG)
    with pytest.raises(InputError, match=message):
        catalogue.check(CONFIG | {key: {"own": entry}})
