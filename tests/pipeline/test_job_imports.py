"""Starting Python is much of a short job's time, so a job imports only what it uses."""

import subprocess
import sys

LIGHT_JOBS = """
from latefusion.pipeline.classifiers import splits, view_scores
from latefusion.pipeline.datasets import fetch, listing
from latefusion.pipeline.datasets.published import ccv, digits, flowers17, ucf101, wikipedia
from latefusion.pipeline.views import jobs
"""
TRAINING = """
import numpy as np
from latefusion.pipeline.views import catalogue, device, extraction, training
small = catalogue.Network("small", "cifar/sresnet5", 8, 8)
images, labels = np.zeros((2, 8, 8, 3), np.uint8), np.arange(2)
recipe, cpu = training.Recipe(steps=1, batch=2), device.choose_device("cpu")
training.train("weights", small, recipe, images, labels, n_classes=2, seed=0, device=cpu)
"""
LATER_JOBS = """
from latefusion.pipeline.fusion import evaluator, repeats
from latefusion.pipeline.report import rendering
from latefusion.pipeline.experiments.accuracy import tables
from latefusion.pipeline.experiments.feature_fusion import report
"""
SHOW = "import sys; print(*sys.modules)"


def test_no_job_imports_a_slow_library_that_it_does_not_use(tmp_path):
    script = "\n".join([LIGHT_JOBS, SHOW, TRAINING, SHOW, LATER_JOBS, SHOW])
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    light, training, later = (set(line.split()) for line in output.splitlines())
    assert training - light >= {"torch"}
    assert not training & {"torchvision", "timm", "sklearn", "pandas", "av", "pyarrow"}
    assert not later & {"jsonschema", "sklearn", "scipy.stats", "matplotlib"}
