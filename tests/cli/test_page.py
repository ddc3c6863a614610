import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from command_line import SCORES, TRUTH, records, run, write_labels, write_tags
from simulate import noisy_labels

ALWAYS = ["ratings", "agreement", "confusions", "disputed"]


class Page(HTMLParser):
    """What a command writes into a .html file: its tags, and each section's table rows as text."""

    def __init__(self, folder, *arguments):
        super().__init__()
        self.tags, self.rows, self.cell = [], {}, None
        run(*arguments, "-o", folder / "page.html")
        self.text = (folder / "page.html").read_text(encoding="utf-8")
        self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "h2":
            self.section = self.rows.setdefault(dict(attributes)["id"], [])
        elif tag == "tr":
            self.section.append([])
        elif tag in ("td", "th"):
            self.section[-1].append("")
            self.cell = tag

    def handle_endtag(self, tag):
        self.cell = None if tag == self.cell else self.cell

    def handle_data(self, data):
        if self.cell:
            self.section[-1][-1] += data


@pytest.mark.parametrize(
    ("flags", "sections"),
    [
        (["inspect"], ALWAYS),
        (["inspect", "--truth", TRUTH], ["methods", "calibration", *ALWAYS]),
        (["compare", "--truth", TRUTH, "-m", "vote", "--metric", "auc"], ["methods", "calibration", *ALWAYS]),
    ],
)
def test_a_page_has_its_sections_and_needs_no_other_file(tmp_path, flags, sections):
    page = Page(tmp_path, *flags, *SCORES)
    assert list(page.rows) == sections
    assert ("svg" in page.tags) == ("methods" in sections)
    assert set(re.findall(r'(?:href|src)="([^"]*)"', page.text)) == {"data:,", *(f"#{s}" for s in sections)}
    assert not re.search(r"url\(|@import|<script|\bnan\b", page.text)


def test_the_grids_hold_what_can_be_counted_by_hand(tmp_path):
    labels, truth = noisy_labels(n=100, accuracies=(0.9, 0.8, 0.6), n_classes=2)
    votes, _ = write_labels(tmp_path, labels, truth)
    page = Page(tmp_path, "inspect", votes)
    names, *rows = page.rows["agreement"]
    for name, *cells in rows:
        own = labels[:, "abc".index(name)]
        assert cells == [
            "" if other == name else str((own == labels[:, "abc".index(other)]).sum()) for other in names[1:]
        ]
    fused = np.array([int(row["label"]) for row in records("fuse", votes)])
    for label, _, share_of_ones in page.rows["confusions"][1:3]:
        assert int(share_of_ones) == round(100 * labels[fused == int(label)].mean())


def test_users_text_stays_text(tmp_path):
    evil = '"><script>alert(1)</script>{{7*7}}'
    labels, truth = noisy_labels(n=40, accuracies=(0.9, 0.7, 0.6), n_classes=2)
    classes, ids = (
        np.array([evil + "class", "b"]),
        pd.Index([f"{evil}{item}" for item in range(40)], name="id"),
    )
    pd.DataFrame(classes[labels], ids, [evil + "model", "b", "c"]).to_csv(tmp_path / "<img>.csv")
    pd.Series(classes[truth], ids, name="label").to_csv(tmp_path / "key.csv")
    page = Page(tmp_path, "compare", tmp_path / "<img>.csv", "--truth", tmp_path / "key.csv", "-m", "vote")
    assert not {"script", "img"} & set(page.tags)
    assert evil + "model" in [row[0] for row in page.rows["ratings"]]
    assert page.rows["disputed"][1][0].startswith(evil)


def test_many_models_and_classes_keep_the_page_small(tmp_path):
    labels, truth = noisy_labels(n=120, accuracies=np.linspace(0.9, 0.4, 60), n_classes=20)
    votes, _ = write_labels(tmp_path, np.c_[labels, labels[:, 31]], truth, [f"m{at}" for at in range(61)])
    page = Page(tmp_path, "inspect", votes)
    assert ["31 more"] in page.rows["ratings"]
    assert len(page.rows["agreement"]) == len(page.rows["confusions"][0]) == 17
    assert {"m31", "m60"} <= set(page.rows["agreement"][0])


def test_several_labels_an_item_get_a_page_too(tmp_path):
    files, _ = write_tags(tmp_path)
    page = Page(
        tmp_path, "compare", *files, "--truth", tmp_path / "key.csv", "--task", "multilabel", "-m", "mean"
    )
    assert page.rows["methods"][0][1] == "MAP"
    assert re.fullmatch(r"\d+: [xyz]", page.rows["disputed"][1][0])
