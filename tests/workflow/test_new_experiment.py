import re

import pandas as pd
from workflow_runs import ROOT, Project

(MODULE,) = re.findall(
    r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"), re.DOTALL
)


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
