"""The commands, their flags and their help."""

import gc
import math
import sys
from importlib import import_module
from typing import Any

import click

from latefusion import __version__
from latefusion.cli.flags import Command, reads_files
from latefusion.cli.terminal import Terminal
from latefusion.methods.table import METHODS, Method


def _method_line(method: Method) -> str:
    needs = {
        "needs scores": method.needs_scores,
        "needs --truth": method.needs_truth,
        "cannot be saved": not method.labels_new_items,
    }
    return f"  {method.name:<13} {', '.join(need for need, holds in needs.items() if holds)}".rstrip()


def _seconds(_: click.Context, __: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and math.isnan(seconds):
        raise click.BadParameter("give a number of seconds.")
    return seconds


METHOD_LIST = "\b\nMethods:\n" + "\n".join(_method_line(m) for m in METHODS.values() if not m.needs_graphs)
truth_column = click.option(
    "--truth-column", metavar="NAME", help="The column of true labels, in the --truth file or in a FILE."
)
quiet = click.option(
    "-q", "--quiet", is_flag=True, help="Print no progress or notes, only warnings and errors."
)
time_limit = click.option(
    "--time-limit",
    type=click.FloatRange(0, 1e7, min_open=True),
    callback=_seconds,
    metavar="SECONDS",
    help="Stop a method after this long, and show the times. Without it, only the input's size decides "
    "which methods are skipped.",
)


def _run(module: str, flags: dict[str, Any]) -> None:
    with Terminal(flags.pop("quiet")) as terminal:
        if (name := f"{__package__}.{module}") not in sys.modules:
            # Importing makes many objects and no garbage. Searching them, now and at exit, only costs time.
            gc.disable()
            import_module(name)
            gc.freeze()
            gc.enable()
        sys.modules[name].run(terminal, **flags)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="latefusion")
def main() -> None:
    """Combine several classifiers' predictions on the same items into one better answer.

    \b
    A FILE is CSV, TSV, Parquet, JSON, Excel, MATLAB, .npy, .npz or LIBLINEAR's output:
      a label column per model        id,resnet,vit,svm
      one model's labels              id,label
      one model's class scores        id,cat,dog,fox
      a row per item and model        item,model,label

    Rows are matched by id, and score columns by class. An empty cell is a missing vote. A model goes by
    its column or its file; NAME=FILE renames it. Bad input exits with status 2.
    """


@main.command(cls=Command, epilog=METHOD_LIST)
@click.option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .csv.gz or .parquet.  [default: stdout]")
@click.option(
    "-m",
    "--method",
    metavar="NAME",
    help="One of the methods below.  [default: auto; with --truth, stacking]",
)
@click.option(
    "--option", "options", multiple=True, metavar="NAME=VALUE", help="An option of the method. Repeatable."
)
@click.option(
    "--truth", metavar="FILE", help="True labels of some items, to learn from. They come out as given."
)
@truth_column
@click.option(
    "--out-of-fold",
    is_flag=True,
    help="Give each labelled item the answer of a fit that did not see its label.",
)
@click.option(
    "--probabilities",
    is_flag=True,
    help="Write a column for each class, named as in the input. Those of labelled items are out of fold.",
)
@click.option("--details", is_flag=True, help="Add the columns votes, runner_up and runner_up_confidence.")
@click.option("--save", metavar="MODEL", help="Also save the fitted model.")
@click.option("--load", metavar="MODEL", help="Apply a saved model, and fit nothing.")
@quiet
@reads_files
def fuse(**flags: Any) -> None:
    """Write each item's fused label: id,label,confidence.

    \b
    Examples:
      latefusion fuse votes.csv
      latefusion fuse votes.csv --truth some_labels.csv
      latefusion fuse submissions/*.csv --probabilities -o blend.csv
      latefusion fuse scores/*.csv -o fused.csv --save model.npz
      latefusion fuse new/*.csv --load model.npz
      latefusion fuse votes.csv --method hcmf --option post=ave
    """
    _run("fusing", flags)


@main.command(cls=Command, epilog=METHOD_LIST)
@click.option("--truth", metavar="FILE", help="True labels.  [default: those among the FILEs]")
@truth_column
@click.option(
    "-m", "--method", "methods", multiple=True, metavar="NAME", help="Only this method. Repeatable."
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="accuracy, balanced_accuracy, macro_f1, log_loss, auc, map or mae. Repeatable; the first ranks.  "
    "[default: accuracy; map for multilabel; mae for ordinal]",
)
@time_limit
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Also write a page as .html, or the table as .csv, .tsv or .parquet.",
)
@quiet
@reads_files
def compare(**flags: Any) -> None:
    """Rank the methods on true labels.

    Each gets a 95% interval, and a paired test against the best. Methods that learn from true labels are
    cross-validated. If the file of true labels has a column headed group, patient, subject or speaker, each
    group stays in one fold, and intervals and tests count groups.

    \b
    Examples:
      latefusion compare scores/*.csv --truth truth.csv
      latefusion compare scores/*.csv --truth truth.csv --metric auc --metric log_loss -o page.html
    """
    _run("comparing", flags)


@main.command(cls=Command)
@click.option("--truth", metavar="FILE", help="True labels of some items, to correct the ratings.")
@truth_column
@click.option(
    "--next",
    "n_next",
    type=click.IntRange(1),
    metavar="N",
    help="Write only the N items to label next, as a table to fill in and pass as --truth.",
)
@click.option(
    "--top",
    type=click.IntRange(0),
    metavar="N",
    help="Disputed items to list.  [default: 5; on a page, 20]",
)
@click.option("--load", metavar="MODEL", help="Show what a saved model holds, and read no FILE.")
@time_limit
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Also write a page as .html, or the models' table as .csv, .tsv or .parquet.",
)
@quiet
@reads_files
def inspect(**flags: Any) -> None:
    """Rate the models, with no true labels or a few.

    Lists each model's estimated accuracy and weight, the models that are copies, constant, inverted or
    no better than chance, and the most disputed items. True labels correct the estimates, and give the fused
    accuracy with a 95% interval.

    \b
    Examples:
      latefusion inspect votes.csv -o page.html
      latefusion inspect votes.csv --next 50 -o to_label.csv
      latefusion inspect votes.csv --truth to_label.csv
      latefusion inspect --load model.npz
    """
    _run("inspecting", flags)


class PassesArguments(click.Command):
    """Reads no flag but a leading --help, so that the rest arrives as it was typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args[:1] in (["-h"], ["--help"]) else ["--", *args])


@main.command(cls=PassesArguments)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the benchmark workflow in this folder.

    ARGUMENTS are Snakemake's own; `snakemake --help` lists them. A target is a suite, such as demo,
    compact, arena or paper, or one file under results/. It needs the `pipeline` extra.

    \b
    Examples:
      latefusion run demo --cores 2
      latefusion run mine --cores 2 --configfile mine.yaml
      latefusion run paper --profile slurm
    """
    with Terminal():
        from latefusion.cli.run import run as run_workflow

        run_workflow(arguments)
