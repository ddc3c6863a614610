# How the rules of fusion.smk find their inputs and params.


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
