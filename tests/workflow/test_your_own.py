"""The examples of docs/your-own.md and docs/datasets.md, as they are printed."""

import re
import shlex

import numpy as np
import pytest
import yaml
from tiny_datasets import image, lines, tone, write_files
from workflow_runs import ROOT, Project

from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.store import read_arrays

NOTES = {"flu": "dry cough since day {}", "cold": "a runny nose for {} days now"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """The page's two visits, and two for each of 23 more patients. Each view tells the class."""
    folder = tmp_path_factory.mktemp("clinic")
    rows = blocks("your-own.md", "csv")[0].splitlines()
    files = {"scans/v1.png": image(0, 1, "PNG"), "coughs/v1.wav": tone(0, 1), "coughs/v2.wav": tone(0, 2)}
    for visit in range(3, 49):
        patient = (visit + 1) // 2
        label = 1 - patient % 2
        name, scan = list(NOTES)[label], f"scans/v{visit}.png" if visit % 3 else ""
        files |= {
            f"scans/v{visit}.png": image(label, visit, "PNG"),
            f"coughs/v{visit}.wav": tone(label, visit),
        }
        note, numbers = NOTES[name].format(visit), f"{60 - 30 * label + patient},{50 + visit}"
        rows.append(f"v{visit},p{patient},{scan},{note},coughs/v{visit}.wav,{numbers},{name}")
    code = blocks("your-own.md", "python")[0].encode()
    write_files(folder, files | {"visits.csv": lines(rows), "my_code.py": code})
    project = Project(folder, yaml.safe_load(blocks("your-own.md", "yaml")[0]))
    project.run("mine")
    return project


def test_the_worked_example_fuses_five_views_by_patient_and_scores_items_that_lack_one(clinic):
    cache = clinic.folder / "results/cache"
    manifest = Manifest.read(cache / "manifests/clinic.json")
    split = read_arrays(cache / "splits/clinic/0.npz", "split")
    assert not {manifest.groups[row] for row in split["train"]} & {
        manifest.groups[row] for row in split["test"]
    }
    scanned = np.array(manifest.columns["scan"])[split["test"]] != ""
    (scores,) = cache.glob("scores_LogisticRegression_*_by_macro_f1/clinic/scan/0.npz")
    assert np.isnan(read_arrays(scores, "scores")["test"]).all(axis=1).tolist() == (~scanned).tolist()
    accuracy = clinic.table("mine", "accuracy").set_index("method")["accuracy"]
    assert accuracy["view:scan"] == pytest.approx(100 * scanned.mean(), abs=0.01)
    assert accuracy[["vote", "stacking", "median"]].min() > 95 > accuracy["view:scan"]
    assert "by patient" in (clinic.folder / "results/mine/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("column: cough", "column: couhg", "Did you mean 'cough'"),
        ("[age, weight]", "[age, diagnosis]", "'diagnosis'"),
        ("file: visits.csv", "file: visit.csv", "visit.csv, which does not exist"),
        (":LogisticRegression", ":LogisticRegresion", "Did you mean 'LogisticRegression'"),
    ],
)
def test_the_dry_run_names_a_slip(clinic, old, new, message):
    config = yaml.safe_load(blocks("your-own.md", "yaml")[0].replace(old, new))
    output = Project(clinic.folder, config).run("mine", "--dry-run", succeeds=False)
    assert message in output and "Traceback" not in output


def test_the_other_settings_on_the_two_pages_are_valid():
    plan = Plan(yaml.safe_load(blocks("your-own.md", "yaml")[1]))
    assert list(plan.datasets["clips"].own_matrices) == ["audio", "text", "motion"]
    mirrored = Plan(yaml.safe_load(blocks("datasets.md", "yaml")[0])).datasets["cifar10"]
    assert list(mirrored.settings["archives"]) == [file.name for file in mirrored.needs.published]


def test_a_source_can_be_fetched_again(clinic):
    arguments = shlex.split(blocks("datasets.md", "sh")[0])[3:]
    clinic.run(*arguments)
    assert clinic.planned(*arguments) == {"cache/sources/digits.json"}
