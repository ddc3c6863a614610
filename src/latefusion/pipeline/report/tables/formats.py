"""A table as CSV, Markdown and LaTeX. Whatever users typed stays text in each."""

import re
from collections.abc import Callable

from latefusion.pipeline.report.tables.table import Table

LATEX_SPELLINGS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or the line break before it takes it for an option
    "*": "{*}",
    "±": r"$\pm$",
    **{character: "\\" + character for character in "&%$#_{}"},
}
LATEX_PAGE_ROWS = 40
WRAP_CHARACTERS = 40


def as_csv(table: Table, caption: str) -> str:
    def defused(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    return str(table.data.map(defused).to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def as_markdown(table: Table, caption: str) -> str:
    header, *rows = _cells(table, markdown_text, "**{}**")
    rule = [":--" if index < table.text_columns else "--:" for index in range(len(header))]
    lines = ["| " + " | ".join(row) + " |" for row in [header, rule, *rows]]
    notes = [f"- {markdown_text(note)}" for note in table.notes]
    return "\n".join([markdown_text(caption), "", *lines, "", *notes]).rstrip() + "\n"


def as_latex(table: Table, caption: str) -> str:
    """A float that shrinks to the line; or, if it is long or has prose, a table that runs over pages."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _latex_text, r"\textbf{{{}}}"))
    widths = [max(map(len, column), default=0) for column in table.display.astype(str).to_numpy().T.tolist()]
    prose = sum(width > WRAP_CHARACTERS for width in widths)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{0.66 / max(prose, 2):.2f}\linewidth}}"
    columns = "".join(
        wrapped if width > WRAP_CHARACTERS else "l" if index < table.text_columns else "r"
        for index, width in enumerate(widths)
    )
    title = rf"\caption{{{_latex_text(caption)}}}"
    notes = [rf"\par{{\footnotesize\raggedright {_latex_text(note)}\par}}" for note in table.notes]
    if prose > 1 or len(rows) > LATEX_PAGE_ROWS:
        lines = [rf"{{\scriptsize\begin{{longtable}}{{{columns}}}", title + r" \\", r"\toprule", header]
        lines += [r"\midrule\endhead", *rows, r"\bottomrule", r"\end{longtable}}", *notes]
    else:
        lines = [r"\begin{table}\centering", title]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines += [r"\end{tabular}}\par\smallskip", *notes, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{array,booktabs,graphicx,longtable}", *lines]) + "\n"


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def markdown_text(text: str) -> str:
    """Escape what Markdown would act on, and leave intervals and names_like_this readable."""
    active = r"[\\`*|~$]|<(?=\S)|&(?=\S)|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|^#"
    return re.sub(active, r"\\\g<0>", " ".join(text.split()))


def _latex_text(text: str) -> str:
    escaped = "".join(LATEX_SPELLINGS.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    rows = [[escape(str(cell)) for cell in row] for row in table.display.itertuples(index=False)]
    for row, column in table.bold:
        rows[row][column] = bold.format(rows[row][column])
    return [[escape(str(name)) for name in table.display.columns], *rows]
