"""Which methods withstand weak views: each fuses a dataset again, with weak views beside the main ones."""

from collections.abc import Iterator
from dataclasses import replace

from latefusion.pipeline.experiments import Experiment, Planner, defined
from latefusion.pipeline.planning.jobs import Job, Need


def plan(planner: Planner) -> Iterator[Job]:
    suite = planner.suite
    methods = {name: row.settings for name, row in suite.methods.items() if row.reads_only_scores}
    for dataset in planner.scored_datasets("weak_views"):
        main = suite.views[dataset]
        named = planner.plan.expand_views(dataset, planner.settings["weak_views"][dataset])
        weak = [view for view in named if view not in main]
        if not weak or not planner.takes(dataset, weak):
            continue
        fused = {name: [planner.fused(dataset, name), planner.file(f"{dataset}/{name}")] for name in methods}
        for name, settings in methods.items():
            yield planner.fuse(fused[name][1], dataset, [settings], [*main, *weak])
        inputs = {
            "manifest": planner.manifest(dataset),
            "splits": planner.splits(dataset),
            "weak": {view: planner.scores(dataset, view) for view in weak},
            "fused": fused,
        }
        yield replace(planner.measure(dataset, Need(600, 2, 1000, 2), inputs), optional=["fused"])


EXPERIMENT = Experiment(
    "Which methods withstand weak views",
    plan,
    [f"{__name__}.report"],
    keys={"weak_views": defined("views_by_dataset")},
    tables={"weak_views": "Each method's accuracy without and with weak views."},
    figures={
        "weak_views": "The change in each method's accuracy when weak views are added, with 95% intervals."
    },
)
