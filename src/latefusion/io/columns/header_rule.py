"""Whether the first row of a table of predictions names its columns."""

import re
from dataclasses import dataclass

from latefusion.errors import InputError
from latefusion.io.columns.column_names import names_answer, names_id, names_truth
from latefusion.io.formats.cell_text import has_value, is_fraction, is_number
from latefusion.io.formats.header import is_item
from latefusion.io.messages import listed, warn
from latefusion.io.options import ReadOptions

FEWEST_FRACTIONS = 10  # rows, below which one of whole numbers is not odd
_PROBABILITY = re.compile(r"0?[.,]\d+|[01]([.,]0*)?|\d([.,]\d*)?e-\d+|[01][.,]0*e\+00", re.IGNORECASE)


@dataclass(frozen=True)
class PredictionHeader:
    options: ReadOptions

    def is_familiar(self, cell: str) -> bool:
        stated = cell in self.options.named_columns and not cell.isdigit()
        return stated or names_id(cell) or names_answer(cell)

    def is_header(self, place: str, cells: list[str], body: list[list[str]]) -> bool:
        columns = [list(filter(has_value, column)) for column in zip(*body, strict=True)]
        words = [
            pair
            for pair in zip(cells, columns, strict=False)
            if has_value(pair[0]) and not is_number(pair[0])
        ]
        if any(word in column for word, column in words):
            return False
        if any(column and all(map(is_number, column)) for _, column in words):
            return True
        if any(map(is_fraction, cells)):
            return False
        if len(cells) > 1 and not cells[0] and all(cells[1:]) and all(later[0] for later in body):
            return True  # pandas leaves its index unnamed
        if _numbers_classes(place, cells, body):
            return True
        if is_item(cells, body):
            return False
        if len(cells) <= 2 and not any(map(names_truth, cells)):
            warn(f"{place}: took {listed(cells)} as the header. If it is an item, pass --no-header.")
        return True


def _numbers_classes(place: str, cells: list[str], body: list[list[str]]) -> bool:
    """Whether distinct whole numbers name the columns of scores below them."""
    if len(set(cells)) < max(len(cells), 2) or not all(re.fullmatch(r"-?\d+", cell) for cell in cells):
        return False
    no_ids = any(is_fraction(later[0]) for later in body)
    below = [cell for later in body for cell in later if cell]
    if cells == [str(position) for position in range(len(cells))]:
        scored = any(map(is_fraction, below))
        sure, possible = scored and (len(cells) > 2 or no_ids), scored or len(cells) > 2
    else:
        sure = no_ids and set(cells) != {"0", "1"} and all(map(_PROBABILITY.fullmatch, below))
        possible = no_ids and len(body) >= FEWEST_FRACTIONS and all(map(is_fraction, below))
    if possible and not sure:
        raise InputError(
            f"{place}: {listed(cells)} could be column names or an item's predictions. Pass --header or "
            "--no-header."
        )
    return sure
