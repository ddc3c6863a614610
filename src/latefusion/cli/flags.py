"""The flags that all commands share: how to read the files."""

import csv
import functools
import shlex
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from latefusion.inputs import SCORE_TYPES
from latefusion.io.options import CASES, LAYOUTS, TASKS, ReadOptions

TYPED = "latefusion.command"
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}


def _classes(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    names = tuple(
        name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row
    )
    if len(names) < 2 or not all(names):
        raise click.BadParameter("give two or more names with commas between, as in cat,dog.")
    return names


def _delimiter(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    text = NAMED_DELIMITERS.get(text, text)
    if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n':
        raise click.BadParameter("give one punctuation mark, 'tab' or 'space'.")
    return text


def _encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter("give a name that Python knows, such as latin-1 or shift_jis.") from None
    return name


class ReadingFlag(click.Option):
    """Listed apart in --help."""


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = shlex.join(["latefusion", str(self.name), *args])
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [flag for flag in self.get_params(ctx) if isinstance(flag, click.Option)]
        for title, reading in (
            ("Options", False),
            ("Reading the files (needed only if a message asks)", True),
        ):
            flags = [flag for flag in options if isinstance(flag, ReadingFlag) == reading]
            with formatter.section(title):
                formatter.write_dl([record for flag in flags if (record := flag.get_help_record(ctx))])


_flag = functools.partial(click.option, cls=ReadingFlag)
_READING_FLAGS = (
    click.option(
        "--task",
        type=click.Choice(TASKS),
        default=TASKS[0],
        metavar="TASK",
        help="multiclass: one class an item (the default). multilabel: each class on its own. ordinal: "
        "grades, of which nearer ones are nearer answers.",
    ),
    _flag(
        "--score-type",
        type=click.Choice(SCORE_TYPES),
        metavar="TYPE",
        help=f"What the numbers are, if the file cannot say: {', '.join(SCORE_TYPES)}. Margins are logits.",
    ),
    _flag(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="Another spelling of no vote, such as NA. Repeatable.",
    ),
    _flag(
        "--classes",
        metavar="A,B,...",
        callback=_classes,
        help="The classes in order. Names unnamed or numbered score columns; for one score, "
        "NEGATIVE,POSITIVE.",
    ),
    _flag(
        "--layout",
        type=click.Choice(LAYOUTS),
        metavar="LAYOUT",
        help="labels: a column per model. scores: a column per class. binary: a positive-class score per "
        "model. long: rows of item, model and label. models-first: a row per model, and a column per item.",
    ),
    _flag(
        "--id-column",
        multiple=True,
        metavar="NAME",
        help="The column of ids; repeat it if several name an item together. Without a header, columns are "
        "1, 2, ...",
    ),
    _flag("--model-column", metavar="NAME", help="In a table with a row per item and model: who voted."),
    _flag(
        "--label-column",
        multiple=True,
        metavar="NAME",
        help="The column of labels or scores. All others are then left alone. Repeatable.",
    ),
    _flag("--no-id", is_flag=True, help="Match rows by their order."),
    _flag("--ignore", multiple=True, metavar="NAME", help="A column or model to leave out. Repeatable."),
    _flag(
        "--keep",
        multiple=True,
        metavar="NAME",
        help="A column, file or label to fuse despite its name. Repeatable.",
    ),
    _flag(
        "--case", type=click.Choice(CASES), help="Whether Cat and cat are one class (ignore) or two (keep)."
    ),
    _flag("--header/--no-header", default=None, help="Whether the first row names the columns."),
    _flag("--delimiter", metavar="CHAR", callback=_delimiter, help="A character, 'tab' or 'space'."),
    _flag("--encoding", metavar="NAME", callback=_encoding, help="For text that is not UTF-8 or UTF-16."),
)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Add the FILE arguments and the reading flags, which the command gets as one `ReadOptions`."""

    @functools.wraps(command)
    def collected(**flags: Any) -> None:
        given = {field.name: flags.pop(field.name) for field in fields(ReadOptions) if field.name in flags}
        if not flags["files"] and not (flags.get("load") and command.__name__ == "inspect"):
            raise click.UsageError("Missing argument 'FILE...'.")
        if given["no_id"] and (given["id_column"] or given["model_column"]):
            raise click.UsageError("--no-id contradicts --id-column and --model-column. Leave it out.")
        command(
            reading=ReadOptions(**given, command=click.get_current_context().meta.get(TYPED, "")), **flags
        )

    decorated: Callable[..., None] = collected
    for flag in reversed(_READING_FLAGS):
        decorated = flag(decorated)
    return click.argument("files", nargs=-1, metavar="FILE...")(decorated)
