"""Reads the formats whose records have named fields: JSON Lines and Parquet."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from umt_tf.corpus.files import TextFile
from umt_tf.corpus.formats.columns import SAMPLE_ROWS, field_columns
from umt_tf.corpus.formats.rows import Row, select
from umt_tf.corpus.lines import Fault, read_lines
from umt_tf.corpus.records import Record
from umt_tf.errors import UserError

_SURROGATE = re.compile("[\ud800-\udfff]")
_BATCH_ROWS = 1000
_MOST_FIELDS = 1000

Numbered = tuple[int, dict[str, Any]]


def read_json_lines(file: TextFile, languages: Sequence[str]) -> Iterator[Record | Fault]:
    def objects() -> Iterator[Numbered | Fault]:
        for number, line in enumerate(read_lines(file), 1):
            if isinstance(line, Fault):
                yield line
            elif line.strip():
                fields = parse_object(line)
                yield (number, fields) if fields else Fault("malformed", f"{file}, line {number}")

    return _read_objects(objects(), file, languages)


def parse_object(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line, strict=False)
    except ValueError, RecursionError:
        return None
    if isinstance(value, str):
        return {"text": value}
    return _flatten(value) if isinstance(value, dict) else None


def read_parquet(file: TextFile, languages: Sequence[str]) -> Iterator[Record | Fault]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise UserError(f"{file} is Parquet, which needs: pip install 'umt-tf[parquet]'") from None

    with file.open() as stream:
        try:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            # Lists, sound and pictures are never the text, and may be most of the file.
            wanted = [
                column.path
                for column in table.schema
                if not column.max_repetition_level
                and (column.physical_type != "BYTE_ARRAY" or column.logical_type.type == "STRING")
            ]
            batches = table.iter_batches(_BATCH_ROWS, columns=wanted)
            rows = (_flatten(row) for batch in batches for row in batch.to_pylist())
            yield from _read_objects(enumerate(rows, 1), file, languages)
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise UserError(f"{file} is not valid Parquet: {error}") from None


def _flatten(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`{"meta": {"url": ...}}` has the field `meta.url`. Those of `translation` are bare."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        key = key.lower()
        if not isinstance(value, dict):
            flat.setdefault(key, value)
        else:
            prefix = "" if key == "translation" else f"{key}."
            for inner, inner_value in value.items():
                flat[prefix + inner.lower()] = inner_value
    return flat


def _read_objects(
    objects: Iterator[Numbered | Fault], file: TextFile, languages: Sequence[str]
) -> Iterator[Record | Fault]:
    head = list(itertools.islice(objects, SAMPLE_ROWS))
    sample = [item[1] for item in head if not isinstance(item, Fault)]
    if not sample:
        return (item for item in itertools.chain(head, objects) if isinstance(item, Fault))
    labels = list(dict.fromkeys(key for fields in sample for key in fields))[:_MOST_FIELDS]
    table = [[_text(fields.get(label)) for label in labels] for fields in sample]
    columns = field_columns(labels, table, languages, file)
    needed = {labels[place] for place in columns.text}

    def rows() -> Iterator[Row | Fault]:
        for item in itertools.chain(head, objects):
            if isinstance(item, Fault):
                yield item
                continue
            number, fields = item
            cells = [_text(fields.get(label)) for label in labels]
            if needed <= fields.keys() and not any(
                _SURROGATE.search(cells[i]) for i in columns.text
            ):
                yield number, cells
            else:
                yield Fault("malformed", f"{file}, line {number}")

    return select(rows(), columns, file, languages)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):  # of paragraphs or sentences
        return "\n".join(item for item in value if isinstance(item, str))
    return str(value) if type(value) in (int, float) else ""
