import socket

import pytest

from latefusion.pipeline.datasets import download, table
from latefusion.pipeline.datasets.fetch import fetch_dataset
from latefusion.pipeline.datasets.listing import list_dataset
from latefusion.pipeline.manifest import Manifest


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No name resolves and no proxy is used, so the datasets' real addresses are never contacted."""
    resolve = socket.getaddrinfo

    def loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(download, "RETRY", download.RETRY.new(backoff_factor=0))


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "résultats #2"


@pytest.fixture
def load(cache, data_dir):
    """Both jobs, from a source's settings to its manifest as a later job reads it."""

    def run(name, settings=None, **options):
        dataset = table.describe(name, settings or {}, data_dir)
        source = name, dataset.import_name, dataset.settings
        fetch_dataset(cache / "source.json", *source, data_dir, cache / name)
        list_dataset(cache / "manifest.json", *source, cache / "source.json", **options)
        return Manifest.read(cache / "manifest.json")

    return run
