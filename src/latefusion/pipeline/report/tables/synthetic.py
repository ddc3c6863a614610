"""Tables of the synthetic experiments, beside the figures that Dong et al. (2019) published."""

import pandas as pd
from scipy import stats

from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import ABSENT, mean_and_spread, p_text
from latefusion.pipeline.report.tables.table import Table

MATRICES = {"truth": "Ground truth", "noisy": "Noisy labels", "rcec": "RCEC", "hcmf": "HCMF"}
METHODS = {
    "best_single": "Best single",
    "vote": "Majority vote",
    "weighting": "Weighting",
    "rcec": "RCEC",
    "hcmf_l2": "HCMF, l2 loss",
    "hcmf_ave": "HCMF, AVE",
    "hcmf_vote": "HCMF, VOTE",
    "hcmf": "HCMF, GATE",
    "hcmf_balanced": "HCMF, balance",
}
TABLE_II_CASE = "good_and_bad"
OTHER_CASES = {
    "balanced": "Balanced",
    "unbalanced_paper": "Half in one class, the rest in 5",
    "unbalanced_hard": "Half in one class, the rest in 19",
    "mostly_poor": "One good classifier, five poor",
}
# Table II and section V-A3.
PUBLISHED = {
    (TABLE_II_CASE, "best_single"): 80.0,
    (TABLE_II_CASE, "hcmf_l2"): 96.8,
    (TABLE_II_CASE, "weighting"): 97.2,
    (TABLE_II_CASE, "hcmf_ave"): 97.9,
    (TABLE_II_CASE, "hcmf_vote"): 97.8,
    (TABLE_II_CASE, "hcmf"): 98.2,
    ("balanced", "hcmf"): 97.2,
    ("unbalanced_paper", "hcmf"): 97.0,
}
NOISE_NOTE = (
    "Noise is the share of a classifier's labels that are redrawn from all 20 classes, the true one "
    "included, so 20% noise leaves 81% right."
)


def eigenvalue_ratio(results: Results) -> Table:
    data = results.frame("synthetic", "eigenvalues")
    wide = data.pivot(index="index", columns="matrix", values="ratio")[list(MATRICES)]
    display = wide.map("{:.4f}".format).rename(columns=MATRICES).rename_axis("Eigenvalue").reset_index()
    notes = [
        "250 items, 15 classifiers, 20 classes and 30% noise. Each ratio is to the sum of all eigenvalues.",
        "The rows are centred first, so the ground truth of rank 20 has 19 eigenvalues above zero.",
    ]
    return Table(data, display.astype(str), notes)


def synthetic(results: Results) -> Table:
    data = _summary(results, [TABLE_II_CASE])
    rows = {
        "Ours": data["text"],
        "Paper": data["paper"].map(_published_text),
        "Minus GATE": data["difference"].map("{:+.2f}".format).where(data["method"] != "hcmf", ABSENT),
        "Paired test": data["p_value"].map(p_text).where(data["method"] != "hcmf", ABSENT),
    }
    display = pd.DataFrame(rows).set_axis(data["method"].map(METHODS)).T.rename_axis("Source").reset_index()
    notes = [
        _draws_note(data),
        f"Three classifiers have 20% noise and three 40%. {NOISE_NOTE}",
        "Weighting learns from 500 further items. RCEC (beta = 1), l2 loss and balance all use GATE.",
        "The paired test is Student's, over the draws.",
    ]
    return Table(data.drop(columns="text"), display, notes)


def unbalanced(results: Results) -> Table:
    data = _summary(results, list(OTHER_CASES))
    shown = ["best_single", "vote", "rcec", "hcmf_ave", "hcmf", "hcmf_balanced"]
    display = data.pivot(index="case", columns="method", values="text").loc[list(OTHER_CASES), shown]
    display["Paper, GATE"] = data[data["method"] == "hcmf"].set_index("case")["paper"].map(_published_text)
    display = display.rename(index=OTHER_CASES, columns=METHODS).rename_axis("Case").reset_index()
    notes = [
        _draws_note(data),
        f"Six classifiers with 30% noise, or in the last row one with 20% and five with 80%. {NOISE_NOTE}",
        "The paper's unbalanced case is the second row, where 14 of the 20 classes have no item.",
    ]
    return Table(data.drop(columns="text"), display, notes)


def _summary(results: Results, cases: list[str]) -> pd.DataFrame:
    """A row per case and method, with its difference from HCMF on the same draws."""
    frame = results.frame("synthetic", "accuracy")
    rows = []
    for case in cases:
        draws = frame[frame["case"] == case].pivot(index="draw", columns="method", values="accuracy")
        for method in METHODS:
            accuracies, gains = draws[method], (draws[method] - draws["hcmf"]).round(9)
            margin = stats.t.ppf(0.975, len(draws) - 1) * accuracies.sem()
            rows.append(
                {
                    "case": case,
                    "method": method,
                    "accuracy": accuracies.mean(),
                    "spread": accuracies.std(),
                    "low": accuracies.mean() - margin,
                    "high": min(accuracies.mean() + margin, 100),
                    "draws": len(draws),
                    "difference": gains.mean(),
                    "p_value": _p_value(gains),
                    "paper": PUBLISHED.get((case, method)),
                    "text": mean_and_spread(accuracies, digits=1),
                }
            )
    return pd.DataFrame(rows)


def _p_value(gains: pd.Series) -> float:
    if gains.nunique() == 1:  # Student's test needs a spread; the sign test does not
        return 0.5 ** (len(gains) - 1) if gains.iloc[0] else 1.0
    return float(stats.ttest_1samp(gains, 0).pvalue)


def _published_text(value: float) -> str:
    return ABSENT if pd.isna(value) else f"{value:.1f}"


def _draws_note(data: pd.DataFrame) -> str:
    return f"Mean ± standard deviation over {data['draws'].iloc[0]} draws of 500 items in 20 classes."
