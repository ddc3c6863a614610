"""The one table of datasets. The Snakefile reads it; no job does, so a new line reruns nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from latefusion.errors import InputError, unknown_name
from latefusion.pipeline.datasets import local, prediction_sources
from latefusion.pipeline.datasets.locating import locate
from latefusion.pipeline.datasets.published import arena
from latefusion.pipeline.datasets.source import Settings

FLOWER_DISTANCES = ("colour_gc", "shape_gc", "texture_gc", "hsv", "hog_published", "sift_int", "sift_bdy")


@dataclass(frozen=True)
class Dataset:
    """What is known of a dataset before any of it is read."""

    module: str  # in this package; unless it reads predictions, it has `FILES` and `load(source)`
    title: str = ""
    items: int = 10_000  # roughly, for sizing jobs
    official_split: bool = False
    megabytes: int = 0  # of the download and its unpacked files
    videos: bool = False
    matrices: tuple[str, ...] = ()
    own_matrices: dict[str, Settings] = field(default_factory=dict)
    credit: str = ""
    family: str = ""  # sets of one kind, which tables sum up together
    predictions: bool = False  # it holds stored predictions, whose models stand for views
    at_hand: bool = True  # false for an optional source whose files are absent
    settings: Settings = field(default_factory=dict)  # built in, and then overridden by the config
    # Where the user's settings or folders decide whether there is an official split.
    finds_split: Callable[[Settings, Path | None], bool] | None = None

    @property
    def import_name(self) -> str:
        return f"{__package__}.{self.module}"


def _has_split_folders(settings: Settings, data_dir: Path | None) -> bool:
    return bool(local.split_folders(local.resolve(settings["path"], data_dir)))


DATASETS = {
    "digits": Dataset("published.digits", "Digits", 1_797),
    "flowers17": Dataset(
        "published.flowers17", "Oxford Flowers 17", 1_360, megabytes=150, matrices=FLOWER_DISTANCES
    ),
    "pascal_sentence": Dataset("published.pascal_sentence", "Pascal Sentence", 1_000, megabytes=100),
    "wikipedia": Dataset(
        "published.wikipedia", "Wikipedia", 2_866, megabytes=2_800, matrices=("sift", "lda")
    ),
    "cifar10": Dataset("published.cifar10", "CIFAR-10", 60_000, megabytes=350, official_split=True),
    "cifar100": Dataset("published.cifar100", "CIFAR-100", 60_000, megabytes=350, official_split=True),
    "pets": Dataset("published.pets", "Oxford-IIIT Pet", 7_349, megabytes=1_600),
    "voc2007": Dataset("published.voc2007", "PASCAL VOC 2007", 6_295, megabytes=1_800),
    "ucf101": Dataset(
        "published.ucf101", "UCF-101", 13_320, megabytes=14_000, videos=True, official_split=True
    ),
    "ccv": Dataset("published.ccv", "CCV", 9_317, official_split=True, matrices=("sift", "stip", "mfcc")),
    "folders": Dataset("own.folders", finds_split=_has_split_folders),
    "matrices": Dataset("own.matrices", finds_split=lambda settings, _: "parts" in settings),
    "predictions": Dataset("own.predictions", predictions=True),
    **{
        name: Dataset("own.predictions", known.title, predictions=True, settings=arena.as_source(name))
        for name, known in arena.SETS.items()
    },
}
CREDITS = {
    "digits": "Alpaydin and Kaynak, as bundled with scikit-learn.",
    "flowers17": "Nilsback and Zisserman.",
    "pascal_sentence": "Rashtchian, Young, Hodosh and Hockenmaier.",
    "wikipedia": "Rasiwasia et al.",
    "cifar10": "Krizhevsky, Nair and Hinton.",
    "cifar100": "Krizhevsky, Nair and Hinton.",
    "pets": "Parkhi, Vedaldi, Zisserman and Jawahar.",
    "voc2007": "Everingham et al.",
    "ucf101": "Soomro, Zamir and Shah.",
    "ccv": "Jiang, Ye, Chang, Ellis and Loui.",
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
    own_matrices = local.own_matrices(settings, data_dir)
    needed = [Path(matrix["file"]) for matrix in own_matrices.values()]
    if settings.get("optional") and "files" in settings:
        needed += prediction_sources.named_paths(settings, data_dir).values()
    return replace(
        dataset,
        title=settings.get("title", dataset.title if kind == name else name),
        items=int(settings.get("items", dataset.items)),
        official_split=dataset.finds_split(settings, data_dir)
        if dataset.finds_split
        else dataset.official_split,
        own_matrices=own_matrices,
        credit=settings.get("credit", CREDITS.get(kind, "")),
        family=settings.get("family", ""),
        at_hand=not settings.get("optional") or all(path.exists() for path in needed),
        settings=settings,
    )


def stamp(name: str, settings: Settings, data_dir: Path | None) -> str:
    """Changes when a local copy of the source appears, moves or is edited."""
    dataset = describe(name, settings, data_dir)
    needs = locate(name, dataset.import_name, dataset.settings, data_dir)
    return local.stamp((needs.named | needs.copies).values())
