# How the rules of fusion.smk find their inputs and params.

from latefusion.evaluation.metrics import METRICS
from latefusion.pipeline.planning.method_settings import resolve_method
from latefusion.pipeline.planning.suite import PAPERS_ROWS

NETWORK_LAYERS = {"pooled": "pool", "logits": "logits", "probabilities": "logits"}


def named(what, name, entries, wildcards):
    if name not in entries:
        refuse(unknown_name(f"{what} of suite {wildcards.suite}", name, entries))
    return entries[name]


def method_settings(wildcards):
    suite = suite_of(wildcards)
    return named("method", wildcards.method, suite.methods | suite.network_methods, wildcards).settings


def sweep_of(wildcards):
    suite = suite_of(wildcards)
    return named("sweep", wildcards.sweep, suite.sweeps | suite.label_sweeps, wildcards)


def n_variants(wildcards):
    return len(sweep_of(wildcards).variants)


def needs_only_labels(wildcards):
    return all(METRICS[metric].needs == "labels" for metric in suite_of(wildcards).metrics)


def repeats_of(wildcards):
    return PLAN.repeats(wildcards.suite, wildcards.dataset)


def split_files(wildcards):
    return [path(SPLIT, dataset=wildcards.dataset, repeat=repeat) for repeat in repeats_of(wildcards)]


def score_files(wildcards):
    return view_files(scores_pattern(suite_of(wildcards)), wildcards, repeats_of(wildcards))


def stored_predictions(dataset):
    return [path(PREDICTIONS, dataset=dataset)] if PLAN.datasets[dataset].predictions else []


def network_outputs(dataset, networks, layer):
    return [path(FEATURES, dataset=dataset, view=f"{network}.{layer}") for network in networks]


def fusion_inputs(wildcards, settings):
    suite, dataset, reads = suite_of(wildcards), wildcards.dataset, settings["reads"]
    if reads in NETWORK_LAYERS:
        networks = named("dataset", dataset, suite.networks, wildcards)
        views = network_outputs(dataset, networks, NETWORK_LAYERS[reads])
    else:
        named("dataset", dataset, suite.views, wildcards)
        views = score_files(wildcards) if reads == "scores" else view_files(FEATURES, wildcards)
    return {
        "splits": split_files(wildcards),
        "views": views,
        "predictions": stored_predictions(dataset),
        "graphs": view_files(FEATURES, wildcards) if settings["needs_graphs"] else [],
    }


def evaluated_rows(wildcards):
    """Each file of fused answers that the job reads, and the columns that name its rows."""
    suite, experiment = suite_of(wildcards), wildcards.experiment
    methods = {"accuracy": suite.methods, "feature_fusion": suite.network_methods}.get(experiment, {})
    rows = {name: {"method": name} for name in methods}
    if experiment == "true_labels":
        rows = {
            name: {"method": name, experiment: 0} for name, row in suite.methods.items() if not row.learns
        }
    sweeps = {"sweep": suite.sweeps, "true_labels": suite.label_sweeps}.get(experiment, {})
    return {path(FUSED, method=name, **wildcards): [row] for name, row in rows.items()} | {
        path(SWEPT, sweep=name, **wildcards): sweep.rows
        for name, sweep in sweeps.items()
        if wildcards.dataset in sweep.datasets
    }


def evaluation_inputs(wildcards):
    shows_views = wildcards.experiment == "accuracy"
    return {
        "manifest": path(MANIFEST, dataset=wildcards.dataset),
        "splits": split_files(wildcards),
        "scores": score_files(wildcards) if shows_views else [],
        "predictions": stored_predictions(wildcards.dataset) if shows_views else [],
        "fused": list(evaluated_rows(wildcards)),
    }


def evaluation_settings(wildcards):
    suite, experiment = suite_of(wildcards), wildcards.experiment
    return {
        "views": suite.views[wildcards.dataset] if experiment == "accuracy" else [],
        "rows": list(evaluated_rows(wildcards).values()),
        "metrics": suite.metrics,
        "reference": suite.network_reference if experiment == "feature_fusion" else suite.reference,
        "hcmf": "hcmf_networks" if experiment == "feature_fusion" else "hcmf",
        "posts": experiment in ("accuracy", "feature_fusion"),
    }


def ensemble_methods(wildcards):
    if name := wildcards.added.removeprefix("."):
        return {name: named("method", name, suite_of(wildcards).methods, wildcards).settings}
    return {name: resolve_method(name, {}, {}).settings for name in PAPERS_ROWS["ensemble"]}


def ensemble_of(wildcards):
    return named("ensemble", wildcards.run, suite_of(wildcards).ensembles, wildcards)


def stored_predictions_stamp(wildcards):
    stored = ensemble_of(wildcards).get("predictions")
    return stored and local.stamp([Path(stored)])


def ensemble_inputs(wildcards):
    run = ensemble_of(wildcards)
    if "predictions" in run:
        return {}
    manifest = path(MANIFEST, dataset=run["dataset"])
    if "networks" not in run:
        return {"manifest": manifest, "predictions": path(PREDICTIONS, dataset=run["dataset"])}
    return {
        "manifest": manifest,
        "split": path(SPLIT, dataset=run["dataset"], repeat=0),
        "logits": network_outputs(run["dataset"], run["networks"], "logits"),
    }
