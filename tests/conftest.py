import pytest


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
