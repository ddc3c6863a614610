"""The docs' links lead somewhere, and the README's examples run and its results are the published ones."""

import re
import shlex
from pathlib import Path

from command_line import run

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results" / "published"
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *PUBLISHED.rglob("*.md")]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_within_the_project_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 50
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{page}: {link}"


def rows_of_figures(text):
    return [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in re.findall(r"(?m)^\|.*\d\.\d\d.*", text.replace("\\", ""))
    ]


def test_the_readme_repeats_every_row_of_the_published_gains():
    published = rows_of_figures((PUBLISHED / "compact/tables/gains.md").read_text(encoding="utf-8"))
    assert len(published) > 6
    assert rows_of_figures(README) == published


def test_the_readmes_commands_and_python_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    for line in re.findall(r"(?m)^latefusion (.*)", README):
        words = shlex.split(line, comments=True)
        result = run(*(path for word in words for path in sorted(Path().glob(word)) or [word]))
        assert "Warning" not in result.stderr, line
    assert Path("fused.csv").read_text(encoding="utf-8").startswith("id,label,confidence\n")
    assert "<table" in Path("report.html").read_text(encoding="utf-8")

    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert f"# {capsys.readouterr().out.strip()};" in code


def test_the_commands_name_targets_of_make_and_benchmarks_that_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    targets = set(re.findall(r"(?m)(?:^|`)make ([a-z-]+)(?:`| +[#A-Z])", text))
    (phony,) = re.findall(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text(encoding="utf-8"))
    assert {"demo", "test"} <= targets <= set(phony.split())
    measurements = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8")
    named = set(re.findall(r"\| `(\w+)` \|$", measurements, re.MULTILINE))
    assert {"hcmf"} <= named <= {module.stem for module in (ROOT / "benchmarks").glob("*.py")}
