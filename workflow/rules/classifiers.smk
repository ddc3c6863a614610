# Splits, and one classifier for each view.

from latefusion.pipeline.planning.jobs import classifiers


rule split:
    """One seeded split of a dataset, with the training labels and folds. It holds no test label."""
    input:
        STEPS.inputs(classifiers.split),
    output:
        RESULTS / classifiers.SPLIT,
    log:
        LOGS / "split/{dataset}/{repeat}.log",
    benchmark:
        BENCHMARKS / "split/{dataset}/{repeat}.tsv"
    priority: CHECK_NEXT
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(classifiers.split),
    params:
        STEPS.call(classifiers.split),
    script:
        "../scripts/run_job.py"


rule train_svm:
    """One LIBLINEAR model for one view: test scores and out-of-fold training scores."""
    input:
        STEPS.inputs(classifiers.train_svm),
    output:
        RESULTS / classifiers.SCORES,
    log:
        LOGS / "train_svm{costs}/{dataset}/{view}/{repeat}.log",
    benchmark:
        BENCHMARKS / "train_svm{costs}/{dataset}/{view}/{repeat}.tsv"
    wildcard_constraints:
        costs=f"({classifiers.OWN_COST}[-+_.0-9e]+)?",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(classifiers.train_svm),
    params:
        STEPS.call(classifiers.train_svm),
    script:
        "../scripts/run_job.py"
