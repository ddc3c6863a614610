import pandas as pd
from workflow_runs import Project

MODULE = """
import pandas as pd

from latefusion.pipeline.experiments import Experiment
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.jobs import Job
from latefusion.pipeline.report.tables import Part, Table


def plan(planner):
    if count := planner.settings.get("squares"):
        yield Job("pipeline.experiments.squares:measure", planner.measurement("all"), {}, {"count": count})


def measure(output, *, count):
    Measurement({"rows": pd.DataFrame({"square": [n * n for n in range(count)]})}).write(output)


def squares_table(results):
    return Table(results.frame("rows"), [Part(results.frame("rows").astype(str))])


EXPERIMENT = Experiment(
    "Some squares", plan, [__name__], keys={"squares": {"type": "integer"}}, tables={"squares": "A few."}
)
"""


def test_an_experiment_is_one_new_file_and_one_line(tmp_path):
    project = Project(tmp_path, {"suites": {"mine": {"squares": 4}}})
    project.copy_checkout()
    folder = project.root / "src/latefusion/pipeline/experiments"
    (folder / "squares.py").write_text(MODULE, encoding="utf-8")
    listing = (folder / "__init__.py").read_text(encoding="utf-8")
    (folder / "__init__.py").write_text(listing.replace("NAMES = (", 'NAMES = ("squares",'), encoding="utf-8")
    project.run("mine")
    assert project.table("mine", "squares").equals(pd.DataFrame({"square": [0, 1, 4, 9]}))
    page = (tmp_path / "results/mine/report.html").read_text(encoding="utf-8")
    assert "Some squares" in page and "A few." in page
