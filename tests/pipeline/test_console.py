import logging
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from latefusion.pipeline import job as jobs
from latefusion.pipeline.console import screen as console
from latefusion.pipeline.console.failures import Fault, listed
from latefusion.pipeline.console.progress import Progress


@pytest.fixture
def screen():
    return console.Screen(brief=True)


@pytest.fixture
def send(screen):
    """Passes one of Snakemake's records to the screen, and says whether Snakemake may print it."""

    def send(event, msg="", levelno=logging.INFO, **fields):
        return screen.passes(
            logging.makeLogRecord({"event": event, "msg": msg, "levelno": levelno, **fields})
        )

    return send


def test_the_time_left_follows_each_rules_own_pace():
    progress = Progress({"slow": 5, "quick": 100}, now=0)
    for job, (rule, start, end) in enumerate(
        [("slow", 0, 100), *(("quick", s, s + 10) for s in range(0, 100, 10))]
    ):
        progress.started(job, rule, start)
        progress.ended(job, end)
    assert progress.seconds_left(100) == (4 * 100 + 90 * 10) / 2
    assert progress.line(100) == "11 of 105 jobs done in 2 min, about 11 min left"


@pytest.mark.parametrize(
    ("svms_done", "estimate"), [(0, "about 3 min left, maybe more"), (1, "12 min to 1.7 h left")]
)
def test_the_time_left_says_when_it_is_unsure(svms_done, estimate):
    progress, now = Progress({"split": 10, "svm": 100 + svms_done}, now=0), 0
    for job, (rule, seconds) in enumerate([("split", 2)] * 10 + [("svm", 60)] * svms_done):
        progress.started(job, rule, now)
        progress.ended(job, now := now + seconds)
    assert progress.line(now).endswith(estimate)


def test_a_run_of_any_size_prints_few_lines(send, capsys):
    assert not send("run_info", "Job stats", stats={"fuse": 2000, "total": 2000})
    for job in range(2000):
        assert not send("job_info", jobid=job, rule_name="fuse", wildcards={}, log=[])
        assert not send("job_finished", job_id=job)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == console.STEPS and lines[-1].startswith("2,000 of 2,000 jobs done")


def test_a_failure_is_told_once_and_at_once_but_a_dead_network_does_not_fill_the_screen(
    send, capsys, tmp_path
):
    (tmp_path / "log").write_text("started\nFAILED: There is no route. " + "More words. " * 200)
    for job in range(64):
        send(
            "job_info",
            jobid=job,
            rule_name="fetch_weights",
            wildcards={"unused": "", "network": f"n{job}"},
            log=[tmp_path / "log"],
        )
        assert not send("error", "Ein Fehler", logging.ERROR, exception="RuleException")
        for _ in range(2):
            assert not send(
                "job_error",
                levelno=logging.ERROR,
                jobid=job,
                rule_name="fetch_weights",
                output=[],
                rule_msg=None,
            )
    output = capsys.readouterr().err
    assert output.startswith("Failed: fetch_weights n0. There is no route.") and output.count("n0") == 1
    assert len(output.splitlines()) < 12 and max(map(len, output.splitlines())) <= console.WIDTH


def test_a_warning_about_a_users_files_reaches_the_screen(send, capsys, tmp_path):
    (tmp_path / "log").write_text(f"started\n{jobs.WARNING}No model predicts '3'.\nfinished\n")
    for job in range(20):
        send("job_info", jobid=job, rule_name="list", wildcards={"dataset": "a"}, log=[tmp_path / "log"])
        send("job_finished", job_id=job)
    assert capsys.readouterr().err.count("Warning: list a. No model predicts '3'.\n") == console.MOST_WARNINGS


def test_a_job_that_never_started_is_not_given_the_cause_of_an_earlier_run(send, screen, tmp_path):
    (log := tmp_path / "log").write_text("FAILED: An old fault.")
    os.utime(log, (1e9, 1e9))
    send("job_info", jobid=1, rule_name="fuse", wildcards={}, log=[log])
    send(
        "job_error", levelno=logging.ERROR, jobid=1, rule_name="fuse", output=[], rule_msg="No such account."
    )
    assert screen.faults[1].cause == "fuse: No such account."


def test_a_retry_that_succeeds_leaves_no_fault(send, screen, capsys):
    send("job_info", jobid=1, rule_name="fuse", wildcards={}, log=[])
    send("job_error", levelno=logging.ERROR, jobid=1, rule_name="fuse", output=[], rule_msg=None)
    send("job_info", jobid=1, rule_name="fuse", wildcards={}, log=[])
    send("job_finished", job_id=1)
    assert not screen.faults and "Trying again: fuse." in capsys.readouterr().err


def test_snakemakes_other_warnings_and_errors_stay(send):
    assert send("error", "In rule fuse", logging.ERROR, exception="MissingOutputException")
    assert send(None, "No SLURM account given", logging.WARNING)


def test_many_failed_downloads_close_the_run_with_one_paragraph():
    faults = [Fault("fetch_weights", [], f"File {index} could not be downloaded.") for index in range(64)]
    paragraph, other = listed([*faults, Fault("split", [], "A class is too small.")], Path("failures.txt"))
    assert "64" in paragraph and "failures.txt" in paragraph and len(paragraph) < 300
    assert other == "- A class is too small."
    assert listed(faults[:2], Path()) == [f"- {fault.cause}" for fault in faults[:2]]


def test_what_a_job_prints_goes_to_its_log_and_not_to_the_console(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(jobs.BRIEF_VARIABLE, "1")
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(logging, "captureWarnings", lambda capture: None)
    monkeypatch.setattr(jobs, "log", logging.Logger("job"))
    monkeypatch.setattr(jobs, "progress_log", logging.Logger("progress"))
    with jobs.job(SimpleNamespace(log=[tmp_path / "fuse.log"], rule="fuse", wildcards=[])):
        print("epoch 1")
    logging.root.handlers[0].close()
    assert (tmp_path / "fuse.log").read_text() == "epoch 1\n" and not capsys.readouterr().out
