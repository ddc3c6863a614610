"""What an experiment plans its jobs with: a suite's settings, the earlier stages' files, and common jobs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from latefusion.errors import InputError, unknown_name
from latefusion.evaluation.metrics import find_metric
from latefusion.pipeline.fusion.estimators import MethodSettings, learns
from latefusion.pipeline.planning.fingerprint import users_fingerprint
from latefusion.pipeline.planning.jobs import Job, Need, Paths, flattened
from latefusion.pipeline.planning.jobs.classifiers import SPLIT, scores_of
from latefusion.pipeline.planning.jobs.data import MANIFEST, PREDICTIONS, thousands
from latefusion.pipeline.planning.jobs.features import FEATURES
from latefusion.pipeline.planning.method_settings import Row, resolve_method
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.suite import Settings, Suite

Columns = dict[str, Any]  # those that name a row of a measurement


class Planner:
    """Making one fills in the suite. Paths start at results_dir."""

    def __init__(
        self,
        plan: Plan,
        suite: Suite,
    ) -> None:
        self.plan, self.suite, self.settings, self.seed = plan, suite, suite.settings, plan.config["seed"]
        self._listed: set[str] = set()  # the methods that the suite itself names
        listed, views = plan.known_datasets(self.settings.get("datasets", [])), self.settings.get("views", {})
        stands_for, pooled = self.settings.get("stands_for", {}), self.settings.get("pooled", {})
        named = [*self.settings.get("like_papers", []), *stands_for, *stands_for.values()]
        plan.known_datasets([*views, *self.settings.get("most_repeats", {})])
        plan.known_datasets(name for name in named if name not in pooled)
        for name, pool in pooled.items():
            if name in plan.sources:
                raise InputError(f"{name} is a source, so it cannot name pooled ones. Choose another name.")
            plan.known_datasets(pool["sources"])
        for dataset in (dataset for dataset in listed if plan.datasets[dataset].at_hand):
            if self.takes(dataset, found := self._main_views(dataset, views.get(dataset, []))):
                suite.views[dataset] = found
        suite.methods = self.rows(self.settings.get("methods", []), ("scores", "features"))
        for method in set(self.settings.get("experiment_methods", [])) - suite.methods.keys():
            raise InputError(unknown_name("method of this suite", method, suite.methods))
        for metric in suite.metrics:
            find_metric(metric)

        for self.experiment, experiment in plan.experiments.items():
            for job in experiment.plan(self):
                (output,) = flattened(job.output)
                suite.jobs[output] = job
                if output.startswith(f"{suite.name}/measurements/"):
                    suite.measurements.setdefault(self.experiment, []).append(output)
        if (reference := self.settings.get("reference")) and reference not in self._listed:
            raise InputError(f"{unknown_name('reference', reference, self._listed)} List it in methods.")

    def takes(self, source: str, views: Iterable[str] = (), narrowed_as: str | None = None) -> bool:
        """Whether this run has the source. If so, the report credits it and these views of it."""
        if not self.plan.datasets[source].at_hand:
            return False
        if self.plan.chosen and not {source, narrowed_as} & {*self.plan.chosen}:
            self.suite.narrowed = self.plan.chosen
            return False
        self.suite.used.setdefault(source, []).extend(views)
        if narrowed_as:
            self.suite.aliases.append(narrowed_as)
        return True

    def rows(self, names: Iterable[str], reads: Sequence[str]) -> dict[str, Row]:
        """The config's methods of these names, with the suite's options. The report gets their titles."""
        rows = {name: self.row(name) for name in names}
        self._listed |= rows.keys()
        titles = [row.title for row in rows.values()]
        for name, row in rows.items():
            if row.settings["reads"] not in reads:
                raise InputError(
                    f"{name} reads {row.settings['reads']}, but must read {' or '.join(reads)} here."
                )
            # Two rows of one title would share a line of a table.
            distinct = row.title if titles.count(row.title) == 1 else f"{row.title} ({name})"
            self.suite.rows.setdefault(name, row._replace(title=distinct))
        return rows

    def row(self, name: str, options: Settings | None = None) -> Row:
        own = self.settings.get("options", {}).get(name, {})
        return resolve_method(name, self.plan.config["methods"], own | (options or {}))

    def with_added_methods(
        self, papers: Mapping[str, Settings], others: Sequence[str] = ()
    ) -> dict[str, dict[str, MethodSettings]]:
        """The methods of an experiment, by the ending of their measurement's name.

        Under "" are the paper's rows, given as entries of `methods`. Under ".NAME" is each other method of
        the suite that needs only predictions. `others` names the paper's rows that are no method.
        """
        fixed = {name: resolve_method(name, dict(papers), {}) for name in papers}
        groups = {"": {name: row.settings for name, row in fixed.items()}}
        picked = self.settings.get("experiment_methods", self.suite.methods)
        for name, row in self.suite.methods.items():
            if row.from_user and name in (*papers, *others):
                raise InputError(f"{name} is a row of the papers' experiments. Give yours another name.")
            if (row.from_user or name in picked) and row.reads_only_scores and name not in (*papers, *others):
                groups[f".{name}"] = {name: row.settings}
        self.suite.rows |= {name: row for name, row in fixed.items() if name not in self.suite.rows}
        return groups

    def runs(self, key: str) -> list[Settings]:
        """The entries under a key of the suite, each with its own `name` and a known `dataset`."""
        runs: list[Settings] = self.settings.get(key, [])
        for word in ("name", "title"):  # a title heads a column, which two would share
            if len({run.get(word, run["name"]) for run in runs}) < len(runs):
                raise InputError(f"Two entries of {key} have the same {word}. Rename one.")
        self.plan.known_datasets(run["dataset"] for run in runs)
        return runs

    def scored_datasets(self, key: str, *, strict: bool = True) -> list[str]:
        """Those under a key of the suite that are also among its `datasets` in this run."""
        strict = strict and self.suite.name in self.plan.own_suites
        for dataset in self.plan.known_datasets(self.settings.get(key, [])):
            if self.plan.datasets[dataset].predictions:
                raise InputError(f"{key} needs SVM scores, and {dataset} is stored predictions.")
            if strict and dataset not in self.settings.get("datasets", []):
                raise InputError(f"{key} names {dataset}. List it under the suite's datasets too.")
        return [dataset for dataset in self.settings.get(key, []) if dataset in self.suite.views]

    def networks(self, dataset: str, views: Iterable[str]) -> list[str]:
        found = [self.plan.view(dataset, name) for name in self.plan.expand_views(dataset, views)]
        return list(dict.fromkeys(view["network"] for view in found if "network" in view))

    def manifest(self, dataset: str) -> str:
        return MANIFEST.format(dataset=dataset)

    def predictions(self, dataset: str) -> str:
        return PREDICTIONS.format(dataset=dataset)

    def features(self, dataset: str, views: Iterable[str]) -> list[str]:
        return [FEATURES.format(dataset=dataset, view=view) for view in views]

    def splits(self, dataset: str) -> list[str]:
        return [SPLIT.format(dataset=dataset, repeat=at) for at in self._repeats(dataset)]

    def scores(self, dataset: str, view: str) -> list[str]:
        """On each split."""
        return [scores_of(self.plan, self.suite, dataset, view, at) for at in self._repeats(dataset)]

    def first_split(self, dataset: str) -> dict[str, Paths]:
        """The inputs `split`, and `scores`, which has each view's on that split."""
        scores = [self.scores(dataset, view)[0] for view in self.suite.views[dataset]]
        return {"split": self.splits(dataset)[0], "scores": scores}

    def measurement(self, key: str) -> str:
        return f"{self.suite.name}/measurements/{self.experiment}/{key}.json"

    def file(self, name: str) -> str:
        """An intermediate file of the experiment."""
        return f"{self.suite.name}/{self.experiment}/{name}.npz"

    def fused(self, dataset: str, name: str, folder: str = "fused") -> str:
        return f"{self.suite.name}/{folder}/{dataset}/{name}.npz"

    def measure(self, key: str, need: Need, inputs: Mapping[str, Any], **settings: Any) -> Job:
        """A call of `measure`, in the experiment's measure.py."""
        call = f"pipeline.experiments.{self.experiment}.measure:measure"
        return Job(call, self.measurement(key), inputs, settings, need=need)

    def running(self, methods: Iterable[MethodSettings], job: Job) -> Job:
        """The job, which an edit of any of these methods makes stale."""
        modules = {settings["module"]: ":" in settings["method"] for settings in methods}
        ours = [module for module, from_user in modules.items() if not from_user]
        stamps = [users_fingerprint(name) for name in modules if name not in ours]
        return replace(job, code=[*job.code, *ours], stamps=stamps)

    def fuse(
        self,
        output: str,
        dataset: str,
        variants: Sequence[MethodSettings],
        views: Sequence[str],
        true_labels: Sequence[int | None] = (),
    ) -> Job:
        """Variants of one method on every split, each with all the true labels or with its number of them."""
        method, splits = variants[0], self.splits(dataset)
        inputs: dict[str, Any] = {"splits": splits}
        if self.plan.datasets[dataset].predictions:
            inputs["predictions"] = self.predictions(dataset)
        elif method["reads"] == "scores":
            inputs["views"] = list(zip(*(self.scores(dataset, view) for view in views), strict=True))
        else:
            inputs["views"] = [self.features(dataset, views)] * len(splits)
        if method["needs_graphs"]:
            inputs["graphs"] = self.features(dataset, views)
        pairs = zip(variants, true_labels or [None] * len(variants), strict=True)
        settings: dict[str, Any] = {"variants": [{"settings": one, "true_labels": n} for one, n in pairs]}
        if any(map(learns, variants)):
            settings |= {"metric": self.suite.metrics[0], "seed": self.seed}
        if len(variants) > 1:
            settings["labels_only"] = all(find_metric(name).needs == "labels" for name in self.suite.metrics)
        size, count = thousands(self.plan, dataset), len(variants)
        need = Need(400 + (12 if count == 1 else 25) * size, 1 + count * (1 + 0.1 * size), 4000, 50 * count)
        job = Job("pipeline.fusion.repeats:fuse", output, inputs, settings, need=need)
        return self.running([method], job)

    def evaluations(
        self, rows: Mapping[str, Mapping[str, list[Columns]]], *, with_views: bool = False, **settings: Any
    ) -> Iterator[Job]:
        """The evaluator on each dataset. `rows` has each source's fused files, with their rows' columns."""
        for dataset in dict.fromkeys(map(self.suite.dataset_of, rows)):
            names = [source for source in rows if self.suite.dataset_of(source) == dataset]
            if len({(len(self.splits(name)), str([*rows[name].values()])) for name in names}) > 1:
                raise InputError(f"The sources pooled as {dataset} need the same repeats and sweeps.")
            shared = {"metrics": self.suite.metrics, "reference": self.suite.reference}
            yield Job(
                "pipeline.fusion.evaluator:evaluate",
                self.measurement(dataset),
                {"sources": [self._source(name, list(rows[name]), with_views) for name in names]},
                {"dataset": dataset, "rows": list(rows[names[0]].values()), **shared, **settings},
                optional=["sources"],
                need=Need(600, 2 + 0.05 * thousands(self.plan, names[0]), 1000, 2),
            )

    def _source(self, name: str, fused: list[str], with_views: bool) -> Paths:
        """See `evaluator.Source`."""
        return {
            "manifest": self.manifest(name),
            "splits": self.splits(name),
            "scores": {view: self.scores(name, view) for view in self.suite.views[name]}
            if with_views
            else {},
            "predictions": [self.predictions(name)] * (with_views and self.plan.datasets[name].predictions),
            "fused": fused,
        }

    def _repeats(self, dataset: str) -> range:
        wanted = self.settings.get("repeats", 1)
        most = self.settings.get("most_repeats", {}).get(dataset, wanted)
        return self.plan.repeats(dataset, min(wanted, most))

    def _main_views(self, dataset: str, names: list[str]) -> list[str]:
        described = self.plan.datasets[dataset]
        if described.predictions and names:
            raise InputError(
                f"{dataset} is stored predictions, whose models are its views. Remove views.{dataset}."
            )
        names = names or list(described.own_matrices)
        if not described.predictions and not names:
            raise InputError(f"{dataset} has no views. List them under views.{dataset}.")
        return self.plan.expand_views(dataset, names)
