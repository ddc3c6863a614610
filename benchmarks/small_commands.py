"""How long a user waits for `fuse` on a small file, and for `compare` on a middling one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.command_line import measure
from benchmarks.measure import Row, main

N_ITEMS, N_MODELS, N_CLASSES = 3_000, 4, 10
VOTES = Path(__file__).parents[1] / "examples" / "votes.csv"


def write_files(folder: Path) -> list[str]:
    """Unequal models that share half of their noise, and last the true labels."""
    rng, classes = np.random.default_rng(0), np.array([f"c{at}" for at in range(N_CLASSES)])
    truth, shared = rng.integers(N_CLASSES, size=N_ITEMS), rng.standard_normal((N_ITEMS, N_CLASSES))
    paths = [str(folder / f"{name}.csv") for name in (*(f"m{at}" for at in range(N_MODELS)), "truth")]
    for at, path in enumerate(paths[:-1]):
        noise = 0.7 * (shared + rng.standard_normal(shared.shape))
        chances = softmax((2.2 - 0.3 * at) * np.eye(N_CLASSES)[truth] + noise, axis=1)
        pd.DataFrame(chances.round(6), columns=classes).to_csv(path, index_label="id")
    pd.Series(classes[truth], name="label").to_csv(paths[-1], index_label="id")
    return paths


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    imports = measure(["-c", "import numpy, pyarrow.csv"], threads, 5)[0]
    with tempfile.TemporaryDirectory() as folder:
        *scores, truth = write_files(Path(folder))
        cases = {
            "`fuse` on 60 items": (["fuse", str(VOTES)], 5, "under twice", 2 * imports),
            f"`compare` on {N_ITEMS:,} items, {N_MODELS} models and {N_CLASSES} classes": (
                ["compare", *scores, "--truth", truth],
                2,
                "4 processor seconds",
                4,
            ),
        }
        for what, (arguments, repeats, target, most) in cases.items():
            command = ["-m", "latefusion", *arguments, "-o", str(Path(folder, "out.csv"))]
            seconds = measure(command, threads, repeats)[0]
            measured = f"{seconds / imports:.1f} times as long ({seconds:.2f} s against {imports:.2f} s)"
            yield Row(what, "importing numpy and pyarrow.csv", measured, "", None, target, seconds < most)


if __name__ == "__main__":
    main(run)
