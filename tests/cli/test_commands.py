"""What the three commands share."""

import os
import signal
import subprocess
import sys

import pytest
from command_line import TRUTH, VOTES, error, run
from prediction_files import write

from latefusion.io import output

COMMAND = [sys.executable, "-m", "latefusion"]


@pytest.mark.parametrize("command", ["fuse", "compare", "inspect"])
def test_outputs_are_checked_first_and_nothing_is_lost(tmp_path, command):
    broken, old = write(tmp_path, broken="id,a,b / p,NA,x / p,x,x", old="kept")
    assert "Cannot write" in error(command, broken, "-o", tmp_path / "absent" / "out.csv")
    assert "would be lost" in error(command, f"named={broken}", "-o", broken)
    error(command, broken, "-o", old)
    assert (old.read_text(), len(list(tmp_path.iterdir()))) == ("kept\n", 2)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_no_numerical_library_and_fusing_no_pipeline():
    assert not imported_by("fuse", "--help") & {"numpy", "pyarrow", "rich", "sklearn"}
    loaded = imported_by("fuse", VOTES)
    assert "pyarrow" in loaded
    assert not loaded & {"latefusion.pipeline", "torch", "snakemake", "sklearn", "pandas", "scipy.stats"}


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "fuse", VOTES], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("command", [["fuse"], ["compare", "--truth", TRUTH, "-m", "vote"], ["inspect"]])
def test_one_line_says_what_was_read_unless_quiet(command):
    (line,) = run(*command, VOTES).stderr.splitlines()
    assert [part for part in ("60 items", "5 models", "3 classes", "'id'") if part not in line] == []
    assert run(*command, VOTES, "--quiet").stderr == ""


def test_quiet_keeps_the_warnings_and_hides_a_long_fits_progress(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("latefusion.progress.PROGRESS_SECONDS", 0)
    monkeypatch.setattr("latefusion.cli.terminal.QUIET_SECONDS", 0)
    shown = [run("fuse", VOTES, "-m", "rcec", *flags).stderr for flags in ([], ["-q"])]
    assert ("RCEC" in shown[0], shown[1], caplog.text) == (True, "", "")
    votes = write(tmp_path, votes="id,a,b / p,, / q,x,x / r,y,y")
    assert run("fuse", *votes, "-q").stderr.startswith("Warning: ")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_request_to_stop_leaves_no_partial_file(tmp_path, monkeypatch, name):
    def stopped_midway(*_, **__):
        assert len(list(tmp_path.iterdir())) == 2
        assert signal.getsignal(number) is not signal.SIG_DFL  # or the signal would end the tests
        signal.raise_signal(number)
        yield

    number, (old,) = getattr(signal, name), write(tmp_path, old="kept")
    monkeypatch.setattr(output, "fused_batches", stopped_midway)
    inherited = signal.signal(number, signal.SIG_DFL)
    try:
        run("fuse", VOTES, "-o", old, status=128 + number)
    finally:
        assert signal.signal(number, inherited) is signal.SIG_DFL
    assert (old.read_text(), list(tmp_path.iterdir())) == ("kept\n", [old])
