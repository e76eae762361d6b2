"""How far a translation can be trusted, judged without a reference.

A model is surest of its blandest sentences, so its own probability is a poor guide. What tells is
whether the translation and its source explain each other.
"""

from collections.abc import Sequence

import numpy as np

from umt_tf.inference.engine import Ids
from umt_tf.inference.text_model import TextModel
from umt_tf.text.overlap import is_copy

# Fitted to sentence chrF on dev sets of Tatoeba and of Bible verses; see docs/translating.md.
_WEIGHTS = {"recovery": 0.23, "reliance": 0.18, "round_trip": 0.93, "length": 0.35}
_BIAS = -0.75


def rate(
    sources: Sequence[str], outputs: Sequence[str], forward: TextModel, backward: TextModel
) -> list[float]:
    """For each sentence, a figure from 0 to 1. `backward` translates the other way."""
    from sacrebleu.metrics import CHRF  # here, so that plain translating starts sooner

    if not sources:
        return []
    read, written = list(map(forward.encode, sources)), list(map(backward.encode, outputs))
    read_pieces, written_pieces = _lengths(read), _lengths(written)
    unprompted = forward.score([[]] * len(written), written)
    returned, chrf = (next(beam).text for beam in backward.search(outputs)), CHRF()
    signs = {
        # How well the translation predicts its source.
        "recovery": np.divide(backward.score(written, read), read_pieces),
        # How much likelier the translation is with its source than with none.
        "reliance": np.subtract(forward.score(read, written), unprompted) / written_pieces,
        "round_trip": np.array(
            [
                chrf.sentence_score(back, [source]).score / 100
                for back, source in zip(returned, sources, strict=True)
            ]
        ),
        # A short translation has left something out.
        "length": np.log(written_pieces / read_pieces),
    }
    evidence = _BIAS + sum(_WEIGHTS[name] * sign for name, sign in signs.items())
    # A copy would pass every one of these checks.
    return [
        0.0 if not output or is_copy(output, source) else figure
        for source, output, figure in zip(sources, outputs, _sigmoid(evidence), strict=True)
    ]


def _lengths(sentences: Sequence[Ids]) -> np.ndarray:
    return np.array([len(ids) + 1 for ids in sentences])


def _sigmoid(values: np.ndarray | float) -> list[float]:
    return (0.5 + 0.5 * np.tanh(np.divide(values, 2))).tolist()
