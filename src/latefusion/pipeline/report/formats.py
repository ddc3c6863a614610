"""A table as CSV, Markdown, LaTeX and plain text. Whatever users typed stays text in each."""

import re
import textwrap
from collections.abc import Callable

from latefusion.pipeline.report.tables import Part, Table

# pdfLaTeX stops at these characters. It has no command for those that look like Latin letters.
GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
MATH_COMMANDS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", GREEK_NAMES.split(), strict=True))
MATH_COMMANDS |= {"≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "∞": "infty", "\u2113": "ell"}
LATEX_SPELLINGS = {
    **{character: rf"$\{command}$" for character, command in MATH_COMMANDS.items()},
    **{subscript: f"$_{digit}$" for digit, subscript in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "\u2212": "$-$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or the line break before it takes it for an option
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    **{character: "\\" + character for character in "&%$#_{}"},
}
LATEX_PAGE_ROWS = 30  # with room for a long caption
WRAP_CHARACTERS = 40  # a longer cell makes its column one of prose
HEADING_CHARACTERS = 14


def as_csv(table: Table) -> str:
    def defused(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
        return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+(e[+-]?\d+)?", str(cell)) else cell

    return str(table.data.map(defused).to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def as_markdown(table: Table) -> str:
    blocks = []
    for part in table.parts:
        rule = [":--" if index < part.text_columns else "--:" for index in range(part.display.shape[1])]
        rows = [list(map(markdown_text, part.display.columns)), rule, *_cells(part, markdown_text, "**{}**")]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows) if len(part.display) else ""
        blocks += [markdown_text(part.caption), grid, markdown_text(" ".join(part.notes))]
    blocks.append("\n".join(f"- {markdown_text(gap)}" for gap in table.gaps))
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(table: Table) -> str:
    needs = r"% Needs \usepackage{array,booktabs,graphicx,longtable}"
    return "\n\n".join([needs, *map(_latex_part, table.parts)]) + "\n"


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def as_plain_text(part: Part, width: int) -> str:
    """Aligned columns for a terminal, without the spreads. Columns that do not fit follow below."""
    rows = [list(part.display.columns), *_cells(part, lambda cell: cell.partition(" ± ")[0], "{}")]
    first, *others = (
        [" ".join(cell.split())[: width // 3] for cell in column] for column in zip(*rows, strict=True)
    )
    start = [cell.ljust(max(map(len, first))) for cell in first]
    blocks = [start]
    for column in others:
        size = max(map(len, column)) + 2
        if len(blocks[-1][0]) + size > width:
            blocks.append(start)
        blocks[-1] = [line + cell.rjust(size) for line, cell in zip(blocks[-1], column, strict=True)]
    return "\n\n".join("\n".join(block) for block in blocks)


def markdown_text(text: str) -> str:
    """Escape what Markdown would act on, and leave intervals and names_like_this readable."""
    active = r"[\\`*|~$]|<(?=\S)|&(?=\S)|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|^#"
    return re.sub(active, r"\\\g<0>", " ".join(text.split()))


def _latex_part(part: Part) -> str:
    """A float that shrinks to the line; or, if long or with prose, wrapped columns that run over pages."""
    rows = [" & ".join(row) + r" \\" for row in _cells(part, _latex_text, r"\textbf{{{}}}")]
    sides = ["l" if index < part.text_columns else "r" for index in range(part.display.shape[1])]
    columns = part.display.astype(str).to_numpy().T.tolist()
    label = re.sub(r"[^A-Za-z0-9:]+", "-", part.label).strip("-")
    title = rf"\caption{{{_latex_text(' '.join([part.caption, *part.notes]))}}}\label{{tab:{label}}}"
    has_prose = any(len(cell) > WRAP_CHARACTERS for column in columns for cell in column)
    if has_prose or len(rows) > LATEX_PAGE_ROWS:
        shares = list(map(_share_of_line, part.display.columns, columns))
        layout = "".join(
            rf">{{\ragged{'right' if side == 'l' else 'left'}\arraybackslash}}"
            rf"p{{\dimexpr{0.99 * share / sum(shares):.3f}\linewidth-2\tabcolsep}}"
            for side, share in zip(sides, shares, strict=True)
        )
        rows = [row.replace(r"\_", r"\_\allowbreak{}") for row in rows]
        head = [r"\toprule", " & ".join(map(_latex_text, part.display.columns)) + r" \\", r"\midrule"]
        lines = [r"{\scriptsize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}"]
        lines += [rf"\begin{{longtable}}{{{layout}}}", title + r" \\"]
        lines += [*head, r"\endfirsthead", *head, r"\endhead"]
        lines += [*rows, r"\bottomrule", r"\end{longtable}}"]
    else:
        header = " & ".join(map(_latex_heading, part.display.columns, sides)) + r" \\"
        lines = [r"\begin{table}\centering\small", title + r"\smallskip"]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines)


def _share_of_line(heading: str, cells: list[str]) -> float:
    """In characters: the longest word, which cannot wrap, and some of the rest of the longest cell."""
    word = max(map(len, re.split(r"[\s_]", " ".join([heading, *cells]))))
    return word + 3 + 1.5 * max(max(map(len, cells)) - word, 0) ** 0.5


def _latex_heading(text: str, side: str) -> str:
    lines = [_latex_text(line) for line in textwrap.wrap(text, HEADING_CHARACTERS, break_long_words=False)]
    stacked = r" \\ ".join(lines)
    return rf"\shortstack[{side}]{{{stacked}}}" if len(lines) > 1 else stacked


def _latex_text(text: str) -> str:
    escaped = "".join(LATEX_SPELLINGS.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


def _cells(part: Part, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    rows = [[escape(str(cell)) for cell in row] for row in part.display.itertuples(index=False)]
    for row, column in part.bold:
        rows[row][column] = bold.format(rows[row][column])
    return rows
