import numpy as np
import pytest

from latefusion.errors import InputError
from latefusion.pipeline import store


@pytest.fixture
def stored(tmp_path):
    store.write_arrays(tmp_path / "view.npz", "features", values=np.arange(5000.0))
    return tmp_path / "view.npz"


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:9000] + b"?" + data[9001:], lambda data: b""],
)
def test_a_damaged_file_is_named_with_its_cure(stored, damage):
    assert store.read_arrays(stored, "features")["values"][-1] == 4999
    stored.write_bytes(damage(stored.read_bytes()))
    with pytest.raises(InputError, match=r"view.npz is damaged. Delete it"):
        store.read_arrays(stored, "features")


def test_a_file_of_another_kind_or_a_newer_format_is_refused(stored, monkeypatch):
    with pytest.raises(InputError, match="holds features, not scores"):
        store.read_arrays(stored, "scores")
    monkeypatch.setattr(store, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="Upgrade"):
        store.read_arrays(stored, "features")


def test_a_failed_write_leaves_the_older_file_and_no_litter(stored):
    with pytest.raises(ValueError, match="pickle"):
        store.write_arrays(stored, "features", first=np.ones(3), values=np.array([None]))
    assert len(store.read_arrays(stored, "features")["values"]) == 5000
    assert list(stored.parent.iterdir()) == [stored]
