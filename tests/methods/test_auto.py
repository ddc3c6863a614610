import doctest
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from latefusion import Auto, DawidSkene, FusionWarning, MajorityVote, Mean, Stacking, fuse
from latefusion.inputs.parsing import parse
from latefusion.solvers.sampling import even_items, even_sample

pytestmark = pytest.mark.filterwarnings("error")

STRENGTHS = np.array([1.0, 1.5, 2.0, 2.5])
both_forms = pytest.mark.parametrize("form", ["labels", "scores"])


def simulated(form, n=2000, strengths=STRENGTHS, n_classes=5, **options):
    scores, truth = noisy_scores(n, strengths, n_classes, **options)
    return (scores if form == "scores" else scores.argmax(axis=2)), truth


def accuracy(given, truth, estimator=Auto):
    return 100 * (estimator().fit_predict(given) == truth).mean()


def joined(*parts):
    return np.concatenate(parts, axis=1)


def test_scores_of_one_half_favour_neither_class():
    rng = np.random.default_rng(0)
    chances = softmax(simulated("scores", n_classes=2, shared=0.4)[0], axis=2)[..., 1]
    chances[rng.random(chances.shape) < [0.6, 0.3, 0.1, 0]] = 0.5
    as_given, swapped = (Auto().fit(given).predict_proba(given) for given in (chances, 1 - chances))
    assert_allclose(as_given, swapped[:, ::-1], atol=1e-6)


# Against the planted model's own best rule


@pytest.mark.parametrize(("shared", "points"), [(0, 1.2), (0.4, 1.5)])
def test_scores_come_near_the_bayes_rule(shared, points):
    scores, truth = simulated("scores", shared=shared)
    best = np.linalg.solve((1 - shared) * np.eye(4) + shared, STRENGTHS) @ scores
    assert accuracy(scores, truth) > 100 * (best.argmax(axis=1) == truth).mean() - points


@pytest.mark.parametrize(("n", "n_classes"), [(2000, 2), (2000, 6), (1000, 200)])
def test_labels_come_near_the_bayes_rule_and_reveal_each_accuracy(n, n_classes):
    planted = np.array([0.6, 0.65, 0.7, 0.8, 0.9])
    votes, truth = noisy_labels(n, planted, n_classes)
    best = np.log(planted / (1 - planted) * (n_classes - 1)) @ np.eye(n_classes)[votes]
    model = Auto().fit(votes)
    assert (model.predict(votes) == truth).mean() > (best.argmax(axis=1) == truth).mean() - 0.007
    assert_allclose(model.accuracies_, (votes == truth[:, None]).mean(axis=0), atol=0.025)


@both_forms
def test_the_better_model_is_rated_higher_and_a_random_or_silent_one_gets_no_say(form):
    given, truth = simulated(form, strengths=(0, 0, *STRENGTHS))
    given = given.astype(float)
    given[:, 0] = np.nan
    model = Auto().fit(given)
    votes, _ = simulated("labels", strengths=(0, 0, *STRENGTHS))
    assert_allclose(model.accuracies_, (votes == truth[:, None]).mean(axis=0), atol=0.03)
    assert model.weights_.sum() == pytest.approx(1)
    assert model.weights_[0] == 0
    assert model.weights_[1] < 0.02
    assert (np.diff(model.weights_[1:]) > 0).all()


def test_many_equally_weak_voters_are_not_overfitted():
    votes, truth = noisy_labels(1000, (0.3,) * 40, 5)
    assert accuracy(votes, truth) > accuracy(votes, truth, MajorityVote) - 1.5
    assert accuracy(votes, truth) > accuracy(votes, truth, DawidSkene) + 5


# Scales


def test_per_cents_give_their_probabilities_answer():
    chances = softmax(simulated("scores", n=300)[0], axis=2)
    rescaled = chances * np.array([1, 100, 100, 1])[:, None]
    assert_allclose(Auto().fit_transform(rescaled), Auto().fit_transform(chances), atol=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 0.05, 20, 1e9])
@pytest.mark.parametrize("model", [0, 3])
def test_one_model_on_another_scale_costs_under_a_point(model, scale):
    scores, truth = simulated("scores")
    before = accuracy(scores, truth)
    scores[:, model] *= scale
    assert accuracy(scores, truth) > before - 1


def test_logits_that_are_all_in_another_unit_cost_under_a_point():
    scores, truth = simulated("scores")
    assert 100 * (fuse(1000 * scores, score_type="logit") == truth).mean() > accuracy(scores, truth) - 1


def test_probabilities_give_nearly_their_logits_answer():
    scores, _ = simulated("scores", n=500)
    assert_allclose(Auto().fit_transform(softmax(scores, axis=2)), Auto().fit_transform(scores), atol=0.03)


def test_one_hot_rows_give_their_labels_answer():
    votes, _ = simulated("labels", n=500)
    assert_allclose(Auto().fit_transform(np.eye(5)[votes]), Auto().fit_transform(votes), atol=1e-12)


def test_a_mixture_of_kinds_beats_the_labels_alone():
    scores, truth = simulated("scores")
    votes = scores.argmax(axis=2)
    scores[:, 0] = np.eye(5)[votes[:, 0]]
    scores[:, 1] = softmax(3 * scores[:, 1], axis=1).round(2)
    scores[:, 2] = 50 * scores[:, 2] - 1000
    assert accuracy(scores, truth) > accuracy(votes, truth) + 3


def test_bare_labels_do_not_win_every_dispute_with_nearly_sure_probabilities():
    scores, truth = simulated("scores", strengths=(3.2,) * 4, n_classes=30, shared=0.6)
    chances = softmax(6 * scores, axis=2)
    chances[:, 0] = np.eye(30)[scores[:, 0].argmax(axis=1)]
    assert accuracy(chances, truth) > accuracy(chances[:, 1:], truth) - 0.5


def test_confident_scores_do_not_pass_for_accurate_ones():
    scores, truth = simulated("scores", strengths=(2, 2, 2))
    votes = np.where(np.arange(2000) % 2, truth, np.roll(truth, 1))
    brash = 20 * np.eye(5)[votes] + np.random.default_rng(1).standard_normal((2000, 5))
    assert accuracy(joined(scores, brash[:, None]), truth) >= accuracy(scores, truth) - 0.3


# Bad company


@both_forms
@pytest.mark.parametrize("n_classes", [2, 10])
@pytest.mark.parametrize("company", ["random", "copies", "near copies", "copies of a random model"])
def test_bad_company_costs_under_a_point(form, n_classes, company):
    given, truth = simulated(form, n_classes=n_classes)
    noise, _ = simulated(form, strengths=(0,) * 5, n_classes=n_classes, seed=1)
    copies = given[:, :1].repeat(5, axis=1)
    redrawn = np.random.default_rng(2).random(noise.shape) < 0.05
    extra = {
        "random": noise[:, :4],
        "copies": copies,
        "near copies": copies + 0.2 * noise if form == "scores" else np.where(redrawn, noise, copies),
        "copies of a random model": noise[:, :1].repeat(5, axis=1),
    }[company]
    assert accuracy(joined(given, extra), truth) > accuracy(given, truth) - 1


@both_forms
def test_duplicates_share_their_original_s_say(form):
    given, _ = simulated(form)
    alone, doubled = Auto().fit(given).weights_, Auto().fit(joined(given, given[:, -1:])).weights_
    assert_allclose(doubled, [*alone[:-1], alone[-1] / 2, alone[-1] / 2], atol=0.02)


def test_accurate_models_are_not_taken_for_copies():
    votes, truth = noisy_labels(2000, (0.97, 0.97, 0.97, 0.5))
    assert Auto().fit(votes).weights_[:3].min() > 0.25
    assert accuracy(votes, truth) > 99.5


@pytest.mark.parametrize("others", [(0.6,), (0.25, 0.25)])
def test_identical_models_win_where_nobody_can_judge_them(others):
    assert accuracy(*noisy_labels(500, (1, 1, 1, *others))) == 100


@pytest.mark.parametrize("strengths", [(1.5, 1.5, 1.5, 3), (2, 2.5)])
def test_inverted_scores_are_turned_round(strengths):
    scores, _ = simulated("scores", strengths=strengths, n_classes=10)
    upright = Auto().fit_predict(scores)
    scores[:, -1] *= -1
    contested = np.ptp(scores.argmax(axis=2), axis=1) > 0  # a unanimous vote stands, whoever cast it
    assert (Auto().fit_predict(scores) == upright)[contested].mean() > 0.99


def test_a_model_with_its_classes_swapped_is_still_used():
    votes, truth = noisy_labels(2000, (0.7, 0.7, 0.7, 0.95))
    votes[:, 3] = (votes[:, 3] + 1) % 4
    assert accuracy(votes, truth) > 93


def test_independent_models_with_habits_of_their_own_keep_up_with_dawid_skene():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 4000, p=[0.4, 0.3, 0.2, 0.1])
    confusions = (rng.dirichlet(np.full(4, 0.3), (5, 4)) + np.eye(4)) / 2
    votes = rng.multinomial(1, confusions[:, truth]).argmax(axis=2).T
    assert accuracy(votes, truth) > accuracy(votes, truth, DawidSkene) - 1


def test_a_copy_stands_in_fully_where_its_original_is_absent():
    scores, _ = simulated("scores", n=500)
    model = Auto().fit(joined(scores, scores[:, -1:]))
    whole = joined(scores, scores[:, -1:])
    gap = whole.copy()
    gap[:, -1] = np.nan
    assert np.abs(model.transform(gap) - model.transform(whole)).mean() < 0.005


@both_forms
@pytest.mark.parametrize("shared", [0, 0.5])
@pytest.mark.parametrize(("n_classes", "largest"), [(2, 0.95), (5, 0.95), (20, 0.5), (20, 0.95)])
def test_unbalanced_classes_keep_up_with_the_plain_answer(form, shared, n_classes, largest):
    prior = np.r_[largest, np.full(n_classes - 1, (1 - largest) / (n_classes - 1))]
    given, truth = simulated(form, strengths=(2, 2, 2, 2), n_classes=n_classes, prior=prior, shared=shared)
    plain = Mean().fit_transform(given)
    tied = plain >= plain.max(axis=1, keepdims=True) - 1e-9
    assert accuracy(given, truth) > 100 * (tied[np.arange(2000), truth] / tied.sum(axis=1)).mean() - 1.5
    # A vote gives every tie to the largest class, which these scores, blind to the classes' sizes, do not.
    favours_the_vote = largest == 0.95 and (form == "scores") + (n_classes == 2) + (shared > 0) >= 2
    assert accuracy(given, truth) > accuracy(given, truth, MajorityVote) - (4 if favours_the_vote else 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_labelling_rules_that_each_give_one_class_beat_their_vote(seed):
    rng = np.random.default_rng(seed)
    truth, gives = rng.integers(2, size=2000), np.array([0, 0, 0, 1, 1, 1])
    misfires = np.array([0.25, 0.2, 0.15, 0.01, 0.02, 0.02])
    fires = rng.random((2000, 6)) < np.where(truth[:, None] == gives, 0.4, misfires)
    votes, truth = np.where(fires, gives, np.nan)[fires.any(axis=1)], truth[fires.any(axis=1)]
    assert accuracy(votes, truth) > accuracy(votes, truth, MajorityVote) + 2


def test_votes_that_share_errors_are_hedged_and_independent_ones_are_not():
    independent, _ = simulated("labels", strengths=(1.5,) * 6)
    camps = joined(*(simulated("scores", strengths=(1.5,) * 4, shared=shared)[0] for shared in (0, 0.7)))
    assert Auto().fit(independent).pool_["bold"] > 0.9
    assert Auto().fit(camps.argmax(axis=2)).pool_["bold"] < 0.5


@both_forms
def test_a_sparse_crowd_beats_its_vote(form):
    given, truth = simulated(form, n=1500, strengths=(0, 0, 1, 3) * 8, n_classes=3)
    given = given.astype(float)
    given[np.random.default_rng(0).random((1500, 32)).argsort(axis=1) >= 6] = np.nan
    assert accuracy(given, truth) > accuracy(given, truth, MajorityVote) + 8


def test_a_poor_model_counts_where_the_better_ones_that_it_repeats_are_absent():
    scores, truth = simulated("scores", strengths=(1, 1.5, 2, 3) * 4, shared=0.3)
    scores[np.random.default_rng(0).random((2000, 16)).argsort(axis=1) >= 3] = np.nan
    assert accuracy(scores, truth) > 100 * (np.nansum(scores, axis=1).argmax(axis=1) == truth).mean() + 1


# Votes that cannot say who is right


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("informed", [(), (0.9,), (0.9, 0.7)])
def test_without_three_informed_models_a_majority_stands(informed, n_classes, seed):
    votes, _ = noisy_labels(500, (*informed, 1, 1, 1)[:3], n_classes, seed)
    rng = np.random.default_rng(seed + 100)
    for model in range(len(informed), 3):
        votes[:, model] = rng.choice(n_classes, 500, p=rng.dirichlet(np.full(n_classes, 3)))
    tally, labels = np.eye(n_classes)[votes].sum(axis=1), Auto().fit_predict(votes)
    assert_array_equal(tally[np.arange(500), labels], tally.max(axis=1))


@pytest.mark.parametrize("n_constant", [0, 1, 2])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_nearly_constant_model_does_not_overrule_the_only_good_one(n_classes, n_constant):
    good, truth = noisy_labels(800, (0.93,), n_classes)
    lopsided = np.arange(800) % 100 != 0
    assert accuracy(np.c_[good, lopsided, np.zeros((800, n_constant), int)], truth) > 90


def test_two_models_get_equal_say_and_their_disputes_even_odds():
    votes, _ = noisy_labels(1000, (0.95, 0.65), 2, prior=[0.8, 0.2])
    model = Auto().fit(votes)
    assert_allclose(model.weights_, 0.5, atol=1e-3)
    assert_allclose(model.predict_proba([[0, 1], [1, 0]]), 0.5, atol=1e-3)


def test_an_inverted_voter_counts_as_a_third_opinion():
    votes, truth = noisy_labels(2000, (0.8, 0.8, 0.2), 2)
    assert accuracy(votes, truth) > accuracy(votes, truth, MajorityVote) + 10


@pytest.mark.parametrize("seed", range(4))
def test_a_few_departures_do_not_make_a_good_model_a_copy(seed):
    votes, _ = simulated("labels", n=100, strengths=(3,) * 12, shared=0.6, seed=seed)
    departures = (votes[:, :, None] != votes[:, None]).sum(axis=0)
    distinct = np.sort(departures, axis=1)[:, 1] > 2
    assert distinct.sum() > 3
    assert Auto().fit(votes).weights_[distinct].min() > 0.01


# Confidence


def overconfidence(estimator, given, truth):
    probabilities = estimator().fit_transform(given)
    return 100 * (probabilities.max(axis=1).mean() - (probabilities.argmax(axis=1) == truth).mean())


@pytest.mark.parametrize(("form", "points"), [("labels", 2), ("scores", 4)])
def test_confidence_matches_accuracy_for_independent_models(form, points):
    assert abs(overconfidence(Auto, *simulated(form, n=4000, strengths=(1, 1, 1.2, 1.5)))) < points


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shared", [0, 0.6])
@pytest.mark.parametrize("form", ["probabilities", "logits"])
def test_a_rare_class_keeps_the_mean_s_log_loss(form, shared, seed):
    leads, prior = np.array([1.2, 1.5, 1.8]), [0.963, 0.037]
    scores, truth = simulated("scores", 4000, leads, 2, prior=prior, shared=shared, seed=seed)
    calibrated = scores * leads[:, None] + np.log(prior)
    given = softmax(calibrated, axis=2)[..., 1] if form == "probabilities" else np.diff(calibrated)[..., 0]
    ours, plain = (log_loss(truth, model.fit(given).predict_proba(given)) for model in (Auto(), Mean()))
    assert ours < 1.1 * plain


@pytest.mark.parametrize(("form", "part"), [("labels", 0.7), ("scores", 0.25)])
def test_shared_errors_inflate_confidence_less_than_dawid_skene_s(form, part):
    given, truth = simulated(form, strengths=(1.8,) * 8, shared=0.5)
    assert abs(overconfidence(Auto, given, truth)) < part * overconfidence(DawidSkene, given, truth)


# Size


@pytest.mark.parametrize(("form", "n", "n_classes"), [("labels", 120_000, 5), ("scores", 6000, 50)])
def test_a_sampled_fit_ignores_every_order(form, n, n_classes):
    given, truth = simulated(form, n=n, n_classes=n_classes)
    classes = np.random.default_rng(0).permutation(n_classes)
    shuffled = given[np.argsort(truth)][:, [2, 0, 3, 1]]
    shuffled = shuffled[..., classes] if form == "scores" else classes[shuffled]
    assert_allclose(Auto().fit(shuffled).weights_, Auto().fit(given).weights_[[2, 0, 3, 1]], atol=1e-9)


@both_forms
def test_new_items_are_labelled_one_at_a_time_as_well_as_fitted_ones(form):
    given, truth = simulated(form)
    model = Auto().fit(given[:300])
    labels = model.predict(given[300:])
    assert_array_equal([model.predict(given[at : at + 1])[0] for at in range(300, 340)], labels[:40])
    assert 100 * (labels == truth[300:]).mean() > accuracy(given[300:], truth[300:]) - 1.5


def test_hundreds_of_voters_with_a_thousand_classes():
    votes, truth = noisy_labels(200, (0.1,) * 300, 1000)
    assert accuracy(votes, truth) == 100


def test_thousands_of_models_are_fused():
    votes, truth = noisy_labels(20, (0.6,) * 5001, 2)
    assert_array_equal(Auto(classes=[0, 1]).fit_predict(votes), truth)


@both_forms
def test_stopping_short_warns(form):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert Auto(max_iter=1).fit(simulated(form, n=200)[0]).n_iter_ == 1


@pytest.mark.parametrize("accuracies", [(0.9, 0.6), (0.65, 0.7)])
@pytest.mark.parametrize("commonest", [0.7, 0.95])
def test_two_models_labels_on_unbalanced_classes_match_a_vote(accuracies, commonest):
    votes, truth = noisy_labels(300, accuracies, 2, seed=302, prior=[commonest, 1 - commonest])
    ours, vote = ((model.fit_predict(votes) == truth).mean() for model in (Auto(), MajorityVote()))
    assert ours >= vote - 0.005


def test_the_quick_sample_of_labels_has_the_rows_of_the_sorted_one():
    batch = parse(noisy_labels(5000)[0])
    assert_array_equal(even_sample(batch, 333).votes, batch.votes[even_items(batch, 333)])


def test_fuse_says_that_its_default_method_leaves_true_labels_unread():
    scores, truth = noisy_scores(60, (1, 2, 3))
    with pytest.warns(FusionWarning, match='method="stacking"'):
        assert fuse(scores, y=truth).tolist() == fuse(scores).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_weak_views_with_large_margins_do_not_drown_strong_ones(seed):
    rng = np.random.default_rng(seed)
    strengths, scales = np.array([1.2, 1.6, 2.6, 3.0]), np.array([0.9, 0.6, 0.4, 0.3])
    truth, noise = rng.integers(20, size=2000), rng.standard_normal((2000, 4, 20))
    noise[:, 1] = 0.6 * noise[:, 0] + 0.8 * noise[:, 1]
    evidence = noise + strengths[:, None] * (truth[:, None] == np.arange(20))[:, None]
    covariance = np.eye(4)
    covariance[0, 1] = covariance[1, 0] = 0.6
    ideal = (np.linalg.solve(covariance, strengths) @ evidence).argmax(axis=1)
    assert accuracy(evidence * scales[:, None], truth) > 100 * (ideal == truth).mean() - 1.5


@pytest.mark.parametrize("method", [Mean, Auto, Stacking])
def test_a_model_that_lacks_some_items_still_counts_on_the_others(method):
    scores, truth = simulated("scores", n=1000, strengths=(1.5, 1.5, 2.5), shared=0.2)
    scores[::3, 2], scores[1::7, 0], scores[5] = np.nan, np.nan, np.nan
    y = np.where(np.arange(1000) < 200, truth, np.nan)
    right = method(missing=-1).fit(scores, y if method is Stacking else None).predict(scores) == truth
    others = np.nansum(scores[:, :2], axis=1).argmax(axis=1) == truth
    lacking = np.isnan(scores[:, 2, 0])
    assert not right[5]
    assert right[lacking].mean() > others[lacking].mean() - 0.03
    assert right[~lacking].mean() > others[~lacking].mean() + 0.08


def test_an_even_chance_is_a_vote():
    chances = softmax(simulated("scores", n=500, n_classes=2, shared=0.5)[0], axis=2)[..., 1]
    model = Auto().fit(chances)
    even, absent = model.predict_proba([[0.9, 0.9, 0.9, 0.5], [0.9, 0.9, 0.9, np.nan]])[:, 1]
    assert 0.5 < even < absent - 0.02


def test_the_manual_s_example_runs():
    page = Path(__file__).parents[2] / "docs" / "auto.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed
