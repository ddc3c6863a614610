"""The claims of the RLF poster (Ye et al., 2012)."""

from collections.abc import Sequence
from functools import partial

from latefusion.pipeline.experiments.ranking.poster import BASELINES, GAINS, MAP, TITLES
from latefusion.pipeline.report.claims.verdicts import Claim, Finding, better, paired
from latefusion.pipeline.report.results.measured import Results


def _beats(method: str, rivals: Sequence[str], results: Results) -> Finding:
    """Against the rival with the highest MAP in each run."""
    differences = []
    for measurement in results.measurements.get("ranking", {}).values():
        by_class = 100 * measurement.frames["ap"].pivot_table(index="class", columns="method", values="ap")
        rival = by_class[list(rivals)].mean().idxmax()
        where = f"{measurement.frames['runs']['title'][0]}, against {TITLES[rival]}:"
        differences.append(paired(where, by_class[method], by_class[rival]))
    return better(differences)


def _claim(name: str, statement: str, method: str, rivals: Sequence[str], more: str = "") -> Claim:
    poster = f"Flowers 17: MAP {MAP[method][0]} against {max(MAP[rival][0] for rival in rivals)}.{more}"
    return Claim(name, statement, poster, partial(_beats, method, rivals))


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
