# Each method on a dataset's splits, sweeps, and the evaluator.


include: "functions/fusion.smk"


FUSED = RESULTS / "{suite}/fused/{dataset}/{method}.npz"
SWEPT = RESULTS / "{suite}/swept/{dataset}/{sweep}.npz"


wildcard_constraints:
    sweep=r"[^/]+",
    added=r"|\.[^/]+",


rule fuse:
    """One method on every split of a dataset: its fused scores and labels, and its time."""
    input:
        unpack(lambda wildcards: fusion_inputs(wildcards, method_settings(wildcards))),
    output:
        fused=FUSED,
    log:
        LOGS / "fuse/{suite}/{dataset}/{method}.log",
    benchmark:
        BENCHMARKS / "fuse/{suite}/{dataset}/{method}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_1000_items=12, per_input_gb=4000),
        runtime=minutes(2, per_1000_items=0.1, per_input_gb=50),
    params:
        settings=method_settings,
        code=lambda wildcards: method_code(method_settings(wildcards), "pipeline.fusion.repeats"),
    script:
        "../scripts/fuse.py"


rule unpack_repeat:
    """One split's file, when it is asked for by name. `fuse` writes these too, but cannot declare them."""
    input:
        fused=FUSED,
    output:
        fused=RESULTS / "{suite}/fused/{dataset}/{method}/{repeat}.npz",
    log:
        LOGS / "unpack_repeat/{suite}/{dataset}/{method}/{repeat}.log",
    benchmark:
        BENCHMARKS / "unpack_repeat/{suite}/{dataset}/{method}/{repeat}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(350, per_input_gb=1500),
        runtime=minutes(1),
    script:
        "../scripts/unpack_repeat.py"


rule sweep:
    """One method on every split, at each value of an option or with each number of true labels."""
    input:
        unpack(lambda wildcards: fusion_inputs(wildcards, sweep_of(wildcards).settings[0])),
    output:
        fused=SWEPT,
    log:
        LOGS / "sweep/{suite}/{dataset}/{sweep}.log",
    benchmark:
        BENCHMARKS / "sweep/{suite}/{dataset}/{sweep}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400, per_1000_items=25, per_input_gb=4000),
        runtime=minutes(1, per_1000_items=0.1, per_input_gb=50, times=n_variants),
    params:
        variants=lambda wildcards: sweep_of(wildcards).variants,
        labels_only=needs_only_labels,
        seed=config["seed"],
        code=lambda wildcards: method_code(sweep_of(wildcards).settings[0], "pipeline.fusion.repeats"),
    script:
        "../scripts/sweep.py"


rule evaluate:
    """The metrics of every view, method or swept value on one dataset, each tested against the reference."""
    input:
        unpack(evaluation_inputs),
    output:
        measurement=measurement("{experiment}", "{dataset}"),
    log:
        LOGS / "evaluate/{suite}/{experiment}/{dataset}.log",
    benchmark:
        BENCHMARKS / "evaluate/{suite}/{experiment}/{dataset}.tsv"
    wildcard_constraints:
        experiment="accuracy|feature_fusion|sweep|true_labels",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=1000),
        runtime=minutes(2, per_1000_items=0.05, per_input_gb=2),
    params:
        settings=evaluation_settings,
        code=fingerprint("pipeline.fusion.evaluator"),
    script:
        "../scripts/evaluate.py"


rule fuse_ensemble:
    """Table VII: networks fused with and without the strongest, and with a bad one added.

    The paper's methods share a job. Each other method of the suite has its own, named RUN.METHOD.
    """
    input:
        unpack(ensemble_inputs),
    output:
        measurement=measurement("ensemble", "{run}{added}"),
    log:
        LOGS / "fuse_ensemble/{suite}/{run}{added}.log",
    benchmark:
        BENCHMARKS / "fuse_ensemble/{suite}/{run}{added}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(800, per_input_gb=5000),
        runtime=minutes(3, per_input_gb=30),
    params:
        settings=ensemble_of,
        stamp=stored_predictions_stamp,
        seed=config["seed"],
        methods=ensemble_methods,
        code=lambda wildcards: [
            method_code(settings, "pipeline.experiments.ensemble")
            for settings in ensemble_methods(wildcards).values()
        ],
    script:
        "../scripts/fuse_ensemble.py"
