"""On scores with independent errors, `auto` is as sure as it is right."""

from dataclasses import replace

import numpy as np
import pytest
from simulate import noisy_scores

from latefusion import Auto
from latefusion.inputs.parsing import parse
from latefusion.solvers.auto.consensus import fit_consensus


@pytest.mark.parametrize(("n_classes", "strengths"), [(2, (1,) * 10), (4, (0.5, 1, 2, 1.5)), (10, (2,) * 3)])
def test_confidence_and_ratings_match_the_planted_accuracy(n_classes, strengths):
    scores, truth = noisy_scores(1500, strengths, n_classes, seed=7)
    calibrated = scores * np.array(strengths)[:, None]
    model = Auto().fit(calibrated)
    labels, confidence = model.predict_with_confidence(calibrated)
    assert confidence.mean() == pytest.approx((labels == truth).mean(), abs=0.035)
    assert model.accuracies_ == pytest.approx((truth == scores.argmax(axis=2).T).mean(axis=1), abs=0.035)


@pytest.mark.parametrize(("shared", "is_surer"), [(0, True), (0.5, False)])
def test_only_independent_errors_raise_the_confidence_and_no_label_changes(shared, is_surer):
    batch = parse(2 * noisy_scores(600, (2,) * 3, shared=shared)[0])
    blend = fit_consensus(batch).blend
    surer, hedged = (own.probabilities(batch) for own in (blend, replace(blend, sureness=1)))
    assert (surer.max(axis=1).mean() > hedged.max(axis=1).mean()) == is_surer
    assert (surer.argmax(axis=1) == hedged.argmax(axis=1)).all()
