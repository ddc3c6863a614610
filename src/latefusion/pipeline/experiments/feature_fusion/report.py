"""Table V, and the claim that rests on it."""

from collections.abc import Iterator

from latefusion.evaluation.metrics import METRICS
from latefusion.pipeline.experiments import hcmf_paper as published
from latefusion.pipeline.experiments.feature_fusion import reference
from latefusion.pipeline.experiments.hcmf_paper import hcmf_over, paper_parts, with_paper
from latefusion.pipeline.report.results import Results, in_metric
from latefusion.pipeline.report.tables import Table, difference_parts, value_parts
from latefusion.pipeline.report.verdicts import Comparison, difference_claim, over_the_best

FEATURE_FUSION = {
    "joint_bayesian": "Joint Bayesian",
    "pooling_layer": "pooling layer",
    "probability_layer": "probability layer",
}


def feature_fusion_table(results: Results) -> Table:
    rows = results.main_rows().drop(columns=["post", "seconds", "tuning_seconds", "threads", "processor"])
    data = with_paper(results, rows, published.FEATURE_FUSION)
    metric = METRICS["accuracy"]
    parts = value_parts(results, in_metric(data, metric), metric, "", [])
    parts += difference_parts(results, data, metric, reference(results.settings), "differences")
    return Table(data, parts + paper_parts(results, data, "accuracy (%) in its Table V"))


def _over_feature_fusion(results: Results) -> Iterator[Comparison]:
    return over_the_best({title: hcmf_over(results, name) for name, title in FEATURE_FUSION.items()})


CLAIMS = (
    difference_claim(
        "beats_feature_fusion",
        "HCMF on the networks' outputs is more accurate than fusing their features.",
        "Table V: 95.93 against 94.10, 95.21 and 95.32.",
        published.leads(published.FEATURE_FUSION, "hcmf_networks", *FEATURE_FUSION),
        _over_feature_fusion,
    ),
)
