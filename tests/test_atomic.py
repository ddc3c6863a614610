"""Outputs appear whole, together, or not at all."""

import errno
import os
import subprocess
import sys

import pytest

from latefusion.atomic import atomic_path, together, write_text


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_two_outputs_appear_only_at_the_end(tmp_path):
    (tmp_path / "a").write_text("old")
    with together():
        write_text(tmp_path / "a", "new")
        write_text(tmp_path / "b", "new")
        assert ((tmp_path / "a").read_text(), (tmp_path / "b").exists()) == ("old", False)
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_a_full_disk_leaves_both_outputs_as_they_were(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError) as caught, together():
        write_text(tmp_path / "a", "new")
        with atomic_path(tmp_path / "b"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (contents(tmp_path), caught.value.filename) == ({"a": "old"}, str(tmp_path / "b"))


def test_outputs_are_put_back_if_the_last_cannot_be_moved_into_place(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(IsADirectoryError), together():
        for name in "abc":
            write_text(tmp_path / name, "new")
        (tmp_path / "c").mkdir()
    assert contents(tmp_path) == {"a": "old"}


def test_the_next_run_clears_what_a_kill_left_but_not_what_is_being_written(tmp_path):
    target = tmp_path / "out[1].csv"
    code = "import os, sys, latefusion.atomic as a\nwith a.atomic_path(sys.argv[1]): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", code, target])
    (left,) = tmp_path.iterdir()
    with atomic_path(target) as slow:
        assert not left.exists()
        slow.write_text("slow")
        write_text(target, "quick")
    assert contents(tmp_path) == {target.name: "slow"}
