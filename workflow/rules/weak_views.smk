# Which methods withstand weak views.


include: "functions/weak_views.smk"


rule measure_weak_views:
    """Each method that reads only scores, on a dataset's views with the weak ones added."""
    input:
        unpack(weak_view_inputs),
    output:
        measurement=measurement("weak_views", "{dataset}{added}"),
    log:
        LOGS / "measure_weak_views/{suite}/{dataset}{added}.log",
    benchmark:
        BENCHMARKS / "measure_weak_views/{suite}/{dataset}{added}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(600, per_1000_items=12, per_input_gb=4000),
        runtime=minutes(5, per_1000_items=0.5, per_input_gb=150),
    params:
        views=lambda wildcards: [] if wildcards.added else weak_views_of(wildcards),
        methods=score_methods,
        code=lambda wildcards: [
            method_code(settings, "pipeline.experiments.weak_views")
            for settings in score_methods(wildcards).values()
        ],
    script:
        "../scripts/measure_weak_views.py"
