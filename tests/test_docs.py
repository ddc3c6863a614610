"""The docs' links lead somewhere, and the README's results are the published ones."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "results" / "published").rglob("*.md")]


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


@pytest.mark.parametrize(
    ("row", "method"),
    [
        ("Best single model", "view:.*"),
        ("Majority vote", "vote"),
        ("Mean of probabilities", "mean"),
        ("Mean of normalised scores (ASF)", "asf"),
        ("HCMF", "hcmf"),
        ("`auto`", "auto"),
        ("Learned weights (LPBoost)", "lpboost"),
        ("`stacking`", "stacking"),
    ],
)
def test_the_readmes_table_repeats_the_published_one(row, method):
    table = pd.read_csv(ROOT / "results/published/compact/tables/accuracy.csv")
    published = table[table["method"].str.fullmatch(method)].groupby("dataset")["accuracy"].max()
    (line,) = re.findall(
        rf"^\| {re.escape(row)} \|.*", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert [float(cell) for cell in re.findall(r"\d+\.\d", line)] == pytest.approx(
        published[["cifar10", "cifar100_networks", "pets", "flowers17", "pascal_sentence"]].tolist(),
        abs=0.0501,
    )
