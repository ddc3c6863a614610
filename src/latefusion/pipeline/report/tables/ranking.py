"""The table of the ranking experiment."""

import pandas as pd

from latefusion.pipeline.experiments.ranking import poster
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.wording import mean_and_spread
from latefusion.pipeline.report.tables.table import Table


def map(results: Results) -> Table:
    by_split = results.frame("ranking", "ap").groupby(["run", "method", "repeat"], sort=False)["ap"].mean()
    data = by_split.groupby(["run", "method"], sort=False).agg(map="mean", std="std", splits="size")
    titles, cells, bold = [], [], []
    for column, run in enumerate(results.frame("ranking", "runs").itertuples(), 1):
        means = data["map"][run.run][list(poster.TITLES)]
        gain = 100 * (means["grlf"] / means[list(poster.BASELINES)].max() - 1)
        titles.append(run.title)
        cells.append(
            [*(mean_and_spread(by_split[run.run][name], 3) for name in means.index), f"{gain:+.1f}%"]
        )
        bold += [(row, column) for row, mean in enumerate(means.round(3)) if mean == means.round(3).max()]
    dataset, published_gain = next(iter(poster.GAINS.items()))
    published = [*(f"{mean:.3f} ± {std:.3f}" for mean, std in poster.MAP.values()), f"{published_gain:+.1f}%"]
    display = pd.DataFrame(
        list(zip([*poster.TITLES.values(), "GRLF over the best baseline"], *cells, published, strict=True)),
        columns=["Method", *titles, f"Poster ({dataset})"],
    )
    gains = ", ".join(f"{gain}% on {name}" for name, gain in poster.GAINS.items())
    notes = [
        "Mean over classes, then mean and standard deviation over splits. The best view and every "
        "hyper-parameter are chosen on validation items. GRLF is a reconstruction from the poster.",
        "The poster's column comes from seven published distance matrices and three official splits, so it "
        "compares only with a run on those. Its row names are inferred. It reports relative gains of "
        f"{gains}.",
    ]
    return Table(data.reset_index(), display, notes, bold)
