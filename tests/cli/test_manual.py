"""The examples of the README and of the command line's manual run as written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from latefusion.cli import main

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "your-predictions.md").read_text(encoding="utf-8")
RECIPES = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
FORMATS = (ROOT / "docs" / "file-formats.md").read_text(encoding="utf-8")
README = (ROOT / "README.md").read_text(encoding="utf-8")
WORKFLOW = ("make ", "pip ")  # the README's commands that are not the command line's
UNEXPECTED_WARNING = r"Warning: (?!The models contradict).*"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a page's commands, then its script. Gives the script's variables."""
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")

    def run(page):
        lines = [line for line in "".join(examples(page, "sh")).splitlines() if not line.startswith(WORKFLOW)]
        assert lines
        for line in lines:
            words = shlex.split(line, comments=True)[1:]
            arguments = [
                str(path) for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])
            ]
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (result.exit_code, re.findall(UNEXPECTED_WARNING, result.stderr)) == (0, []), result.stderr
        exec("".join(examples(page, "python")), variables := {})
        return variables

    return run


@pytest.mark.parametrize("page", [MANUAL, README], ids=["manual", "readme"])
def test_the_examples_run(page, follow):
    follow(page)


def test_the_recipes_give_what_they_promise(follow):
    assert follow(RECIPES)["accuracy"] > 0.93
    submission, single = pd.read_csv("submission.csv"), pd.read_csv("examples/kaggle/test/boosting.csv")
    assert (list(submission), list(submission["id"])) == (["id", "target"], list(single["id"]))
    assert submission["target"].corr(single["target"]) > 0.8
    assert len(pd.read_csv("labels.csv")) == 80
    assert set(re.findall(r"W\d\d", Path("workers.html").read_text(encoding="utf-8"))[10:12]) == {
        "W11",
        "W12",
    }
    assert pd.read_csv("to_label.csv")["id"].nunique() == 50
    assert (
        pd.read_csv("verdicts.csv")["label"] == pd.read_csv("examples/judges/all_labels.csv")["label"]
    ).mean() > 0.85


def test_the_readmes_script_prints_what_its_comments_say(capsys):
    (script,) = examples(README, "python")
    exec(script, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (\[.*?\])", script)


def test_every_flag_is_in_the_manual():
    flags = {flag.opts[0] for command in main.commands.values() for flag in command.params}
    assert {flag for flag in flags if f"`{flag}" not in MANUAL + FORMATS} == {"files", "arguments"}
