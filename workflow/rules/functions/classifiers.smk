# How a suite's cost reaches the rules of classifiers.smk.

OWN_COST = "_cost_"


def cost_suffix(suite):
    """Ends the name of the scores' folder. Suites with the same cost share their scores."""
    cost = suite.settings.get("svm", {}).get("cost", config["svm"]["cost"])
    if cost == config["svm"]["cost"]:
        return ""
    return OWN_COST + "_".join(repr(float(value)) for value in (cost if isinstance(cost, list) else [cost]))


def svm_cost(wildcards):
    if not wildcards.costs:
        return config["svm"]["cost"]
    return [float(value) for value in wildcards.costs.removeprefix(OWN_COST).split("_")]


def n_svm_costs(wildcards):
    costs = svm_cost(wildcards)
    return len(costs) if isinstance(costs, list) else 1
