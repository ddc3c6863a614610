"""What the reader of one file knows about the whole request."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from latefusion.errors import InputError
from latefusion.inputs.predictions import Layout
from latefusion.io.columns.column_names import class_in
from latefusion.io.columns.source import Source
from latefusion.io.formats.scratch import Scratch
from latefusion.io.messages import warn
from latefusion.io.options import ReadOptions

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is


@dataclass
class Context:
    options: ReadOptions
    several_files: bool = False
    fitted: Layout | None = None  # of a saved model that will be applied
    as_truth: bool = False  # read the true labels, not the predictions
    truth_expected: bool = False  # the user knows that the file holds them
    long_truth: bool = False  # they are repeated on each of an item's rows
    predictions: Source | None = None  # the first file of them, while the true labels are read
    progress: Progress = lambda stage, share: None
    scratch: Scratch = field(default_factory=Scratch)

    def score_layout(self, path: str, names: list[str], sum_to_one: Callable[[], bool]) -> str:
        """Whether columns of fractions are one model's class scores, or one binary model each."""
        if len(names) == 1 or self.several_files or self.options.task == "multilabel":
            return "scores"
        if self.fitted is not None and not self._are_classes(names):
            return "binary" if self.fitted.n_models > 1 else "scores"
        if sum_to_one() or all(name.isdigit() for name in names) or self._are_classes(names):
            return "scores"
        raise InputError(
            f"{path}: its {len(names)} columns of fractions could each be a binary model's score for the "
            "positive class (pass --layout binary), one model's scores for as many classes "
            "(--layout scores), or labels (--layout labels)."
        )

    def left_out_truth(self, path: str, what: str, name: str) -> None:
        if not self.truth_expected:
            warn(
                f"{path}: {what} looks like the truth, so it was left out. If it is a model, pass --keep "
                f"{shlex.quote(name)}."
            )

    def _are_classes(self, names: list[str]) -> bool:
        classes = self.options.classes or (() if self.fitted is None else map(str, self.fitted.classes))
        return {class_in(name) or name for name in names} == set(classes)
