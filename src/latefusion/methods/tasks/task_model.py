"""What the estimators for several labels and for grades share. Each holds fitted copies of one method."""

import os
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from latefusion.arrays import Array
from latefusion.inputs.predictions import Layout
from latefusion.methods.building import build_method
from latefusion.methods.common import model_files
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.table import NEEDS, method_of


class TaskModel(BaseEstimator):
    """`method` is unfitted. Its `classes` and `missing` describe the task's input."""

    task: ClassVar[str]
    layout_: Layout
    parts_: list[FusionMethod]

    def __init__(self, method: FusionMethod) -> None:
        self.method = method

    def __getattr__(self, name: str) -> Any:
        if name not in NEEDS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.method, name)

    @property
    def classes_(self) -> Array:
        check_is_fitted(self)
        return self.layout_.classes

    def save(self, path: str | os.PathLike[str]) -> None:
        check_is_fitted(self)
        parts = [part.learned_state() for part in self.parts_]
        state = {"task_": self.task, "task_layout_": self.layout_, "parts_": parts}
        model_files.write_model(path, method_of(self.method).name, self.method.get_params(deep=False), state)

    def restore(self, state: dict[str, Any]) -> Self:
        layout = state["task_layout_"]
        blanks = self._unfitted_parts(layout)
        self.parts_ = [part.restore(saved) for part, saved in zip(blanks, state["parts_"], strict=True)]
        self.layout_ = layout
        return self

    def _unfitted_parts(self, layout: Layout) -> list[FusionMethod]:
        raise NotImplementedError

    def _copy_of_method(self) -> FusionMethod:
        return build_method(self.method, classes=None, missing=None)
