"""The claims of the RLF poster (Ye et al., 2012)."""

from collections.abc import Sequence
from functools import partial

from latefusion.pipeline.claims.evidence import prefixed
from latefusion.pipeline.claims.verdicts import Claim, Finding, better, paired
from latefusion.pipeline.reporting.results import Results

BASELINES = {
    "best_view": "the best view",
    "kernel_average": "the kernel average",
    "simple_mkl": "SimpleMKL",
    "average_late_fusion": "average late fusion",
}
TITLES = {**BASELINES, "rlf": "RLF"}


def _beats(method: str, rivals: Sequence[str], results: Results) -> Finding:
    """Against the rival with the highest MAP in each run."""
    differences = []
    for measurement in results.measurements.get("ranking", {}).values():
        by_class = 100 * measurement.frames["ap"].pivot_table(index="class", columns="method", values="ap")
        rival = by_class[list(rivals)].mean().idxmax()
        difference = paired(measurement.frames["runs"]["title"][0], by_class[method], by_class[rival])
        differences += prefixed(f"over {TITLES[rival]}", [difference])
    return better(differences, "MAP")


CLAIMS = (
    Claim(
        "rlf_beats_baselines",
        "RLF ranks better than the best baseline.",
        "Flowers 17: MAP 0.898 against 0.869.",
        partial(_beats, "rlf", list(BASELINES)),
    ),
    Claim(
        "grlf_beats_baselines",
        "GRLF ranks better than the best baseline.",
        "Flowers 17: MAP 0.917 against 0.869. Gains of 5.5% there, 6.6% on CCV and 10.4% on TRECVID.",
        partial(_beats, "grlf", list(BASELINES)),
    ),
    Claim(
        "graph_helps",
        "The neighbour graphs improve RLF.",
        "Flowers 17: MAP 0.917 against 0.898.",
        partial(_beats, "grlf", ["rlf"]),
    ),
)
