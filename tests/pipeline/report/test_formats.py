import csv
import io

import pandas as pd

from latefusion.pipeline.report.tables.formats import as_csv, as_latex, as_markdown
from latefusion.pipeline.report.tables.table import Table


def table(name):
    frame = pd.DataFrame({"name": [name], "gain": [-1.5]})
    return Table(frame, frame.astype(str), [name])


def test_a_name_is_no_formula_in_a_spreadsheet_and_numbers_stay_numbers():
    assert list(csv.reader(io.StringIO(as_csv(table("=1+2"), ""))))[1] == ["'=1+2", "-1.5"]


def test_a_name_stays_text_in_latex():
    text = as_latex(table(r"50% R&D_x \input{y}"), "")
    assert text.count(r"50\% R\&D\_x \textbackslash{}input\{y\}") == 2
    assert "$-$1.5" in text


def test_a_name_stays_text_in_markdown():
    text = as_markdown(table("a|b <i>*c*\n[d](e) f_g"), "")
    assert r"| a\|b \<i>\*c\* [d\](e) f_g | -1.5 |" in text
