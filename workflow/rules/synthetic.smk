# Experiments about HCMF itself: synthetic labels, sensitivity and cost.


rule simulate:
    """Figures 2 and 3, Table II, and the cases of unbalanced classes and poor classifiers."""
    output:
        measurement=measurement("synthetic", "all"),
    log:
        LOGS / "simulate/{suite}.log",
    benchmark:
        BENCHMARKS / "simulate/{suite}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600),
        runtime=minutes(4),
    params:
        draws=lambda wildcards: suite_of(wildcards).settings["synthetic"]["draws"],
        seed=config["seed"],
        code=fingerprint("pipeline.experiments.synthetic"),
    script:
        "../scripts/simulate.py"


rule simulate_method:
    """One more method of the suite on the same synthetic cases."""
    output:
        measurement=measurement("synthetic", "all.{method}"),
    log:
        LOGS / "simulate_method/{suite}/{method}.log",
    benchmark:
        BENCHMARKS / "simulate_method/{suite}/{method}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600),
        runtime=minutes(7),
    params:
        settings=method_settings,
        draws=lambda wildcards: suite_of(wildcards).settings["synthetic"]["draws"],
        seed=config["seed"],
        code=lambda wildcards: method_code(
            method_settings(wildcards), "pipeline.experiments.synthetic_methods"
        ),
    script:
        "../scripts/simulate_method.py"


rule measure_sensitivity:
    """HCMF on the first split's SVM scores: with fewer items, and over the paper's grid of settings."""
    input:
        manifest=MANIFEST,
        split=path(SPLIT, repeat=0),
        scores=lambda wildcards: view_files(scores_pattern(suite_of(wildcards)), wildcards),
    output:
        measurement=measurement("sensitivity", "{dataset}"),
    log:
        LOGS / "measure_sensitivity/{suite}/{dataset}.log",
    benchmark:
        BENCHMARKS / "measure_sensitivity/{suite}/{dataset}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=1500),
        runtime=minutes(3, per_input_gb=35),
    params:
        seed=config["seed"],
        code=fingerprint("pipeline.experiments.sensitivity"),
    script:
        "../scripts/measure_sensitivity.py"


rule measure_published_solvers:
    """HCMF's iterations by the paper's stopping rule, and the published solvers' times."""
    input:
        split=path(SPLIT, repeat=0),
        scores=lambda wildcards: view_files(scores_pattern(suite_of(wildcards)), wildcards),
    output:
        measurement=measurement("published_solvers", "{dataset}"),
    log:
        LOGS / "measure_published_solvers/{suite}/{dataset}.log",
    benchmark:
        BENCHMARKS / "measure_published_solvers/{suite}/{dataset}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(900, per_input_gb=6000),
        runtime=minutes(4, per_input_gb=300),
    params:
        code=fingerprint("pipeline.experiments.published_solvers"),
    script:
        "../scripts/measure_published_solvers.py"


rule measure_scaling:
    """Both solvers' time against the numbers of items, models and classes."""
    output:
        measurement=measurement("scaling", "all"),
    log:
        LOGS / "measure_scaling/{suite}.log",
    benchmark:
        BENCHMARKS / "measure_scaling/{suite}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(1000),
        runtime=minutes(5),
    params:
        size=lambda wildcards: suite_of(wildcards).settings["scaling"],
        seed=config["seed"],
        code=fingerprint("pipeline.experiments.scaling"),
    script:
        "../scripts/measure_scaling.py"
