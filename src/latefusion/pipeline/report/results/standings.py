"""The methods over several datasets: mean ranks, means of families, and means by number of true labels."""

import pandas as pd

from latefusion.pipeline.report.results.measured import Results, in_metric

ALL = "All datasets"
MOST_SIDE_BY_SIDE = 8  # more datasets than this are split over several tables, and summed up by ranks


def dataset_groups(results: Results, datasets: list[str]) -> dict[str, list[str]]:
    """All the datasets, and then each family of them, if there are several."""
    families: dict[str, list[str]] = {}
    for dataset in datasets:
        families.setdefault(results.description["families"].get(dataset) or "other", []).append(dataset)
    return {ALL: datasets, **(families if len(families) > 1 else {})}


def standings(results: Results) -> pd.DataFrame:
    """A row for each group of datasets and each method that has the headline metric on all of the group.

    The columns are group, method, datasets, mean and mean_rank. Ranks are among that group's methods.
    """
    rows = in_metric(results.fusion_rows(), results.metrics[0]).dropna(subset="value")
    values = rows.pivot_table("value", "method", "dataset", sort=False)
    ascending = not results.metrics[0].higher_is_better
    frames = []
    for group, datasets in dataset_groups(results, list(values.columns)).items():
        complete = values[datasets].dropna()
        ranks = complete.round(9).rank(ascending=ascending)
        frame = {"datasets": len(datasets), "mean": complete.mean(axis=1), "mean_rank": ranks.mean(axis=1)}
        found = pd.DataFrame(frame).sort_values(["mean_rank", "mean"], ascending=[True, ascending])
        frames.append(found.rename_axis("method").reset_index().assign(group=group))
    return pd.concat(frames, ignore_index=True)[["group", "method", "datasets", "mean", "mean_rank"]]


def learning_curves(results: Results) -> dict[str, pd.DataFrame]:
    """For each group of datasets, the mean headline metric as methods by numbers of true labels.

    Every mean of a group is over the same datasets: those large enough for the largest number reached.
    A method that needs no true labels has the number 0 alone.
    """
    rows = in_metric(results.frame("true_labels", "summary"), results.metrics[0]).dropna(subset="value")
    large = rows.loc[rows["true_labels"] == rows["true_labels"].max(), "dataset"].unique()
    values = rows.pivot_table("value", ["method", "true_labels"], "dataset", sort=False)
    curves = {}
    for group, datasets in dataset_groups(results, list(large)).items() if len(large) else ():
        means = values[datasets].dropna().mean(axis=1).rename("mean").reset_index()
        title = results.dataset_title(datasets[0]) if len(datasets) == 1 else f"{group} ({len(datasets)})"
        curves[title] = means.pivot_table("mean", "method", "true_labels", sort=False).sort_index(axis=1)
    return curves
