"""The checked config, with names resolved: what each suite runs. Light enough for the Snakefile to import."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets.table import describe
from latefusion.pipeline.experiments import load_experiments
from latefusion.pipeline.planning.method_settings import check_options, resolve_method
from latefusion.pipeline.planning.schema import checked, merged, shipped_config
from latefusion.pipeline.planning.suite import Settings, Suite
from latefusion.pipeline.shipped import ROOT
from latefusion.pipeline.views.catalogue import whole_entries

RESERVED_SUITE_NAMES = ("all", "own_suites", "cache", "publish", "published")
OWN_KINDS = ("folders", "matrices", "predictions", "table")
VIEW_NAME = re.compile(r"[\w][\w.-]*")


class Plan:
    def __init__(self, config: Settings, root: Path = ROOT) -> None:
        """`config` is the user's own, which is laid over that of the workflow in `root`."""
        shipped = shipped_config(root)
        for section, names in whole_entries(config).items():
            shipped[section] |= dict.fromkeys(names)
        # A user's own `pets` or `mfeat` must not inherit the shipped one's files, or its `optional`.
        replaced = _own_sources(config) & shipped["sources"].keys()
        shipped["sources"] |= dict.fromkeys(replaced)
        self.root, self.shipped, self.experiments = root, shipped, load_experiments()
        keys = {key: schema for found in self.experiments.values() for key, schema in found.keys.items()}
        self.config = checked(merged(shipped, config), root / "workflow" / "schemas", keys)
        self.own_suites = [name for name in self.config["suites"] if name not in shipped["suites"]]
        self.sources: dict[str, Settings] = self.config["sources"]
        self.results_dir = Path(self.config["results_dir"]).expanduser()
        if self.results_dir.is_file() or re.search("[{}]", str(self.results_dir)):
            raise InputError(f"results_dir {self.results_dir} must be a folder, with no braces in its path.")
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
            self.chosen = self.known_datasets(name.strip() for name in chosen if name.strip())
        for name in self.config["methods"]:
            with _under(f"methods.{name}"):
                row = resolve_method(name, self.config["methods"], {})
                if name in config.get("methods", {}):
                    check_options(name, row.settings)
        self.suites: dict[str, Suite] = {}
        self.refusals: dict[str, str] = {}  # of shipped suites, which matter only to a run of that suite
        for name, settings in self.config["suites"].items():
            try:
                with _under(f"suites.{name}"):
                    self.suites[name] = self._suite(name, settings)
                    if name in config.get("suites", {}):
                        self._check_options(self.suites[name])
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
        named, sets, networks = self.config["views"], self.config["view_sets"], self.config["networks"]
        if name not in named and not (dot and VIEW_NAME.fullmatch(name)):
            pooled = [f"{network}.pool" for network in networks]
            raise InputError(unknown_name("view", name, [*matrices, *named, *sets, *pooled]))
        view: Settings = named.get(name, {"network": network, "layer": layer})
        if "network" in view:
            self.known_network(view["network"])
        return view

    def expand_views(self, dataset: str, names: Iterable[str]) -> list[str]:
        """The names, with each view set replaced by its views."""
        sets = self.config["view_sets"]
        views = list(dict.fromkeys(view for name in names for view in sets.get(name, [name])))
        for view in views:
            self.view(dataset, view)
        return views

    def repeats(self, dataset: str, wanted: int) -> range:
        """An official split is run once, and a random one as often as is wanted."""
        with suppress(InputError):  # a source that cannot be read stops only the runs that need it
            if wanted > 1 and self.datasets[dataset].official_split:
                return range(1)
        return range(wanted)

    def add_source(self, name: str, entry: Settings) -> None:
        """For an experiment whose settings name files of their own."""
        self.sources[name], self.datasets[name] = entry, describe(name, entry, self.data_dir)

    def runnable(self, names: Iterable[str]) -> list[Suite]:
        """The named suites that narrowing leaves something of. Each chosen dataset must be in one."""
        suites = [self.suites[name] for name in names if name in self.suites]
        for suite in suites:
            if suite.name in self.refusals:
                raise InputError(self.refusals[suite.name])
            # After a whole run, a bad option stops its job at once, with no hours of work before it.
            if not (self.results_dir / suite.name / "report.html").exists():
                with _under(f"suites.{suite.name}"):
                    self._check_options(suite)
        for dataset in self.chosen:
            homes = [suite.name for suite in self.suites.values() if dataset in [*suite.used, *suite.aliases]]
            if not any(suite.name in homes for suite in suites):
                cure = f"Run the target {' or '.join(homes)}" if homes else "Add it to a suite in the config"
                raise InputError(f"{dataset} is not in {' or '.join(one.name for one in suites)}. {cure}.")
        return [suite for suite in suites if suite.used or not self.chosen]

    def known_network(self, name: str) -> str:
        if name not in self.config["networks"]:
            raise InputError(unknown_name("network", name, self.config["networks"]))
        return name

    def known_datasets(self, names: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(names))
        for name in found:
            if name not in self.sources:
                raise InputError(unknown_name("dataset", name, self.sources))
        return found

    def _suite(self, name: str, settings: Settings) -> Suite:
        from latefusion.pipeline.planning.planner import Planner  # which imports this module

        if name in RESERVED_SUITE_NAMES:
            raise InputError(f"{name!r} cannot be a suite's name. Choose another.")
        return Planner(self, Suite(name, settings)).suite

    def _check_options(self, suite: Suite) -> None:
        """That imports the methods, so it is done only for the user's suites and before a first run."""
        options = suite.settings.get("options", {})
        rows = {name: resolve_method(name, self.config["methods"], options[name]) for name in options}
        for name, row in (suite.rows | rows).items():
            check_options(name, row.settings)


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
