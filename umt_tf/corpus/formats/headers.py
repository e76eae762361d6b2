"""Tells a table's header from its text, and finds each language's column in it."""

from collections.abc import Sequence

from umt_tf.config.codes import best_matches
from umt_tf.corpus.files import TextFile
from umt_tf.corpus.formats import names
from umt_tf.corpus.formats.cells import (
    Rows,
    cells_at,
    filled,
    is_codes,
    is_short,
    is_text,
    nearly_all,
)

TITLE_ROWS = 3  # the most, where nothing else tells them from text
_GENERIC_HEADINGS: dict[int, list[tuple[str, ...]]] = {
    1: [("text",), ("sentence",), ("content",)],
    2: [
        ("source", "target"),
        ("source text", "target text"),
        ("source sentence", "target sentence"),
        ("src", "tgt"),
        ("src", "trg"),
        ("original", "translation"),
        ("source", "translation"),
    ],
}
_CODES_THAT_ARE_HEADINGS = ("id", "no", "nr", "to", "ts")  # Indonesian, Norwegian, ...


def match_headings(
    labels: Sequence[str], rows: Rows, languages: Sequence[str], file: TextFile
) -> tuple[int, ...]:
    """The column that `labels` give to each language, if they leave no doubt."""
    plain = [plain_label(label) for label in labels]
    if file.columns:
        found = [
            [i for i, x in enumerate(plain) if x == plain_label(name)] for name in file.columns
        ]
        return tuple(places[0] for places in found) if all(found) else ()

    def holds_text(place: int) -> bool:
        cells = cells_at(rows, place)
        if plain[place] in _CODES_THAT_ARE_HEADINGS and not file.is_word_list:
            return is_text(cells) and any(" " in cell for cell in cells)
        is_label = is_codes(cells) and (len(languages) == 1 or {*cells} == {labels[place]})
        return not cells or (is_text(cells) and not is_label)

    possible = [
        x if names.may_be_heading(x) and holds_text(i) else "" for i, x in enumerate(labels)
    ]

    def closest(code: str) -> list[int]:
        places = names.naming(possible, code, languages)
        if not places and len(languages) > 1:
            places = names.mentioning(possible, code, languages)
        exact = best_matches(code, [labels[place].strip() for place in places])
        return [places[i] for i in exact] or places

    found = [closest(code) for code in languages]
    if all(len(places) == 1 for places in found) and len({*map(tuple, found)}) == len(found):
        return tuple(places[0] for places in found)
    for generic in _GENERIC_HEADINGS[len(languages)]:
        if all(plain.count(heading) == 1 for heading in generic):
            return tuple(plain.index(heading) for heading in generic)
    return ()


def may_stand_as_header(rows: Rows, number: int, languages: int) -> bool:
    """Whether the rows above can be a title. If they are text, this row is text too."""
    row, above = rows[number], rows[:number]
    if above and number == len(rows) - 1:
        return False
    if all(filled(title) < filled(row) for title in above):
        return True
    has_text = any(sum(map(names.ends_a_sentence, title)) >= languages for title in above)
    return not has_text and (number < TITLE_ROWS or languages > 1)


def may_be_header(
    first: Sequence[str], rest: Rows, text: Sequence[int], languages: Sequence[str]
) -> bool:
    headings = [first[place].strip() for place in text]
    if any(map(names.ends_a_sentence, headings)):
        return False
    others = [
        (cell, cells_at(rest, place)) for place, cell in enumerate(first) if place not in text
    ]
    if others := [(cell, cells) for cell, cells in others if cells and not is_text(cells)]:
        return all(not cell.strip() or is_text([cell]) for cell, _ in others)
    if any(names.naming(headings, code, languages) for code in languages):
        return True
    if all(
        names.may_be_heading(x) and names.HEADING_WORDS.intersection(names.words_of(x))
        for x in headings
    ):
        return True
    sentences = [" " in cell or names.ends_a_sentence(cell) for cell in cells_at(rest, text[0])]
    return all(" " not in x and is_short(x) for x in headings) and nearly_all(sentences)


def plain_label(label: str) -> str:
    return " ".join(names.words_of(label[:200]))
