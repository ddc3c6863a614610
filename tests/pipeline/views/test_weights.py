"""Finding, downloading and loading weights."""

import hashlib
import os
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import huggingface_hub.constants
import pytest
import torch
from safetensors.torch import save_file
from view_examples import CONFIG

from latefusion.errors import InputError
from latefusion.pipeline.views.catalogue import Network, own_weights_stamp
from latefusion.pipeline.views.libraries import build, load_published
from latefusion.pipeline.views.weights import fetch_weights, folder_of, published

CONTENT = b"some weights"
NAME = f"net-{hashlib.sha256(CONTENT).hexdigest()[:8]}.th"
NETWORK = Network("net", "cifar/resnet8")


@pytest.fixture
def hub(tmp_path):
    """The address of a server for tmp_path/hub."""
    (tmp_path / "hub").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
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


def test_a_date_in_a_name_is_no_checksum(hub, tmp_path):
    put(tmp_path / "hub/net-20240131.pth")
    assert fetched(tmp_path, f"{hub}/net-20240131.pth") == CONTENT


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Puts a file in the cache of huggingface_hub, which is offline."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hf"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def add(repository, name, content=CONTENT):
        home = tmp_path / "hf" / f"models--{repository.replace('/', '--')}"
        put(home / "refs/main", b"a" * 40)
        put(home / "snapshots" / ("a" * 40) / name, content)

    return add


@pytest.mark.parametrize(
    ("model", "repository", "name"),
    [
        ("resnet18.a1_in1k", "timm/resnet18.a1_in1k", "model.safetensors"),
        ("fastvit_mci1.apple_mclip", "apple/mobileclip_s1_timm", "pytorch_model.bin"),
    ],
)
def test_timm_weights_come_through_the_hubs_client(model, repository, name, cached, tmp_path):
    cached(repository, name)
    assert fetched(tmp_path, model=f"timm/{model}") == CONTENT


def test_data_dir_comes_before_the_hub_at_the_place_that_the_error_names(cached, tmp_path):
    fetch = partial(fetched, tmp_path, model="timm/resnet18.a1_in1k", data_dir=tmp_path / "data")
    with pytest.raises(InputError, match=r"timm/resnet18\.a1_in1k could not be downloaded") as error:
        fetch()
    cached("timm/resnet18.a1_in1k", "model.safetensors", b"the hub's")
    put(tmp_path / str(error.value).partition("put it at ")[2].removesuffix("."))
    assert fetch() == CONTENT
    with pytest.raises(InputError, match=r"Did you mean 'resnet18\.a1_in1k'"):
        fetched(tmp_path, model="timm/resnet18.a1_in1")


def test_an_encoders_files_come_from_its_folder_then_data_dir_then_the_hub(cached, tmp_path):
    def fetch(model="hf/maker/net", checksum=None):
        fetch_weights(target := tmp_path / "cache/net.weights", model, None, checksum, tmp_path / "data")
        files = (file for file in folder_of(target).rglob("*") if file.is_file())
        return {file.relative_to(folder_of(target)).as_posix(): file.read_bytes() for file in files}

    with pytest.raises(InputError, match=r"hf/maker/net could not be downloaded.*data/weights/net"):
        fetch()
    needed = ["config.json", "vocab.txt", "model.safetensors", "1_Pooling/config.json"]
    for name in (*needed, "pytorch_model.bin", "modelling.py", "onnx/model.onnx"):
        cached("maker/net", name)
    assert fetch() == dict.fromkeys(needed, CONTENT)
    with pytest.raises(InputError, match="does not have the checksum"):
        fetch(checksum="sha256:00000000")
    for folder, model in {"data/weights/net": "hf/maker/net", "mine": f"hf/{tmp_path}/mine"}.items():
        files = dict.fromkeys(["config.json", "pytorch_model.bin"], folder.encode())
        for name, content in files.items():
            put(tmp_path / folder / name, content)
        assert fetch(model) == files
    with pytest.raises(InputError, match=r"There is no .*absent/config\.json"):
        fetch(f"hf/{tmp_path}/absent")


@pytest.mark.parametrize("address", [NAME, f"{NAME}.zip", "a/model.safetensors"])
def test_the_place_that_the_error_names_works(address, hub, tmp_path):
    fetch = partial(fetched, tmp_path, f"{hub}/{address}", data_dir=tmp_path / "my données")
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
    stamp = own_weights_stamp({"model": "timm/net.tag", "weights": named}, tmp_path)
    put(tmp_path / file, b"better weights")
    assert own_weights_stamp({"model": "timm/net.tag", "weights": named}, tmp_path) != stamp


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
    tensors = build(NETWORK).module.state_dict()
    save(tensors, tmp_path / "net.weights")
    torch.testing.assert_close(load_published(NETWORK, tmp_path / "net.weights").module.state_dict(), tensors)


@pytest.mark.parametrize("other", [Network("", "cifar/resnet14"), Network("", "cifar/sresnet5")])
def test_another_models_weights_are_refused(other, tmp_path):
    torch.save(build(other).module.state_dict(), tmp_path / "net.weights")
    with pytest.raises(InputError, match="do not fit cifar/resnet8"):
        load_published(NETWORK, tmp_path / "net.weights")


def test_a_pickled_model_and_a_cut_file_are_refused(tmp_path):
    torch.save(build(NETWORK).module, tmp_path / "pickled")
    save_file(build(NETWORK).module.state_dict(), tmp_path / "cut")
    os.truncate(tmp_path / "cut", 9000)
    for name in ("pickled", "cut"):
        with pytest.raises(InputError, match="damaged or hold more than tensors"):
            load_published(NETWORK, tmp_path / name)


@pytest.mark.parametrize("save", [torch.save, save_file, as_data_parallel])
def test_mnasnet_loads_though_it_asks_for_its_version(save, tmp_path):
    network = Network("net", "torchvision/mnasnet0_5", options={"num_classes": 2})
    tensors = build(network).module.state_dict()
    save(tensors, tmp_path / "net.weights")
    torch.testing.assert_close(load_published(network, tmp_path / "net.weights").module.state_dict(), tensors)


def test_a_file_from_before_batch_norms_had_counters_loads(tmp_path):
    tensors = {
        name: tensor for name, tensor in build(NETWORK).module.state_dict().items() if "tracked" not in name
    }
    torch.save(tensors, tmp_path / "net.weights")
    model = load_published(NETWORK, tmp_path / "net.weights").module
    torch.testing.assert_close(model.linear.weight.data, tensors["linear.weight"])
