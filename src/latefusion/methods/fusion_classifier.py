"""Fitting scikit-learn classifiers and fusing them, as one classifier."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import check_cv
from sklearn.utils import Bunch, Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from latefusion.arrays import Array, Floats
from latefusion.errors import InputError, unknown_name
from latefusion.folds import draw_folds, fold_splits
from latefusion.inputs import labels
from latefusion.inputs.containers import as_array
from latefusion.inputs.predictions import NO_VOTE, Predictions
from latefusion.inputs.scores import from_scores
from latefusion.methods.asf import ASF
from latefusion.methods.building import build_method
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.common.option_checks import check_count
from latefusion.methods.common.tuning import Splits
from latefusion.methods.mean import Mean
from latefusion.methods.vote import MajorityVote

# These learn nothing from the scores, so need no out-of-fold ones.
FIXED_RULES = (ASF, MajorityVote, Mean)


class FusionClassifier(ClassifierMixin, BaseEstimator):
    """Fit several scikit-learn classifiers and fuse them, as `VotingClassifier` or `StackingClassifier` does.

    Each classifier is asked for `predict_proba`, else `decision_function`, else `predict`. The method learns
    from out-of-fold answers, and the classifiers are then fitted on all items. A method that cannot label
    new items, such as "rlf", fuses each batch that is passed to `predict` on its own.

    Parameters
    ----------
    estimators : (name, classifier) pairs. A classifier that is "drop" is left out.
    method : a method's name, or an estimator such as `HCMF(balance=True)`.
    views : each classifier's columns of X, as names, positions, a mask or a slice: a mapping by the
        classifiers' names, or a list in their order. A classifier without an entry gets all columns.
    cv : the number of stratified folds, a scikit-learn splitter, or a list of splits. "prefit" is
        the same as `prefit=True`.
    prefit : the classifiers are fitted already. Then `fit` should get items that they have not seen, and
        needs `y` only for a method that learns from true labels.
    n_jobs : how many classifiers are fitted at once.

    Attributes
    ----------
    estimators_ : the fitted classifiers.
    named_estimators_ : the same, by name.
    method_ : the fusion method, with whatever it learned, such as `weights_`.
    classes_ : the classes, in the order of the columns of `predict_proba`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> views = {"sepals": [0, 1], "petals": [2, 3]}
    >>> model = FusionClassifier([(name, GaussianNB()) for name in views], "stacking", views=views)
    >>> model.fit(X, y).predict(X[[0, 100]]).tolist()
    [0, 2]
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        method: Any = "auto",
        *,
        views: Mapping[str, Any] | Sequence[Any] | None = None,
        cv: Any = 5,
        prefit: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.method = method
        self.views = views
        self.cv = cv
        self.prefit = prefit
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, **fit_params: Any) -> Self:
        """Fit the classifiers and the method.

        Items of one of the `groups` stay in one fold. The classifiers get `fit_params`, such as
        `sample_weight`.
        """
        members, method = self._members(), build_method(self.method)
        method.check_options()
        if isinstance(method, Mean) and np.shape(method.weights) == (len(self.estimators),):
            method.weights = _without_dropped(method.weights, self._named())
        prefit = self.prefit or (isinstance(self.cv, str) and self.cv == "prefit")
        if y is not None:
            y = column_or_1d(y, warn=True)
            check_classification_targets(y)
        elif method.needs_truth or not prefit:
            raise InputError("FusionClassifier requires y to be passed, but the target y is None.")
        X, y, groups = indexable(X, y, None if groups is None else as_array(groups))
        views = {name: self._view(X, name) for name in members}
        if prefit:
            fitted = {name: _already_fitted(name, member) for name, member in members.items()}
            known = [as_array(member.classes_) for member in fitted.values()]
            _check_same_classes(dict(zip(fitted, known, strict=True)), y)
            classes = labels.union(known if y is None else [*known, np.unique(y)])
        else:
            jobs = (delayed(_fitted)(members[name], views[name], y, fit_params) for name in members)
            fitted, classes = dict(zip(members, Parallel(self.n_jobs)(jobs), strict=True)), np.unique(y)
        if method.labels_new_items:
            if prefit or isinstance(method, FIXED_RULES):
                method.fit(_predictions(fitted, views, classes), y, groups=groups)
            else:
                splits = self._splits(y, groups)
                rows = np.concatenate([held_out for _, held_out in splits])
                batch = self._out_of_fold(members, views, y, splits, classes, fit_params)
                method.fit(batch, y[rows], groups=None if groups is None else groups[rows])
        validate_data(self, X, skip_check_array=True)
        self.estimators_, self.named_estimators_ = list(fitted.values()), Bunch(**fitted)
        self.method_, self.classes_ = method, classes
        return self

    def predict(self, X: Any) -> Array:
        """Fused labels (n,)."""
        method, batch = self._prepared(X)
        return method.predict(batch)

    def predict_proba(self, X: Any) -> Floats:
        """Fused probabilities (n, C)."""
        method, batch = self._prepared(X)
        return method.predict_proba(batch)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options, and if `deep` each classifier's too, as NAME__OPTION."""
        params: dict[str, Any] = super().get_params(deep)
        for name, member in self._named().items() if deep else ():
            inner = member.get_params() if hasattr(member, "get_params") else {}
            params |= {name: member} | {f"{name}__{option}": value for option, value in inner.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set options, a classifier by its name, or a classifier's option as NAME__OPTION."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._named().keys():
            self.estimators = [(name, params.pop(name, member)) for name, member in self.estimators]
        super().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [
            get_tags(one).input_tags for one in self._named().values() if isinstance(one, BaseEstimator)
        ]
        tags.input_tags.allow_nan = all(accepts.allow_nan for accepts in inputs)
        tags.input_tags.sparse = all(accepts.sparse for accepts in inputs)
        return tags

    def _named(self) -> dict[str, Any]:
        try:
            return dict(self.estimators)
        except (TypeError, ValueError):  # scikit-learn leaves all complaints to `fit`
            return {}

    def _members(self) -> dict[str, Any]:
        named, reserved = self._named(), self.get_params(deep=False)
        members = {name: member for name, member in named.items() if member != "drop"}
        if not members or len(named) != len(self.estimators):
            raise InputError("estimators must be a list of (name, classifier) pairs, with distinct names.")
        for name, member in members.items():
            if not isinstance(name, str) or "__" in name or name in reserved:
                raise InputError(f"Rename the estimator {name!r}: use text without '__' that is no option.")
            is_regressor = (
                isinstance(member, BaseEstimator) and get_tags(member).estimator_type == "regressor"
            )
            if is_regressor or not hasattr(member, "predict"):
                raise InputError(f"The estimator {name!r} is not a classifier. Replace it, or drop it.")
        if isinstance(self.views, Mapping):
            for name in self.views.keys() - named.keys():
                raise InputError(f"In views: {unknown_name('estimator', name, named)}")
        elif self.views is not None and len(self.views) != len(named):
            raise InputError(f"views has {len(self.views)} entries for {len(named)} estimators. Match them.")
        return members

    def _view(self, X: Any, name: str) -> Any:
        views = {} if self.views is None else self.views
        by_name = views if isinstance(views, Mapping) else dict(zip(self._named(), views, strict=True))
        if (columns := by_name.get(name)) is None:
            return X
        try:
            table = np.asarray(X) if isinstance(X, list) else X
            return _safe_indexing(table, list(columns) if isinstance(columns, range) else columns, axis=1)
        except (ValueError, IndexError, KeyError) as error:
            raise InputError(f"X lacks the columns that views gives {name!r}: {error}") from None

    def _splits(self, y: Array, groups: Array | None) -> Splits:
        if groups is None or not isinstance(self.cv, Integral):
            splits = list(check_cv(self.cv, y, classifier=True).split(np.zeros(len(y)), y, groups))
        else:
            check_count("cv", self.cv, at_least=2)
            codes = np.unique(y, return_inverse=True)[1]
            splits = fold_splits(draw_folds(codes, int(self.cv), np.random.default_rng(0), groups))
        if groups is not None and (not splits or any(set(groups[a]) & set(groups[b]) for a, b in splits)):
            raise InputError(
                "These folds would put items of one group on both sides. Pass a number as cv, or a splitter "
                "such as GroupKFold, and at least two groups."
            )
        return splits

    def _out_of_fold(
        self,
        members: dict[str, Any],
        views: dict[str, Any],
        y: Array,
        splits: Splits,
        classes: Array,
        fit_params: dict[str, Any],
    ) -> Predictions:
        def held_out(name: str, train: Array, test: Array) -> Floats:
            params = {key: _rows_of(value, train, len(y)) for key, value in fit_params.items()}
            member = _fitted(members[name], _safe_indexing(views[name], train), y[train], params)
            return _scores(member, _safe_indexing(views[name], test), classes)

        parts = Parallel(self.n_jobs)(delayed(held_out)(name, *split) for name in members for split in splits)
        scores = np.concatenate(parts).reshape(len(members), -1, len(classes)).swapaxes(0, 1)
        return from_scores(scores, classes, tuple(members))

    def _prepared(self, X: Any) -> tuple[FusionMethod, Predictions]:
        check_is_fitted(self)
        views = {name: self._view(X, name) for name in self.named_estimators_}
        batch = _predictions(self.named_estimators_, views, self.classes_)
        validate_data(self, X, skip_check_array=True, reset=False)
        if self.method_.labels_new_items:
            return self.method_, batch
        graphs = {"features": list(views.values())} if self.method_.needs_graphs else {}
        return clone(self.method_).fit(batch, **graphs), batch


def _fitted(member: Any, X: Any, y: Array, fit_params: dict[str, Any]) -> Any:
    return clone(member).fit(X, y, **fit_params)


def _without_dropped(weights: Any, named: dict[str, Any]) -> Any:
    """As in `VotingClassifier`, a dropped classifier takes its weight with it."""
    kept = np.array([member != "drop" for member in named.values()])
    return weights if kept.all() or hasattr(weights, "keys") else np.asarray(weights)[kept]


def _already_fitted(name: str, member: Any) -> Any:
    if not hasattr(member, "classes_"):
        raise NotFittedError(
            f"prefit is set, but {name!r} is not fitted. Fit it first. Cross-validation and searches forget "
            "a fit, so there wrap it in sklearn.frozen.FrozenEstimator."
        )
    return member


def _check_same_classes(known: dict[str, Array], y: Array | None) -> None:
    """Classifiers that were fitted apart may have had their labels encoded apart. One may lack a class."""
    known = known if y is None else known | {"y": np.unique(y)}
    widest = max(known, key=lambda name: len(known[name]))
    for name, own in known.items():
        if NO_VOTE in labels.locate(own, known[widest]):
            raise InputError(
                f"{name!r} has the classes {labels.preview(own)}, and {widest!r} has "
                f"{labels.preview(known[widest])}. Classes are matched by value, so encode the labels alike."
            )


def _rows_of(value: Any, rows: Array, n_items: int) -> Any:
    return _safe_indexing(value, rows) if np.shape(value)[:1] == (n_items,) else value


def _predictions(members: Mapping[str, Any], views: dict[str, Any], classes: Array) -> Predictions:
    scores = [_scores(member, views[name], classes) for name, member in members.items()]
    return from_scores(np.stack(scores, axis=1), classes, tuple(members))


def _scores(member: Any, X: Any, classes: Array) -> Floats:
    """(n, C) in the order of `classes`. A class that the member never saw gets 0, or the lowest margin."""
    options = member.get_params() if hasattr(member, "get_params") else {}
    one_for_each_pair = "ovo" in [
        options[name] for name in options if name.endswith("decision_function_shape")
    ]
    if hasattr(member, "predict_proba"):
        own = np.asarray(member.predict_proba(X))
        lowest = np.zeros(len(own))
    elif hasattr(member, "decision_function") and not one_for_each_pair:
        own = np.asarray(member.decision_function(X))
        own = np.column_stack([-own / 2, own / 2]) if own.ndim == 1 else own
        lowest = own.min(axis=1)
    else:
        chosen = labels.locate(np.asarray(member.predict(X)).ravel(), classes)
        return (chosen[:, None] == np.arange(len(classes))).astype(np.float64)
    scores = np.repeat(lowest[:, None], len(classes), axis=1).astype(np.float64)
    positions = labels.locate(as_array(member.classes_), classes)
    scores[:, positions[positions != NO_VOTE]] = own[:, positions != NO_VOTE]
    return scores
