"""The jobs of report.smk, and what they are told of a suite."""

import hashlib
from typing import Any

from latefusion.errors import InputError
from latefusion.pipeline.planning.jobs import Job, Need, flattened
from latefusion.pipeline.planning.jobs.data import MANIFEST
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.suite import Suite
from latefusion.pipeline.shipped import PACKAGE

SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("png", "pdf")}
PAGES = {"page": "{suite}/report.html", "summary": "{suite}/summary.txt", "index": "{suite}/README.md"}
NEED = Need(400, 1, 13_000, 7)


def contents(plan: Plan, experiment: str, suite: str = "{suite}") -> dict[str, dict[str, list[str]]]:
    """The files of each of an experiment's tables and figures."""
    return {
        kind: {
            name: [f"{suite}/{kind}/{name}.{suffix}" for suffix in suffixes]
            for name in getattr(plan.experiments[experiment], kind)
        }
        for kind, suffixes in SUFFIXES.items()
    }


def targets(plan: Plan, *names: str) -> list[str]:
    """All that these suites make. With the measurements, a run fills in what an earlier one lacked."""
    suites = plan.runnable(names)
    return flattened(
        [[one.measurements, _shown(plan, one), PAGES["page"].format(suite=one.name)] for one in suites]
    )


def render(plan: Plan, suite: str, experiment: str) -> Job:
    chosen, reads_all = plan.suites[suite], plan.experiments[experiment].reads_all
    if not reads_all and experiment not in chosen.measurements:
        raise InputError(f"The suite {suite} has no {experiment} experiment, and so no such table or figure.")
    read = list(plan.experiments) if reads_all else [experiment]
    return Job(
        "pipeline.report.rendering:render",
        contents(plan, experiment, suite),
        inputs={"measurements": flattened([chosen.measurements.get(name, []) for name in read])},
        settings={"experiment": experiment, "suite": describe(plan, chosen, read)},
        code=[module for name in read for module in plan.experiments[name].report_modules],
        optional=["measurements"],
        need=NEED,
    )


def write_report(plan: Plan, suite: str) -> Job:
    chosen, template = plan.suites[suite], plan.root / "workflow" / "report" / "report.html.jinja"
    shared = sorted(file for file in (PACKAGE / "pages").iterdir() if file.suffix in (".css", ".jinja"))
    return Job(
        "pipeline.report.page:write_report",
        {name: path.format(suite=suite) for name, path in PAGES.items()},
        inputs={
            "measurements": flattened(chosen.measurements),
            "figures": [path for path in _shown(plan, chosen) if path.endswith(".png")],
            "manifests": [MANIFEST.format(dataset=dataset) for dataset in chosen.used],
        },
        settings={
            "suite": describe(plan, chosen, list(plan.experiments)),
            "sources": _describe_sources(plan, chosen),
            "config": _config_of(plan, chosen),
            "command": _command(plan, chosen),
        },
        context={"template": str(template)},
        code=[module for experiment in plan.experiments.values() for module in experiment.report_modules],
        stamps=[hashlib.sha256(file.read_bytes()).hexdigest() for file in [template, *shared]],
        optional=["measurements", "figures", "manifests"],
        need=NEED,
    )


def publish(plan: Plan) -> Job:
    suite = plan.suites[plan.config["publish"]]
    if suite.narrowed:
        raise InputError(
            f"A narrowed run cannot be published. Leave out datasets={','.join(suite.narrowed)}."
        )
    pages = {name: PAGES[name].format(suite=suite.name) for name in ("page", "index")}
    return Job(
        "pipeline.report.page:publish",
        [],
        inputs={**pages, "contents": _shown(plan, suite)},
        context={"folder": str(plan.results_dir / "published" / suite.name)},
    )


def describe(plan: Plan, suite: Suite, experiments: list[str]) -> dict[str, Any]:
    """The suite as plain data: see `report.results.Description`."""
    pooled = suite.settings.get("pooled", {})
    named = [*suite.used, *suite.aliases, *suite.settings.get("stands_for", {}).values()]
    # In the order of the tables' columns. A pooled dataset takes the place and family of its first source.
    sources = {suite.dataset_of(source): source for source in named}
    titles = {
        name: pooled[name].get("title", name) if name in pooled else plan.datasets[name].title
        for name in sources
    }
    used = list(titles.values())
    return {
        "name": suite.name,
        "settings": suite.settings,
        "narrowed": suite.narrowed,
        "metrics": suite.metrics,
        "reference": suite.reference,
        "dataset_titles": {
            name: title + f" ({name})" * (used.count(title) > 1) for name, title in titles.items()
        },
        "view_titles": plan.config["view_titles"],
        "source_titles": {source: titles[suite.dataset_of(source)] for source in suite.used},
        "families": {name: plan.datasets[source].family for name, source in sources.items()},
        "methods": {
            name: {
                "title": row.title,
                "base": row.settings["method"],
                "origin": "user" if row.from_user else "papers" if row.from_papers else "other",
                "learns": row.learns,
            }
            for name, row in suite.rows.items()
        },
        "experiments": {
            name: {
                key: getattr(plan.experiments[name], key)
                for key in ("title", *SUFFIXES, "report_modules", "reads_all")
            }
            for name in experiments
        },
    }


def _shown(plan: Plan, suite: Suite) -> list[str]:
    names = (
        name for name, found in plan.experiments.items() if found.reads_all or name in suite.measurements
    )
    return flattened([contents(plan, name, suite.name) for name in names])


def _describe_sources(plan: Plan, suite: Suite) -> dict[str, list[str]]:
    """See `report.page.Sources`."""
    views = [plan.view(dataset, view) for dataset, names in suite.used.items() for view in names]
    networks = [plan.config["networks"][view["network"]] for view in views if "network" in view]
    datasets = [plan.datasets[name] for name in suite.used]
    substitutions = [network["stands_for"] for network in networks if "stands_for" in network]
    return {
        "substitutions": list(dict.fromkeys(substitutions)),
        "credits": [f"{dataset.title}: {dataset.credit}" for dataset in datasets if dataset.credit],
        "loose_files": list(dict.fromkeys(view["own"]["file"] for view in views if view.get("own"))),
    }


def _config_of(plan: Plan, suite: Suite) -> dict[str, Any]:
    """The part of the config that decides a suite's results. Its folders do not, and may be private."""
    keys = ("datasets", "seed", "skip_unreadable", "device", "mixed_precision", "gpu", "svm")
    return {
        **{key: plan.config[key] for key in keys},
        "sources": {dataset: plan.sources[dataset] for dataset in suite.used},
        "views": suite.views,
        "methods": {name: row.settings["method"] for name, row in suite.methods.items()},
        "options": {name: row.settings["options"] for name, row in suite.methods.items()},
        "suites": {suite.name: suite.settings},
    }


def _command(plan: Plan, suite: Suite) -> str:
    """What runs the suite again. FILE stands for the user's config, if that changes what the suite runs."""
    config, shipped = plan.config, plan.shipped
    entries = {"suites": [suite.name], "methods": suite.rows, "sources": suite.views}
    same = [config[key] == shipped[key] for key in ("seed", "skip_unreadable", "mixed_precision", "svm")]
    same += [config[key].get(name) == shipped[key].get(name) for key in entries for name in entries[key]]
    keys = ["data_dir=DATA"] if plan.data_dir else []
    keys += [f"datasets={','.join(suite.narrowed)}"] if suite.narrowed else []
    command = f"snakemake --cores all {suite.name}" + ("" if all(same) else " --configfile FILE")
    return f"{command} --config {' '.join(keys)}" if keys else command
