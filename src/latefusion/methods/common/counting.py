"""The base of a method that needs only co-occurrence counts, and so can be fitted in pieces."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from latefusion.arrays import Ints
from latefusion.errors import InputError
from latefusion.inputs import labels
from latefusion.inputs.matching import model_places
from latefusion.inputs.predictions import NO_VOTE, Layout, Predictions, relabel
from latefusion.methods.common.base import FusionMethod
from latefusion.solvers.hcmf.cooccurrence import add_counts, spread, used_columns

# The table of counts is square in the (model, class) pairs that hold a vote: 800 MB at this limit.
MAX_COLUMNS = 10_000


class CountingMethod(FusionMethod):
    """Counts add, so `partial_fit` and `merge` give exactly what one fit on all the items gives.

    A binary score between 0 and 1 is a probability until a later batch shows that its model gives logits,
    which moves its threshold. So binary models are counted twice: as read, then as logits.
    """

    _counts_votes = True

    columns_: Ints  # the sorted (model, class) pairs that hold a vote, each as model * C + class
    counts_: Ints  # square: the items on which each two of them both do
    n_items_: int  # with at least one vote
    votes_: Ints | None  # the counted votes themselves, if the method asks to keep them

    def _keeps_votes(self) -> bool:
        raise NotImplementedError

    def _forget_solution(self) -> None:
        """Drop whatever was derived from the counts."""
        raise NotImplementedError

    def partial_fit(self, predictions: Any, y: Any = None) -> Self:
        """Add items. This only counts them: the model is solved when it is next used."""
        self.check_options()
        batch = self._as_taken(self._read_more(predictions))
        votes = _counted_votes(batch)
        with self._all_or_nothing():
            models, classes = self._take_in(batch.layout, used_columns(votes, batch.n_classes))
            self._count(_moved_votes(votes, models, classes, self.layout_.n_classes))
        return self

    def merge(self, other: "CountingMethod") -> Self:
        """Add the items that `other` was fitted on, and return this model. Its own options apply."""
        self.check_options()
        if not isinstance(other, type(self)):
            raise InputError(
                f"Only another {type(self).__name__} can be merged in, not {type(other).__name__}."
            )
        other._check_fitted()
        if self._keeps_votes() and other.votes_ is None:
            raise InputError("This solver needs the votes themselves. Fit both models with the same solver.")
        with self._all_or_nothing():
            models, classes = self._take_in(other.layout_, other.columns_)
            n_classes = self.layout_.n_classes
            columns = _moved_columns(other.columns_, models, classes, n_classes)
            places = np.searchsorted(self.columns_, columns)
            self.counts_[np.ix_(places, places)] += other.counts_
            votes = None if other.votes_ is None else _moved_votes(other.votes_, models, classes, n_classes)
            self._record(other.n_items_, votes)
        return self

    def _count_afresh(self, batch: Predictions) -> None:
        votes = _counted_votes(batch)
        self._start(batch.layout, used_columns(votes, batch.n_classes))
        self._count(votes)

    def _in_force(self) -> tuple[Ints, Ints]:
        """The places in `columns_` that the models' present reading selects, and their columns of L."""
        counted_model, voted_class = np.divmod(self.columns_, self.layout_.n_classes)
        model = counted_model % self.layout_.n_models
        places = np.flatnonzero(self._readings()[model] == counted_model)
        columns = (model * self.layout_.n_classes + voted_class)[places]
        order = np.argsort(columns)
        return places[order], columns[order]

    def _readings(self) -> Ints:
        """(m,): the counted model that stands for each model."""
        as_logits = ~self.layout_.is_probability & (self.layout_.kind == "binary")
        return np.arange(self.layout_.n_models) + self.layout_.n_models * as_logits

    def _read_more(self, predictions: Any) -> Predictions:
        if hasattr(self, "layout_") and self.layout_.kind != "scores":
            try:
                return self._parse_new(predictions)
            except InputError:
                pass  # the batch may hold logits or new classes; if it is at fault, that shows again below
        return self._parse(predictions)

    def _start(self, layout: Layout, columns: Ints) -> None:
        _check_size(len(columns))
        self.layout_, self.columns_, self.n_items_ = layout, columns, 0
        self.counts_ = np.zeros((len(columns), len(columns)), np.int64)
        self.votes_ = None

    def _take_in(self, layout: Layout, columns: Ints) -> tuple[Ints, Ints]:
        """Make room for another layout's columns. Gives the new places of its counted models and classes."""
        if not hasattr(self, "layout_"):
            from latefusion.inputs.containers import check_classes  # pandas, which a plain fit does without

            named = layout.classes if self.classes is None else check_classes(self.classes)
            self._start(replace(layout, classes=named), columns[:0])
        if self._keeps_votes() and self.n_items_ and self.votes_ is None:
            raise InputError("The solver has changed since the fit, which kept no votes. Call fit again.")
        own, m = self.layout_, self.layout_.n_models
        theirs = np.argsort(model_places(layout.model_names, layout.n_models, own))
        if len(theirs) != m:
            raise InputError(f"The fit had {m} models, but these items have {len(theirs)}. Add them all.")
        joint = _joined(own, replace(layout, is_probability=layout.is_probability[theirs]), self.classes)
        counted = np.concatenate([theirs, theirs + m]) if joint.kind == "binary" else theirs
        models, classes = np.argsort(counted), labels.locate(layout.classes, joint.classes)
        unmoved, own_classes = np.arange(len(models)), labels.locate(own.classes, joint.classes)
        own_columns = _moved_columns(self.columns_, unmoved, own_classes, joint.n_classes)
        every = np.union1d(own_columns, _moved_columns(columns, models, classes, joint.n_classes))
        _check_size(len(every))
        # Always a new table, so that the old one stands if adding to it fails.
        same = np.array_equal(every, own_columns)
        self.counts_ = self.counts_.copy() if same else spread(self.counts_, own_columns, every)
        if self.votes_ is not None:
            self.votes_ = relabel(self.votes_, own_classes, joint.n_classes)
        self.layout_, self.columns_ = joint, every
        return models, classes

    def _count(self, votes: Ints) -> None:
        self._record(add_counts(self.counts_, votes, self.layout_.n_classes, self.columns_), votes)

    def _record(self, n_items: int, votes: Ints | None) -> None:
        if votes is None or not self._keeps_votes():
            self.votes_ = None
        else:
            self.votes_ = np.concatenate([votes] if self.votes_ is None else [self.votes_, votes])
        self.n_items_ += n_items
        places, columns = self._in_force()
        n_classes = self.layout_.n_classes
        totals = np.bincount(columns % n_classes, self.counts_.diagonal()[places], n_classes)
        self.class_votes_ = totals.astype(np.int64)
        self._forget_solution()


def _counted_votes(batch: Predictions) -> Ints:
    if batch.layout.kind != "binary" or batch.raw_scores is None:
        return batch.votes
    positive = batch.raw_scores[..., 1]
    as_logits = np.select([positive > 0, positive < 0], [1, 0], NO_VOTE).astype(batch.votes.dtype)
    return np.concatenate([batch.votes, as_logits], axis=1)


def _joined(first: Layout, second: Layout, named_classes: Any) -> Layout:
    """The layout of both sets of items together. Scores that meet bare labels count as labels."""
    if (first.kind == "binary") != (second.kind == "binary"):
        raise InputError("Binary scores cannot be joined with predictions of another form. Pass one form.")
    strangers = second.classes[labels.locate(second.classes, first.classes) == NO_VOTE]
    kind = first.kind if first.kind == second.kind else "labels"
    if kind != "labels" and (len(strangers) or first.n_classes != second.n_classes):
        raise InputError(
            f"The fit had scores for {labels.preview(first.classes)}, but these are for "
            f"{labels.preview(second.classes)}. Pass scores for the same classes."
        )
    if len(strangers) and named_classes is not None:
        raise InputError(f"classes does not name {labels.preview(strangers)}. Add them, and fit again.")
    turned = first.is_probability & ~second.is_probability
    return replace(
        first,
        kind=kind,
        classes=labels.union([first.classes, strangers]) if len(strangers) else first.classes,
        is_probability=first.is_probability & second.is_probability,
        model_names=first.model_names or second.model_names,
        score_types=first.score_types and tuple(np.where(turned, "logit", first.score_types).tolist()),
    )


def _moved_columns(columns: Ints, models: Ints, classes: Ints, n_classes: int) -> Ints:
    model, voted_class = np.divmod(columns, len(classes))
    return models[model] * n_classes + classes[voted_class]


def _moved_votes(votes: Ints, models: Ints, classes: Ints, n_classes: int) -> Ints:
    return relabel(votes[:, np.argsort(models)], classes, n_classes)


def _check_size(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The votes fall on {n_columns:,} pairs of a model and a class, and this method takes at most "
            f"{MAX_COLUMNS:,}. Use auto or vote, or fewer models."
        )
