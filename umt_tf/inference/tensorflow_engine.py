"""Runs the Keras model: sorts sentences into batches and decodes them on every device."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from umt_tf.config.search import SearchConfig
from umt_tf.errors import UserError
from umt_tf.inference.engine import Direction, Hypothesis, Ids
from umt_tf.model.compiling import compiled
from umt_tf.model.forward import LanguagePair
from umt_tf.model.packing import Rows
from umt_tf.model.shapes import FEW, TIGHT
from umt_tf.model.transformer import Transformer
from umt_tf.search.beam import IMPOSSIBLE
from umt_tf.search.searcher import Searcher
from umt_tf.system import runtime
from umt_tf.text.special import EOS, NEVER_GENERATED

_ROWS = Rows(tf.TensorSpec([None, None], tf.int64), tf.TensorSpec([], tf.int32))
_DIRECTION = tf.TensorSpec([2], tf.int32)
_DRAWS = tf.TensorSpec([None, None], tf.float32)
_MOST_HYPOTHESES = {"CPU": 256, "GPU": 1024}
_TOKENS_TO_A_HYPOTHESIS = 32  # on average; batches of longer sentences have fewer rows
_FEWEST_ROWS = 8  # not worth a lane of their own


class TensorFlowEngine:
    def __init__(
        self,
        model: Transformer,
        precision: str,
        strategy: tf.distribute.Strategy | None = None,
        banned: Sequence[int] = NEVER_GENERATED,
        xla: bool = False,
    ) -> None:
        if xla:
            model.encoder.check_compiles()
        self._model, self._precision, self._banned, self._xla = model, precision, banned, xla
        kind = "GPU" if tf.config.get_visible_devices("GPU") else "CPU"
        devices = list(strategy.extended.worker_devices) if strategy else [f"{kind}:0"]
        self._scope = strategy.scope if strategy else contextlib.nullcontext
        self._lanes = devices * runtime.lanes(len(devices))
        self._most_hypotheses = _MOST_HYPOTHESES[kind]
        self._pool = ThreadPoolExecutor(len(self._lanes))
        self._graphs: dict[tuple[SearchConfig | None, str], Any] = {}

    def search(
        self, sources: Sequence[Ids], direction: Direction, config: SearchConfig
    ) -> list[list[Hypothesis]]:
        def search(rows: Sequence[Ids], device: str) -> list[list[Hypothesis]]:
            source = padded(rows, self._xla)
            draws = _draws(rows, source, config)
            ids, scores = self._graphs[config, device](source, tf.constant(direction), draws)
            ids, scores = ids.numpy()[: len(rows)], scores.numpy()[: len(rows)]
            ends = np.argmax(ids == EOS, axis=2)
            beams = zip(
                ids[..., : ends.max()].tolist(), ends.tolist(), scores.tolist(), strict=True
            )
            return [
                [
                    Hypothesis(row[:end], None if math.isnan(score) else score)
                    for row, end, score in zip(*beam, strict=True)
                    if not score < IMPOSSIBLE / 2
                ]
                for beam in beams
            ]

        def graph(source: Rows, direction: tf.Tensor, draws: tf.Tensor) -> Any:
            return search_graph(self._searcher(direction), source, config, draws)

        self._model.encoder.expect(sources, direction.source, self._precision)
        self._trace(config, graph, [_ROWS, _DIRECTION, _DRAWS])
        beam = 1 if config.sampling_temperature else config.beam_size
        return self._in_batches(search, sources, list(map(len, sources)), beam)

    def score(
        self, sources: Sequence[Ids], targets: Sequence[Ids], direction: Direction
    ) -> list[float]:
        def score(pairs: Sequence[tuple[Ids, Ids]], device: str) -> list[float]:
            source, target = (padded(side, self._xla) for side in zip(*pairs, strict=True))
            scores = self._graphs[None, device](source, target, tf.constant(direction))
            return scores.numpy()[: len(pairs)].tolist()

        def graph(source: Rows, target: Rows, direction: tf.Tensor) -> tf.Tensor:
            return self._searcher(direction).score(source, target)

        self._trace(None, graph, [_ROWS, _ROWS, _DIRECTION])
        pairs = list(zip(sources, targets, strict=True))
        # Scoring holds the logits of every position at once, so it takes smaller batches.
        return self._in_batches(score, pairs, [max(map(len, pair)) for pair in pairs], 8)

    def _searcher(self, direction: tf.Tensor) -> Searcher:
        languages = LanguagePair(*tf.unstack(direction))
        return Searcher(self._model, languages, self._precision, self._banned, self._xla)

    def _trace(self, key: SearchConfig | None, graph: Callable[..., Any], specs: list[Any]) -> None:
        def on_device(device: str, *arguments: Any) -> Any:
            with tf.device(device):
                return compiled(graph, self._xla)(*arguments)

        for device in self._lanes:
            if (key, device) not in self._graphs:
                function = tf.function(functools.partial(on_device, device), autograph=False)
                with self._scope():  # outside it, every device would read the first one's weights
                    self._graphs[key, device] = function.get_concrete_function(*specs)

    def _in_batches(
        self,
        work: Callable[[Sequence[Any], str], list[Any]],
        items: Sequence[Any],
        lengths: Sequence[int],
        beam: int,
    ) -> list[Any]:
        """Longest first, so that the lanes end together."""
        order = np.argsort(lengths, kind="stable")[::-1].tolist()
        lanes = len(self._lanes)
        most_rows = min(self._most_hypotheses // beam, max(-(-len(items) // lanes), _FEWEST_ROWS))
        most_tokens = self._most_hypotheses * _TOKENS_TO_A_HYPOTHESIS // beam
        batches, start = [], 0
        while start < len(order):
            longest = lengths[order[start]] + 1
            width = FEW.length(longest) if self._xla else longest
            rows = max(1, min(most_rows, most_tokens // width))
            batches.append(order[start : start + rows])
            start += rows

        def run(number: int) -> list[Any]:
            return work([items[index] for index in batches[number]], self._lanes[number % lanes])

        results: list[Any] = [None] * len(items)
        try:
            for batch, outputs in zip(
                batches, self._pool.map(run, range(len(batches))), strict=True
            ):
                for index, output in zip(batch, outputs, strict=True):
                    results[index] = output
        except tf.errors.ResourceExhaustedError:
            raise UserError("The device ran out of memory. Lower --beam_size.") from None
        return results


def search_graph(
    searcher: Searcher, source: Rows, config: SearchConfig, draws: tf.Tensor | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Ids [sentences, beam, length] and their log-probabilities, NaN where none is computed."""
    if config.beam_size > 1 and not config.sampling_temperature:
        return searcher.beam(source, config.limit, config.beam_size, config.length_penalty)
    ids = searcher.greedy(source, config.limit, config.sampling_temperature, draws)
    return ids[:, None], tf.fill([tf.shape(ids)[0], 1], np.nan)


def padded(sentences: Sequence[Ids], xla: bool) -> Rows:
    """With EOS. For XLA, the grid's shape alone decides the number of tokens."""
    shapes, lengths = FEW if xla else TIGHT, [len(ids) + 1 for ids in sentences]
    matrix = np.zeros([shapes.rows(len(sentences)), shapes.length(max(lengths))], np.int64)
    for row, ids in zip(matrix, sentences, strict=False):
        row[: len(ids)], row[len(ids)] = ids, EOS
    tokens = matrix.size if xla else shapes.tokens(sum(lengths))
    return Rows(tf.constant(matrix), tf.constant(tokens))


def _draws(sentences: Sequence[Ids], source: Rows, config: SearchConfig) -> np.ndarray:
    """Each sentence seeds its own, so that its sample does not depend on its place in a batch."""
    if not config.sampling_temperature:
        return np.zeros([0, 0], np.float32)
    rows, length = source.ids.shape
    draws = np.zeros([rows, config.limit.apply(length)], np.float32)
    for row, ids in zip(draws, sentences, strict=False):
        row[:] = np.random.default_rng([config.sampling_seed, *ids, EOS]).random(len(row))
    return draws
