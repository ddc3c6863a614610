"""Write the simulated files of the recipes in docs/fusing.md beside this script."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

FOLDER = Path(__file__).parent


def write(name: str, columns: dict[str, object]) -> None:
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(FOLDER / name, index=False, lineterminator="\n")


def competition(rng: np.random.Generator) -> None:
    """Three calibrated binary models that share half of their noise, with 15% positives."""
    ids, truth, shared = np.arange(1, 261), rng.random(260) < 0.15, rng.standard_normal(260)
    write("kaggle/train.csv", {"id": ids[:200], "target": truth[:200].astype(int)})
    for model, strength in {"boosting": 1.8, "network": 1.6, "linear": 1.0}.items():
        evidence = strength * (truth - 0.5) + (shared + rng.standard_normal(260)) / np.sqrt(2)
        chances = expit(strength * evidence + np.log(0.15 / 0.85)).round(4)
        write(f"kaggle/out_of_fold/{model}.csv", {"id": ids[:200], "target": chances[:200]})
        write(f"kaggle/test/{model}.csv", {"id": ids[200:], "target": chances[200:]})


def crowd(rng: np.random.Generator) -> None:
    """Five of twelve workers label each of 80 texts. The last two workers guess."""
    classes, skill = np.array(["negative", "neutral", "positive"]), np.r_[rng.uniform(0.65, 0.9, 10), 0, 0]
    texts = np.arange(80).repeat(5)
    workers = np.concatenate([rng.choice(12, 5, replace=False) for _ in range(80)])
    knows = rng.random(400) < skill[workers]
    answers = np.where(knows, rng.integers(3, size=80)[texts], rng.integers(3, size=400))
    columns = {
        "AssignmentId": [f"A{row:03}" for row in range(400)],
        "HITId": [f"H{text:02}" for text in texts],
        "WorkerId": [f"W{worker + 1:02}" for worker in workers],
        "WorkTimeInSeconds": rng.integers(5, 90, 400),
        "Answer.sentiment": classes[answers],
    }
    write("crowd.csv", columns)


def judges(rng: np.random.Generator) -> None:
    """Five judges pick the better of two answers. Three of them mostly pick the longer one."""
    ids, sides = np.array([f"q{item:03}" for item in range(300)]), np.array(["A", "B"])
    better, longer = rng.integers(2, size=(2, 300))
    verdicts = {"id": ids}
    for judge, follows in enumerate([longer, longer, longer, better, better], 1):
        verdicts[f"judge_{judge}"] = sides[np.where(rng.random(300) < 0.9, follows, 1 - follows)]
    write("judges/verdicts.csv", verdicts)
    labelled = np.sort(rng.choice(300, 50, replace=False))
    write("judges/labelled.csv", {"id": ids[labelled], "label": sides[better[labelled]]})
    write("judges/all_labels.csv", {"id": ids, "label": sides[better]})


def grades(rng: np.random.Generator) -> None:
    """Four reviewers give 40 products 1 to 5 stars. One is lenient, and one is harsh."""
    quality = rng.normal(3, 1.1, 40)
    columns: dict[str, object] = {"id": [f"product{item:02}" for item in range(40)]}
    for reviewer, leniency in enumerate([0, 0, 0.8, -0.6], 1):
        stars = np.clip(quality + leniency + rng.normal(0, 0.5, 40), 1, 5)
        columns[f"reviewer_{reviewer}"] = stars.round().astype(int)
    write("grades.csv", columns)


def tags(rng: np.random.Generator) -> None:
    """Three models' probability of each tag, for 40 photographs."""
    ids, shown = [f"photo{item:02}" for item in range(40)], rng.random((3, 40)) < 0.4
    for model, noise in {"large": 1.2, "medium": 1.6, "small": 2.2}.items():
        chances = expit(4 * shown - 2 + noise * rng.standard_normal(shown.shape)).round(3)
        write(f"tags/{model}.csv", {"id": ids, **dict(zip(["beach", "dog", "sunset"], chances, strict=True))})


if __name__ == "__main__":
    for simulate in (competition, crowd, judges, grades, tags):
        simulate(np.random.default_rng(0))
