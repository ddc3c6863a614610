# How the rules of data.smk find their inputs and params.

from functools import cache

from latefusion.pipeline.datasets.table import stamp

local_copy_stamp = cache(lambda dataset: stamp(dataset, PLAN.sources[dataset], PLAN.data_dir))


def source_settings(*keys):
    return lambda wildcards: {
        key: value for key, value in PLAN.datasets[wildcards.dataset].settings.items() if key in keys
    }


def fetching_code(wildcards):
    """The module of stored predictions names no file, so an edit to the readers fetches nothing."""
    own = [] if PLAN.datasets[wildcards.dataset].predictions else [dataset_module(wildcards)]
    return fingerprint("pipeline.datasets.fetch", *own)


def dataset_module(wildcards):
    return PLAN.datasets[wildcards.dataset].import_name
