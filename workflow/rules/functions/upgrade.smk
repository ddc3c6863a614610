# How the rule of upgrade.smk finds its inputs.


def stored_features(wildcards):
    """The costly files on disk that the config still names. Precomputed views are cheap, and are read again."""
    if not workflow.touch:
        refuse("keep_features only marks files as up to date. Add --touch.")
    found = []
    for pattern in (TRAINED, EXTRACTED, FEATURES):
        values = glob_wildcards(str(pattern))
        for row in zip(*values):
            named = dict(zip(values._fields, row))
            if named["dataset"] in PLAN.sources and is_extracted(named):
                found.append(path(pattern, **named))
    return found


def is_extracted(named):
    if "network" in named:
        return named["network"] in NETWORKS
    try:
        return "matrix" not in PLAN.view(named["dataset"], named["view"])
    except InputError:
        return False
