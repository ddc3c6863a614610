"""The checked config, with names resolved: what each suite runs. Light enough for the Snakefile to import."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.evaluation.metrics import find_metric
from latefusion.pipeline.datasets.table import describe
from latefusion.pipeline.planning.method_settings import Row, resolve_method
from latefusion.pipeline.planning.schema import checked, merged, shipped_config
from latefusion.pipeline.planning.suite import PAPERS_ROWS, Settings, Suite
from latefusion.pipeline.planning.sweeps import label_sweeps, option_sweeps
from latefusion.pipeline.shipped import ROOT

RESERVED_SUITE_NAMES = ("all", "own_suites", "keep_features", "cache", "publish", "published")
OWN_KINDS = ("folders", "matrices", "predictions")
VIEW_NAME = re.compile(r"[\w][\w.-]*")


class Plan:
    def __init__(self, config: Settings, root: Path = ROOT) -> None:
        """`config` is the user's own, which is laid over that of the workflow in `root`."""
        shipped = shipped_config(root)
        # A user's own `pets` or `mfeat` must not inherit the shipped one's files, or its `optional`.
        replaced = _own_sources(config) & shipped["sources"].keys()
        shipped["sources"] |= dict.fromkeys(replaced)
        self.config = checked(merged(shipped, config), root / "workflow" / "schemas")
        self.own_suites = [name for name in self.config["suites"] if name not in shipped["suites"]]
        self.sources: dict[str, Settings] = self.config["sources"]
        self.results_dir = Path(self.config["results_dir"]).expanduser()
        data_dir = self.config.get("data_dir")
        self.data_dir = Path(data_dir).expanduser() if data_dir else None
        if self.data_dir and not self.data_dir.is_dir():
            raise InputError(f"data_dir {self.data_dir} is not a folder. Correct the path, or leave it out.")
        with _under("sources"):
            self.datasets = {
                name: describe(name, entry, self.data_dir) for name, entry in self.sources.items()
            }
        with _under("datasets"):
            chosen = self.config.get("datasets") or []
            chosen = chosen.split(",") if isinstance(chosen, str) else chosen
            self.chosen = self._known_datasets(name.strip() for name in chosen if name.strip())
        for name in self.config["methods"]:
            with _under(f"methods.{name}"):
                row = resolve_method(name, self.config["methods"], {})
                if row.from_user and any(name in rows for rows in PAPERS_ROWS.values()):
                    raise InputError(f"{name} is a row of the papers' experiments. Give yours another name.")
        self.suites: dict[str, Suite] = {}
        self.refusals: dict[str, str] = {}  # of shipped suites, which matter only to a run of that suite
        for name, settings in self.config["suites"].items():
            try:
                with _under(f"suites.{name}"):
                    self.suites[name] = self._suite(name, settings)
            except InputError as error:
                if not replaced or name in config.get("suites", {}):
                    raise
                self.suites[name] = self._suite(name, {})
                self.refusals[name] = f"{error} Or rename your own source {', '.join(sorted(replaced))}."
        if self.config["publish"] not in self.suites:
            with _under("publish"):
                raise InputError(unknown_name("suite", self.config["publish"], self.suites))

    def view(self, dataset: str, name: str) -> Settings:
        """What a view's name means: {matrix, own}, {network, layer}, or {descriptor, ...}."""
        own = self.datasets[dataset].own_matrices
        matrices = [*own, *self.datasets[dataset].matrices]
        if name in matrices:
            return {"matrix": name, "own": own.get(name)}
        if self.datasets[dataset].predictions:
            raise InputError(f"{dataset} is stored predictions, so it has no view {name}.")
        if own:  # and no images
            raise InputError(unknown_name(f"view of {dataset}", name, own))
        network, dot, layer = name.partition(".")
        named, networks = self.config["views"], self.config["networks"]
        if name not in named and not (dot and VIEW_NAME.fullmatch(name)):
            pooled = [f"{network}.pool" for network in networks]
            raise InputError(
                unknown_name("view", name, [*matrices, *named, *self.config["view_sets"], *pooled])
            )
        view: Settings = named.get(name, {"network": network, "layer": layer})
        if "network" in view:
            self._known_network(view["network"])
        return view

    def expand_views(self, dataset: str, names: Iterable[str]) -> list[str]:
        """The names, with each view set replaced by its views."""
        views = list(
            dict.fromkeys(view for name in names for view in self.config["view_sets"].get(name, [name]))
        )
        for view in views:
            self.view(dataset, view)
        return views

    def repeats(self, suite: str, dataset: str) -> range:
        """An official split is run once, and a random one as often as the suite says."""
        official = self.datasets[dataset].official_split
        return range(1 if official else self.suites[suite].settings.get("repeats", 1))

    def settings_of(self, suite: str) -> Settings:
        """The part of the config that decides a suite's results. Its folders do not, and may be private."""
        chosen = self.suites[suite]
        shared = {
            key: value
            for key, value in self.config.items()
            if (not isinstance(value, dict) or key == "svm") and key not in ("data_dir", "results_dir")
        }
        return {
            **shared,
            "sources": {dataset: self.sources[dataset] for dataset in chosen.datasets},
            "views": chosen.views,
            "methods": {name: row.settings["method"] for name, row in chosen.methods.items()},
            "options": {name: row.settings["options"] for name, row in chosen.methods.items()},
            "suites": {suite: chosen.settings},
        }

    def runnable(self, names: Iterable[str]) -> list[Suite]:
        """The named suites that narrowing leaves something of. Each chosen dataset must be in one."""
        suites = [self.suites[name] for name in names if name in self.suites]
        for suite in suites:
            if suite.name in self.refusals:
                raise InputError(self.refusals[suite.name])
        for dataset in self.chosen:
            if not any(dataset in suite.datasets for suite in suites):
                homes = [suite.name for suite in self.suites.values() if dataset in suite.datasets]
                cure = f"Run the target {' or '.join(homes)}" if homes else "Add it to a suite in the config"
                raise InputError(
                    f"{dataset} is not in {' or '.join(suite.name for suite in suites)}. {cure}."
                )
        return [suite for suite in suites if suite.datasets or not self.chosen]

    def _suite(self, name: str, settings: Settings) -> Suite:
        if name in RESERVED_SUITE_NAMES:
            raise InputError(f"{name!r} cannot be a suite's name. Choose another.")
        listed = self._known_datasets(settings.get("datasets", []))
        self._known_datasets(settings.get("views", {}))
        views = {
            dataset: self._views(dataset, settings.get("views", {}).get(dataset, []))
            for dataset in listed
            if self.datasets[dataset].at_hand
        }
        fusion = settings.get("feature_fusion") or {"methods": [], "views": {}}
        networks = {
            dataset: self._networks(dataset, fusion["views"][dataset])
            for dataset in self._known_datasets(fusion["views"])
        }
        ensembles = {
            name: self._ensemble(run)
            for name, run in self._runs(settings, "ensembles").items()
            if "predictions" in run or self.datasets[run["dataset"]].at_hand
        }
        ranking = {
            name: {**run, "views": self.expand_views(run["dataset"], run["views"])}
            for name, run in self._runs(settings, "ranking").items()
            if self.datasets[run["dataset"]].at_hand
        }
        for method, options in settings.get("options", {}).items():
            resolve_method(method, self.config["methods"], options)
        used = {*views, *networks, *(run["dataset"] for run in [*ensembles.values(), *ranking.values()])}
        kept = set(self.chosen) or used
        datasets = [dataset for dataset in views if dataset in kept]
        methods = self._rows(settings.get("methods", []), settings, ("scores", "features"))
        for method in settings.get("experiment_methods", []):
            if method not in methods:
                raise InputError(unknown_name("method of this suite", method, methods))
        for metric in settings.get("metrics", []):
            find_metric(metric)
        rows = [*methods, *fusion["methods"]]
        if "reference" in settings and settings["reference"] not in rows:
            raise InputError(f"{unknown_name('reference', settings['reference'], rows)} List it in methods.")
        stands_for = settings.get("stands_for", {})
        self._known_datasets([*settings.get("like_papers", []), *stands_for, *stands_for.values()])
        for key in ("sensitivity", "published_solvers", "weak_views"):
            for dataset in self._known_datasets(settings.get(key, [])):
                if self.datasets[dataset].predictions:
                    raise InputError(f"{key} needs SVM scores, and {dataset} is stored predictions.")
                # A config of the released version may name more datasets under sensitivity than it runs.
                if dataset not in listed and name in self.own_suites and key != "sensitivity":
                    raise InputError(f"{key} names {dataset}. List it under the suite's datasets too.")
        weak_views = {
            dataset: [view for view in self.expand_views(dataset, names) if view not in views[dataset]]
            for dataset, names in settings.get("weak_views", {}).items()
            if dataset in datasets
        }
        return Suite(
            name=name,
            settings=settings,
            narrowed=self.chosen if used - kept else [],
            views={dataset: views[dataset] for dataset in datasets},
            methods=methods,
            networks={dataset: found for dataset, found in networks.items() if dataset in kept and found},
            network_methods=self._rows(fusion["methods"], settings, ("pooled", "logits", "probabilities")),
            ensembles={
                name: run
                for name, run in ensembles.items()
                if run["dataset"] in kept and (not run.get("optional") or Path(run["predictions"]).is_file())
            },
            ranking={name: run for name, run in ranking.items() if run["dataset"] in kept},
            sensitivity=[dataset for dataset in settings.get("sensitivity", []) if dataset in datasets],
            published_solvers=[name for name in settings.get("published_solvers", []) if name in datasets],
            weak_views={dataset: found for dataset, found in weak_views.items() if found},
            sweeps=option_sweeps(settings, self.config["methods"], datasets),
            label_sweeps=label_sweeps(settings, methods, datasets),
        )

    def _views(self, dataset: str, names: list[str]) -> list[str]:
        if self.datasets[dataset].predictions and names:
            raise InputError(
                f"{dataset} is stored predictions, whose models are its views. Remove views.{dataset}."
            )
        names = names or list(self.datasets[dataset].own_matrices)
        if not self.datasets[dataset].predictions and not names:
            raise InputError(f"{dataset} has no views. List them under views.{dataset}.")
        return self.expand_views(dataset, names)

    def _rows(self, names: list[str], suite: Settings, reads: tuple[str, ...]) -> dict[str, Row]:
        options = suite.get("options", {})
        rows = {name: resolve_method(name, self.config["methods"], options.get(name, {})) for name in names}
        for name, row in rows.items():
            if row.settings["reads"] not in reads:
                raise InputError(
                    f"{name} reads {row.settings['reads']}, but must read {' or '.join(reads)} here."
                )
        return rows

    def _runs(self, suite: Settings, key: str) -> dict[str, Settings]:
        runs = {run["name"]: run for run in suite.get(key, [])}
        if len(runs) < len(suite.get(key, [])):
            raise InputError(f"Two entries of {key} have the same name. Rename one.")
        self._known_datasets(run["dataset"] for run in runs.values())
        return runs

    def _ensemble(self, run: Settings) -> Settings:
        if self.datasets[run["dataset"]].predictions and not run.keys() & {"views", "predictions"}:
            return run | {"optional": False}  # its source says whether it may be absent
        if ("views" in run) == ("predictions" in run) or (run.get("optional") and "views" in run):
            raise InputError(
                f"Ensemble {run['name']} needs either views, or predictions (which may be optional)."
            )
        if "predictions" in run:
            return {
                **run,
                "predictions": str((self.data_dir or Path()) / Path(run["predictions"]).expanduser()),
            }
        networks = self._networks(run["dataset"], run["views"])
        if not networks:
            raise InputError(f"Ensemble {run['name']} fuses networks, and none of its views is a network's.")
        if "model" in run.get("bad", {}):
            networks = list(dict.fromkeys([*networks, self._known_network(run["bad"]["model"])]))
        for name in set(run.get("strongest", [])) - set(networks):
            raise InputError(unknown_name(f"network of ensemble {run['name']}", name, networks))
        return {key: value for key, value in run.items() if key != "views"} | {"networks": networks}

    def _networks(self, dataset: str, names: list[str]) -> list[str]:
        views = [self.view(dataset, name) for name in self.expand_views(dataset, names)]
        return list(dict.fromkeys(view["network"] for view in views if "network" in view))

    def _known_network(self, name: str) -> str:
        if name not in self.config["networks"]:
            raise InputError(unknown_name("network", name, self.config["networks"]))
        return name

    def _known_datasets(self, names: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(names))
        for name in found:
            if name not in self.sources:
                raise InputError(unknown_name("dataset", name, self.sources))
        return found


def _own_sources(config: Settings) -> set[str]:
    """The entries that describe a user's data in full. `config` is not checked yet."""
    sources = config.get("sources")
    entries = sources.items() if isinstance(sources, dict) else ()
    return {name for name, entry in entries if isinstance(entry, dict) and entry.get("kind") in OWN_KINDS}


@contextmanager
def _under(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the config, under {place}: {error}") from None
