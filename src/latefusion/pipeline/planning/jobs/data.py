"""The jobs of data.smk: from a download or a local copy to each dataset's manifest."""

from dataclasses import fields

from latefusion.io.options import ReadOptions
from latefusion.pipeline.datasets.source import Settings
from latefusion.pipeline.planning.jobs import Job, Need
from latefusion.pipeline.planning.plan import Plan

SOURCE = "cache/sources/{dataset}.json"
MANIFEST = "cache/manifests/{dataset}.json"
PREDICTIONS = "cache/predictions/{dataset}.npz"

# Raise it when a change gives the same files another manifest. Every feature is then extracted again.
REVISION = 1
# What the other keys of a source change comes later: titles, splits and the size of jobs.
FILE_KEYS = (
    "kind",
    "path",
    "archives",
    "file",
    "labels",
    "parts",
    "splits",
    "first_matrix",
    "files",
    "truth",
)
LISTING_KEYS = (*FILE_KEYS, "groups", *(option.name for option in fields(ReadOptions)))


def fetch_dataset(plan: Plan, dataset: str) -> Job:
    found = plan.datasets[dataset]
    workspace = plan.results_dir / "cache" / "downloads" / dataset

    def download_size() -> float:
        at_hand = found.needs.copies or found.needs.named or any(workspace.glob("*"))
        return 0 if at_hand or "archives" in found.settings else found.megabytes * 1e6

    return Job(
        "pipeline.datasets.fetch:fetch_dataset",
        SOURCE.format(dataset=dataset),
        settings={"name": dataset, "settings": _settings(plan, dataset, *FILE_KEYS)},
        # Naming a data_dir must rerun only the datasets that it holds, which the stamp sees to.
        context={
            "module": found.import_name,
            "data_dir": plan.data_dir and str(plan.data_dir),
            "workspace": str(workspace),
        },
        revision=REVISION,
        stamps=found.stamp,
        need=Need(400, 10 + 3 * thousands(plan, dataset)),
        bytes_written=download_size,
    )


def list_dataset(plan: Plan, dataset: str) -> Job:
    skips, size = plan.config["skip_unreadable"], thousands(plan, dataset)
    return Job(
        "pipeline.datasets.listing:list_dataset",
        MANIFEST.format(dataset=dataset),
        inputs={"record": SOURCE.format(dataset=dataset)},
        settings={
            "name": dataset,
            "settings": _settings(plan, dataset, *LISTING_KEYS, "pretrain_share"),
            "skip_unreadable": skips,
            # Without a share to draw, a new seed must not extract the features again.
            "seed": plan.config["seed"] if plan.sources[dataset].get("pretrain_share") else 0,
        },
        context={"module": plan.datasets[dataset].import_name},
        revision=REVISION,
        stamps=plan.datasets[dataset].stamp,
        need=Need(500 + 6 * size, 2 + (1.5 if skips else 0.3) * size),
    )


def list_predictions(plan: Plan, dataset: str) -> Job:
    return Job(
        "pipeline.datasets.own.predictions:list_predictions",
        {"manifest": MANIFEST.format(dataset=dataset), "predictions": PREDICTIONS.format(dataset=dataset)},
        inputs={"record": SOURCE.format(dataset=dataset)},
        settings={
            "name": dataset,
            "settings": _settings(plan, dataset, *LISTING_KEYS, "caveat", "grouped_by"),
        },
        stamps=plan.datasets[dataset].stamp,
        need=Need(1200 + 15 * thousands(plan, dataset), 3),
    )


def thousands(plan: Plan, dataset: str) -> float:
    """Of items, for sizing jobs."""
    return plan.datasets[dataset].items / 1000


def _settings(plan: Plan, dataset: str, *keys: str) -> Settings:
    return {key: value for key, value in plan.datasets[dataset].settings.items() if key in keys}
