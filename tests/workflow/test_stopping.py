"""A run that ends early says so, and blames nothing else."""

import os
import signal
import time

from workflow_runs import votes_project

METHOD = """
import pathlib, sys, time

class Mine:
    def fit(self, scores, y=None):
        if pathlib.Path("exit").exists():
            sys.exit("No licence.")
        pathlib.Path("stalled").touch()
        time.sleep(300)

    def transform(self, scores):
        return scores.mean(axis=1)
"""


def test_until_ctrl_c_and_a_method_that_exits_each_close_the_run_in_their_own_words(tmp_path):
    project = votes_project(tmp_path)
    (tmp_path / "my_fusion.py").write_text(METHOD)
    project.config |= {"results_dir": ".", "methods": {"own": {"method": "my_fusion:Mine"}}}
    project.config["suites"]["mine"] = {"datasets": ["stored"], "methods": ["own"]}
    assert "not up to date yet" in project.run("mine", "--until", "split")

    run = project.start("mine")
    while not (tmp_path / "stalled").exists():
        assert run.is_alive()
        time.sleep(0.05)
    os.killpg(run.pid, signal.SIGINT)
    run.join()
    output = (tmp_path / "output").read_text()
    assert run.exitcode and output.endswith("Stopped. The same command makes only what is missing.\n")
    assert "Traceback" not in output and "Failed" not in output
    assert not (tmp_path / "mine/report.html").exists()

    (tmp_path / "exit").touch()
    assert "No licence." in project.run("mine/fused/stored/own.npz", succeeds=False)
