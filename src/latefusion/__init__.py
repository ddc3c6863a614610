"""Combine several classifiers' predictions on the same items into one better answer.

What `__all__` lists is public and will be kept. Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Loaded on first use, so that the command line and each workflow job pay only for what they need.
HOMES = {
    "fuse": "api",
    "load": "api",
    "from_long": "inputs.long_votes",
    "InputError": "errors",
    "FusionWarning": "errors",
    "FusionMethod": "methods.common.base",
    "FusionClassifier": "methods.fusion_classifier",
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
    "EBCC": "methods.ebcc",
    "BWA": "methods.bwa",
    "Greedy": "methods.greedy",
    "Mean": "methods.mean",
}

if TYPE_CHECKING:
    from latefusion.api import fuse as fuse
    from latefusion.api import load as load
    from latefusion.errors import FusionWarning as FusionWarning
    from latefusion.errors import InputError as InputError
    from latefusion.inputs.long_votes import from_long as from_long
    from latefusion.methods.asf import ASF as ASF
    from latefusion.methods.auto import Auto as Auto
    from latefusion.methods.bwa import BWA as BWA
    from latefusion.methods.common.base import FusionMethod as FusionMethod
    from latefusion.methods.dawid_skene import DawidSkene as DawidSkene
    from latefusion.methods.ebcc import EBCC as EBCC
    from latefusion.methods.fusion_classifier import FusionClassifier as FusionClassifier
    from latefusion.methods.fwot import FWOT as FWOT
    from latefusion.methods.greedy import Greedy as Greedy
    from latefusion.methods.grlf import GRLF as GRLF
    from latefusion.methods.hcmf import HCMF as HCMF
    from latefusion.methods.lpboost import LPBoost as LPBoost
    from latefusion.methods.mean import Mean as Mean
    from latefusion.methods.rcec import RCEC as RCEC
    from latefusion.methods.rlf import RLF as RLF
    from latefusion.methods.stacking import Stacking as Stacking
    from latefusion.methods.vote import MajorityVote as MajorityVote
    from latefusion.methods.weighting import Weighting as Weighting
else:
    __all__ = list(HOMES)

    def __getattr__(name: str) -> object:
        if name not in HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
