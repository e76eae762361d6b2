"""Cuts a batch into the parts that a device takes at once, and gives each its sizes.

This runs on the host before the step, so that the step never has to count its own tokens.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from umt_tf.model.shapes import FEW, TIGHT

_CELLS_TO_A_TOKEN = 2  # under XLA. Rows are sorted, so most of them are more than half full.


class MicroBatch(NamedTuple):
    """Rows `first` to `stop` of one replica's share of a term, and the sizes to pad them to."""

    term: Any
    first: Any
    stop: Any
    rows: Any
    source_length: Any
    source_tokens: Any
    target_length: Any
    target_tokens: Any


class Plan(NamedTuple):
    micro_batches: Any  # a row for each `MicroBatch`, replica after replica
    firsts: Any  # [replicas + 1]: where each replica's rows begin
    term_tokens: Any  # [terms]: real target tokens, over all replicas


@dataclass(frozen=True)
class Cutter:
    most_tokens: int  # source plus target
    lanes: int  # micro-batches that run side by side
    xla: bool

    def plan(self, source: np.ndarray, target: np.ndarray, replicas: int) -> Plan:
        """For ids [terms, rows, length]. Replica r takes every `replicas`-th row from r on."""
        lengths = np.stack([np.count_nonzero(ids, axis=2) for ids in (source, target)], axis=1)
        cut = self._boxes if self.xla else self._equal_parts
        shares = [list(cut(lengths[..., replica::replicas])) for replica in range(replicas)]
        return Plan(
            np.array([part for share in shares for part in share], np.int32),
            np.cumsum([0, *map(len, shares)], dtype=np.int32),
            lengths[:, 1].sum(axis=1).astype(np.float32),
        )

    def _equal_parts(self, lengths: np.ndarray) -> Iterator[MicroBatch]:
        """`lengths` are [terms, source and target, rows]."""
        tokens = lengths.sum(axis=(0, 1))
        needed = -(-tokens.sum() // self.most_tokens)
        needed = -(-needed // self.lanes) * self.lanes  # so that no lane idles at the end
        parts = max(-(-needed // len(lengths)), 1)
        marks = np.arange(parts + 1) * tokens.sum() // parts
        bounds = np.unique(np.searchsorted(np.cumsum(tokens), marks, side="right")).tolist()
        for term, (first, stop) in itertools.product(
            range(len(lengths)), itertools.pairwise(bounds)
        ):
            source, target = (
                (TIGHT.length(side.max()), TIGHT.tokens(side.sum()))
                for side in lengths[term, :, first:stop]
            )
            yield MicroBatch(term, first, stop, stop - first, *source, *target)

    def _boxes(self, lengths: np.ndarray) -> Iterator[MicroBatch]:
        """Fills boxes of a few sizes, each with as many rows as it holds."""
        room = FEW.tokens(self.most_tokens // 4)  # the most that is within half of the limit
        for term, sides in enumerate(lengths):
            first, widths = 0, np.array([FEW.length(longest) for longest in sides.max(axis=0)])
            while first < len(widths):
                width = np.maximum.accumulate(widths[first:])
                cells = width * np.arange(1, len(width) + 1)
                tokens = np.cumsum(sides[:, first:], axis=1)
                fits = (tokens.max(axis=0) < room) & (cells <= _CELLS_TO_A_TOKEN * room)
                last = max(int(fits.sum()), 1) - 1
                source, target = map(FEW.tokens, tokens[:, last])
                source = max(source, FEW.tokens((cells[last] - 1) // _CELLS_TO_A_TOKEN))
                length, rows = width[last], _CELLS_TO_A_TOKEN * max(source, target) // width[last]
                yield MicroBatch(
                    term, first, first + last + 1, rows, length, source, length, target
                )
                first += last + 1
