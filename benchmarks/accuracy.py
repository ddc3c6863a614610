"""How right `auto` and its confidence are. Run alone, it prints the tables of its manual page."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, arguments, print_rows
from benchmarks.prediction_sets import NO_VOTE, PredictionSet, absent, crowd_kit, load_set
from benchmarks.robustness import losses, simulate
from latefusion import ASF, HCMF, Auto, DawidSkene, MajorityVote
from latefusion.arrays import Bools, Floats

SETS = (
    "cifar10_cnn8",
    "cifar100_cnn4",
    "cifar10_recht30",
    "imagenet_val4",
    "mfeat_svm6",
    "scene15_svm3",
    "crowd_bluebirds",
    "crowd_dog",
)
RIVALS = ["Vote", "ASF", "Dawid-Skene", "HCMF"]
# crowd-kit's aggregators, and the most votes x classes at which each takes only seconds.
# Its Wawa fails with current scikit-learn.
CROWD_KIT = {"DawidSkene": 5e6, "OneCoinDawidSkene": 5e6, "GLAD": 1.1e5, "MACE": 1.1e5}
MOST_CLASSES = 100  # past this, only auto and the vote run here; the other benchmarks time the rest
BINS = 15


def accuracies(data: PredictionSet) -> dict[str, float]:
    given, votes, truth = data.predictions, data.votes, data.truth
    voted, n_classes = votes != NO_VOTE, int(truth.max()) + 1
    tally = MajorityVote(missing=NO_VOTE, classes=range(n_classes)).fit_transform(votes)
    tied = tally == tally.max(axis=1, keepdims=True)
    found = {
        "Best model": 100 * (votes == truth[:, None]).mean(axis=0).max() if voted.all() else np.nan,
        "Auto": data.accuracy(Auto(missing=NO_VOTE).fit_predict(given)),
        "Vote": 100 * (tied[np.arange(len(truth)), truth] / tied.sum(axis=1)).mean(),
        "ASF": data.accuracy(ASF().fit_predict(given)) if given.ndim == 3 else np.nan,
    }
    if n_classes <= MOST_CLASSES:
        found["Dawid-Skene"] = data.accuracy(DawidSkene(missing=NO_VOTE).fit_predict(given))
        found["HCMF"] = data.accuracy(HCMF(post="ave", missing=NO_VOTE).fit_predict(given))
    library = crowd_kit()
    for name, limit in CROWD_KIT.items():
        if library is not None and voted.sum() * n_classes <= limit:
            with warnings.catch_warnings(action="ignore"):
                labels = getattr(library, name)().fit_predict(data.long_table())
            found[f"crowd-kit {name}"] = data.accuracy(labels.sort_index())
    return found


def calibration_error(confidence: Floats, right: Bools) -> float:
    """The mean gap, in points, between confidence and accuracy over bins of equally many items."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), BINS)
    return 100 * sum(abs((confidence[items] - right[items]).sum()) for items in bins) / len(right)


def calibration(data: PredictionSet) -> dict[str, float]:
    def judge(model: Auto | DawidSkene) -> tuple[Floats, Bools]:
        probabilities = model.fit(data.predictions).predict_proba(data.predictions)
        return probabilities.max(axis=1), model.classes_[probabilities.argmax(axis=1)] == data.truth

    auto = Auto(missing=NO_VOTE)
    confidence, right = judge(auto)
    voted = data.votes != NO_VOTE
    actual = (data.votes == data.truth[:, None]).sum(axis=0) / voted.sum(axis=0)
    found = {
        "Accuracy": 100 * right.mean(),
        "Mean confidence": 100 * confidence.mean(),
        "Right in the surer half": 100 * right[confidence >= np.median(confidence)].mean(),
        "Error of `accuracies_`": 100 * np.average(auto.accuracies_ - actual, weights=voted.sum(axis=0)),
        "Calibration error": calibration_error(confidence, right),
    }
    if len(auto.classes_) <= MOST_CLASSES:
        found["Dawid-Skene's"] = calibration_error(*judge(DawidSkene(missing=NO_VOTE)))
    return found


def simulated_sets() -> dict[str, PredictionSet]:
    sets = {}
    for noise, shared in (("independent", 0.0), ("half-shared noise", 0.5)):
        scores, truth = simulate(np.random.default_rng(0), 10, 6, shared)
        sets[f"simulated scores, {noise}"] = PredictionSet(scores, truth)
        sets[f"simulated labels, {noise}"] = PredictionSet(scores.argmax(axis=2), truth)
    return sets


def accuracy_rows(table: pd.DataFrame, sets: dict[str, PredictionSet]) -> Iterator[Row]:
    rivals = table.reindex(columns=RIVALS)
    for name in SETS:
        what, target = f"Auto's accuracy on {name}", "within 0.3 points or two items"
        if name not in sets:
            yield Row(what, "", absent(name), "", None, target, None)
            continue
        auto, best = table.loc[name, "Auto"], rivals.loc[name].max()
        met = auto >= best - max(0.3, 200 / len(sets[name].truth)) - 1e-9
        yield Row(what, rivals.loc[name].idxmax(), f"{auto:.2f}% against {best:.2f}%", "", None, target, met)
    for rival, column in rivals.dropna(axis=1, how="all").items():
        auto, theirs = table["Auto"][column.notna()].mean(), column.mean()
        what = f"Auto's mean accuracy on {column.count()} sets"
        yield Row(what, str(rival), f"{auto:.2f}% against {theirs:.2f}%", "", None, "higher", auto > theirs)


def robustness_rows() -> Iterator[Row]:
    for (case, form, limit), runs in losses().groupby(["case", "form", "limit"], sort=False):
        worst = runs["auto"].max()
        measured = f"loses {worst:.2f} points at worst, {runs['auto'].mean():.2f} on average"
        vote = "" if runs["vote"].isna().all() else f"a vote loses {runs['vote'].mean():.1f} on average"
        yield Row(f"Auto on {form}: {case}", vote, measured, "", None, f"under {limit:g}", worst < limit)


def load_sets(data_dir: Path | None) -> dict[str, PredictionSet]:
    return {name: data for name in SETS if (data := load_set(data_dir, name)) is not None}


def tabulate(found: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(list(found.values()), index=list(found))


def print_table(table: pd.DataFrame, decimals: int) -> None:
    print("| Set | " + " | ".join(table.columns) + " |\n" + "|---" * (len(table.columns) + 1) + "|")
    for name, values in table.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.{decimals}f}" for value in values)
        print(f"| {name} | " + " | ".join(cells) + " |")
    print(flush=True)


def run(data_dir: Path | None, threads: int, *, with_tables: bool = False) -> Iterator[Row]:
    sets = load_sets(data_dir)
    table = tabulate({name: accuracies(data) for name, data in sets.items()})
    if with_tables:
        print_table(table, 2)
        print_table(
            tabulate({name: calibration(data) for name, data in (sets | simulated_sets()).items()}), 1
        )
    yield from accuracy_rows(table, sets)
    yield from robustness_rows()


if __name__ == "__main__":
    options = arguments().parse_args()
    with threadpool_limits(options.threads):
        print_rows(list(run(options.data_dir, options.threads, with_tables=True)))
