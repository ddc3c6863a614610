# How the rules of ranking.smk find their inputs and params.


def ranking_run(wildcards):
    run = named("ranking run", wildcards.run, suite_of(wildcards).ranking, wildcards)
    dataset = PLAN.datasets[run["dataset"]]
    title = dataset.title if run["name"] == run["dataset"] else run["name"]
    return {"title": title, "repeats": 1 if dataset.official_split else 3, **run}


def ranking_settings(*keys):
    """A params function: those of the keys that the run has, so that other edits rerun nothing."""
    return lambda wildcards: {key: value for key, value in ranking_run(wildcards).items() if key in keys}


def ranking_manifest(wildcards):
    return path(MANIFEST, dataset=ranking_run(wildcards)["dataset"])


def ranking_distances(wildcards):
    run = ranking_run(wildcards)
    return expand(str(DISTANCES), dataset=run["dataset"], view=run["views"])


def per_ranking_repeat(pattern):
    return lambda wildcards: expand(
        str(pattern), repeat=range(ranking_run(wildcards)["repeats"]), **wildcards
    )
