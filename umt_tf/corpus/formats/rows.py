"""Turns the rows of any table into records."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from umt_tf.corpus.files import TextFile
from umt_tf.corpus.formats.cells import is_other_language, parse_score
from umt_tf.corpus.formats.columns import SAMPLE_ROWS, Columns, table_columns
from umt_tf.corpus.lines import Fault
from umt_tf.corpus.records import Record
from umt_tf.errors import UserError

Row = tuple[int, list[str]]  # a line number and its cells


def read_rows(
    rows: Iterator[Row | Fault], file: TextFile, languages: Sequence[str]
) -> Iterator[Record | Fault]:
    """Finds the columns, and reads what follows the header."""
    head: list[Row | Fault] = []
    sample: list[Row] = []
    for row in rows:
        head.append(row)
        if not isinstance(row, Fault) and "".join(row[1]).strip():
            sample.append(row)
        if len(sample) == SAMPLE_ROWS or (sample and len(head) > 100 * SAMPLE_ROWS):
            break
    if not sample:
        return (row for row in head if isinstance(row, Fault))
    columns = table_columns([cells for _, cells in sample], languages, file)
    header = None
    if columns.first_row:
        header_row = sample[columns.first_row - 1]
        head, header = head[head.index(header_row) + 1 :], header_row[1]
    # Files joined with `cat` repeat their header.
    body = (row for row in itertools.chain(head, rows) if row[1] != header)
    return select(body, columns, file, languages)


def select(
    rows: Iterable[Row | Fault], columns: Columns, file: TextFile, languages: Sequence[str]
) -> Iterator[Record | Fault]:
    text, score, language, width, _ = columns
    needed = max(text) + 1
    others: dict[str, None] = {}
    has_ours = False
    for row in rows:
        if isinstance(row, Fault):
            yield row
            continue
        number, cells = row
        if not "".join(cells).strip():
            if file.is_side:  # it has a partner in the other side's file
                yield Record(("",))
        elif len(cells) < needed or "".join(cells[width:]).strip():
            yield Fault("malformed", f"{file}, line {number}")
        elif language is not None and is_other_language(_cell(cells, language), languages[0]):
            others[cells[language][:16]] = None
            yield Fault("other_languages", f"{file}, line {number}")
        else:
            has_ours = True
            sides = tuple([cells[place] for place in text])
            yield Record(sides, None if score is None else parse_score(_cell(cells, score)))
    if others and not has_ours:
        raise no_text_in(languages, file, others)


def no_text_in(languages: Sequence[str], file: TextFile, found: Iterable[str]) -> UserError:
    listed = ", ".join(map(repr, itertools.islice(found, 30)))
    return UserError(f"{file} has no text in {' and '.join(languages)}. Its languages: {listed}.")


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""
