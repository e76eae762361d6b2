"""Warns when the input does not look like the language that it is said to be in."""

import logging
from collections.abc import Iterable
from itertools import islice

import numpy as np

from umt_tf.config.corpora import parse_data
from umt_tf.errors import UserError
from umt_tf.inference.engine import Ids
from umt_tf.inference.stored import StoredModel
from umt_tf.run.layout import RunLayout
from umt_tf.text.identification import PieceIdentifier, commonest

log = logging.getLogger(__name__)

PIECE_COUNTS = "piece_counts.npy"  # in an export

_MOST_SENTENCES = 200
_FEWEST_PIECES = 100  # a short text may be strange only for its names
# Nats for each piece. Another domain of the right language was measured at up to 1.0.
_STRANGE = 1.2


class SourceCheck:
    """It looks at the start of one text, and warns at most once."""

    def __init__(self, identifier: PieceIdentifier, language: str) -> None:
        self._identifier, self._language = identifier, language
        self._seen: list[Ids] = []
        self._has_warned = False

    def see(self, sentences: Iterable[Ids]) -> None:
        room = 0 if self._has_warned else _MOST_SENTENCES - len(self._seen)
        if new := list(islice(sentences, room)):
            self._seen += new
            if doubt := self._doubt():
                self._has_warned = True
                log.warning("The input %s. Check the source language (--from).", doubt)

    def _doubt(self) -> str | None:
        rival, share = commonest(self._identifier.rivals(self._seen, self._language))
        pieces = [piece for ids in self._seen for piece in ids]

        def is_strange_in(language: str) -> bool:
            return self._identifier.surprise(pieces, language) > _STRANGE

        rival = rival if share > 0.5 else None
        # Some language wins even where the text is in none of the model's.
        if rival and not is_strange_in(rival):
            return f"looks more like {rival} than like {self._language}"
        if rival or (len(pieces) >= _FEWEST_PIECES and is_strange_in(self._language)):
            return f"does not look like the {self._language} that the model was trained on"
        return None


def piece_counts(stored: StoredModel) -> np.ndarray | None:
    """[the model's languages, pieces]. The exports of 0.1.0 have none."""
    is_run, codes = stored.format == "run", stored.languages.codes
    path = RunLayout(stored.path).piece_counts if is_run else stored.path / PIECE_COUNTS
    if not path.exists():
        return None
    # A run that went on from another model has no text in some of its languages.
    rows = parse_data(stored.recipe.data).languages.codes if is_run else codes
    try:
        found = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None
    if found.shape != (len(rows), len(stored.vocabulary)) or found.dtype.kind not in "iuf":
        raise UserError(f"{path} does not fit this model's languages and vocabulary.")
    counts = np.zeros([len(codes), found.shape[1]], found.dtype)
    counts[list(map(codes.index, rows))] = found
    return counts


def identifier_of(stored: StoredModel) -> PieceIdentifier | None:
    if (counts := piece_counts(stored)) is None:
        return None
    rows = np.flatnonzero(counts.any(axis=1))
    return PieceIdentifier([stored.languages.codes[row] for row in rows], counts[rows])
