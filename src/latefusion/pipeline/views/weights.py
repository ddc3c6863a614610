"""Finding or downloading published weights: from a path in the config, else data_dir, else the internet."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from latefusion.atomic import atomic_path, write_text
from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import archives, local
from latefusion.pipeline.datasets.download import digest, download, matches, origin_note
from latefusion.pipeline.store import Location

# What a model's own folder calls its weights, the better first.
USUAL_NAMES = ("model.safetensors", "pytorch_model.bin")
# The files of an hf/ model: its settings and vocabulary, and its weights in the first form that it has.
SETTINGS_FILES = ["*.json", "*.txt", "*.model", "[0-9]_*/model.safetensors"]
WEIGHTS_FILES = ("model*.safetensors", "pytorch_model*.bin")
# torch.hub's custom: a file's name ends with the start of its SHA-256. Digits alone may be a date.
HASH_IN_NAME = re.compile(r"-(?!\d{8})([0-9a-f]{8})\.(?:pth|pt|th)$")


@dataclass(frozen=True)
class Published:
    url: str | None  # None where timm knows it
    name: str  # of the file in data_dir
    checksum: str | None = None  # of that file, which `url` may hold as NAME.zip


def at_address(url: str) -> Published:
    name = PurePosixPath(urlsplit(url).path).name.removesuffix(".zip")
    start = HASH_IN_NAME.search(name)
    return Published(url, name, f"sha256:{start[1]}" if start else None)


def in_timm(model: str) -> Published:
    if "." not in model:
        raise InputError(f"Add the tag of its weights to timm/{model}, as in timm/resnet18.a1_in1k.")
    return Published(None, f"{model}.safetensors")


def in_torchvision(model: str) -> Published:
    """The first release of the weights."""
    from torchvision.models import get_model_weights, list_models

    releases = list(get_model_weights(model)) if model in list_models() else []
    if not releases:
        raise InputError(unknown_name("torchvision model with weights", model, set(list_models()) - {model}))
    return at_address(releases[0].url)


@cache
def pytorchcv_table() -> dict[str, dict[str, str]]:
    table = files("pytorchcv").joinpath("models/common/model_metainfos.csv").read_text(encoding="utf-8")
    return {row["model_name"]: row for row in csv.DictReader(table.splitlines()) if row["checksum"] != "NA"}


def in_pytorchcv(model: str) -> Published:
    rows = pytorchcv_table()
    if model not in rows:
        raise InputError(unknown_name("pytorchcv model with weights", model, rows))
    error, sha1, tag = (rows[model][column] for column in ("error_value", "checksum", "repo_release_tag"))
    name = f"{model}-{error}-{sha1[:8]}.pth"
    return Published(
        f"https://github.com/osmr/imgclsmob/releases/download/{tag}/{name}.zip", name, f"sha1:{sha1}"
    )


HUBS: dict[str, Callable[[str], Published]] = {
    "timm": in_timm,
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
    target: Location, model: str, weights: str | None, checksum: str | None, data_dir: Location | None
) -> None:
    """Put a network's weights at `target`. For an hf/ model, that lists the files in `folder_of(target)`."""
    target, data_dir = Path(target), Path(data_dir) if data_dir else None
    library, _, name = model.partition("/")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # they would bury the run's few lines
    if library == "hf":
        _copy_folder(_encoder_folder(name, data_dir), target, checksum)
        return
    if weights and "://" not in weights:
        _copy(_own_file(model, local.resolve(weights, data_dir)), target, checksum)
        return
    source = published(model, weights, checksum)
    # Many models share a usual name, so it counts only in a folder named after the model.
    names = [] if source.name in USUAL_NAMES else [source.name, f"{source.name}.zip"]
    names += [f"{name}/{usual}" for usual in USUAL_NAMES if not weights or not names]
    if copy := local.first_file(folder / name for folder in local.folders_of(data_dir) for name in names):
        _copy(copy, target, source.checksum)
    elif source.url:
        _download(source.url, target, source.checksum, model, names[0], data_dir)
    else:
        _download_from_timm(name, target, source.checksum, names[0], data_dir)


def folder_of(target: Path) -> Path:
    return target.with_suffix(".files")


def _download(
    url: str, target: Path, checksum: str | None, model: str, name: str, data_dir: Path | None
) -> None:
    zipped = urlsplit(url).path.endswith(".zip")
    fetched = target.with_name(f"{target.name}.zip") if zipped else target
    with _or_by_hand(model, url, name + ".zip" * zipped, data_dir):
        download([url], fetched, checksum=None if zipped else checksum)
    origin_note(fetched).unlink(missing_ok=True)  # a new address reruns the job, which starts afresh
    if zipped:
        try:
            _copy(fetched, target, checksum)
        finally:
            fetched.unlink()


def _download_from_timm(
    model: str, target: Path, checksum: str | None, name: str, data_dir: Path | None
) -> None:
    """timm knows where each tag is: most in its own part of the hub, some in others', a few elsewhere."""
    import timm
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    if model not in timm.list_pretrained():
        raise InputError(unknown_name("timm model with weights", model, timm.list_pretrained()))
    known: Any = timm.get_pretrained_cfg(model)
    if not known.hf_hub_id:
        _download(known.url, target, checksum, f"timm/{model}", name, data_dir)
        return
    repository, _, revision = known.hf_hub_id.partition("@")
    first, second = (known.hf_hub_filename or usual for usual in USUAL_NAMES)
    with _or_by_hand(f"timm/{model}", f"{first} from the hub's {repository}", name, data_dir):
        try:
            file = hf_hub_download(repository, first, revision=revision or None)
        except EntryNotFoundError:
            file = hf_hub_download(repository, second, revision=revision or None)
    _copy(Path(file), target, checksum)


def _encoder_folder(name: str, data_dir: Path | None) -> Path:
    """The folder that `name` is, or one in data_dir called OWNER/NAME or NAME, or the hub's cached copy."""
    from huggingface_hub import snapshot_download

    if not find_spec("transformers"):
        raise InputError(f'hf/{name} needs transformers. Install it: pip install "latefusion[transformers]"')
    short, near = PurePosixPath(name).name, local.folders_of(data_dir)
    places = [local.resolve(name, data_dir), *(folder / end for end in (name, short) for folder in near)]
    if config := local.first_file(place / "config.json" for place in places):
        return config.parent
    if places[0].is_dir() or name.startswith(("/", ".", "~")):
        raise InputError(
            f"There is no {places[0] / 'config.json'}. Name a folder that save_pretrained wrote."
        )
    repository, _, revision = name.partition("@")
    with _or_by_hand(f"hf/{name}", f"the files of the hub's {repository}", f"{short}/", data_dir):
        for form in WEIGHTS_FILES:
            wanted = [*SETTINGS_FILES, form]
            folder = Path(snapshot_download(repository, revision=revision or None, allow_patterns=wanted))
            if any(folder.glob(form)):
                break
    return folder


@contextmanager
def _or_by_hand(model: str, what: str, name: str, data_dir: Path | None) -> Iterator[None]:
    """If a download fails, say where in data_dir `what` would serve instead."""
    try:
        yield
    except Exception as error:  # ours, the hub client's, and those of the HTTP library under it
        if getattr(error, "errno", None):  # the disk's
            raise
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        place = (data_dir or Path("DATA_DIR")) / "weights" / name
        setting = "" if data_dir else ", then run with --config data_dir=DATA_DIR"
        raise InputError(
            f"The weights of {model} could not be downloaded ({reason}). "
            f"Get {what} by hand and put it at {place}{setting}."
        ) from None


def _copy_folder(source: Path, target: Path, checksum: str | None) -> None:
    """`checksum` is that of the first file of weights."""
    found = [*source.glob("*"), *source.glob("[0-9]_*/*")]
    names = sorted(file.relative_to(source).as_posix() for file in found if file.is_file())
    by_form = ([name for name in names if fnmatch(name, form)] for form in WEIGHTS_FILES)
    if not (tensors := next(filter(None, by_form), None)):
        raise InputError(f"{source} has neither {' nor '.join(USUAL_NAMES)}. Name a model for PyTorch.")
    kept = tensors + [name for name in names if any(fnmatch(name, form) for form in SETTINGS_FILES)]
    target.unlink(missing_ok=True)
    shutil.rmtree(folder := folder_of(target), ignore_errors=True)
    for name in kept:
        _copy(source / name, folder / name, checksum if name == tensors[0] else None)
    write_text(target, "".join(f"{digest(folder / name)}  {name}\n" for name in kept))


def _own_file(model: str, path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"The weights of {model} are not at {path}. Correct `weights` in the config.")
    if usual := local.first_file(path / name for name in USUAL_NAMES):
        return usual
    name = published(model).name
    if copy := local.first_file([path / name, path / f"{name}.zip"]):
        return copy
    raise InputError(f"{path} has neither {name} nor {USUAL_NAMES[0]}. Name the file itself under `weights`.")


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
