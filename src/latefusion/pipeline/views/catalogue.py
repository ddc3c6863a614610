"""The config's networks and views. Light enough for the Snakefile to import."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import local
from latefusion.pipeline.shipped import ROOT
from latefusion.pipeline.users_code import users_module

Settings = dict[str, Any]

# Raise one when a change gives other features. Those of its kind are then all made again.
REVISIONS = {"pixels": 1, "network": 1, "hog": 1, "colour": 1, "lbp": 1, "mfcc": 1, "words": 1, "other": 1}
DESCRIPTORS = {"hog": "image", "colour": "image", "lbp": "image", "mfcc": "sound", "words": "text"}
DESCRIPTOR_SIZE = 64
# The key that makes a view, and the keys that may go with it.
VIEW_FORMS = {
    "network": {"layer", "column"},
    "descriptor": {"size", "column"},
    "columns": set(),
    "matrix": set(),
}
FRAMES = 25  # a video, for an image network, as in the two-stream paper (Simonyan and Zisserman, 2014)
CLIPS = 5


class Geometry(NamedTuple):
    resize: int  # the shorter side, before the centre crop
    size: int  # the side of that crop
    interpolation: str = "bilinear"


@dataclass(frozen=True)
class Network:
    """The settings of a network that decide its features. What is None is left to its library."""

    name: str
    model: str  # LIBRARY/NAME
    resize: int | None = None
    size: int | None = None
    interpolation: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    mean: list[float] | None = None
    std: list[float] | None = None
    weights: str | None = None
    clip: int | None = None  # frames that a video network takes at once
    samples: int | None = None  # frames or clips taken from each video

    @property
    def library(self) -> str:
        return self.model.partition("/")[0]

    @property
    def architecture(self) -> str:
        return self.model.partition("/")[2]

    @property
    def samples_a_video(self) -> int:
        return self.samples or (CLIPS if self.clip else FRAMES)

    def geometry(self, own: Geometry) -> Geometry:
        """The config's, completed from the model's `own`. A `size` alone crops no more than it must."""
        resize, size = self.resize or self.size or own.resize, self.size or own.size
        if resize < size:
            raise InputError(
                f"In the config, under networks.{self.name}: the crop cannot be larger than the image. "
                f"Raise `resize` to {size}."
            )
        return Geometry(resize, size, self.interpolation or own.interpolation)


def check(config: Settings) -> None:
    """Refuse the entries that pass the schema and still make no sense."""
    for name, view in config["views"].items():
        where, descriptor = f"In the config, under views.{name}:", view.get("descriptor", "")
        if not any(key in view and view.keys() <= {key, *others} for key, others in VIEW_FORMS.items()):
            raise InputError(
                f"{where} give one of `network` (with `layer` and `column`), `descriptor` (with `size` and "
                "`column`), `columns` and `matrix`."
            )
        if descriptor and descriptor not in DESCRIPTORS and ":" not in descriptor:
            cure = "For a function of your own, write MODULE:FUNCTION."
            raise InputError(f"{where} {unknown_name('descriptor', descriptor, DESCRIPTORS)} {cure}")
        if "size" in view and DESCRIPTORS.get(descriptor) not in ("image", "text"):
            raise InputError(f"{where} {descriptor} takes no `size`. Remove it.")
    for name, entry in config["networks"].items():
        where, from_hub = f"In the config, under networks.{name}:", entry["model"].startswith("hf/")
        stated_geometry(name, entry)
        if "train" in entry and (entry.get("weights") or entry.get("clip")):
            raise InputError(
                f"{where} `train` starts from random weights, on images. Remove it, or the other."
            )
        for key in entry.keys() & {"train", "clip", "weights"} if from_hub else ():
            raise InputError(f"{where} an hf/ model takes no `{key}`. For a folder on disk, write hf/FOLDER.")
        if from_hub and "resize" in entry and "size" not in entry:
            raise InputError(f"{where} give `size` with `resize`.")


def whole_entries(config: Settings) -> dict[str, list[str]]:
    """The networks and views that a user's unchecked config defines in full.

    They must not inherit a checksum, a geometry or a column from a shipped entry of the same name.
    """
    defining = {"networks": {"model"}, "views": set(VIEW_FORMS)}
    return {
        section: [name for name, entry in entries.items() if isinstance(entry, dict) and entry.keys() & keys]
        for section, keys in defining.items()
        if isinstance(entries := config.get(section), dict)
    }


@cache
def shipped_layers() -> set[tuple[str, str]]:
    """Each model and layer that the shipped networks and sets name."""
    shipped = yaml.safe_load((ROOT / "workflow" / "networks.yaml").read_bytes())
    networks = shipped["networks"]
    named = (view.partition(".") for views in shipped["view_sets"].values() for view in views)
    pairs = [(network, layer) for network, _, layer in named if layer]
    pairs += [(name, layer) for name, entry in networks.items() for layer in listed_layers(entry)]
    pairs += [(name, layer) for name in networks for layer in ("pool", "logits")]
    return {(networks[name]["model"], layer) for name, layer in pairs}


def network_settings(name: str, entry: Settings) -> Settings:
    """The arguments of `Network`."""
    given = {field.name: entry[field.name] for field in fields(Network) if field.name in entry}
    geometry = stated_geometry(name, entry)
    return {"name": name, **given, **(geometry._asdict() if geometry else {})}


def stated_geometry(name: str, entry: Settings) -> Geometry | None:
    """The pixels that a network reads, where the config alone says. Only those can be decoded beforehand."""
    network = Network(
        name, entry["model"], entry.get("resize"), entry.get("size"), entry.get("interpolation")
    )
    if network.library == "cifar":
        return network.geometry(Geometry(32, 32))
    stated = network.size and (network.interpolation or network.library == "pytorchcv")
    if network.library != "hf" and (stated or "train" in entry):
        return network.geometry(Geometry(256, 224))
    return None


def listed_layers(entry: Settings) -> list[str]:
    return list(entry.get("layers", ["pool"] if entry["model"].startswith("hf/") else ["pool", "logits"]))


def layers_in_pass(entry: Settings, layer: str) -> list[str]:
    """The layers that are extracted together with `layer`. One that the network does not list goes alone."""
    return listed_layers(entry) if layer in listed_layers(entry) else [layer]


def own_weights_stamp(entry: Settings, data_dir: Path | None) -> str:
    """Changes when weights that the user keeps on this machine are replaced."""
    library, _, name = entry["model"].partition("/")
    place = name if library == "hf" else entry.get("weights")
    if not place or "://" in place or not (path := local.resolve(place, data_dir)).exists():
        return ""
    return local.stamp([path])


def users_function(reference: str) -> Callable[[list[str], Path], Any]:
    """The descriptor named MODULE:FUNCTION."""
    module, _, name = reference.partition(":")
    found = users_module(module)
    functions = {key: value for key, value in vars(found).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{found.__file__ or module}: {unknown_name('function', name, functions)}")
    try:
        signature(functions[name]).bind("cells", "folder")
    except (TypeError, ValueError):
        raise InputError(f"{reference} must take two arguments: {name}(cells, folder).") from None
    return functions[name]
