"""Running the commands in this process, and the files to run them on."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from latefusion.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
VOTES, TRUTH, SCORES = EXAMPLES / "votes.csv", EXAMPLES / "truth.csv", sorted(EXAMPLES.glob("scores/*.csv"))


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.stderr
    return result


def records(*arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments).stdout)))


def error(*arguments):
    result = run(*arguments, status=2)
    assert (result.stdout, result.stderr.count("Error: ")) == ("", 1)
    assert result.stderr.startswith("Error: ")
    return result.stderr


def write_labels(folder, labels, truth, names="abcdefgh"):
    pd.DataFrame(labels, columns=list(names)[: labels.shape[1]]).to_csv(
        folder / "votes.csv", index_label="id"
    )
    pd.Series(truth, name="label").to_csv(folder / "key.csv", index_label="id")
    return folder / "votes.csv", folder / "key.csv"


def write_tags(folder):
    """Three models' chances of the tags x, y and z for 80 items, and in key.csv the truth of 40."""
    rng = np.random.default_rng(0)
    truth = (rng.random((80, 3)) < 0.4).astype(int)
    pd.DataFrame(truth[:40], columns=list("xyz")).to_csv(folder / "key.csv", index_label="id")
    paths = [folder / f"{name}.csv" for name in "abc"]
    for path, noise in zip(paths, (1.5, 2, 3), strict=True):
        chances = 1 / (1 + np.exp(2 - 4 * truth + noise * rng.standard_normal(truth.shape)))
        pd.DataFrame(chances, columns=list("xyz")).to_csv(path, index_label="id")
    return paths, truth
