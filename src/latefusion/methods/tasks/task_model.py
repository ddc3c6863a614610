"""What the estimators for several labels and for grades share. Each holds fitted copies of one method."""

import os
from typing import Any, ClassVar, Self

from latefusion.inputs.predictions import Layout
from latefusion.methods.building import build_method
from latefusion.methods.common import model_files
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.estimator import Estimator
from latefusion.methods.table import NEEDS, name_of


class TaskModel(Estimator):
    """`method` is unfitted. Its `classes`, `missing` and `score_type` describe the task's input."""

    task: ClassVar[str]
    parts_: list[FusionMethod]

    def __init__(self, method: FusionMethod) -> None:
        self.method = method

    def __getattr__(self, name: str) -> Any:
        if name not in NEEDS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.method, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        self._check_fitted()
        parts = [part.learned_state() for part in self.parts_]
        state = {"task_": self.task, "task_layout_": self.layout_, "parts_": parts}
        model_files.write_model(path, name_of(type(self.method)), model_files.options_of(self.method), state)

    def restore(self, state: dict[str, Any]) -> Self:
        layout = state["task_layout_"]
        blanks = self._unfitted_parts(layout)
        self.parts_ = [part.restore(saved) for part, saved in zip(blanks, state["parts_"], strict=True)]
        self.layout_ = layout
        return self

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        raise NotImplementedError

    def _copy_of_method(self) -> FusionMethod:
        return build_method(self.method, classes=None, missing=None, score_type=None)
