"""Splits bytes into lines at LF only, so that a stray CR or U+2028 never shifts a corpus."""

import codecs
from collections.abc import Iterator
from typing import IO, NamedTuple

from umt_tf.corpus.files import TextFile
from umt_tf.errors import UserError

MAX_LINE_BYTES = 1 << 20


class Fault(NamedTuple):
    """Stands in for a record that cannot be used. Training counts it; anything else stops."""

    reason: str
    place: str

    def as_error(self) -> UserError:
        return UserError(f"{self.place}: {_CAUSES[self.reason]}.")


_CAUSES = {
    "undecodable": "the text is not UTF-8. Save the file as UTF-8",
    "oversized": f"the line has more than {MAX_LINE_BYTES:,} bytes",
    "malformed": "it is not a table's row, or a JSON object on one line, with the fields expected",
    "other_languages": "the unit lacks a language that the flag names",
}


def read_lines(file: TextFile) -> Iterator[str | Fault]:
    with file.open() as stream:
        yield from stream_lines(stream, str(file))


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str | Fault]:
    """Each line without its ending. An oversized line is never held in memory."""
    number = 0
    while line := stream.readline(MAX_LINE_BYTES + 1):
        number += 1
        if number == 1:
            _check_first_line(line, name)
        if len(line) > MAX_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_LINE_BYTES)
            yield Fault("oversized", f"{name}, line {number}")
            continue
        try:
            # Files joined with `cat` have a byte-order mark on later lines too.
            yield line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n").decode()
        except UnicodeDecodeError:
            yield Fault("undecodable", f"{name}, line {number}")


def strict[Item](items: Iterator[Item | Fault]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Fault):
            raise item.as_error()
        yield item


def _check_first_line(line: bytes, name: str) -> None:
    # UTF-16 without a mark is valid UTF-8, so decoding alone would let it through.
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or line.count(0) > len(line) / 4:
        advice = "Save the file as UTF-8."
        if b"\t" in line:
            advice = 'Excel saves "Unicode Text" so; choose "CSV UTF-8" or a workbook (.xlsx).'
        raise UserError(f"{name}, line 1: the text is UTF-16, not UTF-8. {advice}")
    if not line.endswith(b"\n") and line.count(b"\r") > 1:
        raise UserError(f"{name}, line 1: lines end in CR alone. Save the file with LF or CRLF.")
