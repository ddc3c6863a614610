"""The GPU is simulated: these tests show what is done with its answers, not that a real one gives them."""

import threading
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from view_examples import reader_of

from latefusion.errors import InputError
from latefusion.pipeline.views import device as module
from latefusion.pipeline.views.catalogue import Network
from latefusion.pipeline.views.device import choose_device, claim_device
from latefusion.pipeline.views.libraries import build

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nAdvice on debugging."
SMALL = Network("small", "cifar/resnet8", 8, 8)


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """`cards` cards, whose kernels raise `fault` if there is one."""
    state, ones = SimpleNamespace(cards=1, fault=None), torch.ones

    def allocate(*shape, device=None, **options):
        if device == "cuda" and state.fault:
            raise RuntimeError(state.fault)
        return ones(*shape, **options)

    monkeypatch.setattr(torch, "ones", allocate)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: state.cards > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: state.cards)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda card: SimpleNamespace(uuid=card))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Card")
    monkeypatch.setattr(module.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(module, "WAIT_SECONDS", 0.01)
    return state


def test_the_device_follows_the_config(gpu):
    assert [choose_device(wanted).type for wanted in ("auto", "cpu", "cuda")] == ["cuda", "cpu", "cuda"]
    gpu.cards = 0
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="finds no GPU"):
        choose_device("cuda")
    with pytest.raises(InputError, match="`gpu: true`, but PyTorch finds no GPU"):
        choose_device("auto", required=True)


def test_a_card_that_fails_its_first_kernel_is_not_trusted(gpu, caplog):
    gpu.fault = NO_KERNEL
    with claim_device("auto", False, "a") as first, claim_device("auto", False, "b") as second:
        assert first.type == second.type == "cpu"
    assert (
        "run on the CPU, because the GPU cannot run PyTorch's kernels (CUDA error: no kernel" in caplog.text
    )
    for settings in (("cuda", False), ("auto", True)):
        with pytest.raises(InputError, match=r"no kernel image.*Install a build"):
            choose_device(*settings)


def test_a_full_card_stops_the_job_in_place_of_moving_it_to_the_cpu(gpu):
    gpu.fault = "CUDA error: out of memory"
    with pytest.raises(InputError, match="memory is full"):
        choose_device("auto")


def test_each_job_has_a_card_to_itself_and_the_next_waits(gpu):
    gpu.cards, given = 2, []

    def third():
        with claim_device("auto", False, "c") as device:
            given.append(device.index)

    with claim_device("auto", False, "a") as first:
        with claim_device("auto", False, "b") as second:
            (waiting := threading.Thread(target=third, daemon=True)).start()
            waiting.join(0.1)
            assert (first.index, second.index, given) == (0, 1, [])
        waiting.join(30)
        assert given == [1]


@pytest.mark.parametrize("stage", ["to", "forward"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [(NO_KERNEL, "The GPU failed.*no kernel image"), ("CUDA error: out of memory", "does not fit")],
)
def test_a_fault_of_the_card_is_not_blamed_on_the_input(gpu, stage, fault, message):
    def fail(*_, **__):
        raise RuntimeError(fault)

    model = build(SMALL)
    setattr(model.module, stage, fail)
    with pytest.raises(InputError, match=message), claim_device("auto", False, "small"):
        reader_of(SMALL, model, "pool")
