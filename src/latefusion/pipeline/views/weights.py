"""Finding or downloading published weights. Torch is imported only to ask torchvision for an address."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from latefusion.atomic import atomic_path
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import archives, local
from latefusion.pipeline.datasets.download import Unavailable, download, matches, origin_note

# What a model's own folder calls its weights.
USUAL_NAMES = ("model.safetensors", "pytorch_model.bin")
# torch.hub's custom: a file's name ends with the start of its SHA-256.
HASH_IN_NAME = re.compile(r"-([0-9a-f]{8})\.(?:pth|pt|th)$")


@dataclass(frozen=True)
class Published:
    url: str
    name: str  # of the file in data_dir
    checksum: str | None = None  # of that file, which `url` may hold as NAME.zip


def at_address(url: str) -> Published:
    name = PurePosixPath(urlsplit(url).path).name.removesuffix(".zip")
    digest = HASH_IN_NAME.search(name)
    return Published(url, name, f"sha256:{digest[1]}" if digest else None)


def on_timm_hub(model: str) -> Published:
    if "." not in model:
        raise InputError(f"Add the tag of its weights to timm/{model}, as in timm/resnet18.a1_in1k.")
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    return Published(f"{hub}/timm/{model}/resolve/main/model.safetensors", f"{model}.safetensors")


def in_torchvision(model: str) -> Published:
    """The first release of the weights, whose preprocessing is the usual one."""
    from torchvision.models import get_model_weights, list_models

    releases = list(get_model_weights(model)) if model in list_models() else []
    if not releases:
        raise InputError(unknown_name("torchvision model with weights", model, set(list_models()) - {model}))
    return at_address(releases[0].url)


def in_pytorchcv(model: str) -> Published:
    table = files("pytorchcv").joinpath("models/common/model_metainfos.csv").read_text(encoding="utf-8")
    rows = {row["model_name"]: row for row in csv.DictReader(table.splitlines()) if row["checksum"] != "NA"}
    if model not in rows:
        raise InputError(unknown_name("pytorchcv model with weights", model, rows))
    error, sha1, tag = (rows[model][column] for column in ("error_value", "checksum", "repo_release_tag"))
    name = f"{model}-{error}-{sha1[:8]}.pth"
    return Published(
        f"https://github.com/osmr/imgclsmob/releases/download/{tag}/{name}.zip", name, f"sha1:{sha1}"
    )


HUBS: dict[str, Callable[[str], Published]] = {
    "timm": on_timm_hub,
    "torchvision": in_torchvision,
    "pytorchcv": in_pytorchcv,
}


def published(model: str, weights: str | None = None, checksum: str | None = None) -> Published:
    library, _, name = model.partition("/")
    if not weights and library not in HUBS:
        raise InputError(f"{model} has no published weights. Give its network `weights`, or `train: {{}}`.")
    source = at_address(weights) if weights else HUBS[library](name)
    return replace(source, checksum=checksum or source.checksum)


def fetch_weights(
    target: Path, model: str, weights: str | None, checksum: str | None, data_dir: Path | None
) -> None:
    """Put a network's weights at `target`: from the path that it names, else data_dir, else the internet."""
    if weights and "://" not in weights:
        _copy(_own_file(model, local.resolve(weights, data_dir)), target, checksum)
        return
    source = published(model, weights, checksum)
    near = [data_dir, *local.subfolders(data_dir)] if data_dir else []
    # Many models share a usual name, so it counts only in a folder named after the model.
    names = [] if source.name in USUAL_NAMES else [source.name, f"{source.name}.zip"]
    names += [f"{model.partition('/')[2]}/{usual}" for usual in USUAL_NAMES if not weights or not names]
    if copy := _first_file(folder / name for folder in near for name in names):
        _copy(copy, target, source.checksum)
        return
    zipped = urlsplit(source.url).path.endswith(".zip")
    fetched = target.with_name(f"{target.name}.zip") if zipped else target
    try:
        download([source.url], fetched, checksum=None if zipped else source.checksum)
    except Unavailable as error:
        place = (data_dir or Path("DATA_DIR")) / "weights" / (f"{source.name}.zip" if zipped else names[0])
        setting = "" if data_dir else ", then run with --config data_dir=DATA_DIR"
        raise InputError(
            f"The weights of {model} could not be downloaded ({error.reason}). "
            f"Get {source.url} by hand and put it at {place}{setting}."
        ) from None
    origin_note(fetched).unlink(missing_ok=True)  # a new address reruns the job, which starts afresh
    if zipped:
        try:
            _copy(fetched, target, source.checksum)
        finally:
            fetched.unlink()


def _own_file(model: str, path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"The weights of {model} are not at {path}. Correct `weights` in the config.")
    if usual := _first_file(path / name for name in USUAL_NAMES):
        return usual
    name = published(model).name
    if copy := _first_file([path / name, path / f"{name}.zip"]):
        return copy
    raise InputError(f"{path} has neither {name} nor {USUAL_NAMES[0]}. Name the file itself under `weights`.")


def _first_file(paths: Iterable[Path]) -> Path | None:
    return next(filter(Path.is_file, paths), None)


def _copy(source: Path, target: Path, checksum: str | None) -> None:
    """Copy a file, or the one file in a .zip, if it has the checksum."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(target) as temporary:
        if source.suffix == ".zip":
            _unzip(source, temporary)
        else:
            shutil.copyfile(source, temporary)
        if checksum and not matches(temporary, checksum):
            raise InputError(
                f"{source} does not have the checksum {checksum}. "
                f"Get it again, or change the network's `checksum`."
            )


def _unzip(source: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        archives.unpack(source, folder := Path(scratch, "files"))
        largest = max(local.walk(folder), key=lambda file: file.stat().st_size, default=source)
        shutil.copyfile(largest, target)
