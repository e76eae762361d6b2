"""Translates the lines of one text, chunk after chunk."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from umt_tf.inference import confidence
from umt_tf.inference.engine import Ids
from umt_tf.inference.faithful import translate_sentences
from umt_tf.inference.source_check import SourceCheck
from umt_tf.inference.text_model import TextModel, Translation
from umt_tf.text import capitals, layout, sentences
from umt_tf.text.layout import Part, Sentence

Beam = list[Translation]


class TranslatedLine(NamedTuple):
    best: Beam
    is_long: bool  # longer than the model's training lines
    confidence: float  # 1 unless the line was rated


class _Outcome(NamedTuple):
    """Of one sentence."""

    beam: Beam
    read: str  # without its items and in ordinary spelling, much as the model saw it
    written: str  # the best translation, likewise


class Document:
    """`source` and `target` are bare language codes. `backward` translates the other way."""

    def __init__(
        self,
        model: TextModel,
        backward: TextModel,
        source: str,
        target: str,
        check: SourceCheck | None,
    ) -> None:
        self._model, self._backward, self._check = model, backward, check
        self._source, self._target = source, target
        self._blocks = layout.Blocks()

    @property
    def is_in_code(self) -> bool:
        """Whether a block of code was opened and not closed."""
        return bool(self._blocks.open_fence)

    def translate(
        self, lines: Sequence[str], ranked: bool = False, rated: bool = False
    ) -> list[TranslatedLine]:
        """The next lines' best translations or, if `ranked`, their beams with their scores."""
        self._model.begin_chunk()
        self._backward.begin_chunk()
        whole = self._model.whole_lines
        parted = list(map(self._keep_whole if whole else self._take_apart, lines))
        if self._check:
            self._check.see(self._evidence(lines, parted))
        inputs = [part for parts in parted for part in parts if isinstance(part, Sentence)]
        outcomes = (self._as_they_are if whole else self._faithfully)(inputs, ranked)
        beams = (outcome.beam for outcome in outcomes)
        figures = self._rate(lines, parted, outcomes) if rated else [1.0] * len(lines)
        return [
            TranslatedLine(_assemble(parts, beams), self._is_long(parts), figure)
            for parts, figure in zip(parted, figures, strict=True)
        ]

    def _evidence(self, lines: Sequence[str], parted: Sequence[list[Part]]) -> Iterator[Ids]:
        """What shows the input's language: not its markup, but certainly an unknown script."""
        for line, parts in zip(lines, parted, strict=True):
            texts = [line] if self._is_foreign(line) else map(self._much_as_shown, _texts(parts))
            yield from map(self._model.encode, texts)

    def _is_foreign(self, line: str) -> bool:
        unreadable = self._model.unreadable(line)
        return 2 * sum(letter in unreadable for letter in line) > sum(map(str.isalpha, line))

    def _rate(
        self, lines: Sequence[str], parted: Sequence[list[Part]], outcomes: Sequence[_Outcome]
    ) -> list[float]:
        """A line has the mean of its sentences, by their lengths, and 1 if it has no words."""
        read, written = [o.read for o in outcomes], [o.written for o in outcomes]
        rated = iter(confidence.rate(read, written, self._model, self._backward))
        figures = []
        for line, parts in zip(lines, parted, strict=True):
            sizes = list(map(len, _texts(parts)))
            mean = sum(size * next(rated) for size in sizes) / sum(sizes) if sizes else 1.0
            figures.append(0.0 if self._is_foreign(line) else mean)
        return figures

    def _keep_whole(self, line: str) -> list[Part]:
        texts = [line]
        if not self._model.fits(line):
            split = sentences.split_sentences(line, self._source)
            texts = [
                part for each in split for part in sentences.cut_to_fit(each, self._model.fits)
            ]
        return [Sentence(text) for text in texts if self._model.encode(text)]

    def _as_they_are(self, inputs: Sequence[Sentence], ranked: bool) -> list[_Outcome]:
        texts = [sentence.text for sentence in inputs]
        found = self._model.search(texts, scored=ranked)
        beams = (list(itertools.islice(beam, None if ranked else 1)) for beam in found)
        return [_Outcome(b, text, b[0].text) for text, b in zip(texts, beams, strict=True)]

    def _take_apart(self, line: str) -> list[Part]:
        line = layout.on_one_line(line.rstrip("\r\n"))
        is_copied = self._blocks.is_copied(line)
        if layout.is_blank(line):
            return []
        if is_copied:
            return [line]
        return layout.take_apart(line, self._source, self._fits, self._model.unreadable(line))

    def _fits(self, text: str) -> bool:
        return self._model.fits(self._much_as_shown(text))

    def _much_as_shown(self, text: str) -> str:
        return _filled(self._respell(text))

    def _respell(self, text: str) -> str:
        return capitals.respell(text, self._source, self._model.encode)

    def _faithfully(self, inputs: Sequence[Sentence], ranked: bool) -> list[_Outcome]:
        def finish(source: Sentence, translation: Sentence) -> str:
            if capitals.is_in_capitals(source.text):
                translation = layout.rewritten(translation, self._to_capitals)
            return layout.as_written(translation)

        respelt = [layout.rewritten(sentence, self._respell) for sentence in inputs]
        beams = translate_sentences(self._model, respelt, ranked)
        return [
            _Outcome(
                [each.found._replace(text=finish(source, each.sentence)) for each in beam]
                or [_copy(layout.as_written(source))],  # better untranslated than gone
                _filled(shown.text),
                _filled(beam[0].sentence.text) if beam else "",
            )
            for source, shown, beam in zip(inputs, respelt, beams, strict=True)
        ]

    def _to_capitals(self, text: str) -> str:
        return capitals.to_capitals(text, self._target)

    def _is_long(self, parts: Sequence[Part]) -> bool:
        texts = _texts(parts)
        pieces = (len(self._model.encode(self._much_as_shown(text))) for text in texts)
        return len(texts) > 1 and sum(pieces) > self._model.max_length


def _texts(parts: Sequence[Part]) -> list[str]:
    return [part.text for part in parts if isinstance(part, Sentence)]


def _filled(text: str) -> str:
    """With a short number for each item."""
    return text.replace(layout.SLOT, "20").replace(layout.GAP, " ")


def _assemble(parts: Sequence[Part], beams: Iterator[Beam]) -> Beam:
    """Joins the k-th translation of each sentence. A shorter beam repeats its last."""
    own = [[_copy(part)] if isinstance(part, str) else next(beams) for part in parts]
    if len(own) < 2:
        return own[0] if own else [_copy("")]
    assembled = []
    for rank in range(max(map(len, own))):
        chosen = [beam[min(rank, len(beam) - 1)] for beam in own]
        text = _join(parts, [each.text for each in chosen])
        total, score = (sum(each.log_probability for each in chosen), sum(e.score for e in chosen))
        assembled.append(Translation(text, total, score))
    return assembled


def _join(parts: Sequence[Part], texts: Sequence[str]) -> str:
    """Between two sentences, the target's script decides whether a space belongs."""
    joined: list[str] = []
    for is_copied, run in itertools.groupby(
        zip(parts, texts, strict=True), lambda pair: isinstance(pair[0], str)
    ):
        joined.append(("".join if is_copied else sentences.join)([text for _, text in run]))
    return "".join(joined)


def _copy(text: str) -> Translation:
    return Translation(text, 0.0, 0.0)
