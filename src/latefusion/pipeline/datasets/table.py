"""The one table of datasets. The Snakefile reads it; no job does, so a new line reruns nothing."""

import re
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.io.options import ReadOptions
from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.published import arena
from latefusion.pipeline.datasets.source import Settings, Source
from latefusion.pipeline.manifest import Manifest

TABLE_KEYS = {"delimiter", "encoding", "header", "id_column"}  # the other reading keys are for predictions
FLOWER_DISTANCES = ("colour_gc", "shape_gc", "texture_gc", "hsv", "hog_published", "sift_int", "sift_bdy")


@dataclass(frozen=True)
class Dataset:
    """What planning knows of a dataset. A user's table is read only when a run asks what it holds."""

    module: str  # in this package; unless it reads predictions, it has `FILES` and `load(source)`
    title: str = ""
    items: int = 10_000  # roughly, for sizing jobs
    credit: str = ""
    has_split: bool = False
    megabytes: int = 0  # of the download and its unpacked files
    videos: bool = False
    matrices: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()  # the columns that its views can read
    table: str = ""  # a file in data_dir that serves in place of the download
    own_matrices: dict[str, Settings] = field(default_factory=dict)
    family: str = ""  # sets of one kind, which tables sum up together
    predictions: bool = False  # it holds stored predictions, whose models stand for views
    settings: Settings = field(default_factory=dict)  # built in, and then overridden by the config
    name: str = ""
    data_dir: Path | None = None

    @property
    def import_name(self) -> str:
        return f"{__package__}.{self.module}"

    @cached_property
    def needs(self) -> local.Needs:
        return local.locate(self.name, self.import_name, self.settings, self.data_dir)

    @cached_property
    def at_hand(self) -> bool:
        """False for an optional source whose files are absent."""
        matrices = [Path(matrix["file"]) for matrix in self.own_matrices.values()]
        return not self.settings.get("optional") or all(
            map(Path.exists, [*self.needs.named.values(), *matrices])
        )

    @cached_property
    def official_split(self) -> bool:
        """Where only a download holds the parts, this cannot know, and each repeat has that one split."""
        if self.module == "own.folders":
            return bool(local.split_folders(self.needs.named["path"]))
        if (parts := self.settings.get("parts")) is not None:
            return bool(parts)
        if self.settings.get("kind", self.name) in BUILT_IN or "splits" in self.settings or not self.at_hand:
            return self.has_split
        from latefusion.pipeline.datasets.own import roles  # Arrow is slow to import

        if not self.predictions:
            return "test" in self._listed.parts
        options, files = roles.read_options(self.settings), (self.needs.named | self.needs.copies).values()
        columns = (roles.splitting_columns(str(file), options) for file in files if file.is_file())
        return any(roles.part_column(self.name, {}, found) for found in columns)

    @property
    def columns(self) -> tuple[str, ...]:
        """The headings that a view may name."""
        return tuple(self._listed.columns) if "file" in self.settings else self.headings

    @cached_property
    def stamp(self) -> str:
        """Changes when a local copy of the source appears, moves or is edited."""
        paths = list((self.needs.named | self.needs.copies).values())
        if "file" in self.settings:
            from latefusion.pipeline.datasets.own.tables import named_files

            paths += named_files(self._listed)
        return local.stamp(paths)

    @cached_property
    def _listed(self) -> Manifest:
        from latefusion.pipeline.datasets.own.tables import listed_items

        local.require_paths(self.name, self.needs.named.values(), self.data_dir)
        return listed_items(Source(self.name, self.settings, Path(), self.needs.named))


PASCAL_SENTENCE = "Rashtchian, Young, Hodosh and Hockenmaier."
CIFAR = "Krizhevsky, Nair and Hinton."
DATASETS = {
    "digits": Dataset(
        "published.digits", "Digits", 1_797, "Alpaydin and Kaynak, as bundled with scikit-learn."
    ),
    "flowers17": Dataset(
        "published.flowers17",
        "Oxford Flowers 17",
        1_360,
        "Nilsback and Zisserman.",
        megabytes=150,
        matrices=FLOWER_DISTANCES,
    ),
    "pascal_sentence": Dataset(
        "published.pascal_sentence", "Pascal Sentence", 1_000, PASCAL_SENTENCE, megabytes=100
    ),
    "pascal_captions": Dataset(
        "published.pascal_captions",
        "Pascal Sentence with captions",
        1_000,
        PASCAL_SENTENCE,
        megabytes=100,
        headings=("image", "caption"),
        table="items/pascal_sentence.csv",
    ),
    "spoken_digits": Dataset(
        "published.spoken_digits",
        "Spoken digits",
        600,
        "Jackson et al., Free Spoken Digit Dataset (CC BY-SA 4.0).",
        megabytes=30,
        headings=("audio",),
        table="items/spoken_digits.csv",
    ),
    "wikipedia": Dataset(
        "published.wikipedia",
        "Wikipedia",
        2_866,
        "Rasiwasia et al.",
        megabytes=2_800,
        matrices=("sift", "lda"),
    ),
    "cifar10": Dataset("published.cifar10", "CIFAR-10", 60_000, CIFAR, megabytes=350, has_split=True),
    "cifar100": Dataset("published.cifar100", "CIFAR-100", 60_000, CIFAR, megabytes=350, has_split=True),
    "pets": Dataset(
        "published.pets", "Oxford-IIIT Pet", 7_349, "Parkhi, Vedaldi, Zisserman and Jawahar.", megabytes=1_600
    ),
    "voc2007": Dataset("published.voc2007", "PASCAL VOC 2007", 6_295, "Everingham et al.", megabytes=1_800),
    "ucf101": Dataset(
        "published.ucf101",
        "UCF-101",
        13_320,
        "Soomro, Zamir and Shah.",
        megabytes=14_000,
        videos=True,
        has_split=True,
    ),
    "ccv": Dataset(
        "published.ccv",
        "CCV",
        9_317,
        "Jiang, Ye, Chang, Ellis and Loui.",
        has_split=True,
        matrices=("sift", "stip", "mfcc"),
    ),
    "folders": Dataset("own.folders"),
    "table": Dataset("own.tables"),
    "matrices": Dataset("own.tables"),
    "predictions": Dataset("own.predictions", predictions=True),
    **{
        name: Dataset("own.predictions", known.title, predictions=True, settings=arena.as_source(name))
        for name, known in arena.SETS.items()
    },
}
# The kinds that need no entry under `sources`.
BUILT_IN = tuple(name for name, dataset in DATASETS.items() if dataset.title)


def describe(name: str, settings: Settings, data_dir: Path | None = None) -> Dataset:
    """The table's line for a source, completed from its entry under `sources` in the config."""
    kind = settings.get("kind", name)
    if "kind" not in settings and name not in BUILT_IN:
        raise InputError(f"{unknown_name('dataset', name, BUILT_IN)} For your own, set sources.{name}.kind.")
    if kind not in DATASETS:
        raise InputError(f"sources.{name}: {unknown_name('kind', kind, DATASETS)}")
    dataset = DATASETS[kind]
    settings = {**dataset.settings, **settings}
    if (
        dataset.table
        and not settings.keys() & {"path", "archives"}
        and local.resolve(dataset.table, data_dir).is_file()
    ):
        dataset, settings = replace(dataset, module="own.tables"), {**settings, "file": dataset.table}
    if kind == "folders" and settings.get("groups"):
        _check_pattern(name, settings["groups"])
    if settings.get("groups") and dataset.module.startswith("published."):
        raise InputError(f"{name} has no column to take groups from. Remove `groups`, or set it to false.")
    if not dataset.predictions:
        for key in settings.keys() & {option.name for option in fields(ReadOptions)} - TABLE_KEYS:
            raise InputError(
                f"{name}.{key} is a key of stored predictions alone. Remove it, and edit the file."
            )
    matrices = [[key, file] for key in local.MATRIX_KINDS for file in settings.get(key, {}).values()]
    if matrices and settings.get("groups") is not False:
        # Copies of an item are looked for in one matrix, so that a change to another reruns its view alone.
        settings = {**settings, "first_matrix": matrices[0]}
    return replace(
        dataset,
        name=name,
        data_dir=data_dir,
        title=settings.get("title", dataset.title if kind == name else name),
        items=int(settings.get("items", dataset.items)),
        own_matrices=local.own_matrices(settings, data_dir),
        credit=settings.get("credit", dataset.credit),
        family=settings.get("family", ""),
        settings=settings,
    )


def _check_pattern(name: str, pattern: str) -> None:
    try:
        fault = "" if re.compile(pattern).groups else "it has no brackets"
    except re.error as error:
        fault = str(error)
    if fault:
        raise InputError(
            f"{name}.groups, {pattern}, cannot find a group in a file's name: {fault}. "
            "Write a regular expression such as '^([^_]+)_'."
        )
