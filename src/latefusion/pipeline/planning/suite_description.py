"""From the plan to the plain data that the renderer needs of it."""

from typing import TYPE_CHECKING, TypedDict

from latefusion.pipeline.planning.method_settings import resolve_method
from latefusion.pipeline.planning.suite import PAPERS_ROWS

if TYPE_CHECKING:
    from latefusion.pipeline.planning.plan import Plan, Suite


class SuiteDescription(TypedDict):
    """What a suite was meant to produce, as plain data."""

    suite: str
    title: str
    narrowed: list[str]  # the datasets that the run was narrowed to, if it was
    notice: str  # what no reader of its results may miss
    metrics: list[str]  # the first is the headline
    reference: str | None  # the method that the paired tests compare with
    network_reference: str | None  # the same, in Table V
    dataset_titles: dict[str, str]
    families: dict[str, str]  # dataset -> its family, or ""
    method_titles: dict[str, str]
    base_methods: dict[str, str]  # a row's name -> the method that it is, or is a variant of
    not_from_papers: list[str]  # and not the user's either
    from_user: list[str]
    learning_methods: list[str]  # those that learn from true labels, or choose from a grid by them
    stands_for: dict[str, str]  # dataset -> the paper's dataset whose figures it is compared with
    like_papers: dict[str, list[str]]  # the "datasets", "ensembles" and "ranking" runs that verdicts rest on
    # experiment -> key (a dataset, or the name of a run) -> the methods that it should have rows for
    expected: dict[str, dict[str, list[str]]]


class SourceNotes(TypedDict):
    """What a reader must know of a suite's sources."""

    substitutions: list[str]  # the suite's own caveats, and each network that stands for another
    credits: list[str]
    loose_files: list[str]  # data that no manifest has a checksum of


def describe_suite(plan: "Plan", suite: "Suite") -> SuiteDescription:
    in_ensembles = {name: resolve_method(name, {}, {}) for name in PAPERS_ROWS["ensemble"] if suite.ensembles}
    rows = in_ensembles | suite.methods | suite.network_methods
    only_swept = {
        sweep.method: resolve_method(sweep.method, plan.config["methods"], sweep.settings[0]["options"])
        for sweep in suite.sweeps.values()
        if sweep.method not in rows
    }
    rows |= only_swept
    expected = {
        experiment: {key: list[str]() for key in keys} for experiment, keys in suite.experiments.items()
    }
    for dataset, views in suite.views.items():
        expected["accuracy"][dataset] = [*(f"view:{view}" for view in views), *suite.methods]
    for dataset in suite.networks:
        expected["feature_fusion"][dataset] = list(suite.network_methods)
    stands_for = suite.settings.get("stands_for", {})
    return SuiteDescription(
        suite=suite.name,
        title=suite.settings.get("title", suite.name),
        narrowed=suite.narrowed,
        notice=suite.settings.get("notice", ""),
        metrics=suite.metrics,
        reference=suite.reference,
        network_reference=suite.network_reference,
        dataset_titles=_distinct(
            {name: plan.datasets[name].title for name in [*suite.datasets, *stands_for.values()]}
        ),
        families={dataset: plan.datasets[dataset].family for dataset in suite.datasets},
        method_titles={name: row.title for name, row in (in_ensembles | only_swept).items()}
        | _distinct({name: row.title for name, row in suite.methods.items()})
        | _distinct({name: row.title for name, row in suite.network_methods.items()}),
        base_methods={name: row.settings["method"] for name, row in rows.items()},
        not_from_papers=[name for name, row in rows.items() if not row.from_papers and not row.from_user],
        from_user=[name for name, row in rows.items() if row.from_user],
        learning_methods=[name for name, row in rows.items() if row.learns],
        stands_for=stands_for,
        like_papers={
            "datasets": suite.settings.get("like_papers", []),
            "ensembles": [name for name, run in suite.ensembles.items() if run.get("like_papers")],
            "ranking": [name for name, run in suite.ranking.items() if run.get("like_papers")],
        },
        expected=expected,
    )


def describe_sources(plan: "Plan", suite: "Suite") -> SourceNotes:
    runs = [*suite.views.items(), *suite.weak_views.items()]
    runs += [(run["dataset"], run["views"]) for run in suite.ranking.values()]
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


def _distinct(titles: dict[str, str]) -> dict[str, str]:
    """Two rows of one title would share a line of a table, so each also gets its name."""
    used = list(titles.values())
    return {name: title if used.count(title) == 1 else f"{title} ({name})" for name, title in titles.items()}
