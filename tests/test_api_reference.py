"""The docstrings are complete, their examples hold, and the reference page repeats them."""

import doctest
import inspect
import re
import runpy
from importlib import import_module
from pathlib import Path

import pytest

import latefusion

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(latefusion.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_docstrings_examples_hold(module):
    results = doctest.testmod(import_module(module))
    assert results.attempted and not results.failed


def test_the_guides_examples_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = "python.md"
    text = (DOCS / page).read_text(encoding="utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page, page, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("name", latefusion.__all__)
def test_every_export_has_an_example_and_describes_its_parameters(name):
    export = getattr(latefusion, name)
    assert ">>> " in export.__doc__
    if not (inspect.isclass(export) and issubclass(export, Exception)):
        described = ", ".join(re.findall(r"^(\S.*?) : ", inspect.getdoc(export), re.MULTILINE)).split(", ")
        assert inspect.signature(export).parameters.keys() - {"classes", "missing", "score_type"} <= set(
            described
        )


def test_the_reference_page_is_current():
    page = runpy.run_path(str(DOCS / "api_reference.py"))["page"]()
    assert (DOCS / "api.md").read_text(encoding="utf-8") == page, "Run python docs/api_reference.py."
