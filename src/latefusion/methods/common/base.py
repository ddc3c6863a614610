"""What every estimator shares: an all-or-nothing fit, reading input, deciding labels, and saving.

True labels need pandas, which a fit without them does not, so their module is imported on use.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from latefusion.arrays import Array, Floats, Ints
from latefusion.errors import InputError, warn
from latefusion.inputs import labels
from latefusion.inputs.matching import with_classes
from latefusion.inputs.parsing import parse, parse_like
from latefusion.inputs.predictions import NO_VOTE, Predictions, row_chunks
from latefusion.methods.common import model_files, plain_arrays
from latefusion.methods.common.decision import best_classes, best_entries, uphold_unanimity
from latefusion.methods.common.estimator import Estimator
from latefusion.methods.common.tuning import Answer, Merit, Validation
from latefusion.methods.table import METHODS, NEEDS, name_of
from latefusion.score_rows import shares


@dataclass(kw_only=True, eq=False, repr=False)
class FusionMethod(Estimator):
    """The base of every method, and of your own: a scikit-learn classifier whose input is predictions.

    `predictions` is labels (n, m) of any type, scores (n, m, C), one positive-class score per binary
    model (n, m), a mapping of model names to arrays, or what `from_long` gives. None, NaN, a row of
    NaN and the value `missing` are missing votes. No method overturns a unanimous vote, and a tie goes to
    the class with most votes in the fit, then to the first in `classes_`.

    A subclass stores its options in its constructor, and writes `transform(scores)`, from (n, m, C) to
    (n, C). If it learns, it also writes `fit(scores, y=None)`. Both get all the items in one checked array,
    of up to 1,000 million scores. There a label is a one-hot row, a missing vote is zeros, a binary
    probability p is [1 - p, p] and a margin [-p / 2, p / 2]; `y` holds column numbers. A higher fused score
    is better, and -inf rules a class out. `predict_proba` divides each row by its sum, or takes its softmax
    if it has a negative score.

    `save` writes the attributes that end in `_`: arrays, numbers, text, and lists and dicts of them. If
    one is annotated in the class, `load` refuses a file that lacks it. Four class attributes declare needs:
    `needs_truth`; `needs_scores`, if bare labels will not do; `needs_graphs`, if `fit` takes each view's
    `features=` or `distances=`; and `labels_new_items = False`, if it answers only for the fitted items.

    Parameters
    ----------
    classes : the names of the score columns, or every label in the order wanted.
    missing : one more value that stands for no vote. An item on which nobody voted gets it as its label.
    score_type : what the numbers are, where they cannot say: "probability", "percent", "logit" (also for
        margins), "log-probability" or "loss".

    Examples
    --------
    >>> import numpy as np
    >>> class Median(FusionMethod):
    ...     def transform(self, scores):
    ...         return np.median(scores, axis=1)
    >>> Median(classes=["no", "yes"]).fit_predict([[0.9, 0.6, 0.1], [0.2, 0.4, 0.9]]).tolist()
    ['yes', 'no']
    """

    needs_scores = False
    needs_truth = False  # fit(predictions, y)
    needs_graphs = False  # fit(..., features=, distances=), with one array for each view
    labels_new_items = True
    # Its chunks may be sparse. At prediction they may also end in new workers, each to count as typical.
    takes_sparse_votes: ClassVar[bool] = False
    _reads_unlabelled: ClassVar[bool] = False  # `_fit` also gets the items whose truth is NO_VOTE
    _counts_votes = False  # it reads each model's best class, and equal scores have none

    # The library's methods are dataclasses too, and so add their options to these.
    classes: Any = None
    missing: Any = None
    score_type: str | None = None

    # An annotation that ends in `_` declares learned state, which a saved file must hold.
    class_votes_: Ints = field(init=False, repr=False, compare=False)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if line := METHODS.get(name_of(cls)):
            for need in NEEDS:
                setattr(cls, need, getattr(line, need))
        if cls._fuse is FusionMethod._fuse:
            plain_arrays.check_calls(cls, FusionMethod)

    # The library's own methods have a line in table.py, and write these in place of `fit` and `transform`.
    # They work through `Predictions` in chunks, so memory stays small. weighting.py is a short example.

    def _search(self, batch: Predictions, truth: Ints, validation: Validation) -> dict[str, Any]:
        """The options that do best on these labelled items: see `tuning.search`."""
        return {}

    def _fit(self, batch: Predictions, truth: Ints | None) -> None:
        """Learn from `batch`. A method that needs `truth` also gets what `_search` chose, as keywords."""

    def _fuse(self, chunk: Predictions) -> Floats:
        """A new (n, C) array of fused scores, each row depending on its own item alone.

        A method that cannot label new items gets all the fitted ones at once.
        """
        return plain_arrays.transform(self, chunk)

    def _to_probabilities(self, fused: Floats) -> Floats:
        """Fused scores as rows that sum to one, in the same order."""
        return plain_arrays.probabilities(fused) if plain_arrays.is_plain(self.transform) else shares(fused)

    def _settled(self, items: Predictions) -> Ints:
        """The class of each item that needs no fusing, or NO_VOTE."""
        return items.unanimous()

    def check_options(self) -> None:
        """Raise `InputError` for an option that no data could make valid. `fit` calls it."""

    @property
    def n_features_in_(self) -> int:
        """The number of models."""
        self._check_fitted()
        return self.layout_.n_models

    def fit(
        self,
        predictions: Any,
        y: Any = None,
        *,
        groups: Any = None,
        folds: Any = None,
        metric: Merit | None = None,
        **graphs: Any,
    ) -> Self:
        """Learn how to fuse. Only supervised methods read `y`, where None or NaN is an unlabelled item.

        A method with a grid chooses from it as `tune` does, by `groups`, `folds` and `metric`.
        A fit that is refused or interrupted leaves the model as it was.
        """
        if plain_arrays.is_inside(self):
            return self
        if graphs and not self.needs_graphs:
            raise InputError(f"{name_of(type(self))} does not take {' or '.join(graphs)}. Leave it out.")
        with self._all_or_nothing():
            self._forget()
            batch, truth = self._checked(predictions, y)
            labelled, chosen = self._prepare(batch, truth, groups, folds, metric)
            if truth is not None and not self._reads_unlabelled:
                batch, truth = labelled, truth[truth != NO_VOTE]
            learn: Any = plain_arrays.own_fit(self) or self._fit
            learn(batch, truth, **chosen, **graphs)
        return self

    def tune(
        self, predictions: Any, y: Any, *, groups: Any = None, folds: Any = None, metric: Merit | None = None
    ) -> dict[str, Any]:
        """The best value of each option that is a grid, for `set_params`. The model is not changed.

        Five folds are drawn, which keep each of the items' `groups` whole, unless `folds` gives each item's
        fold. The highest `metric(truth, labels, probabilities, scores)` wins, or else the highest accuracy.
        """
        if y is None:
            raise InputError("Tuning needs true labels: call tune(predictions, y).")
        batch, truth = self._checked(predictions, y, with_truth=True)
        return copy(self)._prepare(batch, truth, groups, folds, metric)[1]

    def predict(self, predictions: Any) -> Array:
        """Fused labels (n,), in the caller's own label type. An item without a vote gets `missing`."""
        return self._decide(predictions, confident=False)[0]

    def predict_with_confidence(self, predictions: Any) -> tuple[Array, Floats]:
        """Fused labels (n,) and each one's probability (n,), without holding an (n, C) array."""
        return self._decide(predictions, confident=True)

    def transform(self, predictions: Any) -> Floats:
        """Fused scores (n, C)."""
        return self._collect(predictions, as_probabilities=False)

    def predict_proba(self, predictions: Any) -> Floats:
        """Fused scores as probabilities (n, C)."""
        return self._collect(predictions, as_probabilities=True)

    def fit_predict(self, predictions: Any, y: Any = None, **fit_options: Any) -> Array:
        """`fit`, then `predict` on the same items."""
        batch = self._parse(predictions)
        return self.fit(batch, y, **fit_options).predict(batch)

    def fit_transform(self, predictions: Any, y: Any = None, **fit_options: Any) -> Floats:
        """`fit`, then `transform` on the same items."""
        batch = self._parse(predictions)
        return self.fit(batch, y, **fit_options).transform(batch)

    def score(self, predictions: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, from 0 to 1, on the items whose `y` is known. An item without a vote is wrong."""
        from latefusion.inputs.truth import parse_truth

        batch = self._parse_new(predictions)
        # Numbered score columns that `y` does not name would count right answers as wrong.
        fixed = batch.has_scores and self.classes is None
        known, truth = parse_truth(y, batch, missing=self.missing, fixed_classes=fixed)
        right = labels.locate(self.predict(batch), known.layout.classes) == truth
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(right, weights=weights * (truth != NO_VOTE)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as arrays with a format version. `latefusion.load` reads it."""
        state = self.learned_state()
        model_files.write_model(path, name_of(type(self)), model_files.options_of(self), state)

    def learned_state(self) -> dict[str, Any]:
        """What `save` writes beside the options: arrays, numbers, text, and lists and dicts of them."""
        self._check_fitted()
        return model_files.state_of(self)

    def restore(self, state: dict[str, Any]) -> Self:
        """Take over a `learned_state`. One that is incomplete is refused."""
        with self._all_or_nothing():
            self._forget()
            self.__dict__.update(state)
            model_files.check_state(self)
            if self._fuses_in_chunks():  # one item shows a part that is lost, or of the wrong shape
                self._fuse(Predictions.example(self.layout_))
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Lets a pipeline pass frames between its steps. `transform` itself always gives an array."""
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = not self.needs_scores
        tags.target_tags.required = self.needs_truth
        tags.transformer_tags = TransformerTags()
        return tags

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo the block's assignments if it fails. It must not change a learned array in place."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _forget(self) -> None:
        self.__dict__ = {name: value for name, value in vars(self).items() if not model_files.is_state(name)}

    def _parse(self, predictions: Any) -> Predictions:
        return parse(predictions, classes=self.classes, missing=self.missing, score_type=self.score_type)

    def _parse_new(self, predictions: Any) -> Predictions:
        self._check_fitted()
        return parse_like(predictions, self.layout_, missing=self.missing, score_type=self.score_type)

    def _prepare(
        self, batch: Predictions, truth: Ints | None, groups: Any, folds: Any, metric: Merit | None
    ) -> tuple[Predictions, dict[str, Any]]:
        """Learn what every method does. Gives the labelled items, and the options that do best on them."""
        labelled = batch if truth is None or (truth != NO_VOTE).all() else batch[truth != NO_VOTE]
        self.layout_, self.class_votes_ = batch.layout, labelled.class_votes()
        if not self.class_votes_.any():
            raise InputError("Every vote is missing, so there is nothing to fuse.")
        if truth is None:
            return labelled, {}
        from latefusion.inputs.truth import per_item

        validation = Validation(per_item(groups, batch, "groups"), per_item(folds, batch, "folds"), metric)
        return labelled, self._search(labelled, truth[truth != NO_VOTE], validation[truth != NO_VOTE])

    def _answer(self, fused: Floats, items: Predictions) -> Answer:
        """What `predict`, `predict_proba` and `transform` make of these fused scores."""
        settled = self._settled(items)
        fused = uphold_unanimity(fused, settled)
        best = np.where(settled == NO_VOTE, best_classes(fused, self.class_votes_), settled)
        return Answer(best, self._to_probabilities(fused), fused)

    def _checked(
        self, predictions: Any, y: Any, *, with_truth: bool = False
    ) -> tuple[Predictions, Ints | None]:
        """All the items, and their true classes if the method needs them. The model is not changed."""
        self.check_options()
        name, batch = name_of(type(self)), self._parse(predictions)
        if self.needs_scores and not batch.has_scores:
            raise InputError(
                f"{name} needs scores, but these are bare labels. Pass scores (items, models, classes), "
                "or use a method that takes labels, such as auto or vote."
            )
        truth = None
        if self.needs_truth and y is None:
            raise InputError(f"{name} learns from true labels: call fit(predictions, y).")
        if y is not None:
            from latefusion.inputs.truth import check_column_numbers, parse_truth

            if self.needs_truth or with_truth:
                fixed = batch.has_scores or self.classes is not None
                batch, truth = parse_truth(y, batch, missing=self.missing, fixed_classes=fixed)
            elif batch.has_scores and self.classes is None:
                check_column_numbers(y, batch)
        return self._as_taken(batch), truth

    def _as_taken(self, batch: Predictions) -> Predictions:
        """Dense unless the method takes sparse votes, and with no vote that it would misread."""
        if self._counts_votes and batch.has_scores and (even := batch.undecided()).any():
            return replace(batch, votes=np.where(even, NO_VOTE, batch.votes))
        return batch if self.takes_sparse_votes else batch.dense()

    def _read(self, predictions: Any) -> tuple[Predictions, Predictions]:
        """New items as the method takes them, over the fitted classes, and the same with every vote."""
        whole = self._parse_new(predictions)
        if newcomers := (whole.layout.model_names or ())[self.layout_.n_models :]:
            fact = f"The fit never saw the votes of {labels.preview(np.array(newcomers))}."
            if not self.takes_sparse_votes:
                raise InputError(f"{fact} Leave them out, fit again, or use auto, which takes new workers.")
            warn(f"{fact} Each counts as a typical model.")
        batch = self._as_taken(whole)
        if whole.n_classes == self.layout_.n_classes:
            return batch, whole if whole.has_scores else batch
        unseen = whole.layout.classes[self.layout_.n_classes :]
        warn(
            f"The fit never saw {labels.preview(unseen)}. Such a label is predicted only where it wins a "
            "plain vote, and has no score column. Name every class with classes= at the fit."
        )
        return with_classes(batch, self.classes_), batch

    def _fuses_in_chunks(self) -> bool:
        return self.labels_new_items and type(self)._fuse is not FusionMethod._fuse

    def _fused_chunks(self, batch: Predictions) -> Iterator[tuple[slice, Predictions, Floats]]:
        for rows, chunk in batch.chunks() if self._fuses_in_chunks() else [(slice(None), batch)]:
            yield rows, chunk, self._fuse(chunk)

    def _collect(self, predictions: Any, *, as_probabilities: bool) -> Floats:
        batch, _ = self._read(predictions)
        result = np.empty((len(batch), batch.n_classes))
        for rows, chunk, fused in self._fused_chunks(batch):
            fused = uphold_unanimity(fused, self._settled(chunk))
            result[rows] = self._to_probabilities(fused) if as_probabilities else fused
        return result

    def _choose(self, items: Predictions) -> tuple[Ints, Floats]:
        """Each item's best class and its probability. Override it to do without (n, C) arrays."""
        best, confidence = np.empty(len(items), np.intp), np.empty(len(items))
        for rows, _, fused in self._fused_chunks(items):
            best[rows] = best_classes(fused, self.class_votes_)
            confidence[rows] = self._to_probabilities(fused)[np.arange(len(fused)), best[rows]]
        return best, confidence

    def _decide(self, predictions: Any, *, confident: bool) -> tuple[Array, Floats]:
        batch, whole = self._read(predictions)
        chosen = np.empty(len(batch), whole.layout.classes.dtype)
        confidence = np.empty(len(batch) if confident else 0)
        in_chunks, unvoted = self._fuses_in_chunks(), np.zeros(len(batch), bool)
        for rows in row_chunks(len(batch), batch.item_width) if in_chunks else [slice(None)]:
            run = batch[rows]
            best = self._settled(run).astype(np.intp)
            contested = np.flatnonzero(best == NO_VOTE)
            if confident or not in_chunks:
                choices, probabilities = self._choose(run)
                best[contested] = choices[contested]
            else:  # good models agree on most items, and those need no fusing
                probabilities = np.empty(len(run))
                width = batch.item_width * (batch.n_classes if batch.has_scores else 1)
                for part in row_chunks(len(contested), width):
                    best[contested[part]] = self._choose(run[contested[part]])[0]
            if whole is not batch:
                run = whole[rows]
                leaders, backers = best_entries(run.sparse_tally(), np.zeros(run.n_classes, np.intp))
                unseen = leaders >= batch.n_classes
                best[unseen] = leaders[unseen]
                probabilities[unseen] = backers[unseen] / run.item_votes()[unseen]
            chosen[rows] = whole.layout.classes[best]
            if confident:
                confidence[rows] = probabilities
            if len(contested):
                unvoted[rows] = run.item_votes() == 0
        if confident:
            confidence[unvoted] = 0
        return labels.with_blanks(chosen, unvoted, self.missing), confidence
