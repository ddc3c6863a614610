import sys
from types import SimpleNamespace

import pytest

from latefusion.pipeline.planning import fingerprint as fingerprints


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """The fingerprint of `job` in a package made of the given files."""
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)

    def forget():
        for function in vars(fingerprints).values():
            getattr(function, "cache_clear", lambda: None)()

    def digest(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget()
        return fingerprints.fingerprint("job")

    yield digest
    forget()


@pytest.mark.parametrize(
    ("job", "package"),
    [
        ("from latefusion.maths import solve", "from latefusion.maths.gram import solve"),
        ("from latefusion.maths import solve", "from .gram import solve"),
        ("from latefusion.maths import solve", "from .gram import *"),
        ("from latefusion import maths", "from . import gram"),
        ("import latefusion.maths.other", "from .gram import solve"),
        ("from .maths.gram import solve", ""),
        ("def run():\n    from latefusion.maths import gram", ""),
    ],
)
def test_an_edit_changes_the_digest_however_its_module_is_imported(digest_of, job, package):
    files = {"job.py": job, "maths/__init__.py": package, "maths/gram.py": "solve = 1", "maths/other.py": ""}
    assert digest_of(files) != digest_of({"maths/gram.py": "solve = 2"})


def test_code_in_a_package_file_counts(digest_of):
    files = {"job.py": "from latefusion.maths import TOL", "maths/__init__.py": "TOL = 1"}
    assert digest_of(files) != digest_of({"maths/__init__.py": "TOL = 2"})


@pytest.mark.parametrize(("taken", "counts"), [("measure", False), ("SIZE", True)])
def test_an_experiments_package_file_counts_where_a_name_is_taken_from_it(digest_of, taken, counts):
    package, planner = "pipeline/experiments/mine/__init__.py", "pipeline/planning/planner.py"
    head = "from latefusion.pipeline.planning.planner import Planner\n"
    files = {package: f"{head}SIZE = 1", planner: "", "pipeline/experiments/mine/measure.py": ""}
    before = digest_of({**files, "job.py": f"from latefusion.pipeline.experiments.mine import {taken}"})
    assert digest_of({planner: "x = 1"}) == before
    assert (digest_of({package: f"{head}SIZE = 2"}) != before) == counts


def test_comments_docstrings_and_unused_neighbours_do_not_count(digest_of):
    files = {"job.py": "from latefusion.maths import gram", "maths/__init__.py": "", "maths/gram.py": "x = 1"}
    edits = {"maths/__init__.py": '"""Words."""', "maths/gram.py": "x = 1  # why", "maths/other.py": "y = 2"}
    assert digest_of(files) == digest_of(edits)


def test_a_digest_is_the_same_in_every_version_of_python(digest_of):
    """Python 3.11, 3.12 and 3.13 each gave this, though they print and parse such f-strings differently."""
    source = (
        "def f(a, *, b=2):\n    for x, y in a:\n        yield f\"{x['k']!r:>{b}} {y:.1f}\" 'é', lambda: ''\n"
    )
    assert digest_of({"job.py": source}) == "b46fd191092f0b0b"


def test_a_users_method_follows_its_own_files_and_ours(digest_of, tmp_path, monkeypatch):
    folder = tmp_path / "work"
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(__file__=str(folder / "mine.py")))

    def digest(files):
        digest_of({"job.py": "", **files})
        return fingerprints.users_fingerprint("mine")

    source = "import numpy\nfrom latefusion import maths\ndef fit():\n    from tools.deep import x"
    files = {"work/mine.py": source, "work/tools/deep.py": "x = 1", "work/other.py": "", "maths.py": ""}
    digests = [digest(files)]
    assert digest({"work/mine.py": f"{source}  # why", "work/other.py": "y = 2"}) == digests[0]
    for name in ("work/mine.py", "work/tools/deep.py", "maths.py"):
        digests.append(digest({name: f"{files[name]}\nz = 3"}))
    assert len(set(digests)) == 4


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("import data", "work/data.py"),  # beside a folder of that name
        ("from lab.maths import x", "elsewhere/lab/maths.py"),
        ("import lab_script", "elsewhere/lab_script.py"),
        ("import latefusion\nlatefusion.HCMF()", "methods/hcmf.py"),
        ("from latefusion import fuse", "methods/hcmf.py"),
        ("from latefusion.methods.building import build_method", "methods/hcmf.py"),
    ],
)
def test_a_users_method_follows_all_but_installed_libraries(digest_of, tmp_path, monkeypatch, source, file):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(__file__=str(tmp_path / "work/mine.py")))
    monkeypatch.setattr(fingerprints, "METHODS", {"hcmf": fingerprints.METHODS["hcmf"]})
    ours = {"job.py": "", "api.py": "from latefusion.methods import building", "methods/building.py": ""}
    files = {**ours, "work/mine.py": f"import installed\n{source}", "work/data/a.csv": ""}
    digest_of({**files, file: "x = 1", "site-packages/installed.py": ""})
    for folder in ("elsewhere", "site-packages"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    before = fingerprints.users_fingerprint("mine")
    digest_of({"site-packages/installed.py": "x = 2"})
    assert fingerprints.users_fingerprint("mine") == before
    digest_of({file: "x = 2"})
    assert fingerprints.users_fingerprint("mine") != before
