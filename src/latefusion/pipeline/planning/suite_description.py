"""From the plan to the plain data that the renderer needs of it."""

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from latefusion.pipeline.planning.plan import Plan, Suite


class SuiteDescription(TypedDict):
    """What a suite was meant to produce, as plain data."""

    suite: str
    title: str
    narrowed: list[str]  # the datasets that the run was narrowed to, if it was
    caveats: list[str]  # the suite's own, from the config
    dataset_titles: dict[str, str]
    method_titles: dict[str, str]
    not_from_papers: list[str]
    # experiment -> key (a dataset, or the name of a run) -> the methods that it should have rows for
    expected: dict[str, dict[str, list[str]]]


class SourceNotes(TypedDict):
    """What a reader must know of a suite's sources."""

    substitutions: list[str]  # the suite's own caveats, and each network that stands for another
    credits: list[str]
    loose_files: list[str]  # data that no manifest has a checksum of


def describe_suite(plan: "Plan", suite: "Suite") -> SuiteDescription:
    rows = suite.methods | suite.network_methods
    expected = {
        experiment: {key: list[str]() for key in keys} for experiment, keys in suite.experiments.items()
    }
    for dataset, views in suite.views.items():
        expected["accuracy"][dataset] = [*(f"view:{view}" for view in views), *suite.methods]
    for dataset in suite.networks:
        expected["feature_fusion"][dataset] = list(suite.network_methods)
    return SuiteDescription(
        suite=suite.name,
        title=suite.settings.get("title", suite.name),
        narrowed=suite.narrowed,
        caveats=suite.settings.get("caveats", []),
        dataset_titles={dataset: plan.datasets[dataset].title for dataset in suite.datasets},
        method_titles={name: row.title for name, row in rows.items()},
        not_from_papers=[name for name, row in rows.items() if not row.from_papers],
        expected=expected,
    )


def describe_sources(plan: "Plan", suite: "Suite") -> SourceNotes:
    runs = [*suite.views.items(), *((run["dataset"], run["views"]) for run in suite.ranking.values())]
    views = [plan.view(dataset, view) for dataset, names in runs for view in names]
    names = [view["network"] for view in views if "network" in view]
    names += [network for found in suite.networks.values() for network in found]
    names += [network for run in suite.ensembles.values() for network in run.get("networks", [])]
    networks = [plan.config["networks"][name] for name in dict.fromkeys(names)]
    datasets = [plan.datasets[name] for name in suite.datasets]
    stored = [run for run in suite.ensembles.values() if "predictions" in run]
    own_files = [view["own"]["file"] for view in views if view.get("own")]
    return SourceNotes(
        substitutions=[
            *suite.settings.get("caveats", []),
            *(entry["stands_for"] for entry in networks if "stands_for" in entry),
        ],
        credits=[
            *(f"{dataset.title}: {dataset.credit}" for dataset in datasets if dataset.credit),
            *(f"{run.get('title', run['name'])}: {run['credit']}" for run in stored if "credit" in run),
        ],
        loose_files=list(dict.fromkeys([*own_files, *(run["predictions"] for run in stored)])),
    )
