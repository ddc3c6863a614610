"""Models that an earlier release saved, brought to the present form. They give the answers that they gave.

Stored features and scores have had one form so far, and need nothing.
"""

from dataclasses import replace
from typing import Any

import numpy as np

State = dict[str, Any]


def migrated(method: str, state: State, version: int) -> State:
    """The learned state of a file of this format version, as this release keeps it."""
    if version > 1:
        return state
    if "task_" not in state:
        return _from_version_1(method, _even_scores_abstain(state))
    parts = state["parts_"] if state["task_"] == "multilabel" else map(_even_scores_abstain, state["parts_"])
    layout = replace(state["task_layout_"], even_is_no_vote=state["task_"] != "multilabel")
    return state | {"task_layout_": layout, "parts_": [_from_version_1(method, part) for part in parts]}


def _even_scores_abstain(state: State) -> State:
    """Those fits took a row of equal scores for no vote, and learned their weights accordingly."""
    return state | {"layout_": replace(state["layout_"], even_is_no_vote=True)}


def _from_version_1(method: str, state: State) -> State:
    return _VERSION_1[method](dict(state)) if method in _VERSION_1 else state


def _per_cents(state: State) -> State:
    """The method itself used to find per cents."""
    layout, per_cent = state["layout_"], state.pop("per_cent_")
    if per_cent.any():
        types = np.select([per_cent, layout.is_probability], ["percent", "probability"], "logit").tolist()
        layout = replace(layout, score_types=tuple(types), is_probability=layout.is_probability | per_cent)
    return state | {"layout_": layout}


def _dawid_skene(state: State) -> State:
    return {"table_" if name == "log_confusion_" else name: value for name, value in state.items()}


def _auto(state: State) -> State:
    """On bare grades it had no opinion of them as plain classes."""
    return {"pool_": None} | state if "evidence_" in state else state


def _stacking(state: State) -> State:
    """The first release had no landmarks, and neither kept the models' weights."""
    return _auto(state) if "evidence_" in state else {"landmarks_": {}, "weights_": None} | state


_VERSION_1 = {
    "mean": _per_cents,
    "greedy": _per_cents,
    "dawid_skene": _dawid_skene,
    "auto": _auto,
    "stacking": _stacking,
}
