"""The saved-model format: a NumPy .npz of plain arrays, one of which is a JSON header. Never pickle."""

import inspect
import json
import os
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from latefusion.arrays import Array
from latefusion.atomic import atomic_path
from latefusion.errors import DAMAGE, InputError
from latefusion.inputs.predictions import Layout
from latefusion.methods.common.migrations import migrated

FORMAT = "latefusion-model"
FORMAT_VERSION = 2
READING_OPTIONS = frozenset({"classes", "missing", "score_type"})


def write_model(
    path: str | os.PathLike[str], method: str, options: dict[str, Any], state: dict[str, Any]
) -> None:
    arrays: dict[str, Any] = {}
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "method": method,
        "options": _encode(options, arrays),
        "state": _encode(state, arrays),
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The method's name, its options and its learned state."""
    with Path(path).open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError
            if header["version"] <= FORMAT_VERSION:
                options, state = (_decode(header[part], arrays) for part in ("options", "state"))
                if not isinstance(header["method"], str) or not all(map(is_state, state.keys())):
                    raise ValueError
                return header["method"], {**options}, migrated(header["method"], state, header["version"])
        except DAMAGE:
            raise damaged(path) from None
    raise InputError(
        f"{path} has model format {header['version']}, but this release reads up to {FORMAT_VERSION}. "
        "Upgrade latefusion."
    )


def damaged(path: str | os.PathLike[str]) -> InputError:
    return InputError(
        f"{path} is not a latefusion model, or is damaged or incomplete. Fit the model and save it again."
    )


def is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def options_of(model: Any) -> dict[str, Any]:
    """The constructor's options, and those for reading input even if it does not take them."""
    reading = {name: value for name, value in vars(model).items() if name in READING_OPTIONS}
    return reading | model.get_params(deep=False)


def state_of(model: Any) -> dict[str, Any]:
    """The learned state, declared or not. Whatever else a fit has left would be lost, and so is refused."""
    declared = {name: getattr(model, name) for name in _declared_state(type(model))}
    unfitted = vars(type(model)(**model.get_params(deep=False))) | options_of(model)
    for name, value in vars(model).items():
        was_set = name not in unfitted or (unfitted[name] is None and value is not None)
        if was_set and not is_state(name) and not name.startswith("_"):
            raise InputError(
                f"Cannot save {type(model).__name__}.{name}. Take it in the constructor, or name it "
                f"{name}_ if the fit learns it."
            )
    return {name: value for name, value in vars(model).items() if is_state(name)} | declared


def check_state(model: Any) -> None:
    for name in _declared_state(type(model)) - vars(model).keys():
        raise InputError(f"The state of {type(model).__name__} lacks {name}.")
    if model.class_votes_.shape != model.layout_.classes.shape:
        raise InputError("The state's counts of votes are not those of its classes.")


def _declared_state(kind: type) -> set[str]:
    """The names ending in `_` that a class and its bases annotate, or work out on first use."""
    names = [name for base in kind.__mro__ for name in inspect.get_annotations(base)]
    names += [name for name, value in inspect.getmembers(kind) if isinstance(value, cached_property)]
    return set(filter(is_state, names))


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    """JSON for a value. Containers become {tag: content}, and plain arrays go into `arrays`."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value).__name__ == "NAType":  # pandas' own None, as the option `missing`
        return None
    if type(value) is bytes:
        return {"bytes": value.hex()}
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.asarray(value), arrays)}
    if isinstance(value, Layout):
        return {
            "layout": {field.name: _encode(getattr(value, field.name), arrays) for field in fields(value)}
        }
    if isinstance(value, dict) and not all(type(name) is str for name in value):
        return {"pairs": [_encode(pair, arrays) for pair in value.items()]}
    if isinstance(value, dict):
        return {"dict": {name: _encode(entry, arrays) for name, entry in value.items()}}
    if isinstance(value, list | tuple | range):
        return {"list" if isinstance(value, list) else "tuple": [_encode(entry, arrays) for entry in value]}
    array = np.asarray(value)
    if array.dtype != object:
        name = f"array_{len(arrays)}"
        arrays[name] = array
        return {"array": name}
    if array.ndim == 1:
        return {"objects": [_encode(entry, arrays) for entry in array]}
    raise InputError(f"Cannot save {value!r}. Use numbers, text or booleans as labels and options.")


def _decode(value: Any, arrays: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag == "na":
        return None
    if tag == "bytes":
        return bytes.fromhex(content)
    if tag == "scalar":
        return _decode(content, arrays)[()]
    if tag in ("dict", "layout"):
        entries = {name: _decode(entry, arrays) for name, entry in content.items()}
        return Layout(**entries) if tag == "layout" else entries
    items = [_decode(entry, arrays) for entry in content]
    if tag == "objects":
        return np.fromiter(items, dtype=object, count=len(items))
    return {"list": list, "tuple": tuple, "pairs": dict}[tag](items)
