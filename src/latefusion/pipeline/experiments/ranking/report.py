"""The RLF poster's table and claims (Ye, Liu, Jhuo and Chang, CVPR 2012), beside ours."""

from collections.abc import Iterator, Sequence
from functools import partial

from latefusion.pipeline.experiments.ranking import BASELINES
from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.report.results import Opening, Results
from latefusion.pipeline.report.tables import Cell, Table, laid_out, row_title
from latefusion.pipeline.report.verdicts import Claim, Comparison, difference_claim, paired_difference
from latefusion.pipeline.report.wording import with_spread

TITLES = {
    "best_view": "Best single view",
    "kernel_average": "Kernel average",
    "simple_mkl": "SimpleMKL",
    "average_late_fusion": "Average late fusion",
    "rlf": "RLF",
    "grlf": "GRLF",
}

# Table 1, on Flowers 17: the mean and the deviation over three splits.
MAP = {
    "best_view": (0.749, 0.013),
    "kernel_average": (0.860, 0.017),
    "simple_mkl": (0.863, 0.021),
    "average_late_fusion": (0.869, 0.021),
    "rlf": (0.898, 0.019),
    "grlf": (0.917, 0.017),
}
# Relative gains over the best baseline, in per cent.
GAINS = {"Flowers 17": 5.5, "CCV": 6.6, "TRECVID": 10.4}
GAIN = "GRLF over the best baseline"


def map_table(results: Results) -> Table:
    by_split = results.frame("ap").groupby(["run", "method", "repeat"], sort=False)["ap"].mean()
    data = (
        by_split.groupby(["run", "method"], sort=False)
        .agg(map="mean", std="std", splits="size")
        .reset_index()
    )
    titles = {row.run: row.title for row in results.frame("runs").itertuples()}
    cells, gains = [], []
    for run, rows in data[~data["method"].str.startswith(VIEW)].groupby("run", sort=False):
        means, column = rows.set_index("method")["map"], titles.get(run, str(run))
        for row in rows.itertuples():
            title = TITLES.get(row.method) or row_title(results, row.method)
            cells.append(
                Cell(
                    title,
                    column,
                    with_spread(row.map, row.std, 3),
                    round(row.map, 3) == round(means.max(), 3),
                )
            )
        if "grlf" in means:
            gains.append(Cell(GAIN, column, f"{means['grlf'] / means[list(BASELINES)].max() - 1:+.1%}"))
    dataset, gain = next(iter(GAINS.items()))
    column = f"Poster ({dataset})"
    cells += [Cell(TITLES[method], column, with_spread(*figures, 3)) for method, figures in MAP.items()]
    notes = [
        "Mean over classes, then mean ± standard deviation over splits. The best view and every "
        "hyper-parameter are chosen on validation items. The poster used seven published distance matrices "
        "and three official splits; the names of its rows are inferred."
    ]
    return Table(data, [laid_out([*cells, *gains, Cell(GAIN, column, f"{gain:+.1f}%")], notes=notes)])


def opening(results: Results) -> Opening:
    return Opening([], "map", "map_depth")


def _over_best_rival(method: str, rivals: Sequence[str], results: Results) -> Iterator[Comparison]:
    """In points of MAP, against the rival with the highest MAP in each run."""
    precisions = results.frame("ap")
    for run in results.frame("runs").to_dict("records"):
        by_class = 100 * precisions[precisions["run"] == run["run"]].pivot_table("ap", "class", "method")
        if not {method, *rivals} <= {*by_class}:
            continue
        gain = paired_difference(by_class[method], by_class[by_class[list(rivals)].mean().idxmax()])
        yield Comparison(run["title"], run["dataset"], results.like_papers(run["run"], "ranking"), **gain)


def _claim(name: str, statement: str, method: str, rivals: Sequence[str], more: str = "") -> Claim:
    own, best = MAP[method][0], max(MAP[rival][0] for rival in rivals)
    poster = f"Flowers 17: MAP {own} against {best}.{more}"
    compare = partial(_over_best_rival, method, rivals)
    return difference_claim(
        name,
        statement,
        poster,
        {"flowers17": 100 * (own - best)},
        compare,
        paper="RLF",
        central=method == "rlf",
    )


CLAIMS = (
    _claim("rlf_beats_baselines", "RLF ranks better than the best baseline.", "rlf", list(BASELINES)),
    _claim(
        "grlf_beats_baselines",
        "GRLF ranks better than the best baseline.",
        "grlf",
        list(BASELINES),
        f" Relative gains: {', '.join(f'{dataset} {gain}%' for dataset, gain in GAINS.items())}.",
    ),
    _claim("graph_helps", "The neighbour graphs improve RLF.", "grlf", ["rlf"]),
)
