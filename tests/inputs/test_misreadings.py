"""Each sign of a misreading gets the right answer, or a message with the cure. Sound input gets neither."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import special
from simulate import noisy_labels, noisy_scores
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from latefusion import Auto, FusionWarning, InputError, MajorityVote, from_long, fuse
from latefusion.inputs.misreadings.check import check_reading, find_misreadings
from latefusion.inputs.parsing import parse

pytestmark = pytest.mark.filterwarnings("error::latefusion.FusionWarning", "error::RuntimeWarning")

RNG = np.random.default_rng(0)
VOTES, TRUTH = noisy_labels(120, (0.8,) * 4, n_classes=3)
LOGITS = noisy_scores(120, (2,) * 4, n_classes=3)[0]
PROBABILITIES = special.softmax(LOGITS, axis=2)
PAIRS = special.softmax(LOGITS[..., :2], axis=2)
LONG = pd.DataFrame(VOTES).reset_index().melt("index").set_axis(["task", "worker", "label"], axis=1)
NAMED = LONG.assign(task="t" + LONG["task"].astype(str), worker="w" + LONG["worker"].astype(str))
WORDS = np.array(["ash", "elm", "oak"])[VOTES]
COUNTS = np.random.default_rng(1).multinomial(3 + np.arange(120) % 5, 0.1 + 0.7 * np.eye(3)[TRUTH])
TALLY = (VOTES[..., None] == np.arange(3)).sum(axis=1)
SKIPPED = np.random.default_rng(2).random((120, 6)) < 0.35
RANKS = (np.arange(120)[:, None] + 9 * np.random.default_rng(3).normal(size=(120, 3))).argsort(0).argsort(0)

WARNED = {
    "one vote each": (np.where(np.arange(120)[:, None] % 4 == np.arange(4), VOTES, None), "one row"),
    "rows out of step": (RNG.permuted(VOTES, axis=0), "in one order"),
    "scores out of step": (np.stack([np.roll(LOGITS[:, j], j, 0) for j in range(4)], axis=1), "in one order"),
    "abstentions": (np.where(RNG.random(VOTES.shape) < 0.7, -1, VOTES % 2), "missing=-1"),
    "counts": (TALLY, r"sums to 4.*counts\[:, None, :\]"),
    "uneven counts": (COUNTS, "as with counts of votes"),
    "counts and their total": (np.column_stack([COUNTS, COUNTS.sum(axis=1)]), "sum of the others"),
    "abstentions among words": (np.where(np.arange(480).reshape(120, 4) % 3, "-1", WORDS), "missing=-1"),
    "a few per cents": (100 * PAIRS[:8, :, 1], "per cents"),
    "unclipped regression": (1.2 * PAIRS[..., 1] ** 0.5 - 0.15, "clip them"),
    "row numbers": (np.column_stack([VOTES[:, :3], np.arange(120)]), "If they are ids"),
    "a column called label": (pd.DataFrame(VOTES).rename(columns={3: "label"}), "looks like the truth"),
    "models first": (PROBABILITIES[:12].swapaxes(0, 1), "first axis"),
    "labels transposed": (VOTES.T, "first axis"),
    "classes first": (PROBABILITIES[:, 0].T, "first axis"),
    "several classes an item": (special.expit(LOGITS), "multilabel"),
    "a pair among others": (np.column_stack([PAIRS[:, 0], PAIRS[:, 1, 1]]), "model 1 sum to one"),
    "fewer abstentions": (np.where(SKIPPED, -1, noisy_labels(120, (0.85,) * 6, 2)[0]), "at random.*missing="),
    "zero for no vote": (np.where(SKIPPED, 0, noisy_labels(120, (0.85,) * 6, 3)[0] + 1), "'0'.*at random"),
    "a probability and a loss": (np.stack([PAIRS[..., 1], -np.log(PAIRS[..., 1])], axis=2), "'0' and '1'"),
    "NaN made text": (np.where(SKIPPED[:, :4], "nan", WORDS), "missing='nan'"),
    "a negative code": (np.where(np.arange(480).reshape(120, 4) % 37, VOTES, -99), "missing=-99"),
    "a row for each person": (noisy_labels(40, (0.8,) * 25, 3)[0].T, "first axis"),
    "one model's classes": (PROBABILITIES[:, 0], "one model's probabilities"),
    "one model out of step": (np.hstack([LOGITS[:, :3], LOGITS[::-1, 3:]]), "model 3 agrees with them no"),
    "two classes exchanged": (
        np.concatenate([LOGITS[:, :3], LOGITS[:, 3:, [1, 0, 2]]], axis=1),
        "Model 3 says '[01]' where the others say '[01]'",
    ),
    "the negative class": (np.abs(PAIRS[..., 1] - [0, 0, 0, 1]), "model 3 fall where the others' rise"),
    "log losses": (-np.log(PROBABILITIES), r"-log\(p\).*negate"),
    "distances": (9 - noisy_scores(300, (2.5,) * 4, n_classes=8)[0], "which class is lowest.*negate"),
    "a code among probabilities": (np.where(SKIPPED[:, :4], 999, PAIRS[..., 1]), "but for 999.*missing="),
    "ranks": (RANKS, "near and seldom equal.*ordinal"),
    "a small table transposed": (noisy_labels(9, (0.95,) * 6, 3)[0].T, "first axis"),
    "the three best classes": (
        np.array([[" ".join(map(str, row)) for row in item] for item in np.argsort(-LOGITS, axis=2)]),
        "two unrelated classes.*first",
    ),
    "the three best scores": (-np.sort(-PROBABILITIES, axis=2), "fall from the first column.*ranked guesses"),
    "counts with no zeros": (
        np.where(TALLY, TALLY, np.nan),
        "sums to 4",
    ),
    "tags": (np.array(["ash", "elm", "ash, elm"])[VOTES], "'ash, elm' is read as one class.*multilabel"),
}
REFUSED = {
    "long table by its names": (LONG[:3].assign(seconds=0.5), "from_long"),
    "long table": (NAMED.to_numpy(), "from_long"),
    "short long table": (NAMED[NAMED["task"].isin(["t0", "t1"])].to_numpy(), "from_long"),
    "numbered long table": (LONG.sample(frac=0.9, random_state=0).to_numpy(), "from_long"),
    "with a row number": (LONG.reset_index().to_numpy(), "from_long"),
    "free text": (np.arange(60).astype(str).reshape(30, 2), "free text"),
    "classes before models": (PROBABILITIES.swapaxes(1, 2), "classes last"),
    "items last": (PROBABILITIES.transpose(2, 1, 0), "classes last"),
    "class by class": (PAIRS.swapaxes(1, 2).reshape(120, -1), "every row sums to 4"),
}


@pytest.mark.parametrize(("data", "cure"), WARNED.values(), ids=WARNED)
def test_a_doubtful_reading_gets_a_warning_with_the_cure(data, cure):
    with pytest.warns(FusionWarning, match=cure):
        parse(data)


@pytest.mark.parametrize(("data", "cure"), REFUSED.values(), ids=REFUSED)
def test_a_reading_that_makes_no_sense_is_refused_with_the_cure(data, cure):
    with pytest.raises(InputError, match=cure):
        fuse(data, "vote")
    assert len(parse(data, check=False)) == len(data)


@pytest.mark.parametrize("form", ["%.1f", "%.18e"])
def test_minus_one_is_known_however_it_is_written(form):
    with pytest.warns(FusionWarning, match="-1 is read as a class"):
        parse(np.char.mod(form, WARNED["abstentions"][0]))


def test_a_caller_words_the_cure_and_labels_may_be_text():
    batch = parse(WARNED["abstentions"][0].astype(str), check=False)
    with pytest.warns(FusionWarning, match=r"^rules\.csv: -1 is read as a class.*\. Pass --missing\.$"):
        check_reading(batch, {"minus_one": "Pass --missing."}, "rules.csv")


@pytest.mark.parametrize(
    "names",
    [
        ["good", "very good", "very bad"],
        ["Paris, France", "Paris, Texas", "France"],
        ["dog", "hot dog", "hot"],
        ["A beats B", "B beats A", "tie"],
    ],
)
def test_names_of_several_words_are_not_tags(names):
    assert sorted(parse(np.array(names)[VOTES]).layout.classes) == sorted(names)


def test_a_row_number_taken_for_the_item_is_pointed_out():
    with pytest.warns(FusionWarning, match=r"No item has more.* item="):
        from_long(LONG.reset_index(), item="index")


def test_naming_the_classes_confirms_the_labels():
    assert set(fuse(WARNED["abstentions"][0], "vote", classes=[-1, 0, 1])) == {-1, 0, 1}


def test_naming_the_classes_does_not_excuse_rows_out_of_step():
    with pytest.warns(FusionWarning, match="in one order"):
        parse(WARNED["rows out of step"][0], classes=[0, 1, 2])


@pytest.mark.parametrize("ids", [np.arange(120), np.arange(120).astype(str)])
def test_a_frames_ids_are_not_taken_for_a_class(ids):
    frames = {at: pd.DataFrame({"id": ids, "target": PAIRS[:, at, 1]}) for at in range(3)}
    with pytest.raises(InputError, match=r"set_index\('id'\)"):
        parse(frames)
    indexed = parse({at: frame.set_index("id") for at, frame in frames.items()})
    assert_array_equal(indexed.votes, PAIRS[:, :3, 1] > 0.5)


def test_decision_trees_probabilities_side_by_side_are_not_labels():
    assert_array_equal(parse(np.eye(3)[VOTES].reshape(120, -1)).votes, VOTES)


def test_true_labels_that_count_from_one_are_pointed_out():
    model = MajorityVote().fit(VOTES)
    with pytest.warns(FusionWarning, match="y holds 3, which no model predicts, and never 0"):
        model.score(VOTES, TRUTH + 1)
    assert model.score(VOTES, np.append(TRUTH[:-1], 3)) > 0.8


def test_sound_predictions_of_many_shapes_show_no_sign():
    rng = np.random.default_rng(1)
    for seed in range(150):
        n, m, n_classes = (
            rng.choice([8, 30, 100, 900]),
            rng.choice([2, 3, 5, 12]),
            rng.choice([2, 3, 10, 200]),
        )
        prior = rng.dirichlet(np.full(n_classes, 2.0))
        scores = noisy_scores(min(n, 9000 // n_classes), rng.uniform(2.5, 4, m), n_classes, seed, prior)[0]
        forms = [scores, special.softmax(scores, axis=2), scores.argmax(axis=2)]
        forms += [forms[1][..., 1], scores[..., 1] - scores[..., 0]] if n_classes == 2 and n < 20 else []
        for form in forms:
            assert not list(find_misreadings(parse(form, check=False))), (seed, form.shape)


def test_a_random_and_a_constant_model_among_many_classes_are_no_long_table():
    votes = noisy_labels(4000, (0.8, 0.8, 0, 0), n_classes=1000)[0]
    assert not list(find_misreadings(parse(np.insert(votes, 0, 7, axis=1), check=False)))


@pytest.mark.parametrize(
    "votes",
    [
        np.insert(noisy_labels(300, (0.5,) * 3, 100)[0], [0, 0, 0], [1, 2, 3], axis=1),
        noisy_labels(300, (0.9, 0.9, 0.1), 2)[0],
        noisy_labels(400, (0.95, *[0.35] * 6), 4)[0],
        np.column_stack([np.zeros(120), np.where(np.arange(120) % 9, np.nan, 1), VOTES[:, 0] % 2]),
    ],
    ids=["constant models", "swapped classes", "one expert", "rules for one class"],
)
def test_spoiled_or_weak_models_do_not_hide_the_others_agreement(votes):
    assert not list(find_misreadings(parse(votes, check=False)))


@pytest.mark.filterwarnings("ignore:Models? [0-9]")  # what auto says of single members
@pytest.mark.parametrize("load", [load_breast_cancer, load_iris])
def test_a_soft_voting_classifier_feeds_a_method(load):
    x, y = load(return_X_y=True)
    members = {"bayes": GaussianNB(), "knn": KNeighborsClassifier(), "lda": LinearDiscriminantAnalysis()}
    voting = VotingClassifier(list(members.items()), voting="soft")
    pipeline = make_pipeline(voting, Auto()).fit(x[::2], y[::2])
    assert pipeline.score(x[1::2], y[1::2]) > 0.9
    assert pipeline[-1].n_features_in_ == 3
    assert pipeline.predict(x[:1]) == y[:1]


def test_a_rounding_error_leaves_probabilities_as_they_are():
    positive = np.vstack([PAIRS[..., 1], [1.0000001, -1e-9, 1.02, -0.01]])
    assert parse(positive).layout.is_probability.all()
    assert_array_equal(parse(positive).votes, positive > 0.5)
    assert not parse(1e-6 * (positive - 0.5)).layout.is_probability.any()


def test_a_pipeline_may_pass_frames():
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    voting = VotingClassifier([("one", GaussianNB()), ("two", GaussianNB(var_smoothing=1e-3))], voting="soft")
    pipeline = make_pipeline(voting, Auto()).set_output(transform="pandas").fit(x[::2], y[::2])
    assert pipeline.score(x[1::2], y[1::2]) > 0.85


def test_amounts_are_no_misreading_as_grades():
    assert np.abs(fuse(RANKS, "mean", task="ordinal") - RANKS.mean(axis=1)).max() <= 0.5


def test_many_numbered_classes_that_are_mistaken_for_their_neighbours_are_no_amounts():
    slips = np.random.default_rng(0).choice([-1, 0, 1], (300, 3), p=[0.2, 0.6, 0.2])
    assert not list(find_misreadings(parse(np.arange(300)[:, None] % 50 + slips + 1, check=False)))


def test_per_cents_are_neither_losses_nor_mixed_columns():
    assert_array_equal(parse(100 * special.softmax(9 * np.eye(2)[VOTES % 2], axis=2)).votes, VOTES % 2)
    assert parse(100 * special.softmax(LOGITS - [0, 0, 12], axis=2)).votes.max() == 1


def test_strict_and_lenient_judges_scores_for_grades_are_no_misreading():
    grades = np.random.default_rng(0).uniform(0, 4, (400, 1)) + np.array([-1, -0.1, 0, 0.1, 1])
    logits = -np.square(grades[..., None] - np.arange(5))
    for scores in (logits, special.softmax(logits, axis=2)):
        assert np.abs(fuse(scores, "mean", task="ordinal") - grades[:, 2]).mean() < 0.35


def test_probabilities_that_agree_on_the_least_likely_class_are_no_losses():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(400, 4, 6)) + np.eye(6)[rng.integers(6, size=400), None]
    logits -= 9 * np.eye(6)[rng.integers(6, size=400), None]
    assert not list(find_misreadings(parse(special.softmax(logits, axis=2), check=False)))
