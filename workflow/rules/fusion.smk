# Each method on each split, and the evaluator.

NETWORK_LAYERS = {"pooled": "pool", "logits": "logits", "probabilities": "logits"}


def method_settings(wildcards):
    suite = suite_of(wildcards)
    rows = suite.methods | suite.network_methods
    if wildcards.method not in rows:
        refuse(unknown_name(f"method of suite {suite.name}", wildcards.method, rows))
    return rows[wildcards.method].settings


def method_inputs(wildcards):
    reads = method_settings(wildcards)["reads"]
    if reads in NETWORK_LAYERS:
        return network_outputs(
            wildcards.dataset, suite_of(wildcards).networks[wildcards.dataset], NETWORK_LAYERS[reads]
        )
    return per_view(SCORES if reads == "scores" else FEATURES)(wildcards)


def network_outputs(dataset, networks, layer):
    return [path(FEATURES, dataset=dataset, view=f"{network}.{layer}") for network in networks]


def per_repeat(pattern, **names):
    """An input function: `pattern` for each name in turn, and within it for each repeat."""

    def paths(wildcards):
        listed = {key: list(find(wildcards)) for key, find in names.items()}
        repeats = PLAN.repeats(wildcards.suite, wildcards.dataset)
        return expand(
            str(pattern), **listed, repeat=repeats, suite=wildcards.suite, dataset=wildcards.dataset
        )

    return paths


def evaluated_views(wildcards):
    return suite_of(wildcards).views[wildcards.dataset] if wildcards.experiment == "accuracy" else []


def evaluated_methods(wildcards):
    suite = suite_of(wildcards)
    return suite.methods if wildcards.experiment == "accuracy" else suite.network_methods


def reference_method(wildcards):
    """The row that the others are tested against: HCMF itself, never a variant of it."""
    return {"accuracy": "hcmf", "feature_fusion": "hcmf_networks"}[wildcards.experiment]


def ensemble_of(wildcards):
    return suite_of(wildcards).ensembles[wildcards.run]


def stored_predictions_stamp(wildcards):
    stored = ensemble_of(wildcards).get("predictions")
    return stored and local.stamp([Path(stored)])


def ensemble_inputs(wildcards):
    run = ensemble_of(wildcards)
    if "predictions" in run:
        return {}
    return {
        "manifest": path(MANIFEST, dataset=run["dataset"]),
        "split": path(SPLIT, dataset=run["dataset"], repeat=0),
        "logits": network_outputs(run["dataset"], run["networks"], "logits"),
    }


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
        code=lambda wildcards: fingerprint("pipeline.fusion", method_settings(wildcards)["module"]),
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
        code=fingerprint("pipeline.evaluation"),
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
