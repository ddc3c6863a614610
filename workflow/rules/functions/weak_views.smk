# How the rule of weak_views.smk finds its inputs and params.


def weak_views_of(wildcards):
    return named("dataset with weak views", wildcards.dataset, suite_of(wildcards).weak_views, wildcards)


def score_methods(wildcards):
    """The library's methods share a job. Each of the user's has its own, named DATASET.METHOD."""
    rows = suite_of(wildcards).methods
    if name := wildcards.added.removeprefix("."):
        return {name: named("method", name, rows, wildcards).settings}
    return {name: row.settings for name, row in rows.items() if row.reads_only_scores and not row.from_user}


def weak_view_inputs(wildcards):
    pattern = path(scores_pattern(suite_of(wildcards)), **wildcards)
    return {
        "manifest": path(MANIFEST, **wildcards),
        "splits": split_files(wildcards),
        "main_scores": score_files(wildcards),
        "weak_scores": expand(pattern, view=weak_views_of(wildcards), repeat=repeats_of(wildcards)),
        "fused": [path(FUSED, method=name, **wildcards) for name in score_methods(wildcards)],
    }
