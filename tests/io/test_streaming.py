"""Large files pass through in chunks, and give what small ones do."""

import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner
from prediction_files import Reading, refusal, write, write_scores
from simulate import noisy_scores

from latefusion.cli import main
from latefusion.io.formats import scratch, text
from latefusion.io.joining import join
from latefusion.io.reading import read_files


def shrink_buffers(monkeypatch, size):
    for name in ("MEMORY_BYTES", "ALWAYS_IN_MEMORY_BYTES", "RESIDENT_BYTES"):
        monkeypatch.setattr(scratch, name, size)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", size)
    monkeypatch.setattr(join, "JOIN_CELLS", size // 8)


@pytest.mark.parametrize("method", ["auto", "asf", "hcmf", "dawid_skene"])
@pytest.mark.parametrize("aligned", [True, False])
def test_streaming_gives_the_same_bytes(tmp_path, monkeypatch, method, aligned):
    paths = write_scores(tmp_path, noisy_scores(n=400)[0], list("abcd"))
    if not aligned:
        header, *rows = paths[1].read_text().splitlines()
        paths[1].write_text("\n".join([header, *rows[:9:-1]]))
    command = ["fuse", *map(str, paths), "--method", method]
    whole = CliRunner().invoke(main, command)
    assert type(Reading(paths).batch.raw_scores) is np.ndarray
    shrink_buffers(monkeypatch, 4096)
    assert isinstance(Reading(paths).batch.raw_scores, scratch.DiskArray)
    assert whole.stdout.count("\n") == 401
    assert CliRunner().invoke(main, command).stdout == whole.stdout


def test_a_disk_array_is_indexed_as_any_other(monkeypatch):
    shrink_buffers(monkeypatch, 256)
    rng = np.random.default_rng(0)
    plain = rng.random((50, 3, 4))
    stored = scratch.Scratch().gather(np.array_split(plain, 7))
    picks, mask = rng.integers(-50, 50, 30), rng.random(50) < 0.5
    keys = [3, slice(5, 40), picks, mask, mask & False, (picks, 1), (picks, slice(None), 2), (..., 1)]
    for key in [*keys, (picks, picks % 3), (slice(None), [2, 0])]:
        np.testing.assert_array_equal(stored[key], plain[key])


def test_reading_holds_neither_the_scores_nor_python_strings(tmp_path, monkeypatch):
    scores = noisy_scores(n=30_000, strengths=(2, 2, 2), n_classes=8)[0].round(2)
    paths = list(map(str, write_scores(tmp_path, scores, list("abcdefgh"))))
    shrink_buffers(monkeypatch, 1 << 16)
    monkeypatch.setattr("latefusion.io.roles.sample.SAMPLE_ROWS", 50)
    monkeypatch.setattr(text, "SAMPLE_CHARACTERS", 1000)
    tracemalloc.start()
    try:
        batch = read_files(paths).predictions
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(batch.raw_scores, scores)
    assert peak < 45 * len(scores)  # an item's scores take 192 bytes, and its id as a Python string 66


def test_a_fault_in_a_later_block_is_located(tmp_path, monkeypatch):
    shrink_buffers(monkeypatch, 256)
    rows = " / ".join(f"{item},.5,.4" if item % 10 else ",," for item in range(300))
    assert "line 302, column 'y'" in refusal(write(tmp_path, a=f"id,x,y / {rows} / z,.1,"), layout="scores")
    assert "line 302: duplicate id '7'" in refusal(
        write(tmp_path, a=f"id,x,y / {rows} / 7,0,1"), layout="scores"
    )
