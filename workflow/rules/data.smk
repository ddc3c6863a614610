# From a download or a local copy to each dataset's manifest.

from latefusion.pipeline.planning.jobs import data


rule fetch_dataset:
    """Find a dataset in data_dir or download it, verify it and unpack it. Compute nodes need no internet."""
    input:
        STEPS.inputs(data.fetch_dataset),
    output:
        RESULTS / data.SOURCE,
    log:
        LOGS / "fetch_dataset/{dataset}.log",
    priority: FETCH_FIRST
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(data.fetch_dataset),
    params:
        STEPS.call(data.fetch_dataset),
    script:
        "../scripts/run_job.py"


rule list_dataset:
    """A dataset's items, labels and official split, in the one form that later stages read."""
    input:
        STEPS.inputs(data.list_dataset),
    output:
        RESULTS / data.MANIFEST,
    log:
        LOGS / "list_dataset/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(name for name, dataset in PLAN.datasets.items() if not dataset.predictions),
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(data.list_dataset),
    params:
        STEPS.call(data.list_dataset),
    script:
        "../scripts/run_job.py"


rule list_predictions:
    """Stored predictions, read as the command line reads them. Their true labels go to the manifest alone."""
    input:
        STEPS.inputs(data.list_predictions),
    output:
        RESULTS / data.MANIFEST,
        RESULTS / data.PREDICTIONS,
    log:
        LOGS / "list_predictions/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(name for name, dataset in PLAN.datasets.items() if dataset.predictions),
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(data.list_predictions),
    params:
        STEPS.call(data.list_predictions),
    script:
        "../scripts/run_job.py"
