"""Finding, downloading and loading weights."""

import hashlib
import os
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import torch
from safetensors.torch import save_file
from view_examples import CONFIG

from latefusion.errors import InputError
from latefusion.pipeline.views.catalogue import own_weights_stamp
from latefusion.pipeline.views.libraries import build
from latefusion.pipeline.views.loading import load_published
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.weights import fetch_weights, published

CONTENT = b"some weights"
NAME = f"net-{hashlib.sha256(CONTENT).hexdigest()[:8]}.th"
NETWORK = Network("net", "cifar/resnet8")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The address of a server for tmp_path/hub, which also stands in for timm's hub."""
    (tmp_path / "hub").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", address := f"http://127.0.0.1:{server.server_port}")
    yield address
    server.shutdown()
    server.server_close()


def put(path, content=CONTENT):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(path.stem, content)
    else:
        path.write_bytes(content)


def fetched(folder, weights=None, model="timm/net.tag", data_dir=None):
    fetch_weights(folder / "cache/net.weights", model, weights, None, data_dir)
    assert [path.name for path in (folder / "cache").iterdir()] == ["net.weights"]
    return (folder / "cache/net.weights").read_bytes()


@pytest.mark.parametrize("name", [NAME, f"{NAME}.zip"])
def test_a_download_is_verified_by_the_hash_in_its_name(name, hub, tmp_path):
    put(tmp_path / "hub" / name, b"other weights")
    with pytest.raises(InputError, match="checksum"):
        fetched(tmp_path, f"{hub}/{name}")
    assert not any((tmp_path / "cache").iterdir())
    put(tmp_path / "hub" / name)
    assert fetched(tmp_path, f"{hub}/{name}") == CONTENT


def test_timm_weights_come_from_the_hub(hub, tmp_path):
    put(tmp_path / "hub/timm/net.tag/resolve/main/model.safetensors")
    assert fetched(tmp_path) == CONTENT


@pytest.mark.parametrize("address", [None, NAME, f"{NAME}.zip", "a/model.safetensors"])
def test_the_place_that_the_error_names_works(address, hub, tmp_path):
    fetch = partial(fetched, tmp_path, address and f"{hub}/{address}", data_dir=tmp_path / "my données")
    put(tmp_path / "my données/model.safetensors", b"another model's")
    with pytest.raises(InputError, match=f"404.*Get {hub}") as error:
        fetch()
    put(tmp_path / str(error.value).partition("put it at ")[2].removesuffix("."))
    assert fetch() == CONTENT


def test_a_wrong_copy_in_data_dir_is_named(hub, tmp_path):
    put(tmp_path / "data" / NAME, b"cut sh")
    with pytest.raises(InputError, match=f"data/{NAME} does not have the checksum"):
        fetched(tmp_path, f"{hub}/{NAME}", data_dir=tmp_path / "data")


@pytest.mark.parametrize(
    ("file", "named"),
    [("own.pt", "own.pt"), ("own/model.safetensors", "own"), ("all/net.tag.safetensors", "all")],
)
def test_a_users_file_or_folder_is_used_and_watched(file, named, tmp_path):
    with pytest.raises(InputError, match="are not at"):
        fetched(tmp_path, named, data_dir=tmp_path)
    put(tmp_path / file)
    assert fetched(tmp_path, named, data_dir=tmp_path) == CONTENT
    stamp = own_weights_stamp({"weights": named}, tmp_path)
    put(tmp_path / file, b"better weights")
    assert own_weights_stamp({"weights": named}, tmp_path) != stamp


def test_addresses_are_the_libraries_own(tmp_path, monkeypatch):
    from pytorchcv.models.common import model_store

    for entry in CONFIG["networks"].values():
        if entry["model"].startswith("torchvision"):
            assert entry["weights"] == published(entry["model"]).url

    def refuse(url, **_):
        raise LookupError(url)

    monkeypatch.setattr(model_store, "_download", refuse)
    with pytest.raises(LookupError) as asked:
        model_store.get_model_file("wrn28_10_cifar100", str(tmp_path))
    assert asked.value.args == (published("pytorchcv/wrn28_10_cifar100").url,)


def test_finding_an_address_imports_no_torch():
    script = (
        "import sys; from latefusion.pipeline.views import catalogue, weights;"
        "weights.published('pytorchcv/nin_cifar10'); weights.published('timm/a.b');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def as_data_parallel(tensors, path):
    checkpoint = {"best_prec1": 91.7, "state_dict": {f"module.{name}": tensors[name] for name in tensors}}
    torch.save(checkpoint, path, _use_new_zipfile_serialization=False)


@pytest.mark.parametrize("save", [torch.save, save_file, as_data_parallel])
def test_the_usual_files_load(save, tmp_path):
    tensors = build(NETWORK)[0].state_dict()
    save(tensors, tmp_path / "net.weights")
    torch.testing.assert_close(load_published(NETWORK, tmp_path / "net.weights")[0].state_dict(), tensors)


@pytest.mark.parametrize("other", [Network("", "cifar/resnet14"), Network("", "cifar/sresnet5")])
def test_another_models_weights_are_refused(other, tmp_path):
    torch.save(build(other)[0].state_dict(), tmp_path / "net.weights")
    with pytest.raises(InputError, match="do not fit cifar/resnet8"):
        load_published(NETWORK, tmp_path / "net.weights")


def test_a_pickled_model_and_a_cut_file_are_refused(tmp_path):
    torch.save(build(NETWORK)[0], tmp_path / "pickled")
    save_file(build(NETWORK)[0].state_dict(), tmp_path / "cut")
    os.truncate(tmp_path / "cut", 9000)
    for name in ("pickled", "cut"):
        with pytest.raises(InputError, match="damaged or hold more than tensors"):
            load_published(NETWORK, tmp_path / name)


@pytest.mark.parametrize("save", [torch.save, save_file, as_data_parallel])
def test_mnasnet_loads_though_it_asks_for_its_version(save, tmp_path):
    network = Network("net", "torchvision/mnasnet0_5", options={"num_classes": 2})
    tensors = build(network)[0].state_dict()
    save(tensors, tmp_path / "net.weights")
    torch.testing.assert_close(load_published(network, tmp_path / "net.weights")[0].state_dict(), tensors)


def test_a_file_from_before_batch_norms_had_counters_loads(tmp_path):
    tensors = {
        name: tensor for name, tensor in build(NETWORK)[0].state_dict().items() if "tracked" not in name
    }
    torch.save(tensors, tmp_path / "net.weights")
    model, _ = load_published(NETWORK, tmp_path / "net.weights")
    torch.testing.assert_close(model.linear.weight.data, tensors["linear.weight"])
