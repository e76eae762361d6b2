"""What the cells of a table's column hold: text, numbers, ids or language codes."""

import collections
import re
from collections.abc import Sequence

from umt_tf.config.codes import is_standard, parse_code

_NEARLY_ALL = 0.9
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?", re.IGNORECASE)
_NOT_TEXT = re.compile(
    rf"{NUMBER.pattern}|(https?://|CC[- 0]).*|\\N"
    r"|(?a:(?=\D*\d)[\w#:./-]{1,80})"  # an id
    r"|[\d :./-]{1,30}|(?a:(\d ?)?\w{1,20} \d+:[\d-]+)",  # a date, or a verse's reference
    re.IGNORECASE,
)

Rows = Sequence[Sequence[str]]


def parse_score(cell: str) -> float | None:
    cell = cell.strip()
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def is_other_language(cell: str, code: str) -> bool:
    """Whether a row's own label says that it is not in `code`."""
    cell = cell.strip()
    return cell == r"\N" or (is_code(cell) and not parse_code(code).allows(parse_code(cell)))


def cells_at(rows: Rows, place: int) -> list[str]:
    return [cell for row in rows if place < len(row) and (cell := row[place].strip())]


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def usual_width(rows: Rows) -> int:
    widths = collections.Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def text_columns(rows: Rows, languages: Sequence[str]) -> tuple[int, ...]:
    columns = {place: cells_at(rows, place) for place in range(max(map(len, rows), default=0))}
    text = [place for place, cells in columns.items() if is_text(cells)]
    if len(columns) > len(languages):
        text = [place for place in text if not is_codes(columns[place])]
    if len(text) > len(languages):
        text = [place for place in text if not _is_constant(columns[place])]
    return tuple(text)


def nearly_all(verdicts: Sequence[object]) -> bool:
    return bool(verdicts) and sum(map(bool, verdicts)) >= _NEARLY_ALL * len(verdicts)


def is_text(cells: Sequence[str]) -> bool:
    return bool(cells) and not nearly_all([_NOT_TEXT.fullmatch(cell.strip()) for cell in cells])


def is_short(cell: str) -> bool:
    return len(cell) <= 20 and len(cell.split()) <= 2


def is_code(cell: str) -> bool:
    return len(cell) <= 16 and is_standard(re.split("[-_]", cell)[0])


def is_codes(cells: Sequence[str]) -> bool:
    return nearly_all([cell[:2].islower() and is_code(cell) for cell in cells])


def _is_constant(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and len({*cells}) == 1 and is_short(cells[0])


def has_fractions(cells: Sequence[str]) -> bool:
    return any(not (parse_score(cell) or 0.0).is_integer() for cell in cells)
