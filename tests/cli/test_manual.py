"""The examples of the README and of the command line's manual run as written."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from latefusion.cli import main

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "your-predictions.md").read_text(encoding="utf-8")
README = (ROOT / "README.md").read_text(encoding="utf-8")
WORKFLOW = ("make ", ".venv/bin/snakemake ")  # the README's commands that are not the command line's


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.parametrize("page", [MANUAL, README], ids=["manual", "readme"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    lines = [line for line in "".join(examples(page, "sh")).splitlines() if not line.startswith(WORKFLOW)]
    assert lines
    for line in lines:
        words = shlex.split(line, comments=True)[1:]
        arguments = [
            str(path) for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert (result.exit_code, "Warning" in result.stderr) == (0, False), result.stderr
    (script,) = examples(page, "python")
    exec(script, {})


def test_the_readmes_script_prints_what_its_comments_say(capsys):
    (script,) = examples(README, "python")
    exec(script, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (\[.*?\])", script)


def test_every_flag_is_in_the_manual():
    flags = {flag.opts[0] for command in main.commands.values() for flag in command.params}
    assert {flag for flag in flags if f"`{flag}" not in MANUAL} == {"files", "arguments"}
