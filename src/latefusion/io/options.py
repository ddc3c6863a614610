"""What the user says about how to read the files. The fields are the flags of the command line."""

from collections.abc import Sequence
from dataclasses import dataclass

LAYOUTS = ("labels", "scores", "binary", "long")
CASES = ("ignore", "keep")
TASKS = ("multiclass", "multilabel", "ordinal")


@dataclass(frozen=True)
class ReadOptions:
    layout: str | None = None
    task: str = "multiclass"
    id_column: Sequence[str] = ()  # several name an item together
    model_column: str | None = None
    label_column: Sequence[str] = ()
    no_id: bool = False
    header: bool | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    classes: tuple[str, ...] | None = None
    case: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    truth_column: str | None = None
    score_type: str | None = None
    command: str = ""  # as it was typed, so that a refusal can end with one that would work

    def __post_init__(self) -> None:
        for name in ("id_column", "label_column"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given or ()))

    @property
    def named_columns(self) -> list[str]:
        return [*self.id_column, *self.label_column, *filter(None, [self.model_column, self.truth_column])]

    def rerun_with(self, flags: str) -> str:
        return (
            f"If that is right, run: {self.command} {flags}"
            if self.command
            else f"If that is right, add: {flags}"
        )
