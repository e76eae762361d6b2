"""Text in, text out. Users, evaluation and offline back-translation all come through here."""

import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from umt_tf.config.codes import language_of
from umt_tf.config.languages import Languages
from umt_tf.config.machine import MachineConfig
from umt_tf.config.search import ROUTE_CHOICES, SearchConfig
from umt_tf.errors import UserError
from umt_tf.inference.document import Document
from umt_tf.inference.engine import Direction, Engine, Ids
from umt_tf.inference.routes import Relay, read_routes
from umt_tf.inference.source_check import SourceCheck, identifier_of
from umt_tf.inference.stored import StoredModel, open_model
from umt_tf.inference.text_model import TextModel, Translation
from umt_tf.method.recipe import Recipe
from umt_tf.system import runtime
from umt_tf.system.chunking import chunked
from umt_tf.text.normalization import Normalizer
from umt_tf.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

CHUNK_LINES = 4096  # sorted together, so that a batch's sentences have one length
LONGEST_SCORED = 1000  # pieces; the model has little more than this many positions


class Translator:
    """Translates between any two languages of a trained model.

    Methods that decode take the decoding flags as keywords: `beam_size`, `length_penalty`,
    `length_ratio`, `length_extra`, `sampling_temperature`, `sampling_seed` and `whole_lines`.
    `route` is `auto`, `direct` or `pivot`. They raise `UserError` for an unknown language or a
    bad value.
    """

    def __init__(
        self,
        engine: Engine,
        recipe: Recipe,
        languages: Languages,
        vocabulary: Vocabulary,
        stored: StoredModel | None = None,
    ) -> None:
        """Only a `stored` model checks its input's language, and knows its best routes."""
        self._stored = stored
        self._identifier = identifier_of(stored) if stored else None
        self._engine = engine
        self._search = recipe.search
        self._max_length = recipe.data.max_length
        self._languages = languages
        self._vocabulary = vocabulary
        self._normalize = Normalizer(recipe.data, vocabulary.serialized)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        stage: str | None = None,
        checkpoint: str = "best",
        precision: str = "float32",
        xla: bool = False,
    ) -> Self:
        """Opens a run, a bundle or a CTranslate2 export.

        For a run, `stage` defaults to the last finished one, and `checkpoint` is `best`, `last`
        or `average`. A CTranslate2 export keeps the precision that it was exported with.
        """
        return cls.from_stored(open_model(Path(path), stage, checkpoint), precision, xla)

    @classmethod
    def from_stored(cls, stored: StoredModel, precision: str, xla: bool = False) -> Self:
        engine = load_engine(stored, MachineConfig(precision).precision, xla)
        recipe = dataclasses.replace(stored.recipe, search=default_search(stored))
        return cls(engine, recipe, stored.languages, stored.vocabulary, stored)

    @property
    def languages(self) -> tuple[str, ...]:
        """The model's language codes."""
        return self._languages.codes

    def translate(
        self, lines: Iterable[str], source: str, target: str, **options: Any
    ) -> list[str]:
        """One translation for each line, in order. Only a blank line gives a blank one.

        Each sentence is translated. Numbers, addresses, placeholders, markup and emoji are kept.
        """
        return list(self.stream(lines, source, target, **options))

    def stream(
        self, lines: Iterable[str], source: str, target: str, **options: Any
    ) -> Iterator[str]:
        """Like `translate`, but reads and yields a few thousand lines at a time."""
        document = self.document(source, target, **options)
        chunks = chunked(_checked(lines), CHUNK_LINES, len)
        return (line.best[0].text for chunk in chunks for line in document.translate(chunk))

    def n_best(
        self, lines: Iterable[str], source: str, target: str, **options: Any
    ) -> list[list[Translation]]:
        """Each line's beam, best first, without the entries that lost a protected item.

        For a line of several sentences, the k-th translation joins the k-th of each, and their
        scores add up.
        """
        document = self.document(source, target, **options)
        return [line.best for line in document.translate(list(_checked(lines)), ranked=True)]

    def with_confidence(
        self, lines: Iterable[str], source: str, target: str, **options: Any
    ) -> list[tuple[str, float]]:
        """Each line's translation, and a figure from 0 to 1 that is higher for better ones."""
        document = self.document(source, target, **options)
        return [
            (line.best[0].text, line.confidence)
            for chunk in chunked(_checked(lines), CHUNK_LINES, len)
            for line in document.translate(chunk, rated=True)
        ]

    def document(
        self, source: str, target: str, route: str = "auto", **options: Any
    ) -> Document | Relay:
        """For a text that arrives in pieces."""
        config = dataclasses.replace(self._search, **options)
        source, target = map(self._languages.resolve, (source, target))
        identifier, pivot = self._identifier, self._languages.pivot
        check = (
            SourceCheck(identifier, source) if identifier and source in identifier.codes else None
        )
        if not self._goes_through_pivot(source, target, route):
            return self._document(source, target, config, check)
        first = self._document(source, pivot, config, check)
        return Relay(first, self._document(pivot, target, config, None))

    def score(
        self, lines: Iterable[str], translations: Iterable[str], source: str, target: str
    ) -> list[float]:
        """The natural log-probability of each translation, given its line."""
        source, target = map(self._languages.resolve, (source, target))
        sources = self.encode(list(_checked(lines)), source)
        targets = self.encode(list(_checked(translations)), target)
        if len(sources) != len(targets):
            raise UserError(f"There are {len(sources)} lines but {len(targets)} translations.")
        if any(len(ids) > LONGEST_SCORED for ids in [*sources, *targets]):
            raise UserError(f"Only sentences of up to {LONGEST_SCORED} pieces can be scored.")
        return self._engine.score(sources, targets, self._direction(source, target))

    def encode(self, lines: Sequence[str], language: str) -> list[list[int]]:
        """The ids that the model reads for each line."""
        return self._vocabulary.encode([self._normalize(line, language) for line in lines])

    def decode(self, ids: Ids, language: str) -> str:
        """The text of `ids`, in the language's own script."""
        return self._normalize.restore(self._vocabulary.decode(ids), language)

    def _goes_through_pivot(self, source: str, target: str, route: str) -> bool:
        if route not in ROUTE_CHOICES:
            raise UserError(f"The route must be one of {', '.join(ROUTE_CHOICES)}.")
        if (pivot := self._languages.pivot) in (source, target):
            return False
        if route != "auto" or not self._stored:
            return route == "pivot"
        for measured in read_routes(self._stored):
            if (measured.source, measured.target) == (source, target):
                if measured.prefers_pivot:
                    log.info("Translating through %s, which measured better.", pivot)
                return measured.prefers_pivot
        log.warning(
            "%s->%s has not been measured, and may never have been trained. It is translated "
            "directly; --route=pivot goes through %s.",
            source,
            target,
            pivot,
        )
        return False

    def _document(
        self, source: str, target: str, config: SearchConfig, check: SourceCheck | None
    ) -> Document:
        forward = self._text_model(source, target, config)
        backward = self._text_model(target, source, SearchConfig(beam_size=1))
        return Document(forward, backward, language_of(source), language_of(target), check)

    def _text_model(self, source: str, target: str, config: SearchConfig) -> TextModel:
        return TextModel(
            self._engine,
            self._direction(source, target),
            config,
            encode=lambda text: self.encode([text], source)[0],
            decode=lambda ids: self.decode(ids, target),
            max_length=self._max_length,
        )

    def _direction(self, source: str, target: str) -> Direction:
        return Direction(self._languages.index(source), self._languages.index(target))


def default_search(stored: StoredModel) -> SearchConfig:
    """A run that is scored on whole lines, as the paper is, must not drop its users' sentences."""
    search = stored.recipe.search
    return dataclasses.replace(search, whole_lines=False) if stored.format == "run" else search


def load_engine(stored: StoredModel, precision: str, xla: bool = False) -> Engine:
    if stored.format == "saved_model":
        raise UserError(f"{stored.path} is a SavedModel. Open it with tf.saved_model.load.")
    if stored.format == "ctranslate2":
        if xla:
            raise UserError("--xla is for runs and bundles, not for a CTranslate2 export.")
        from umt_tf.inference.ctranslate2_engine import CTranslate2Engine

        return CTranslate2Engine(stored)
    runtime.start()
    from umt_tf.inference.assembly import load_transformer
    from umt_tf.inference.tensorflow_engine import TensorFlowEngine

    return TensorFlowEngine(load_transformer(stored), precision.replace("auto", "float32"), xla=xla)


def _checked(lines: Iterable[str]) -> Iterable[str]:
    if isinstance(lines, str):
        raise TypeError("Pass a list of lines, not one string: translate([line], ...).")
    return lines
