import logging

import pytest
from planted_features import views
from simulate import noisy_scores

from latefusion import FWOT, GRLF, HCMF, RCEC, RLF, LPBoost, progress
from latefusion.pipeline.fusion.features import mkl

SCORES, TRUTH = noisy_scores(90, (1.0,) * 3, 3)
TRAIN, LABELS, TEST, _ = views()
FITS = {
    "HCMF steps: 1": lambda: HCMF().fit(SCORES),
    "RLF classes: 1 of 3": lambda: RLF().fit(SCORES),
    "GRLF classes: 2 of 3": lambda: GRLF(gamma=[1, 2], scale="relative").tune(
        SCORES, TRUTH, features=[SCORES[:, 0]]
    ),
    "RCEC steps: 1": lambda: RCEC().fit(SCORES),
    "Folds: 1 of 5": lambda: RCEC(beta=[0.01, 1]).tune(SCORES, TRUTH),
    "FWOT classes: 1 of 3": lambda: FWOT(C=1).fit(SCORES, TRUTH),
    "Folds: 2 of 5": lambda: LPBoost().tune(SCORES, TRUTH),
    "MKL classes: 3 of 4": lambda: mkl.fuse_features(TRAIN, LABELS, TEST, 4),
}


@pytest.mark.parametrize("line", FITS)
def test_a_long_fit_shows_progress(line, monkeypatch, caplog):
    monkeypatch.setattr(progress, "PROGRESS_SECONDS", 0)
    FITS[line]()
    assert line in caplog.text


def test_quick_work_is_silent(caplog):
    assert list(progress.progress(range(3), "Steps")) == [0, 1, 2]
    assert not caplog.text


def test_the_time_left_follows_the_pace_so_far(monkeypatch, caplog):
    monkeypatch.setattr(progress, "monotonic", iter([0, 4, 12, 13, 14, 30]).__next__)
    list(progress.progress(range(5), "Steps"))
    assert caplog.record_tuples == [
        ("latefusion.progress", logging.WARNING, "Steps: 2 of 5, about 18 s left")
    ]
