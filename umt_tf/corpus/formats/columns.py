"""Works out from a table's first rows which columns hold the text and the score.

A layout is taken only when it is certain. Otherwise the error shows the rows, and how to name the
columns.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from umt_tf.config.codes import best_matches, is_standard, language_of
from umt_tf.corpus.files import TextFile
from umt_tf.corpus.formats import names
from umt_tf.corpus.formats.cells import (
    NUMBER,
    Rows,
    cells_at,
    filled,
    has_fractions,
    is_code,
    is_codes,
    text_columns,
    usual_width,
)
from umt_tf.corpus.formats.headers import (
    TITLE_ROWS,
    match_headings,
    may_be_header,
    may_stand_as_header,
    plain_label,
)
from umt_tf.errors import UserError

SAMPLE_ROWS = 200
_HEADER_ROWS = 20  # a title may stand above the header
_LANGUAGE_HEADINGS = ("lang", "language", "lang code", "language code", "locale")


class Columns(NamedTuple):
    text: tuple[int, ...]  # one for each language
    score: int | None
    language: int | None  # says which language each row is in
    width: int
    first_row: int  # the rows before it are the title and the header


def table_columns(rows: Rows, languages: Sequence[str], file: TextFile) -> Columns:
    """For rows that may or may not start with a header."""
    if file.columns and all(map(str.isdecimal, file.columns)):
        return _numbered(rows, languages, file)
    if columns := find_header(rows, languages, file):
        return columns
    if file.columns:
        raise _unclear(f"no header has {' and '.join(file.columns)}", rows, languages, file)

    width = usual_width(rows)
    body = [row for row in rows if len(row) == width]
    start = next((n for n, row in enumerate(body[:TITLE_ROWS]) if filled(row) > 1), 0)
    first, rest = body[start], body[start + 1 :]
    text = text_columns(body if len(rest) < 2 else rest, languages)
    if len(text) != len(languages):
        cause = f"it has {len(text)} column(s) of text, for {len(languages)} language(s)"
        raise _unclear(cause, rows, languages, file)
    if not file.is_word_list and may_be_header(first, rest, text, languages):
        cause = f"its first row may be a header, but not one that names {' and '.join(languages)}"
        raise _unclear(cause, [first, *rest], languages, file, [first[place] for place in text])
    return _complete(text, (), body, languages, file)


def field_columns(
    labels: Sequence[str], rows: Rows, languages: Sequence[str], file: TextFile
) -> Columns:
    """For formats whose fields always have names."""
    text = match_headings(labels, rows, languages, file)
    if not text and not file.columns and len(languages) == 1:
        found = text_columns(rows, languages)
        is_foreign = any(is_standard(re.split("[-_]", labels[place])[0]) for place in found)
        text = found if len(found) == 1 and not is_foreign else ()
    if not text:
        cause = f"no field is clearly {' and '.join(file.columns or languages)}"
        examples = [labels[place] for place in text_columns(rows, languages)]
        raise _unclear(cause, [labels, *rows], languages, file, examples or labels, numbers=False)
    return _complete(text, labels, rows, languages, file)


def find_header(rows: Rows, languages: Sequence[str], file: TextFile) -> Columns | None:
    found: list[tuple[int, int, tuple[int, ...]]] = []
    for number, row in enumerate(rows[:_HEADER_ROWS]):
        if not may_stand_as_header(rows, number, len(languages)) or (
            # Tatoeba's numbered rows name their language.
            len(languages) == 1 and not file.columns and any(map(NUMBER.fullmatch, row))
        ):
            continue
        if text := match_headings(row, rows[number + 1 :], languages, file):
            is_repeat = any(row == rows[earlier] for _, earlier, _ in found)
            found += [] if is_repeat else [(filled(row), number, text)]
    if not found:
        return None
    _, number, text = max(found)  # a title may name the languages too
    columns = _complete(text, rows[number], rows[number + 1 :], languages, file)
    return columns._replace(first_row=number + 1)


def _numbered(rows: Rows, languages: Sequence[str], file: TextFile) -> Columns:
    text = tuple(int(number) - 1 for number in file.columns)
    if not all(0 <= place < max(map(len, rows)) for place in text):
        raise _unclear("it has no such column; the first is 1", rows, languages, file)
    header = find_header(rows, languages, TextFile(file.path))
    start = header.first_row if header else 0
    columns = _complete(text, rows[start - 1] if start else (), rows[start:], languages, file)
    return columns._replace(first_row=start, width=max(columns.width, max(text) + 1))


def _complete(
    text: tuple[int, ...],
    labels: Sequence[str],
    rows: Rows,
    languages: Sequence[str],
    file: TextFile,
) -> Columns:
    """Adds the columns of scores and of language codes."""
    width = len(labels) or usual_width(rows)
    others = [place for place in range(width) if place not in text]
    if labels:
        scores = [place for place in others if "score" in labels[place].lower()]
        codes = [place for place in others if plain_label(labels[place]) in _LANGUAGE_HEADINGS]
    else:
        scores = [place for place in others if has_fractions(cells_at(rows, place))]
        codes = [place for place in others if is_codes(cells_at(rows, place))]
    is_named = file.columns or (labels and names.naming([labels[text[0]]], languages[0], languages))
    if not is_named and _says_swapped(rows, others, languages):
        raise UserError(
            f"{file}: its rows name {languages[1]} before {languages[0]}. Write the languages in "
            "that order in the flag, or name the columns with ::columns=."
        )
    # Whoever names the columns of a file in one language also says which language that is.
    codes = [place for place in codes if not file.columns or len({*cells_at(rows, place)}) > 1]
    selects = len(languages) == len(codes) == 1 and is_standard(language_of(languages[0]))
    return Columns(text, scores[0] if scores else None, codes[0] if selects else None, width, 0)


def _says_swapped(rows: Rows, others: Sequence[int], languages: Sequence[str]) -> bool:
    """Whether a row has columns such as `src_lang`, which do not follow the order in the flag."""
    said = ([row[p] for p in others if p < len(row) and is_code(row[p])] for row in rows)
    pairs = (codes for codes in said if len(codes) == 2)
    return any([best_matches(x, codes) for x in languages] == [[1], [0]] for codes in pairs)


def _unclear(
    cause: str,
    rows: Rows,
    languages: Sequence[str],
    file: TextFile,
    headings: Sequence[str] = (),
    numbers: bool = True,
) -> UserError:
    def shown(cell: str) -> str:
        return repr(cell if len(cell) <= 40 else cell[:39] + "…")

    def example(choices: Sequence[object]) -> str:
        return f"::columns={','.join(map(str, choices[: len(languages)]))}"

    text = [place + 1 for place in text_columns(rows[1:] or rows, languages)]
    ways = [f"{example(headings)} by heading"] if len(headings) >= len(languages) else []
    if numbers:
        choices = text if len(text) >= len(languages) else [1, 2]
        ways.append(f"{example(choices)} by number" + " if the first row is text" * bool(ways))
    start = "".join(
        "\n  " + "  ".join(f"{n}: {shown(cell)}" for n, cell in enumerate(row[:8], 1))
        for row in rows[:3]
    )
    advice = f"End the flag's path with the columns of {' and '.join(languages)}, in that order"
    advice += f", such as {' or '.join(ways)}." if ways else "."
    if len(languages) == 1:
        advice += " With ::format=text, each whole line is text."
    elif len(text) < 2:
        advice += " Put {lang} in the path if each side has its own file."
    return UserError(f"{file}: {cause}. It starts:{start}\n{advice}")
