"""The examples of the manual run as written."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from latefusion.cli import main

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "your-predictions.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    lines = "".join(examples("sh")).splitlines()
    assert lines
    for line in lines:
        words = shlex.split(line)[1:]
        arguments = [
            str(path) for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert (result.exit_code, "Warning" in result.stderr) == (0, False), result.stderr
    (script,) = examples("python")
    exec(script, {})


def test_every_flag_is_in_the_manual():
    flags = {flag.opts[0] for command in main.commands.values() for flag in command.params}
    assert {flag for flag in flags if f"`{flag}" not in MANUAL} == {"files"}
