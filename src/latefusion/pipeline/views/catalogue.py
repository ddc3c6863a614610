"""The config's networks and views, as the rules need them. Light enough for the Snakefile to import."""

from dataclasses import fields
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import local
from latefusion.pipeline.views.network import Network

Settings = dict[str, Any]

DEFAULT_LAYERS = ("pool", "logits")
DESCRIPTOR_SIZE = 64
VIEW_FORMS = ({"network", "layer"}, {"descriptor"}, {"descriptor", "size"}, {"matrix"})


def check(config: Settings) -> None:
    """Refuse the entries that pass the schema and still make no sense."""
    descriptors = [module.name for module in iter_modules([str(Path(__file__).with_name("descriptors"))])]
    for name, view in config["views"].items():
        where = f"In the config, under views.{name}:"
        if set(view) not in VIEW_FORMS:
            raise InputError(f"{where} give `network` and `layer`, or `descriptor`, or `matrix`.")
        if view.get("descriptor") not in (None, *descriptors):
            raise InputError(f"{where} {unknown_name('descriptor', view['descriptor'], descriptors)}")
    for name, entry in config["networks"].items():
        where, network = f"In the config, under networks.{name}:", Network(**network_settings(name, entry))
        if network.resize < network.size:
            raise InputError(f"{where} the crop cannot be larger than the image. Raise `resize` to `size`.")
        if "train" in entry and (entry.get("weights") or network.clip):
            raise InputError(
                f"{where} `train` starts from random weights, on images. Remove it, or the other."
            )


def network_settings(name: str, entry: Settings) -> Settings:
    """The arguments of `Network`. A `size` without a `resize` crops no more than it must."""
    given = {field.name: entry[field.name] for field in fields(Network) if field.name in entry}
    return {"name": name, **({"resize": entry["size"]} if "size" in entry else {}), **given}


def geometry(entry: Settings) -> Settings:
    """The `resize` and `size` of the pixels that a network or a descriptor reads."""
    if "descriptor" in entry:
        return dict.fromkeys(("resize", "size"), entry.get("size", DESCRIPTOR_SIZE))
    network = Network(**network_settings("", entry))
    return {"resize": network.resize, "size": network.size}


def layers_in_pass(entry: Settings, layer: str) -> list[str]:
    """The layers that are extracted together with `layer`. One that the network does not list goes alone."""
    listed = list(entry.get("layers", DEFAULT_LAYERS))
    return listed if layer in listed else [layer]


def own_weights_stamp(entry: Settings, data_dir: Path | None) -> str:
    """Changes when weights that the user keeps on this machine are replaced."""
    weights = entry.get("weights")
    return local.stamp([local.resolve(weights, data_dir)]) if weights and "://" not in weights else ""
