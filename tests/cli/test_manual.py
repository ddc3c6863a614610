"""The commands of docs/fusing.md run as written, and give what the page says."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from command_line import run
from sklearn.metrics import roc_auc_score

from latefusion.cli import main

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "fusing.md").read_text(encoding="utf-8")


def test_every_command_runs_without_a_warning_and_the_recipes_give_what_they_promise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    shown = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        words = shlex.split(line)[1:]
        result = run(
            *(path for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word]))
        )
        assert "Warning" not in result.stderr, line
        shown += result.stdout

    submission, single = pd.read_csv("submission.csv"), pd.read_csv("examples/kaggle/test/boosting.csv")
    assert (list(submission), list(submission["id"])) == (["id", "target"], list(single["id"]))
    assert submission["target"].corr(single["target"]) > 0.8
    targets = (pd.read_csv(name)["target"] for name in ("examples/kaggle/train.csv", "train_blend.csv"))
    assert 0.8 < roc_auc_score(*targets) < 0.97
    assert pd.read_csv("labels.csv")["votes"].tolist() == [5] * 80
    assert set(pd.read_csv("workers.csv")["model"][-2:]) == {"W11", "W12"}
    assert pd.read_csv("to_label.csv")["id"].nunique() == 50
    assert set(re.findall(r"^judge_\d", shown, re.MULTILINE)[:2]) == {"judge_4", "judge_5"}
    verdicts, truth = (
        pd.read_csv(name)["label"] for name in ("verdicts.csv", "examples/judges/all_labels.csv")
    )
    assert (verdicts == truth).mean() > 0.85
    stars = pd.read_csv("examples/grades.csv", index_col="id").mean(axis=1).to_numpy()
    assert np.abs(pd.read_csv("stars.csv")["label"] - stars).max() <= 1
    tags, large = (pd.read_csv(name, index_col="id") for name in ("tags.csv", "examples/tags/large.csv"))
    assert (tags == (large > 0.5)).to_numpy().mean() > 0.85


def test_every_flag_is_in_the_manual():
    manual = PAGE + (ROOT / "docs" / "reading.md").read_text(encoding="utf-8")
    flags = {flag.opts[0] for command in main.commands.values() for flag in command.params}
    assert {flag for flag in flags if not re.search(f"[` ]{flag}\\b", manual)} <= {"files", "arguments"}
