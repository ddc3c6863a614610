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
    """One classifier for one view, by default LIBLINEAR: test scores and out-of-fold training scores."""
    input:
        STEPS.inputs(classifiers.train_svm),
    output:
        RESULTS / classifiers.SCORES,
    log:
        LOGS / "train_svm{variant}/{dataset}/{view}/{repeat}.log",
    wildcard_constraints:
        variant=r"(_[^/]+)?",
    conda:
        ENVIRONMENT
    resources:
        **STEPS.requests(classifiers.train_svm),
    params:
        STEPS.call(classifiers.train_svm),
    script:
        "../scripts/run_job.py"
