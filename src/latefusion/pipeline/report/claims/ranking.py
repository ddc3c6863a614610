"""The claims of the RLF poster (Ye et al., 2012)."""

from collections.abc import Iterator, Sequence
from functools import partial

from latefusion.pipeline.experiments.ranking.poster import BASELINES, GAINS, MAP
from latefusion.pipeline.report.claims.evidence import is_alike
from latefusion.pipeline.report.claims.verdicts import Claim, Comparison, difference_claim
from latefusion.pipeline.report.results.draws import paired_difference
from latefusion.pipeline.report.results.measured import Results


def _over_best_rival(method: str, rivals: Sequence[str], results: Results) -> Iterator[Comparison]:
    """In points of MAP, against the rival with the highest MAP in each run."""
    precisions = results.frame("ranking", "ap")
    for run in results.frame("ranking", "runs").to_dict("records"):
        by_class = 100 * precisions[precisions["run"] == run["run"]].pivot_table("ap", "class", "method")
        gain = paired_difference(by_class[method], by_class[by_class[list(rivals)].mean().idxmax()])
        yield Comparison(run["title"], run["dataset"], is_alike(results, run["run"], "ranking"), **gain)


def _claim(name: str, statement: str, method: str, rivals: Sequence[str], more: str = "") -> Claim:
    own, best = MAP[method][0], max(MAP[rival][0] for rival in rivals)
    poster = f"Flowers 17: MAP {own} against {best}.{more}"
    compare = partial(_over_best_rival, method, rivals)
    return difference_claim(name, statement, poster, {"flowers17": 100 * (own - best)}, compare)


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
