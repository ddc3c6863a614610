import datetime
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from latefusion import HCMF, InputError, MajorityVote, load
from latefusion.methods.common import model_files

VOTES = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1]])


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.npz"
    MajorityVote().fit(VOTES).save(path)
    return path


def rewrite(path, change=lambda header: None, **replacements):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    change(header)
    np.savez(path, **arrays | replacements | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize(
    "names",
    [
        np.array(["007", '猫 "\n']),
        np.array(["Na+", " x"], object),
        np.array([b"a", b"b"]),
        np.array([b"a", b"b"], object),
        np.array([True, False]),
        np.array([-1, 1], np.int8),
        np.array([2**64 - 1, 0], np.uint64),
        np.array([2**70, 1], object),
        np.array([1.0, 2.0], np.float32),
        np.array([1, "2"], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("named", [False, True], ids=["found", "named"])
@pytest.mark.filterwarnings("ignore::latefusion.FusionWarning")
def test_labels_come_back_with_their_type(names, named, tmp_path):
    model = MajorityVote(classes=names if named else None).fit(names[VOTES])
    model.save(tmp_path / "model")
    labels = load(tmp_path / "model").predict(names[VOTES])
    assert labels.dtype == model.classes_.dtype
    assert repr(labels.tolist()) == repr(names[[0, 1, 1]].tolist())


@pytest.mark.parametrize(
    ("classes", "missing"),
    [
        ([1, 0], -1),
        ((1, 0), "?"),
        (range(2), np.int8(9)),
        (pd.Index([1, 0]), np.nan),
        (pd.Series([1, 0]), pd.NA),
    ],
    ids=lambda value: type(value).__name__,
)
def test_options_come_back(classes, missing, tmp_path):
    MajorityVote(classes=classes, missing=missing).fit(VOTES).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert list(model.classes) == model.classes_.tolist() == list(classes)
    assert model.predict([[missing, missing, 0]]).tolist() == [0]


def test_model_names_come_back(tmp_path):
    frame = pd.DataFrame(VOTES, columns=["svm", "net", "forest"])
    MajorityVote().fit(frame).save(tmp_path / "model")
    with pytest.raises(InputError, match="forest"):
        load(tmp_path / "model").predict(frame.rename(columns={"forest": "tree"}))


def test_nested_state_comes_back(saved):
    _, options, state = model_files.read_model(saved)
    state["extra_"] = {
        "array": [np.eye(2, dtype="f4"), None],
        "pair": (np.inf, np.float32(0.1)),
        "text": "a",
        7: {},
    }
    model_files.write_model(saved, "vote", options, state)
    assert repr(load(saved).extra_) == repr(state["extra_"])


def test_a_file_in_the_first_format_still_loads(tmp_path):
    layout = {
        "kind": "labels",
        "classes": {"objects": ["cat", "dog"]},
        "is_probability": {"array": "array_0"},
        "model_names": None,
    }
    header = {
        "format": "latefusion-model",
        "version": 1,
        "method": "vote",
        "options": {"dict": {"classes": None, "missing": "?"}},
        "state": {"dict": {"layout_": {"layout": layout}, "class_votes_": {"array": "array_1"}}},
    }
    encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(tmp_path / "model.npz", header=encoded, array_0=np.zeros(2, bool), array_1=np.array([1, 5]))
    assert load(tmp_path / "model.npz").predict([["cat", "dog"], ["cat", "?"]]).tolist() == ["dog", "cat"]


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda header: header.update(version=model_files.FORMAT_VERSION + 1, state="unknown"))
    with pytest.raises(InputError, match=r"model\.npz .* Upgrade"):
        load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header.update(format="other"),
        lambda header: header.update(version="1"),
        lambda header: header.update(options=None),
        lambda header: header.update(state={"dict": []}),
        lambda header: header.pop("method"),
        lambda header: header["state"]["dict"].pop("layout_"),
        lambda header: header["state"]["dict"].update(predict=1),
        lambda header: header["state"]["dict"].update(class_votes_={"array": "lost"}),
    ],
    ids=["format", "version", "options", "state", "method", "layout", "stray name", "lost array"],
)
def test_a_header_that_makes_no_sense_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(InputError, match=r"model\.npz is not a latefusion model"):
        load(saved)


def test_a_file_that_lacks_a_part_of_a_part_is_refused(saved):
    HCMF().fit(np.tile(VOTES, (20, 1))).save(saved)
    rewrite(saved, lambda header: header["state"]["dict"]["recovery_"]["dict"].pop("left"))
    with pytest.raises(InputError, match="incomplete"):
        load(saved)


def test_a_file_cut_short_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 37):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            load(saved)


def test_one_damaged_byte_is_refused_or_harmless(saved):
    whole, expected = saved.read_bytes(), repr(vars(load(saved)))
    for position in range(len(whole)):
        damaged = bytearray(whole)
        damaged[position] ^= 0xFF
        saved.write_bytes(damaged)
        try:
            assert repr(vars(load(saved))) == expected
        except InputError as refusal:
            assert "damaged" in str(refusal)


@pytest.mark.parametrize("write", [np.save, np.savez, np.savetxt])
def test_another_kind_of_file_is_refused(write, saved):
    with saved.open("wb") as file:
        write(file, VOTES)
    with pytest.raises(InputError, match="not a latefusion model"):
        load(saved)


class Tripwire:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(saved, tmp_path):
    tripwire = Tripwire(tmp_path / "unpickled")
    rewrite(saved, array_0=np.array([tripwire]))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(tripwire))
    for path in (saved, tmp_path / "model.pkl"):
        with pytest.raises(InputError, match="not a latefusion model"):
            load(path)
    assert not tripwire.path.exists()


def test_labels_that_cannot_be_saved_leave_the_old_file_alone(saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match="Cannot save"):
        MajorityVote().fit([[datetime.time(1), datetime.time(2)]]).save(saved)
    assert saved.read_bytes() == before


def test_a_full_disk_names_the_file_and_leaves_the_old_one_alone(saved, monkeypatch):
    def fill_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fill_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.npz'"):
        load(saved).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_that_is_not_there_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")
