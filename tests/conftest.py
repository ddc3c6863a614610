import pytest


def pytest_collection_modifyitems(items):
    """The slow tests go first, so that no core waits for one at the end."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture
def server():
    from tiny_datasets import Server

    with Server() as running:
        yield running


@pytest.fixture
def data_dir(tmp_path):
    folder = tmp_path / "mes données [1]"
    folder.mkdir()
    return folder
