import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from latefusion.cli import main, run

ROOT = Path(__file__).parents[2]
SLURM = str(ROOT / "workflow/profiles/slurm")


@pytest.fixture
def passed_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def arguments(*typed):
        calls = []
        monkeypatch.setattr(os, "execv", lambda _, command: calls.append(command))
        assert CliRunner().invoke(main, ["run", *typed]).exit_code == 0
        snakefile, *rest = calls[0][calls[0].index("--snakefile") + 1 :]
        assert Path(snakefile) == ROOT / "Snakefile"
        return rest

    return arguments


def test_snakemake_gets_the_arguments_as_they_were_typed(passed_on):
    typed = ["-nq", "--config", "seed=1", "--", "results/a b.csv", "-h"]
    assert passed_on(*typed) == typed


def test_a_shipped_profile_is_found_from_any_folder_unless_the_user_has_one_of_that_name(passed_on):
    typed = ["slurm", "--profile", "profiles/slurm", "--profile=slurm", "--profile", "mine"]
    assert passed_on(*typed) == ["slurm", "--profile", SLURM, f"--profile={SLURM}", "--profile", "mine"]
    Path("profiles/slurm").mkdir(parents=True)
    assert passed_on(*typed)[2] == "profiles/slurm"


def test_without_snakemake_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda _: None)
    result = CliRunner().invoke(main, ["run", "demo"])
    assert result.exit_code == 2 and "latefusion[pipeline]" in result.stderr
