import re

import numpy as np
import pandas as pd
import pytest
from report_examples import cells_of, evaluated, experiments, results_of, table_of
from scipy import stats

from latefusion.pipeline.measurements import DOES_NOT_APPLY, Measurement
from latefusion.pipeline.report.formats import as_latex, as_markdown

PETS = {"view:weak": 60, "view:strong": 88, "vote": 89, "asf": DOES_NOT_APPLY, "hcmf": 90, "median": 93}
RELEASED = {
    "accuracy": "dataset method accuracy status spread low high repeats test_items difference p_value "
    "iterations chosen cause paper paper_source",
    "paired_tests": "dataset method difference p_value status cause",
    "timing": "dataset method seconds status tuning_seconds threads processor iterations cause "
    "paper paper_source",
    "claims": "name claim verdict our_evidence paper_evidence",
}


@pytest.fixture
def pets():
    return results_of({"pets": PETS}, from_user=["median"])


@pytest.mark.parametrize("name", RELEASED)
def test_released_columns_are_kept(name, pets):
    assert set(table_of(name, pets).data.columns) >= set(RELEASED[name].split())


def test_a_cell_has_one_number_with_its_spread_and_the_paper_has_a_table_of_its_own(pets):
    ours, paper, views = table_of("accuracy", pets).parts
    assert {row: found["Pets"] for row, found in cells_of(ours).items()} == {
        "Best single model": "88.00 ± 0.00",
        "Majority vote†": "89.00 ± 0.00",
        "ASF": "does not apply",
        "HCMF": "90.00 ± 0.00",
        "median‡": "93.00 ± 0.00",
    }
    assert set(ours.bold) == {(4, 1)} and "‡ The user's own method." in ours.notes
    assert cells_of(paper) == {"ASF": {"Pets": "92.46"}, "HCMF": {"Pets": "92.90"}}
    assert views.display["View or model"].tolist() == ["weak", "strong"]


def test_every_latex_table_has_a_caption_and_a_label_of_its_own_and_no_caveat(pets):
    pets.measurements["accuracy"]["pets"] = Measurement(
        evaluated("pets", PETS).frames, ["An unverified copy."]
    )
    text = "".join(as_latex(table_of(name, pets)) for name in [*RELEASED, "ranks", "post_strategy"])
    labels = re.findall(r"\\caption\{.+\}\\label\{(.+?)\}", text)
    assert len(set(labels)) == text.count(r"\bottomrule") > 6 and "tab:mine-accuracy" in labels
    assert "unverified" not in text


def test_each_plus_or_minus_says_what_it_is_and_no_p_is_zero_and_no_claim_goes_by_its_key():
    results = results_of(
        {f"set{n}": {"view:a": 50, "asf": 60, "hcmf": 90} for n in range(10)}, alike=["set0"]
    )
    names = [name for experiment in ("accuracy", "verdicts") for name in experiments()[experiment]["tables"]]
    parts = [
        part for name in names for part in table_of(name, results).parts if "±" in part.display.to_string()
    ]
    assert len(parts) > 5 and all("±" in " ".join(part.notes) for part in parts)
    differences = table_of("claim_differences", results).parts[0].display
    assert (
        set(differences["p"]) == {"< 0.001"} and differences["Claim"][0] == "HCMF is more accurate than ASF."
    )


def test_what_does_not_apply_is_no_gap_and_what_failed_is_one(pets):
    assert not table_of("accuracy", pets).gaps
    table = table_of("accuracy", results_of({"pets": PETS | {"asf": "not run"}}))
    assert "Not run: Part of Pets." in as_latex(table) and "It needs scores." in as_markdown(table)


def test_paired_tests_are_against_the_reference_in_a_suite_without_hcmf():
    results = results_of({"own": {"vote": 80, "auto": 80.1, "stacking": 85}}, reference="vote")
    (part,) = table_of("paired_tests", results).parts
    assert "minus that of Majority vote" in part.caption
    assert [text[:5] for text in part.display["Own"]] == ["+0.10", "+5.00"] and set(part.bold) == {(1, 1)}


def test_each_metric_has_a_table_and_the_lowest_loss_is_best():
    results = results_of({"own": {"hcmf": 90, "vote": 80, "auto": 85}}, metrics=["log_loss", "accuracy"])
    summary = results.measurements["accuracy"]["own"].frames["summary"]
    summary[["log_loss", "log_loss_difference"]] = [[0.5, 0], [np.nan, np.nan], [0.25, -0.25]]
    summary[[f"log_loss_{name}" for name in ("difference_low", "difference_high", "p_value")]] = np.nan
    loss, accuracy = table_of("accuracy", results).parts
    assert loss.display["Own"].tolist() == ["0.5000", "-", "0.2500"]
    assert (set(loss.bold), set(accuracy.bold)) == ({(2, 1)}, {(0, 1)})
    assert table_of("ranks", results).data["method"].tolist() == ["auto", "hcmf"]
    assert table_of("paired_tests", results).data["log_loss_difference"].iloc[2] == -0.25


def test_ranks_and_family_means_leave_no_method_an_easier_set_of_datasets():
    levels = np.random.default_rng(0).integers(60, 66, (10, 3))
    accuracies = {
        f"set{n}": dict(zip(["hcmf", "vote", "auto"], row, strict=True)) for n, row in enumerate(levels)
    }
    families = {name: "zoo" if n < 3 else "crowd" for n, name in enumerate(accuracies)}
    for name, found in accuracies.items():
        found["asf"] = 99 if families[name] == "zoo" else DOES_NOT_APPLY
    results = results_of(accuracies, families=families)
    data = table_of("ranks", results).data.set_index(["group", "method"]).sort_index()
    overall = data.loc["All datasets"].loc[["hcmf", "vote", "auto"]]
    np.testing.assert_allclose(overall["mean_rank"], stats.rankdata(-levels, axis=1).mean(axis=0))
    assert data.loc[("crowd", "vote"), "mean"] == pytest.approx(levels[3:, 1].mean())
    assert data.xs("asf", level="method").index.tolist() == ["zoo"]
    assert [part.display.shape[1] - 1 for part in table_of("accuracy", results).parts] == [3, 7]


def test_every_number_of_true_labels_is_averaged_over_the_same_datasets():
    def measured(dataset, *accuracies):
        rows = evaluated(dataset, dict(zip(["hcmf", "few", "many"], accuracies, strict=True))).frames[
            "summary"
        ]
        return Measurement(
            {"summary": rows.assign(method=["hcmf", "stacking", "stacking"], true_labels=[0, 10, 50])}
        )

    sets = {
        "a": measured("a", 70, 72, 80),
        "b": measured("b", 60, 64, 70),
        "small": measured("small", 9, 9, DOES_NOT_APPLY),
    }
    (part,) = table_of("true_labels", results_of({}, more={"true_labels": sets})).parts
    assert part.display.to_numpy().tolist() == [
        ["HCMF", "65.00", "-", "-"],
        ["Stacking†", "-", "68.00", "75.00"],
    ]


def test_a_sweep_lists_every_value():
    rows = evaluated("own", {"hcmf": 90, "b": 91, "c": 80}).frames["summary"]
    rows = rows.assign(
        method="hcmf", sweep="hcmf_mu", option="mu", value=["0.1", "1", "5"], number=[0.1, 1, 5]
    )
    results = results_of({"own": {"hcmf": 90}}, more={"sweep": {"own": Measurement({"summary": rows})}})
    (part,) = table_of("sweep", results).parts
    expected = pd.DataFrame({"mu": ["0.1", "1", "5"], "Own": [f"{n}.00 ± 0.00" for n in (90, 91, 80)]})
    assert part.display.equals(expected)


def test_an_ensemble_shows_the_best_network_of_each_role_and_the_papers_errors_apart():
    gain = {"difference": 1, "difference_low": 0.5, "difference_high": 1.5, "p_value": 0.01}
    rows = [
        {"members": "alone", "method": "small", "role": "member", "accuracy": 90},
        {"members": "alone", "method": "large", "role": "member", "accuracy": 93},
        {"members": "all", "method": "hcmf", "role": "fused", "accuracy": 94, **gain},
    ]
    errors = pd.DataFrame(rows).assign(ensemble="e", title="E", dataset="cifar10", low=80, high=99)
    results = results_of({}, more={"ensemble": {"e": Measurement({"errors": errors})}})
    ours, gains, paper = (part.display.to_numpy().tolist() for part in table_of("ensemble", results).parts)
    assert ours == [["Best network not left out", "7.00"], ["HCMF, all networks", "6.00"]]
    assert (gains, paper) == ([["HCMF, all networks", "+1.00 ± 0.50"]], [["HCMF, all networks", "3.19"]])
