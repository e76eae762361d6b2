"""How far a translation can be trusted, judged without a reference.

A weak model is surest of its blandest sentences, so its own probability is a poor guide. What tells
more is whether the translation and its source explain each other.
"""

from collections.abc import Sequence

import numpy as np

from umt_tf.inference.engine import Ids
from umt_tf.inference.text_model import TextModel
from umt_tf.text.overlap import is_copy

# Fitted to sentence chrF on dev sets of Tatoeba and of Bible verses; see docs/translating.md.
_WEIGHTS = {"certainty": 2.2, "reliance": 0.14, "recovery": 0.12, "round_trip": 1.29}
_BIAS = -2.55


def rate(
    sources: Sequence[str], outputs: Sequence[str], forward: TextModel, backward: TextModel
) -> list[float]:
    """For each sentence, a figure from 0 to 1. `backward` translates the other way."""
    if not sources:
        return []
    signs = _signs(sources, outputs, forward, backward)
    evidence = _BIAS + np.sum([_WEIGHTS[name] * sign for name, sign in signs.items()], axis=0)
    figures = (1 / (1 + np.exp(-evidence))).tolist()
    # A copy would show every good sign.
    return [
        0.0 if not output or is_copy(output, source) else figure
        for source, output, figure in zip(sources, outputs, figures, strict=True)
    ]


def _signs(
    sources: Sequence[str], outputs: Sequence[str], forward: TextModel, backward: TextModel
) -> dict[str, np.ndarray]:
    from sacrebleu.metrics import CHRF  # here, so that plain translating starts sooner

    read, written = list(map(forward.encode, sources)), list(map(backward.encode, outputs))
    nothing: list[Ids] = [[]] * len(sources)
    likelihood, chrf = _for_each_piece(forward, read, written), CHRF()
    returned = zip(backward.search(outputs), sources, strict=True)
    round_trips = [chrf.sentence_score(next(beam).text, [text]).score for beam, text in returned]
    return {
        # Squared, so that only a model that is nearly sure gets credit for it.
        "certainty": np.exp(likelihood) ** 2,
        # How much likelier the translation is with its source than with none, and the reverse.
        "reliance": likelihood - _for_each_piece(forward, nothing, written),
        "recovery": _for_each_piece(backward, written, read)
        - _for_each_piece(backward, nothing, read),
        "round_trip": np.sqrt(np.divide(round_trips, 100)),
    }


def _for_each_piece(model: TextModel, sources: Sequence[Ids], outputs: Sequence[Ids]) -> np.ndarray:
    """Each output's mean log-probability."""
    return np.divide(model.score(sources, outputs), [len(ids) + 1 for ids in outputs])
