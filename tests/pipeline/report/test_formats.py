import csv
import io
import shutil
import subprocess

import pandas as pd
import pytest

from latefusion.pipeline.report.formats import as_csv, as_latex, as_markdown, as_plain_text
from latefusion.pipeline.report.tables import Part, Table

AWKWARD = r"50% R&D_x \input{y}"


def table(name, rows=1):
    frame = pd.DataFrame({"name": [name] * rows, "gain": -1.5})
    return Table(frame, [Part(frame.astype(str), "A caption.", [name], label=f"{name}-{rows}")])


def test_a_name_is_no_formula_in_a_spreadsheet_and_numbers_stay_numbers():
    assert list(csv.reader(io.StringIO(as_csv(table("=1+2")))))[1] == ["'=1+2", "-1.5"]
    assert as_csv(table("-0.5")).splitlines()[1] == "-0.5,-1.5"
    assert as_csv(table("-1+A1")).splitlines()[1] == "'-1+A1,-1.5"


def test_a_name_stays_text_in_latex():
    text = as_latex(table(AWKWARD))
    assert text.count(r"50\% R\&D\_x \textbackslash{}input\{y\}") == 2
    assert "$-$1.5" in text and r"\label{tab:50-R-D-x-input-y-1}" in text


def test_a_name_stays_text_in_markdown():
    text = as_markdown(table("a|b <i>*c*\n[d](e) f_g"))
    assert r"| a\|b \<i>\*c\* [d\](e) f_g | -1.5 |" in text


def test_plain_text_keeps_every_column_within_the_width():
    display = pd.DataFrame({"Method": ["a"], **{f"dataset {n}": [f"{n}.25 ± 1"] for n in range(12)}})
    text = as_plain_text(Part(display), 60)
    assert max(map(len, text.splitlines())) <= 60
    assert all(f" {n}.25" in text for n in range(12))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_short_and_long_tables_compile_with_their_labels_and_fit_the_page(tmp_path):
    body = as_latex(table(AWKWARD + " ± † ‡ [x] ^~<>|")) + as_latex(table("long", rows=90))
    wide = pd.DataFrame(
        {"Claim": "A claim in many words " * 4, **{f"Dataset {n}": ["96.42 ± 0.45"] * 50 for n in range(6)}}
    )
    body += as_latex(
        Table(wide, [Part(wide, label="prose"), Part(wide.iloc[:30, 1:], "Many words. " * 40, label="tall")])
    )
    start = r"\documentclass{article}\usepackage{array,booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert "Overfull" not in log and "too large" not in log
    assert (tmp_path / "paper.aux").read_text().count(r"\newlabel{tab:") == 4


def test_greek_letters_are_spelt_so_that_pdflatex_takes_them():
    assert r"Ours ($\lambda$$_2$ $\leq$ $\Omega$)" in as_latex(table("Ours (λ₂ ≤ Ω)"))
