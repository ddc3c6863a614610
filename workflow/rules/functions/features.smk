# How the rules of features.smk find their inputs and params.

from latefusion.pipeline.datasets import local
from latefusion.pipeline.planning.resources import extraction_minutes, training_minutes
from latefusion.pipeline.views import catalogue


def every_shard(pattern, dataset, **wildcards):
    shards = PLAN.sources[dataset].get("shards", 1)
    return expand(str(pattern), dataset=dataset, shard=range(1, shards + 1), shards=shards, **wildcards)


def network_of(wildcards):
    return NETWORKS[wildcards.network]


def network_settings(wildcards):
    return catalogue.network_settings(wildcards.network, network_of(wildcards))


def view_of(wildcards):
    return PLAN.view(wildcards.dataset, wildcards.view)


def view_parts(wildcards):
    """The shards that a view is made from."""
    view = view_of(wildcards)
    if "network" in view:
        layers = "+".join(catalogue.layers_in_pass(NETWORKS[view["network"]], view["layer"]))
        return every_shard(EXTRACTED, wildcards.dataset, network=view["network"], layers=layers)
    return every_shard(DECODED, wildcards.dataset, **catalogue.geometry(view)) if "descriptor" in view else []


def own_matrix_stamp(wildcards):
    """Not an input: a missing file must fail its own job alone, and a replacement may be an older file."""
    own = view_of(wildcards).get("own")
    return own and local.stamp([Path(own["file"])])


def view_code(wildcards):
    view = view_of(wildcards)
    if "descriptor" in view:
        return fingerprint("pipeline.views.description", f"pipeline.views.descriptors.{view['descriptor']}")
    return fingerprint("pipeline.views.shards" if "network" in view else "pipeline.datasets.matrices")
