"""Writing prediction files for tests, and seeing what is read from them."""

import warnings

import numpy as np
import pytest

from latefusion.errors import InputError
from latefusion.inputs.predictions import NO_VOTE
from latefusion.io.options import ReadOptions, Refusal, merged
from latefusion.io.reading import read_files


class Reading:
    """What `read_files` made of some files, in plain lists."""

    def __init__(self, paths, truth=None, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            loaded = read_files(list(map(str, paths)), ReadOptions(**options), truth=truth and str(truth))
        self.loaded, self.batch, self.truth = loaded, loaded.predictions, loaded.truth
        self.warnings = "\n".join(str(warning.message) for warning in caught)
        self.said = loaded.description
        self.ids = None if loaded.ids is None else loaded.ids.to_pylist()
        self.models = list(self.batch.layout.model_names)
        self.classes = self.batch.layout.classes.tolist()
        self.votes = [[None if k == NO_VOTE else self.classes[k] for k in row] for row in self.batch.votes]
        self.scores = None if self.batch.raw_scores is None else np.asarray(self.batch.raw_scores)

    @property
    def cast(self):
        """Each vote as (id, model, label)."""
        votes = zip(*self.batch.cast_votes(), strict=True)
        return {(self.ids[item], self.models[model], self.classes[label]) for item, model, label in votes}


def offered(paths, truth=None, **options):
    """The options of each reading that a refusal offers."""
    with pytest.raises(Refusal) as caught:
        Reading(paths, truth, **options)
    return list(caught.value.readings)


def readings(paths, truth=None, **options):
    """The files as they are read, or else as each offer of their refusal reads them."""
    try:
        return [Reading(paths, truth, **options)]
    except Refusal as refused:
        return [Reading(paths, truth, **merged(options, one)) for one in refused.readings]


def write(folder, **contents):
    """A .csv for each keyword. In text, " / " ends a line."""
    paths = []
    for stem, content in contents.items():
        paths.append(folder / f"{stem}.csv")
        data = content if isinstance(content, bytes) else (content.replace(" / ", "\n") + "\n").encode()
        paths[-1].write_bytes(data)
    return paths


def refusal(paths, truth=None, **options):
    with pytest.raises(InputError) as caught:
        Reading(paths, truth, **options, command="latefusion fuse FILES")
    return str(caught.value)


def write_scores(folder, scores, classes, ids=None, stem="m{}"):
    """One file for each model of (n, m, C) scores."""
    ids = ids or [f"item{item}" for item in range(len(scores))]
    tables = {
        stem.format(model): " / ".join(
            [",".join(["id", *classes])]
            + [",".join([name, *map(repr, row)]) for name, row in zip(ids, rows.tolist(), strict=True)]
        )
        for model, rows in enumerate(scores.transpose(1, 0, 2))
    }
    return write(folder, **tables)
