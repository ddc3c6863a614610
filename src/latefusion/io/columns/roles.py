"""What each column of a table is for, and the part of that which the user has stated."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from latefusion.errors import InputError, unknown_name
from latefusion.io.columns.context import Context
from latefusion.io.columns.profiles import Profile, without
from latefusion.io.messages import listed


@dataclass
class Roles:
    layout: str  # labels, scores or binary
    ids: list[Profile]  # the columns that together name an item; none where rows have only their order
    values: list[Profile]  # the labels or scores
    model: Profile | None = None  # in a long table, who voted
    repeats: bool = False  # a long table with no such column, so that the file is one model
    beside: Profile | None = None  # a label beside the scores, which should be their best class
    truths: list[Profile] = field(default_factory=list)  # left out
    unused: list[Profile] = field(default_factory=list)  # left out, and worth a warning

    def describe(self) -> str:
        def names(columns: Sequence[Profile]) -> str:
            return listed((column.name for column in columns), 12)

        parts = [f"items in {names(self.ids)}" if self.ids else "items by row"]
        parts += [f"models in {names([self.model])}"] if self.model else []
        kind = "labels" if self.layout == "labels" else "scores"
        return ", ".join([*parts, f"{kind} in {names(self.values)}"])


@dataclass
class Stated:
    """The columns of one table that flags name. A flag applies to those files that have its column."""

    ids: list[Profile]
    model: list[Profile]
    values: list[Profile]
    truth: list[Profile]
    free: list[Profile]  # all the others

    @classmethod
    def find(cls, path: str, columns: list[Profile], context: Context) -> "Stated":
        options, by_name = context.options, {column.name: column for column in columns}
        models = [options.model_column] if options.model_column else []
        if not context.several_files and not context.as_truth:
            for name in {*models, *options.label_column} - by_name.keys():
                raise InputError(f"{path}: {unknown_name('column', name, by_name)}")
        ids, model, values, truth = (
            [by_name[name] for name in dict.fromkeys(names) if name in by_name]
            for names in (options.id_column, models, options.label_column, [options.truth_column])
        )
        return cls(ids, model, values, truth, without(columns, ids + model + values + truth))


def unclear(path: str, doubt: str, guess: Roles, context: Context) -> InputError:
    """A refusal that ends with the command which reads the table as `guess` does."""
    options = context.options
    flags = [("--id-column", column.name) for column in guess.ids if column.name not in options.id_column]
    flags += [("--model-column", guess.model.name)] if guess.model and not options.model_column else []
    flags += [("--label-column", column.name) for column in guess.values if not options.label_column]
    added = shlex.join(word for flag in flags for word in flag)
    return InputError(f"{path}: {doubt} {options.rerun_with(added)}")
