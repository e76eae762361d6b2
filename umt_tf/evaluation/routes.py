"""Measures whether a direction is better translated directly or through the pivot."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from umt_tf.corpus.held_out import HeldOutSet
from umt_tf.evaluation.metrics import Scorer
from umt_tf.inference.routes import Route
from umt_tf.inference.translator import Translator

_LINES, _FEWEST_LINES = 50, 20


def bridging_sets(dev_sets: Sequence[HeldOutSet], pivot: str) -> list[HeldOutSet]:
    """A few lines of each direction without the pivot that the dev sets have lines for.

    Two languages' lines translate each other where their sets have the same line of the pivot.
    """
    by_pivot_line: dict[str, dict[str, str]] = {}  # for each language
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for dev in dev_sets:
        lines = list(zip(dev.sources, dev.references, strict=True))
        if dev.source == pivot:
            by_pivot_line.setdefault(dev.target, {}).update(lines)
        elif dev.target == pivot:
            by_pivot_line.setdefault(dev.source, {}).update((b, a) for a, b in lines)
        else:
            pairs[dev.source, dev.target] = lines
    for (source, ours), (target, theirs) in itertools.permutations(by_pivot_line.items(), 2):
        pairs.setdefault((source, target), [(ours[x], theirs[x]) for x in ours if x in theirs])
    return list(_sampled(pairs))


def _sampled(pairs: Mapping[tuple[str, str], list[tuple[str, str]]]) -> Iterator[HeldOutSet]:
    for (source, target), lines in pairs.items():
        whole = [pair for pair in lines if all(map(str.strip, pair))]
        if len(whole) >= _FEWEST_LINES:
            sources, references = zip(*whole[:: max(len(whole) // _LINES, 1)][:_LINES], strict=True)
            yield HeldOutSet(source, target, [], list(sources), list(references))


def measure_route(translator: Translator, dev: HeldOutSet, search: Mapping[str, Any]) -> Route:
    scorer = Scorer(dev.references, dev.target)
    direct, through_pivot = (
        scorer.chrf(translator.translate(dev.sources, dev.source, dev.target, route=way, **search))
        for way in ("direct", "pivot")
    )
    return Route(dev.source, dev.target, len(dev.sources), direct, through_pivot)
