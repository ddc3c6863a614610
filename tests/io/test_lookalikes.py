"""Columns and rows that look like predictions, and are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from prediction_files import Reading, offered, readings, refusal, write
from scipy import special

from latefusion import InputError
from latefusion.io.options import ReadOptions
from latefusion.io.reading import read_files

RNG = np.random.default_rng(0)
LOGITS = RNG.normal(size=(30, 2, 3))
PROBABILITIES = special.softmax(LOGITS, axis=2)
TRUTH = RNG.integers(3, size=30)


def save(folder, scores, classes, *, index=True, **extra):
    """A file for each model. The second has its columns in another order."""
    paths = [folder / "a.csv", folder / "b.csv"]
    for model, path in enumerate(paths):
        table = pd.DataFrame(scores[:, model], columns=classes)[list(np.roll(classes, model))]
        table.assign(**extra).to_csv(path, index=index, index_label="id")
    return paths


@pytest.mark.parametrize(
    ("scores", "extra"),
    [
        (PROBABILITIES, {"epoch": 10}),
        (PROBABILITIES, {"digit": TRUTH}),
        (PROBABILITIES, {"loss": RNG.random(30)}),
        (PROBABILITIES, {"latency": 30 * RNG.random(30), "hit": TRUTH % 2}),
        (PROBABILITIES, {"spread": RNG.random(30)}),
        (LOGITS, {"digit": TRUTH}),
    ],
)
def test_another_number_beside_the_scores_is_not_a_class(tmp_path, scores, extra):
    paths = save(tmp_path, scores, ["x", "w", "z"], **extra)
    (read,) = [one for one in readings(paths) if one.classes == ["w", "x", "z"]]
    assert_allclose(read.scores, scores[..., [1, 0, 2]])
    assert set(extra) < set(Reading(paths, keep=tuple(extra), score_type="logit").classes)


@pytest.mark.parametrize(
    "classes",
    [
        ["card", "credit_score", "loan"],
        ["o", "p", "q"],
        ["P. ovale", "P. vivax", "healthy"],
        ["index", "middle", "thumb"],
    ],
)
def test_a_class_is_kept_whatever_its_name(tmp_path, classes):
    read = Reading(save(tmp_path, PROBABILITIES, classes))
    assert (read.classes, read.warnings) == (classes, "")
    assert_allclose(read.scores, PROBABILITIES)


def test_a_class_with_no_probability_is_kept(tmp_path):
    scores = np.dstack([PROBABILITIES, np.zeros((30, 2, 1))])
    assert Reading(save(tmp_path, scores, list("abcd"))).classes == list("abcd")


@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2, 3], [-1, 0, 1]])
def test_numbered_classes_above_probabilities_are_a_header(tmp_path, classes):
    read = Reading(save(tmp_path, PROBABILITIES, classes, index=False))
    assert read.classes == list(map(str, classes))
    assert_allclose(read.scores, PROBABILITIES)


def test_whole_numbers_above_logits_are_ambiguous(tmp_path):
    paths = save(tmp_path, LOGITS, [1, 2, 3], index=False)
    assert {"header": True} in offered(paths)
    assert_allclose(Reading(paths, header=True).scores, LOGITS)


def test_numpys_comment_mark_is_no_part_of_a_class(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for model, path in enumerate(paths):
        np.savetxt(path, PROBABILITIES[:, model], delimiter=",", header="cat,dog,fox")
    assert Reading(paths).classes == ["cat", "dog", "fox"]
    np.savetxt(paths[0], PROBABILITIES[:, 0], header="cat dog fox")
    assert_allclose(Reading(paths).scores, PROBABILITIES)


@pytest.mark.parametrize("header", [False, ["doc", "who", "cls"]])
def test_a_long_table_of_numbers_is_not_three_models(tmp_path, header):
    votes = LOGITS.argmax(axis=2)
    path = tmp_path / "long.csv"
    pd.DataFrame(votes).reset_index().melt("index").to_csv(path, index=False, header=header)
    assert votes.astype(str).tolist() in [read.votes for read in readings([path])]
    assert Reading([path], layout="long").votes == votes.astype(str).tolist()


@pytest.mark.parametrize("name", ["true_species", "actual_digit", "gt_cls", "labels_true", "human truth"])
def test_the_truth_is_known_by_a_word_of_its_name(tmp_path, name):
    read = Reading(write(tmp_path, wide=f"id,a,b,{name} / p,cat,dog,cat / q,dog,dog,dog"))
    assert read.models == ["a", "b"]
    assert f"left out {name!r}" in read.said


@pytest.mark.parametrize("spell", ["p{}.jpg".format, "{:03}".format])
def test_ids_of_an_unfamiliar_name_need_not_come_first(tmp_path, spell):
    ids, paths = list(map(spell, range(30))), [tmp_path / "a.csv", tmp_path / "b.csv"]
    for model, path in enumerate(paths):
        table = pd.DataFrame(PROBABILITIES[:, model], columns=list("wxz")).assign(photo=ids)
        table[:: -1 if model else 1].to_csv(path, index=False)
    read = Reading(paths)
    assert (read.ids, read.warnings) == (ids, "")
    assert_allclose(read.scores, PROBABILITIES)


def test_two_groups_of_models_with_no_class_in_common_are_refused(tmp_path):
    paths = write(tmp_path, wide="id,a,b,c,d / p,cat,cat,0,0 / q,dog,dog,1,1 / r,dog,cat,1,1")
    assert "model 'c': its classes ('0', '1')" in refusal(paths)
    read = Reading(paths, classes=("cat", "dog"))
    assert (read.votes[0], read.warnings) == (["cat"] * 4, "")


def test_an_infinite_score_is_refused_and_not_left_out(tmp_path):
    paths = write(tmp_path, a="id,x,y,z / p,.3,.7,inf / q,.5,.5,0 / r,.9,.1,0", b="id,x,y,z / p,.3,.6,.1")
    assert "line 2, column 'z': the score is infinite" in refusal(paths)


@pytest.mark.parametrize("form", ["{} ({}%)", "('{}', {})"])
def test_a_label_with_its_per_cent_is_refused(tmp_path, form):
    rows = [f'{at},"{form.format("oak", 50 + at)}","{form.format("oak", 51 + at)}"' for at in range(10)]
    assert "a label with its score" in refusal(write(tmp_path, votes=" / ".join(["id,a,b", *rows])))


@pytest.mark.parametrize("code", ["-1", "-999", "ABSTAIN"])
def test_a_code_for_no_vote_is_asked_about_beside_any_classes(tmp_path, code):
    paths = write(tmp_path, votes=f"id,a,b / p,oak,oak / q,elm,{code} / r,elm,elm")
    assert [read.votes[1] for read in readings(paths)] == [["elm", None], ["elm", code]]
    assert Reading(paths, missing=(code,)).warnings == ""


def test_a_model_asked_again_in_its_own_file_votes_for_its_most_frequent_label(tmp_path):
    paths = write(
        tmp_path,
        a="id,label / p,oak / p,oak / q,elm / p,elm / q,oak / r,",
        b="id,label / q,elm / p,oak / q,elm / r,oak",
    )
    assert "--layout long" in refusal(paths)
    read = Reading(paths, layout="long")
    assert (read.ids, read.models) == (["p", "q", "r"], ["a", "b"])
    assert read.votes == [["oak", "oak"], ["oak", "elm"], [None, "oak"]]


def test_a_small_wide_table_is_not_made_long_by_a_column_named_for_a_voter(tmp_path):
    rows = "a,b,c,annotator / x,z,z,k / y,x,y,l / z,z,x,k / x,x,x,k / y,y,z,l / y,y,y,k"
    assert Reading(write(tmp_path, votes=rows)).models == ["a", "b", "c"]


def test_true_labels_match_score_columns_that_begin_with_the_targets_name(tmp_path):
    (truth,) = write(tmp_path, key="id,Status / 0,CL / 1,D / 2,C")
    read = Reading(save(tmp_path, PROBABILITIES, ["Status_C", "Status_CL", "Status_D"]), truth)
    assert read.truth.codes[:3].tolist() == [1, 2, 0]


def test_a_row_for_each_item_and_class_is_not_offered_as_a_long_table(tmp_path):
    paths = save(tmp_path, PROBABILITIES, ["x", "y", "z"])
    for path in paths:
        pd.read_csv(path).melt("id", var_name="class", value_name="prob").to_csv(path, index=False)
    assert "Give each class a column" in refusal(paths)


@pytest.mark.parametrize("word", ["sum", "Mean", "total", "fold"])
def test_a_summary_is_neither_a_judge_nor_a_class(tmp_path, word):
    judges = pd.DataFrame(special.expit(LOGITS[:, 0]), columns=["a", "b", "c"])
    judges.assign(**{word: judges.mean(axis=1)}).to_csv(path := tmp_path / "all.csv", index_label="id")
    assert (Reading([path]).models, Reading([path], keep=word).models) == (list("abc"), [*"abc", word])
    assert Reading(save(tmp_path, LOGITS, list("xyz"), **{word: RNG.random(30)})).classes == list("xyz")


WORDS = np.array(["ash", "elm", "oak"])[TRUTH]
ITEMS = np.arange(500, 530)


def save_frames(folder, *frames, index=False):
    paths = [folder / f"m{at}.csv" for at in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        pd.DataFrame(frame).to_csv(path, index=index)
    return paths


def votes_of(read):
    return [set(row) for row in read.votes]


@pytest.mark.parametrize(
    ("heading", "others"),
    [
        ("predicted", {"prediction": PROBABILITIES[:, 0].max(axis=1)}),  # Weka
        ("prediction", {f"embedding.{at}": LOGITS[:, 0, at] for at in range(3)}),
        ("label", {f"box.{at}": LOGITS[:, 0, at] for at in range(3)}),
        ("class", {"probability": RNG.random(30), "margin": RNG.random(30)}),
        ("status", {"confidence": PROBABILITIES[:, 0].max(axis=1)}),
        ("Status", {}),
    ],
)
def test_labels_are_not_given_up_for_fractions_that_do_not_explain_them(tmp_path, heading, others):
    paths = save_frames(tmp_path, *[{"id": ITEMS, heading: WORDS, **others}] * 2)
    assert offered(paths)[0] == {"label_column": [heading]}
    assert votes_of(readings(paths)[0]) == [{word} for word in WORDS]


def test_a_feature_and_a_label_with_their_fractions_are_not_a_ranking(tmp_path):
    table = {
        "id": ITEMS,
        "age": 20 + TRUTH,
        "bmi": 20 + RNG.random(30),
        "pred": WORDS,
        "score": RNG.random(30),
    }
    assert votes_of(readings(save_frames(tmp_path, table, table))[0]) == [{word} for word in WORDS]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"energy": LOGITS[:, 1, 0]}, LOGITS),
        ({"pred": np.where(np.arange(30), LOGITS[:, 0].argmax(axis=1), -1)}, LOGITS),
        ({f"prob_{at}": PROBABILITIES[:, 0, at] for at in range(3)}, PROBABILITIES),
    ],
)
def test_columns_headed_as_logits_have_no_other_class_beside_them(tmp_path, others, expected):
    table = pd.DataFrame({"id": ITEMS, **{f"logit_{at}": LOGITS[:, 0, at] for at in range(3)}, **others})
    table.iloc[0, 1:] = np.nan
    assert_allclose(Reading(save_frames(tmp_path, table, table)).scores[1:, 0], expected[1:, 0])


@pytest.mark.parametrize("suffix", ["confidence", "correct", "reasoning"])
def test_what_describes_a_models_vote_is_no_model(tmp_path, suffix):
    table = {"id": ITEMS, "a": TRUTH, f"a_{suffix}": TRUTH % 2, "b": TRUTH, f"b_{suffix}": 1 - TRUTH % 2}
    assert Reading(save_frames(tmp_path, table)).models == ["a", "b"]


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "keys",
    [
        {"patient": ITEMS},
        {"rowIndex": ITEMS},  # caret
        {"date": pd.date_range("2020", periods=30)},
        {"patient": ITEMS // 10, "slice": ITEMS % 10},
    ],
)
def test_rows_are_not_matched_by_order_against_another_column(tmp_path, keys, index):
    table = pd.DataFrame(PROBABILITIES[:, 0], columns=[*"xyz"]).assign(**keys)
    read = readings(save_frames(tmp_path, table, table[::-1].reset_index(drop=True), index=index))[0]
    assert_allclose(read.scores[:, 1], PROBABILITIES[:, 0])
    assert Reading(save_frames(tmp_path, table, table, index=index)).warnings == ""


@pytest.mark.parametrize("corner", ["", "model", "Timestamp"])
def test_a_table_with_a_row_for_each_model_is_asked_about(tmp_path, corner):
    table = pd.DataFrame([WORDS, WORDS[::-1]], pd.Index(["a", "b"], name=corner), [f"q{at}" for at in ITEMS])
    across, down = readings(save_frames(tmp_path, table, index=True))
    assert (across.ids, across.models, down.ids) == (list(table.columns), ["a", "b"], ["a", "b"])
    assert across.votes == table.T.to_numpy().tolist()
    np.save(tmp_path / "votes.npy", table.to_numpy(str))
    assert readings([tmp_path / "votes.npy"])[0].votes == across.votes


@pytest.mark.parametrize("mark", ["#VALUE!", "#REF!", "\\N", ".", "\u2014", "ERROR"])
def test_a_programs_mark_for_no_answer_does_not_win(tmp_path, mark):
    paths = write(tmp_path, a=f"id,a,b,c / p,{mark},{mark},1 / q,0,0,0 / r,1,1,1")
    assert readings(paths)[0].votes[0] == [None, None, "1"]


def test_error_is_a_class_among_words(tmp_path):
    assert Reading(write(tmp_path, a="id,a,b / p,error,error / q,info,info")).classes == ["error", "info"]


def test_whole_numbers_headed_with_a_per_cent_sign_are_asked_about(tmp_path):
    assert {"score_type": "percent"} in offered(write(tmp_path, a="id,a (%),b (%) / p,80,75 / q,3,10"))


@pytest.mark.parametrize("total", [1, 100])
def test_codes_for_a_failure_do_not_turn_probabilities_into_logits(tmp_path, total):
    scores = total * PROBABILITIES
    scores[0], scores[1], scores[2] = -1, -9, total / 3
    read = readings(save(tmp_path, scores, [*"xyz"]))[0]
    assert read.votes[:2] == [[None, None]] * 2
    assert_allclose(read.scores[3:], PROBABILITIES[3:])


def test_files_that_do_not_meet_are_offered_what_makes_them_meet(tmp_path):
    numbers, words = {"id": ITEMS, "pred": TRUTH}, {"id": ITEMS, "pred": WORDS}
    expected = [{word} for word in WORDS]
    assert votes_of(readings(save_frames(tmp_path, numbers, words))[0]) == expected
    *paths, truth = save_frames(tmp_path, numbers, numbers, words)
    assert votes_of(readings(paths, truth)[0]) == expected
    words["file"] = [f"{item}.png" for item in ITEMS]
    assert offered(save_frames(tmp_path, words, words | {"id": ITEMS + 100})) == [{"id_column": ["file"]}]
    table = {"id": ITEMS, "a": WORDS, "b": WORDS, "agreed": np.where(TRUTH, "Y", "N")}
    assert offered(save_frames(tmp_path, table)) == [{"ignore": ["agreed"]}]


def test_lone_scores_for_two_classes_are_offered_both_classes(tmp_path):
    paths = write(tmp_path, a="id,spam / p,.9 / q,.2", b="id,ham / p,.3 / q,.6")
    assert [read.votes[0] for read in readings(paths)] == [["spam", "spam"], ["1", "0"]]


def test_a_forms_button_for_each_class_can_be_read(tmp_path):
    rows = "task,worker,ash,elm / p,a,True,False / p,b,False,True / q,a,False,True / q,b,False,True"
    assert readings(write(tmp_path, a=rows))[-1].votes == [["ash", "elm"], ["elm", "elm"]]


def test_a_label_that_only_follows_the_item_may_be_the_truth(tmp_path):
    said = np.array(["ash", "elm", "oak"])[LOGITS.argmax(axis=2)]
    table = {
        "task": ITEMS.repeat(2),
        "model": ["a", "b"] * 30,
        "answer": WORDS.repeat(2),
        "said": said.ravel(),
    }
    assert readings(save_frames(tmp_path, table))[0].votes == said.tolist()
    table["answer"], table["said"] = table["said"], table["answer"]
    assert Reading(save_frames(tmp_path, table)).votes == said.tolist()


def test_true_labels_with_a_column_for_each_class_are_no_model(tmp_path):
    paths = save(tmp_path, PROBABILITIES, [*"xyz"])
    pd.DataFrame(np.eye(3, dtype=int)[TRUTH], columns=[*"xyz"]).to_csv(
        tmp_path / "gold.csv", index_label="id"
    )
    paths[1] = paths[1].rename(tmp_path / "reference.csv")
    assert Reading([*paths, tmp_path / "gold.csv"]).models == ["a", "reference"]


def test_probabilities_after_a_fit_on_per_cents_are_asked_about(tmp_path):
    chances = PROBABILITIES[..., 0]
    old, new = map(
        str, save_frames(tmp_path, *(pd.DataFrame(k * chances, columns=[*"ab"]) for k in (100, 1)))
    )
    fitted = Reading([old], score_type="percent").batch.layout
    with pytest.raises(InputError, match='score_type: "probability"'):
        read_files([new], fitted=fitted)
    read = read_files([new], ReadOptions(score_type="probability"), fitted=fitted)
    assert_allclose(read.predictions.probabilities()[..., 1], chances)


def test_groups_may_be_numbered_with_fractions(tmp_path):
    *paths, key = write(
        tmp_path, a="id,a,b / p,x,x / q,x,y / r,y,y", key="id,subject,label / p,1.1,x / q,1.2,x / r,1.1,y"
    )
    assert Reading(paths, key).truth.groups.tolist() == [0, 1, 0]


def test_ranks_are_not_classes_unless_a_flag_says_so(tmp_path):
    paths = save(tmp_path, LOGITS[..., :1].argsort(axis=0) + 1, ["target"])
    assert "If those are ranks, divide them" in str(refusal(paths))
    assert len(Reading(paths, layout="labels").classes) == 30
