import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulate import noisy_labels
from sklearn.exceptions import ConvergenceWarning

from latefusion import DawidSkene, InputError, MajorityVote
from latefusion.solvers.baselines import confusion


def literal_em(votes, n_classes, rounds):
    """The 1979 paper's products, on a dense (item, model, vote) array. -1 is no vote."""
    said = (votes[..., None] == np.arange(n_classes)).astype(float)
    posterior = said.sum(axis=1) / said.sum(axis=(1, 2))[:, None]
    for _ in range(rounds + 1):
        rates = np.einsum("ic,ijv->jcv", posterior, said)
        rates /= rates.sum(axis=2, keepdims=True)
        posterior = posterior.mean(axis=0) * (rates[None] ** said[:, :, None, :]).prod(axis=(1, 3))
        posterior /= posterior.sum(axis=1, keepdims=True)
    return posterior


@pytest.mark.parametrize("chunk", [None, 16])
@pytest.mark.parametrize("seed", range(3))
def test_each_round_is_the_literal_one(seed, chunk, monkeypatch):
    if chunk:
        runs = lambda n, *_: (slice(at, at + chunk) for at in range(0, n, chunk))  # noqa: E731
        monkeypatch.setattr(confusion, "row_chunks", runs)
    votes, _ = noisy_labels(400, (0.5, 0.6, 0.7, 0.8, 0.6), 3, seed, prior=(0.6, 0.3, 0.1))
    votes[:, 1:][np.random.default_rng(seed).random((400, 4)) < 0.3] = -1
    with pytest.warns(ConvergenceWarning, match="5 rounds"):
        model = DawidSkene(tol=1e-12, max_iter=5, missing=-1).fit(votes)
    assert model.n_iter_ == 5
    assert_allclose(model.predict_proba(votes), literal_em(votes, 3, 5), atol=1e-5)


def test_planted_confusions_and_class_sizes_are_recovered():
    votes, _ = noisy_labels(8000, (0.8, 0.8, 0.7, 0.9), 3, prior=(0.5, 0.3, 0.2))
    votes[:, 3] = (votes[:, 3] + 1) % 3
    model = DawidSkene().fit(votes)
    assert_allclose(np.exp(model.log_prior_), (0.5, 0.3, 0.2), atol=0.02)
    assert_allclose(np.exp(model.log_confusion_[3]), 0.05 + 0.85 * np.roll(np.eye(3), 1, axis=0), atol=0.03)


def test_one_expert_among_poor_voters_beats_the_vote():
    votes, truth = noisy_labels(1000, (0.95, 0.5, 0.5, 0.5, 0.5))
    assert (DawidSkene().fit_predict(votes) == truth).mean() > 0.93
    assert (MajorityVote().fit_predict(votes) == truth).mean() < 0.88


def test_two_thousand_voters_do_not_underflow():
    votes, truth = noisy_labels(30, (0.5,) * 2000)
    assert_allclose(DawidSkene().fit_transform(votes), np.eye(4)[truth], atol=1e-9)


def test_a_pattern_that_the_fit_never_saw_gets_probabilities():
    model = DawidSkene().fit([[0, 0, 0], [1, 1, 1], [2, 2, 2]])
    assert model.predict([[0, 1, 1]]).tolist() == [1]


def test_a_table_too_large_to_hold_is_refused_only_when_asked_for():
    model = DawidSkene(classes=range(1000)).fit(np.zeros((5, 51), int))
    assert model.predict(np.zeros((1, 51), int)).tolist() == [0]
    with pytest.raises(AttributeError, match="past its limit"):
        _ = model.log_confusion_


def test_keeping_only_the_reached_cells_changes_little(monkeypatch):
    votes, _ = noisy_labels(1500, (0.6, 0.7, 0.8, 0.7, 0.9, 0.6), 6)
    full = DawidSkene().fit(votes)
    monkeypatch.setattr(confusion, "FEW_CLASSES", 0)
    monkeypatch.setattr(confusion, "SMALL_ROUND", 0)
    reached = DawidSkene().fit(votes)
    assert isinstance(reached.table_, dict)
    assert (reached.predict(votes) == full.predict(votes)).mean() > 0.998
    assert_allclose(reached.predict_proba(votes), full.predict_proba(votes), atol=0.1)
    assert_allclose(np.exp(reached.log_confusion_), np.exp(full.log_confusion_), atol=0.003)


@pytest.mark.parametrize("options", [{"tol": 0}, {"max_iter": 0.5}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        DawidSkene(**options).fit([[0, 1]])
