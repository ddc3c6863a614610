# How the rules of data.smk find their inputs and params.


def source_settings(*keys):
    return lambda wildcards: {
        key: value for key, value in PLAN.sources[wildcards.dataset].items() if key in keys
    }


def dataset_module(wildcards):
    return PLAN.datasets[wildcards.dataset].import_name
