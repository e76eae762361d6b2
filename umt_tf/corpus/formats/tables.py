"""Reads TSV and CSV, as corpora are published and as spreadsheets save them."""

import collections
import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from umt_tf.corpus.files import TextFile
from umt_tf.corpus.formats.cells import parse_score
from umt_tf.corpus.formats.columns import SAMPLE_ROWS, find_header
from umt_tf.corpus.formats.rows import Row, read_rows
from umt_tf.corpus.lines import MAX_LINE_BYTES, Fault, read_lines
from umt_tf.corpus.records import Record
from umt_tf.errors import UserError

_DELIMITERS = "\t;,|"
_INSIDE_QUOTES = r'(?:[^"\t]|"")*+'
_QUOTED = re.compile(rf'"{_INSIDE_QUOTES}"')
_OPEN = re.compile(rf'"{_INSIDE_QUOTES}')
_CLOSING = re.compile(rf'{_INSIDE_QUOTES}"')
_MOST_LINES_IN_A_CELL = 100
# How people type a word list. Spaces alone are clear only between two single words.
_WORD_SEPARATORS = [re.compile(x) for x in (r"=>?|->|\u2192", r" [-\u2013\u2014] ", ": ", " +")]


def read_table(file: TextFile, languages: Sequence[str]) -> Iterator[Record | Fault]:
    csv.field_size_limit(MAX_LINE_BYTES)
    rest = read_lines(file)
    head = list(itertools.islice(rest, SAMPLE_ROWS))
    lines = itertools.chain(head, rest)
    sample = [line for line in head if isinstance(line, str) and line.strip()]
    delimiter = _choose_delimiter(sample, languages, file) if sample else "\t"
    has_tabs = any("\t" in line for line in sample)
    rows: Iterator[Row | Fault]
    if delimiter != "\t" or _quotes_every_cell(sample) or (file.format == "csv" and not has_tabs):
        rows = _split_quoted(lines, delimiter, str(file))
    elif file.is_word_list and not has_tabs and (separator := _word_separator(sample)):
        rows = (
            line if isinstance(line, Fault) else (number, separator.split(line.strip()))
            for number, line in enumerate(lines, 1)
        )
    else:
        rows = _split_at_tabs(lines, _widths(sample))
    return read_rows(rows, file, languages)


def _choose_delimiter(sample: list[str], languages: Sequence[str], file: TextFile) -> str:
    """The one that reveals a header, else the one that cuts the most rows to one width."""
    tables = {
        delimiter: list(
            csv.reader((line[:2000].replace("\r", " ") for line in sample), delimiter=delimiter)
        )
        if delimiter != "\t"
        else [line.split("\t") for line in sample]
        for delimiter in _DELIMITERS
    }

    def regularity(delimiter: str) -> float:
        widths = collections.Counter(len(row) for row in tables[delimiter] if len(row) > 1)
        return max(widths.values(), default=0) / len(tables[delimiter])

    headers = {d: find_header(rows, languages, file) for d, rows in tables.items()}
    for delimiter, columns in headers.items():
        if columns and columns.width > 1:
            return delimiter
    is_csv, is_parallel = file.format == "csv", len(languages) > 1
    best = max(_DELIMITERS if is_csv or regularity("\t") == 0 else "\t", key=regularity)
    # A single column of sentences has commas here and there; a tab leaves it whole.
    least = 0.5 if is_parallel and (is_csv or file.is_word_list) else 0.95
    return best if regularity(best) >= least and not headers["\t"] else "\t"


def _quotes_every_cell(sample: list[str]) -> bool:
    cells = [cell for line in sample for cell in line.split("\t") if parse_score(cell) is None]
    return any(cells) and all(_QUOTED.fullmatch(cell) for cell in cells if cell)


def _word_separator(sample: list[str]) -> re.Pattern[str] | None:
    def cuts_most_in_two(separator: re.Pattern[str]) -> bool:
        return sum(len(separator.split(line.strip())) == 2 for line in sample) > len(sample) / 2

    return next(filter(cuts_most_in_two, _WORD_SEPARATORS), None)


def _widths(sample: list[str]) -> set[int]:
    """How many cells a whole row may have: as many as the first row, or as most rows."""
    widths = [line.count("\t") + 1 for line in sample if "\t" in line]
    return {widths[0], collections.Counter(widths).most_common(1)[0][0]} if widths else set()


def _split_at_tabs(lines: Iterator[str | Fault], widths: Collection[int]) -> Iterator[Row | Fault]:
    """Published TSV has no quoting, and its sentences may well start with a quote.

    So quotes are text, unless they are doubled or hold a line break, as only a spreadsheet's do.
    """
    ahead: collections.deque[str | Fault] = collections.deque()

    def following() -> Iterator[str | Fault]:
        for place in range(_MOST_LINES_IN_A_CELL):
            if place == len(ahead):
                if (line := next(lines, None)) is None:
                    return
                ahead.append(line)
            yield ahead[place]

    number = 0
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        number += 1
        if isinstance(line, Fault):
            yield line
        elif '"' not in line:
            yield number, line.split("\t")
        else:
            cells, used = _join_broken_cells(line.split("\t"), following(), widths)
            yield number, [*map(_unquote, cells)]
            for _ in range(used):
                ahead.popleft()
            number += used


def _join_broken_cells(
    cells: list[str], following: Iterator[str | Fault], widths: Collection[int]
) -> tuple[list[str], int]:
    """The row that `cells` begin, and how many more lines it takes."""
    row, used = list(cells), 0
    while widths and _OPEN.fullmatch(row[-1]):
        line = next(following, None)
        if not isinstance(line, str):
            return cells, 0
        end, *more = line.split("\t")
        if more and not _CLOSING.fullmatch(end):
            return cells, 0
        row[-1:], used = [f"{row[-1]}\n{end}", *more], used + 1
    is_whole = len(row) in widths and all(_QUOTED.fullmatch(x) for x in row if "\n" in x)
    return (row, used) if is_whole else (cells, 0)


def _unquote(cell: str) -> str:
    is_quoted = ('""' in cell or "\n" in cell) and _QUOTED.fullmatch(cell)
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _split_quoted(lines: Iterable[str | Fault], delimiter: str, name: str) -> Iterator[Row | Fault]:
    faults: list[Fault] = []

    def text() -> Iterator[str]:
        for line in lines:
            if isinstance(line, Fault):
                faults.append(line)
            yield "\n" if isinstance(line, Fault) else line.replace("\r", " ") + "\n"

    reader = csv.reader(text(), delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield faults[0] if faults else (number, cells)
            faults.clear()
            number = reader.line_num + 1
    except csv.Error as error:
        # An open quote swallows the rows after it, so there is no safe way on.
        raise UserError(f"{name}, line {number}: a quote is out of place ({error}).") from None
