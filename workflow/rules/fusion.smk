# Each method on each split, and the evaluator.


include: "functions/fusion.smk"


NETWORK_LAYERS = {"pooled": "pool", "logits": "logits", "probabilities": "logits"}


rule fuse:
    """One method on one split: its fused scores and labels, and its time."""
    input:
        split=SPLIT,
        views=method_inputs,
        graphs=lambda wildcards: (
            per_view(FEATURES)(wildcards) if method_settings(wildcards)["needs_graphs"] else []
        ),
    output:
        fused=FUSED,
    log:
        LOGS / "fuse/{suite}/{dataset}/{method}/{repeat}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1000, per_1000_items=20, per_input_gb=16_000),
        runtime=request(15, per_1000_items=1, per_input_gb=600),
        group_turn=1,
    params:
        settings=method_settings,
        code=lambda wildcards: fingerprint("pipeline.fusion.running", method_settings(wildcards)["module"]),
    script:
        "../scripts/fuse.py"


rule evaluate:
    """The accuracy of every view and method on one dataset, each tested against HCMF."""
    input:
        manifest=MANIFEST,
        splits=per_repeat(SPLIT),
        scores=per_repeat(SCORES, view=evaluated_views),
        fused=per_repeat(FUSED, method=evaluated_methods),
    output:
        measurement=measurement("{experiment}", "{dataset}"),
    log:
        LOGS / "evaluate/{suite}/{experiment}/{dataset}.log",
    wildcard_constraints:
        experiment="accuracy|feature_fusion",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1000, per_input_gb=1000),
        runtime=request(5, per_input_gb=5),
    params:
        views=evaluated_views,
        methods=lambda wildcards: list(evaluated_methods(wildcards)),
        reference=reference_method,
        code=fingerprint("pipeline.fusion.evaluator"),
    script:
        "../scripts/evaluate.py"


rule fuse_ensemble:
    """Table VII: networks fused with and without the strongest, and with a bad one added."""
    input:
        unpack(ensemble_inputs),
    output:
        measurement=measurement("ensemble", "{run}"),
    log:
        LOGS / "fuse_ensemble/{suite}/{run}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=request(1200, per_input_gb=8000),
        runtime=request(10, per_input_gb=20),
    params:
        settings=ensemble_of,
        stamp=stored_predictions_stamp,
        seed=config["seed"],
        code=fingerprint("pipeline.experiments.ensemble"),
    script:
        "../scripts/fuse_ensemble.py"
