"""The saved-model format: a NumPy .npz of plain arrays, one of which is a JSON header. Never pickle."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latefusion.arrays import Array
from latefusion.atomic import atomic_path
from latefusion.errors import DAMAGE, InputError
from latefusion.inputs.predictions import Layout

FORMAT = "latefusion-model"
FORMAT_VERSION = 1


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
                if not isinstance(state["layout_"], Layout) or not all(map(_is_state, state)):
                    raise ValueError
                return header["method"], {**options}, state
        except DAMAGE:
            raise InputError(
                f"{path} is not a latefusion model, or is damaged. Fit the model and save it again."
            ) from None
    raise InputError(
        f"{path} has model format {header['version']}, but this release reads up to {FORMAT_VERSION}. "
        "Upgrade latefusion."
    )


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    """JSON for a value. Containers become {tag: content}, and plain arrays go into `arrays`."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if value is pd.NA:
        return {"na": None}
    if type(value) is bytes:
        return {"bytes": value.hex()}
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.asarray(value), arrays)}
    if isinstance(value, Layout):
        return {
            "layout": {field.name: _encode(getattr(value, field.name), arrays) for field in fields(value)}
        }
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
        return pd.NA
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
    return {"list": list, "tuple": tuple}[tag](items)
