"""What the three commands share."""

import os
import subprocess
import sys

import pytest
from command_line import VOTES, error
from prediction_files import write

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
    assert not loaded & {"latefusion.pipeline", "torch", "snakemake"}


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "fuse", VOTES], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
