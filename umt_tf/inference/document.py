"""Translates the lines of one text, chunk after chunk."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from umt_tf.inference.faithful import translate_sentences
from umt_tf.inference.text_model import TextModel, Translation
from umt_tf.text import capitals, layout, sentences
from umt_tf.text.layout import Part, Sentence

Beam = list[Translation]


class TranslatedLine(NamedTuple):
    best: Beam
    is_long: bool  # longer than the model's training lines


class Document:
    """`source` and `target` are bare language codes."""

    def __init__(self, model: TextModel, source: str, target: str) -> None:
        self._model, self._source, self._target = model, source, target
        self._blocks = layout.Blocks()

    @property
    def is_in_code(self) -> bool:
        """Whether a block of code was opened and not closed."""
        return bool(self._blocks.open_fence)

    def translate(self, lines: Sequence[str], ranked: bool = False) -> list[TranslatedLine]:
        """The next lines' best translations or, if `ranked`, their beams with their scores."""
        self._model.begin_chunk()
        whole = self._model.whole_lines
        parted = list(map(self._keep_whole if whole else self._take_apart, lines))
        inputs = [part for parts in parted for part in parts if isinstance(part, Sentence)]
        beams = iter((self._as_they_are if whole else self._faithfully)(inputs, ranked))
        return [TranslatedLine(_assemble(parts, beams), self._is_long(parts)) for parts in parted]

    def _keep_whole(self, line: str) -> list[Part]:
        texts = [line]
        if not self._model.fits(line):
            split = sentences.split_sentences(line, self._source)
            texts = [
                part for each in split for part in sentences.cut_to_fit(each, self._model.fits)
            ]
        return [Sentence(text) for text in texts if self._model.encode(text)]

    def _as_they_are(self, inputs: Sequence[Sentence], ranked: bool) -> list[Beam]:
        beams = self._model.search([sentence.text for sentence in inputs], scored=ranked)
        return [list(itertools.islice(beam, None if ranked else 1)) for beam in beams]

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
        return self._respell(text).replace(layout.SLOT, "20")

    def _respell(self, text: str) -> str:
        return capitals.respell(text, self._source, self._model.encode)

    def _faithfully(self, inputs: Sequence[Sentence], ranked: bool) -> list[Beam]:
        def finish(source: Sentence, translation: Sentence) -> str:
            if capitals.is_in_capitals(source.text):
                translation = layout.rewritten(translation, self._to_capitals)
            return layout.as_written(translation)

        respelt = [layout.rewritten(sentence, self._respell) for sentence in inputs]
        beams = translate_sentences(self._model, respelt, ranked)
        return [
            [each.found._replace(text=finish(source, each.sentence)) for each in beam]
            or [_copy(layout.as_written(source))]  # better untranslated than gone
            for source, beam in zip(inputs, beams, strict=True)
        ]

    def _to_capitals(self, text: str) -> str:
        return capitals.to_capitals(text, self._target)

    def _is_long(self, parts: Sequence[Part]) -> bool:
        texts = [part.text for part in parts if isinstance(part, Sentence)]
        pieces = (len(self._model.encode(self._much_as_shown(text))) for text in texts)
        return len(texts) > 1 and sum(pieces) > self._model.max_length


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
