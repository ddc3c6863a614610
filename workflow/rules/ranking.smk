# The experiment of the RLF poster.


include: "functions/ranking.smk"


DISTANCES = CACHE / "distances/{dataset}/{view}.npz"
RANKING_SPLIT = RESULTS / "{suite}/ranking/{run}/split_{repeat}.npz"
RANKINGS = RESULTS / "{suite}/ranking/{run}/scores_{repeat}.npz"
RANKED_BY_METHOD = RESULTS / "{suite}/ranking/{run}/methods/{method}.npz"


rule measure_distances:
    """One view's distances between all items: chi-square for histograms, or the dataset's own."""
    input:
        features=FEATURES,
    output:
        distances=DISTANCES,
    log:
        LOGS / "measure_distances/{dataset}/{view}.log",
    benchmark:
        BENCHMARKS / "measure_distances/{dataset}/{view}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_1000_items=130, per_input_gb=2500),
        runtime=minutes(2, per_1000_items=0.7),
    params:
        code=fingerprint("pipeline.experiments.ranking.distances"),
    script:
        "../scripts/measure_distances.py"


rule split_for_ranking:
    """Training, validation and test items. It holds no test label."""
    input:
        manifest=ranking_manifest,
    output:
        split=RANKING_SPLIT,
    log:
        LOGS / "split_for_ranking/{suite}/{run}/{repeat}.log",
    benchmark:
        BENCHMARKS / "split_for_ranking/{suite}/{run}/{repeat}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(400),
        runtime=minutes(0.5, grouped=True),
        group_turn=1,
    params:
        options=ranking_settings("train_share"),
        seed=config["seed"],
        code=fingerprint("pipeline.experiments.ranking.splits"),
    script:
        "../scripts/split_for_ranking.py"


rule rank:
    """Kernel SVMs, the four baselines, RLF and GRLF on one split."""
    input:
        split=RANKING_SPLIT,
        distances=ranking_distances,
    output:
        rankings=RANKINGS,
    log:
        LOGS / "rank/{suite}/{run}/{repeat}.log",
    benchmark:
        BENCHMARKS / "rank/{suite}/{run}/{repeat}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=2500),
        runtime=minutes(7, per_input_gb=70),
    params:
        views=lambda wildcards: ranking_run(wildcards)["views"],
        grids=ranking_settings("cost", "lam", "gamma", "like_views"),
        code=fingerprint("pipeline.experiments.ranking.methods"),
    script:
        "../scripts/rank.py"


rule rank_method:
    """One more method of the suite on the views' SVM scores, on every split."""
    input:
        splits=per_ranking_repeat(RANKING_SPLIT),
        rankings=per_ranking_repeat(RANKINGS),
    output:
        fused=RANKED_BY_METHOD,
    log:
        LOGS / "rank_method/{suite}/{run}/{method}.log",
    benchmark:
        BENCHMARKS / "rank_method/{suite}/{run}/{method}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=2500),
        runtime=minutes(7, per_input_gb=70),
    params:
        settings=method_settings,
        code=lambda wildcards: method_code(
            method_settings(wildcards), "pipeline.experiments.ranking.added_methods"
        ),
    script:
        "../scripts/rank_method.py"


rule evaluate_ranking:
    """Each method's average precision, by split, class and depth."""
    input:
        manifest=ranking_manifest,
        splits=per_ranking_repeat(RANKING_SPLIT),
        rankings=per_ranking_repeat(RANKINGS),
    output:
        measurement=measurement("ranking", "{run}"),
    log:
        LOGS / "evaluate_ranking/{suite}/{run}.log",
    benchmark:
        BENCHMARKS / "evaluate_ranking/{suite}/{run}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=2000),
        runtime=minutes(2),
    params:
        run=ranking_settings("name", "title", "views"),
        code=fingerprint("pipeline.experiments.ranking.evaluation"),
    script:
        "../scripts/evaluate_ranking.py"


rule evaluate_ranked_method:
    """The same for one more method."""
    input:
        manifest=ranking_manifest,
        splits=per_ranking_repeat(RANKING_SPLIT),
        fused=RANKED_BY_METHOD,
    output:
        measurement=measurement("ranking", "{run}.{method}"),
    log:
        LOGS / "evaluate_ranked_method/{suite}/{run}/{method}.log",
    benchmark:
        BENCHMARKS / "evaluate_ranked_method/{suite}/{run}/{method}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_input_gb=2000),
        runtime=minutes(2),
    params:
        run=ranking_settings("name", "title"),
        code=fingerprint("pipeline.experiments.ranking.evaluation"),
    script:
        "../scripts/evaluate_ranked_method.py"
