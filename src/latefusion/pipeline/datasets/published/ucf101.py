"""UCF-101 (Soomro, Zamir and Shah, 2012), with its official split 1."""

from pathlib import PurePosixPath

from latefusion.pipeline.datasets import local
from latefusion.pipeline.datasets.source import File, Item, Source, read_list
from latefusion.pipeline.manifest import Manifest, Part

OFFICIAL_ITEMS = 13_320
PARTS: dict[str, Part] = {"trainlist01.txt": "train", "testlist01.txt": "test"}
VIDEOS = File(
    "UCF101_videos.zip",
    ("https://storage.googleapis.com/thumos14_files/UCF101_videos.zip",),
    "sha256:dabf56f573cd19c79e096563529fec8126a2a34e18e10c72eb621dd687532b0d",
    marker="**/v_*_g[0-9][0-9]_c[0-9][0-9].avi",
    folders=("UCF-101", "UCF101"),  # the rar has a folder a class, and the zip is flat
    advice="The official UCF101.rar serves too, once you have unpacked it.",
)
LIST_SITES = (
    "https://www.crcv.ucf.edu/data/UCF101",
    "https://www.crcv.ucf.edu/wp-content/uploads/2019/03",
    "https://huggingface.co/datasets/quchenyuan/UCF101-ZIP/resolve/main",  # for when their certificate fails
)
LISTS = File(
    "UCF101TrainTestSplits-RecognitionTask.zip",
    tuple(f"{site}/UCF101TrainTestSplits-RecognitionTask.zip" for site in LIST_SITES),
    "sha256:5c0d1a53b8ed364a2ac830a73f405e51bece7d98ce1254fd19ed4a36b224bd27",
    marker="classInd.txt",
    folders=("ucfTrainTestlist",),
)
FILES = (LISTS, VIDEOS)


def load(source: Source) -> Manifest:
    lists, folder = source.places[LISTS.name], source.places[VIDEOS.name]
    classes = [name for _, name in sorted(read_list(lists / "classInd.txt", int, str))]
    # Letter case is ignored: the release spells HandstandPushups in two ways.
    labels = {name.lower(): label for label, name in enumerate(classes)}
    videos = {file.name.lower(): file.path for file in local.walk(folder)}

    def labelled(entry: str) -> tuple[PurePosixPath, int]:
        return PurePosixPath(entry), labels[entry.partition("/")[0].lower()]

    items = (
        # v_Archery_g01_c02 is a clip of the video v_Archery_g01.
        Item(entry.stem, videos.get(entry.name.lower(), folder / entry), [label], part, entry.stem[:-4])
        for name, part in PARTS.items()
        for ((entry, label),) in read_list(lists / name, labelled)
    )
    return source.manifest("video", classes, items, grouped_by="source video")
