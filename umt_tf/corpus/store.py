"""Encoded text, in memory and on disk.

A store is a folder of `ids.bin`, `offsets.bin` and `store.json`. Sentences lie end to end
without EOS, the sides of an example one after the other. It is memory-mapped, so opening it
costs the same at any size.
"""

import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from umt_tf.corpus.mapped import MappedArray
from umt_tf.errors import UserError
from umt_tf.system.atomic import written_aside
from umt_tf.text.special import EOS, PAD

_OFFSET = np.dtype("<i8")


@dataclass(frozen=True)
class EncodedText:
    """A chunk of examples in memory."""

    ids: np.ndarray
    lengths: np.ndarray  # [examples, sides]

    @classmethod
    def of(cls, examples: Sequence[Sequence[Sequence[int]]], sides: int) -> Self:
        sentences = [sentence for example in examples for sentence in example]
        lengths = np.fromiter(map(len, sentences), np.int32, len(sentences))
        ids = np.fromiter(itertools.chain.from_iterable(sentences), np.int32, lengths.sum())
        return cls(ids, lengths.reshape(-1, sides))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(arrays["ids"], arrays["lengths"])

    def save(self, path: Path, **extras: np.ndarray) -> None:
        ids = self.ids.astype(np.min_scalar_type(self.ids.max(initial=0)))
        with written_aside(path) as spare, spare.open("wb") as file:
            np.savez(file, allow_pickle=False, ids=ids, lengths=self.lengths, **extras)

    def __len__(self) -> int:
        return len(self.lengths)

    def where(self, keep: np.ndarray) -> EncodedText:
        return EncodedText(self.ids[np.repeat(keep, self.lengths.sum(axis=1))], self.lengths[keep])

    def with_usable_source(self, max_length: int) -> EncodedText:
        """A generated first side may be empty or too long."""
        lengths = self.lengths[:, 0]
        return self.where((lengths > 0) & (lengths <= max_length))


def write_store(
    folder: Path, languages: Sequence[str], vocab_size: int, chunks: Iterable[EncodedText]
) -> None:
    dtype = np.dtype("<u2" if vocab_size <= 2**16 else "<u4")
    size = pieces = 0
    with written_aside(folder) as spare:
        spare.mkdir()
        with (spare / "ids.bin").open("wb") as ids, (spare / "offsets.bin").open("wb") as offsets:
            offsets.write(np.zeros(1, _OFFSET).tobytes())
            for chunk in chunks:
                ids.write(chunk.ids.astype(dtype).tobytes())
                offsets.write((pieces + np.cumsum(chunk.lengths, dtype=_OFFSET)).tobytes())
                size, pieces = size + len(chunk), pieces + len(chunk.ids)
        description = {"languages": languages, "size": size, "pieces": pieces, "dtype": dtype.str}
        (spare / "store.json").write_text(json.dumps(description))


class Store:
    def __init__(self, folder: Path) -> None:
        try:
            description = json.loads((folder / "store.json").read_text())
            self.languages: tuple[str, ...] = tuple(description["languages"])
            self.size: int = description["size"]
            self.pieces: int = description["pieces"]
            sentences = self.size * len(self.languages)
            dtype = {"<u2": np.uint16, "<u4": np.uint32}[description["dtype"]]
            self._offsets = MappedArray(folder / "offsets.bin", _OFFSET, sentences + 1)
            self._ids = MappedArray(folder / "ids.bin", np.dtype(dtype), self.pieces)
        except (OSError, ValueError, KeyError) as error:
            raise UserError(f"The encoded corpus {folder} is missing or damaged: {error}") from None

    def __len__(self) -> int:
        return self.size

    def lengths(self, rows: np.ndarray, side: int | np.ndarray) -> np.ndarray:
        starts, ends = self._bounds(rows, side)
        return ends - starts

    def sentences(self, rows: Iterable[int], side: int = 0) -> list[list[int]]:
        starts, ends = self._bounds(np.fromiter(rows, np.int64), side)
        self._ids.announce(starts, ends)
        ids = self._ids.values
        return [ids[a:b].tolist() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]

    def padded(self, rows: np.ndarray, side: int | np.ndarray) -> np.ndarray:
        """[rows, longest + 1]: each sentence with its EOS, then PAD."""
        starts, ends = self._bounds(rows, side)
        self._ids.announce(starts, ends)
        lengths = (ends - starts)[:, None]
        position = np.arange(lengths.max(initial=0) + 1)
        inside = position < lengths
        matrix = np.where(position == lengths, EOS, PAD).astype(np.int32)
        matrix[inside] = self._ids.values[(starts[:, None] + position)[inside]]
        return matrix

    def _bounds(self, rows: np.ndarray, side: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where those sentences start and end among the ids."""
        sentences = rows.astype(np.int64) * len(self.languages) + side
        self._offsets.announce(sentences, sentences + 2)
        return self._offsets.values[sentences], self._offsets.values[sentences + 1]
