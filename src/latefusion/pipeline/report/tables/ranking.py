"""The table of the ranking experiment."""

from latefusion.pipeline.experiments.ranking import poster
from latefusion.pipeline.report.results.measured import VIEW, Results
from latefusion.pipeline.report.results.wording import with_spread
from latefusion.pipeline.report.tables.by_dataset import row_title
from latefusion.pipeline.report.tables.table import Cell, Table, laid_out

GAIN = "GRLF over the best baseline"


def map(results: Results) -> Table:
    by_split = results.frame("ranking", "ap").groupby(["run", "method", "repeat"], sort=False)["ap"].mean()
    data = (
        by_split.groupby(["run", "method"], sort=False)
        .agg(map="mean", std="std", splits="size")
        .reset_index()
    )
    titles = {row.run: row.title for row in results.frame("ranking", "runs").itertuples()}
    cells, gains = [], []
    for run, rows in data[~data["method"].str.startswith(VIEW)].groupby("run", sort=False):
        means, column = rows.set_index("method")["map"], titles.get(run, str(run))
        for row in rows.itertuples():
            title = poster.TITLES.get(row.method) or row_title(results, row.method)
            cells.append(
                Cell(
                    title,
                    column,
                    with_spread(row.map, row.std, 3),
                    round(row.map, 3) == round(means.max(), 3),
                )
            )
        if "grlf" in means:
            gains.append(
                Cell(GAIN, column, f"{means['grlf'] / means[list(poster.BASELINES)].max() - 1:+.1%}")
            )
    dataset, gain = next(iter(poster.GAINS.items()))
    column = f"Poster ({dataset})"
    cells += [
        Cell(poster.TITLES[method], column, with_spread(*figures, 3))
        for method, figures in poster.MAP.items()
    ]
    notes = [
        "Mean over classes, then mean ± standard deviation over splits. The best view and every "
        "hyper-parameter are chosen on validation items. The poster used seven published distance matrices "
        "and three official splits; the names of its rows are inferred."
    ]
    return Table(data, [laid_out([*cells, *gains, Cell(GAIN, column, f"{gain:+.1f}%")], notes=notes)])
