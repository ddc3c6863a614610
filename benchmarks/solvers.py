"""MKL, GRLF and HCMF against the last release, then HCMF against the paper's solver."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import hcmf
from benchmarks.measure import Row, arguments, print_rows, ratio
from benchmarks.release import RELEASE, ROOT, released_checkout
from latefusion.arrays import Array, Ints
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import split_features, stack_scores
from latefusion.pipeline.manifest import Manifest

PETS_VIEWS = ("resnet18.layer3", "resnet18.layer4", "resnet50.layer3", "resnet50.layer4")
IMAGENET = Path("predictions/imagenet_val4.npz")


def both_versions(
    release: Path, case: str, arrays: dict[str, Array], threads: int
) -> Iterator[tuple[Ints, float]]:
    """The labels and seconds of the release, then of this checkout, each in a new process."""
    path = release / "case.npz"
    for root in (release, ROOT):
        np.savez(path, allow_pickle=False, **arrays)
        script = Path(__file__).with_name("solver_cases.py")
        subprocess.run([sys.executable, script, root / "src", case, path, str(threads)], check=True)
        with np.load(path) as answer:
            yield answer["labels"], float(answer["seconds"])


def pets_rows(release: Path, cache: Path) -> Iterator[Row]:
    """On the first split, and on one thread, as the workflow runs them."""
    titles, target = {"mkl": "MKL on Pets", "grlf": "GRLF with its tuning, on Pets"}, "2x, within 0.1 points"
    scores = [cache / f"scores/pets/{view}/0.npz" for view in PETS_VIEWS]
    if not all(path.is_file() for path in scores):
        missing = f"not run: {cache} has no scores of Pets. Run `compact` first"
        yield from (Row(title, RELEASE, missing, "", None, target, None) for title in titles.values())
        return
    split = Split.read(cache / "splits/pets/0.npz")
    truth = Manifest.read(cache / "manifests/pets.json").single_labels()[split.test]
    arrays: dict[str, Array] = {part: stack_scores(scores, part) for part in ("out_of_fold", "test")}
    for place, view in enumerate(PETS_VIEWS):
        train, test = split_features(cache / f"features/pets/{view}.npz", split)[:2]
        arrays |= {f"train_view{place}": train, f"test_view{place}": test}
    for case, title in titles.items():
        (old, before), (new, after) = both_versions(release, case, arrays | {"labels": split.labels}, 1)
        was, now = (100 * (labels == truth).mean() for labels in (old, new))
        answers = f"{now:.2f}% right against {was:.2f}%; {(old == new).mean():.2%} of labels equal"
        met = before >= 2 * after and abs(now - was) <= 0.1
        yield Row(title, f"{RELEASE}, one thread", ratio(before, after), answers, None, target, met)


def imagenet_row(release: Path, data_dir: Path | None, threads: int) -> Row:
    title, target = "HCMF on ImageNet's labels (50,000 x 4 x 1,000)", "3x; 99.9% equal"
    if data_dir is None or not (data_dir / IMAGENET).is_file():
        return Row(title, RELEASE, f"not run: --data-dir has no {IMAGENET}", "", None, target, None)
    with np.load(data_dir / IMAGENET) as stored:
        (old, before), (new, after) = both_versions(release, "hcmf", {"votes": stored["labels"]}, threads)
    equal = float((old == new).mean())
    answers, met = f"{equal:.2%} of labels equal", before >= 3 * after and equal >= 0.999
    return Row(title, f"{RELEASE}, threads: {threads}", ratio(before, after), answers, None, target, met)


def run(data_dir: Path | None, threads: int, cache: Path) -> Iterator[Row]:
    with released_checkout() as release:
        yield from pets_rows(release, cache)
        yield imagenet_row(release, data_dir, threads)
    yield from hcmf.run(data_dir, threads)


if __name__ == "__main__":
    parser = arguments()
    parser.add_argument(
        "--cache", type=Path, default=ROOT / "results" / "cache", help="of a run of `compact`"
    )
    options = parser.parse_args()
    print_rows(run(options.data_dir, options.threads, options.cache))
