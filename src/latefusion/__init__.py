"""Combine several classifiers' predictions on the same items into one better answer.

What `__all__` lists is public and will be kept. Everything else is internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that the command line and each workflow job pay only for what they need.
_HOMES = {
    "fuse": "api",
    "load": "api",
    "InputError": "errors",
    "FusionWarning": "errors",
    "Auto": "methods.auto",
    "MajorityVote": "methods.vote",
    "ASF": "methods.asf",
    "HCMF": "methods.hcmf",
    "RCEC": "methods.rcec",
    "DawidSkene": "methods.dawid_skene",
    "RLF": "methods.rlf",
    "GRLF": "methods.grlf",
    "LPBoost": "methods.lpboost",
    "FWOT": "methods.fwot",
    "Weighting": "methods.weighting",
    "Stacking": "methods.stacking",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
