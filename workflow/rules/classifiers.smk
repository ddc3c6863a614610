# Splits, and one SVM per view.


include: "functions/classifiers.smk"


rule split:
    """One seeded split of a dataset, with the training labels and folds. It holds no test label."""
    input:
        manifest=MANIFEST,
    output:
        split=SPLIT,
    log:
        LOGS / "split/{dataset}/{repeat}.log",
    benchmark:
        BENCHMARKS / "split/{dataset}/{repeat}.tsv"
    priority: CHECK_NEXT
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_1000_items=1),
        runtime=minutes(0.5, grouped=True),
        group_turn=1,
    params:
        train_share=lambda wildcards: PLAN.sources[wildcards.dataset].get("train_share", 0.5),
        folds=config["svm"]["folds"],
        seed=config["seed"],
        code=fingerprint("pipeline.classifiers.splits"),
    script:
        "../scripts/split.py"


rule train_svm:
    """One LIBLINEAR model for one view: test scores and out-of-fold training scores."""
    input:
        features=FEATURES,
        split=SPLIT,
    output:
        scores=SCORES,
    log:
        LOGS / "train_svm{costs}/{dataset}/{view}/{repeat}.log",
    benchmark:
        BENCHMARKS / "train_svm{costs}/{dataset}/{view}/{repeat}.tsv"
    wildcard_constraints:
        costs=f"({OWN_COST}[-+_.0-9e]+)?",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_1000_items=3, per_input_gb=8000),
        runtime=minutes(0.5, per_input_gb=100, times=n_svm_costs, grouped=True),
        group_turn=1,
    params:
        cost=svm_cost,
        code=fingerprint("pipeline.classifiers.view_scores"),
    script:
        "../scripts/train_svm.py"
