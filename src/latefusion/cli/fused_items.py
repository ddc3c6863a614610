"""What `auto` makes of the predictions without true labels, whatever the task."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from latefusion.api import make_estimator
from latefusion.arrays import Floats, Ints
from latefusion.evaluation.few_labels import DoubtGroups
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import Predictions
from latefusion.methods.auto import Auto


@dataclass(frozen=True)
class FusedItems:
    batch: Predictions  # with several labels an item, each of its classes is a yes-or-no item here
    model: Auto
    labels: Ints  # class positions
    confidence: Floats
    groups: DoubtGroups  # of the items as they were read


def fuse_items(read: Predictions, task: str) -> FusedItems:
    batch = _yes_or_no_items(read) if task == "multilabel" else read
    model = Auto().fit(batch)
    decider = make_estimator("auto", task).fit(batch) if task == "ordinal" else model
    labels, confidence = decider.predict_with_confidence(batch)
    # An item with several labels is as sure as all of them together.
    groups = DoubtGroups(confidence.reshape(len(read), -1).prod(axis=1), read.item_votes() > 0)
    return FusedItems(batch, model, pd.Index(batch.layout.classes).get_indexer(labels), confidence, groups)


def _yes_or_no_items(batch: Predictions) -> Predictions:
    scores = np.asarray(batch.raw_scores, np.float32)
    chances = np.where(batch.layout.is_probability[:, None], scores, expit(scores))
    yes = chances.transpose(0, 2, 1).reshape(-1, batch.n_models)
    return parse(np.stack([1 - yes, yes], axis=2), classes=["no", "yes"], check=False)
