# The experiments. Each plans its own jobs, in src/latefusion/pipeline/experiments/.

from latefusion.pipeline.planning.jobs import experiments


rule fuse:
    """One method on every split of a dataset: as it is, or at each value of a sweep."""
    input:
        STEPS.inputs(experiments.fuse),
    output:
        RESULTS / experiments.FUSED,
    log:
        LOGS / "fuse/{suite}/{folder}/{dataset}/{name}.log",
    wildcard_constraints:
        folder="fused|swept",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(experiments.fuse),
    params:
        STEPS.call(experiments.fuse),
    script:
        "../scripts/run_job.py"


rule prepare:
    """A file that an experiment needs before it can measure, such as distances or kernel SVMs' scores."""
    input:
        STEPS.inputs(experiments.prepare),
    output:
        RESULTS / experiments.PREPARED,
    log:
        LOGS / "prepare/{suite}/{experiment}/{name}.log",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(experiments.prepare),
    params:
        STEPS.call(experiments.prepare),
    script:
        "../scripts/run_job.py"


rule measure:
    """One measurement of an experiment. No earlier job reads a test label."""
    input:
        STEPS.inputs(experiments.measure),
    output:
        RESULTS / experiments.MEASUREMENT,
    log:
        LOGS / "measure/{suite}/{experiment}/{name}.log",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(experiments.measure),
    params:
        STEPS.call(experiments.measure),
    script:
        "../scripts/run_job.py"
