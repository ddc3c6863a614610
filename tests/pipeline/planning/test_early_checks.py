import shutil
from pathlib import Path

import pytest

from latefusion.errors import InputError
from latefusion.pipeline.planning import early_checks


def test_a_required_gpu_that_is_absent_is_refused(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(InputError, match="`gpu: true`, but PyTorch finds no GPU"):
        early_checks.check_device("auto", True)


def test_a_card_that_auto_passes_over_is_a_warning(monkeypatch):
    monkeypatch.setattr(early_checks, "TRY_DEVICE", "import logging; logging.warning('On the CPU.')")
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert early_checks.check_device("auto", False) == []
    monkeypatch.setattr(shutil, "which", Path)
    assert early_checks.check_device("auto", False) == ["WARNING:root:On the CPU."]
