"""Builds a run's `bridge/`: a word list for each related pair, and the text rewritten with it."""

import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from umt_tf.bridge.dictionary import check_direction, read_dictionary
from umt_tf.bridge.sample import Sample
from umt_tf.config.bridge import BridgeConfig
from umt_tf.config.codes import find_code
from umt_tf.config.corpora import CorpusSpec, DataSpec, parse_data, parse_directions
from umt_tf.corpus.shuffling import shuffled_rows
from umt_tf.corpus.store import EncodedText, Store, write_store
from umt_tf.errors import UserError
from umt_tf.method.recipe import Recipe
from umt_tf.pretrained.source import find_encoder
from umt_tf.run.encoder_record import Rewriting
from umt_tf.run.folder import RunFolder
from umt_tf.system.atomic import write_json, written_aside
from umt_tf.text.normalization import Normalizer
from umt_tf.text.words import WordList, phrase_key

if TYPE_CHECKING:
    from umt_tf.bridge.induction import Likeness

log = logging.getLogger(__name__)

_CHUNK_LINES = 10_000
_LINES_FOR_CHECKS = 10_000


def bridged_stores(run: RunFolder) -> list[Store]:
    return [Store(path.parent) for path in sorted(run.bridge.glob("*/store.json"))]


def check_bridge(config: BridgeConfig, spec: DataSpec) -> dict[tuple[str, ...], CorpusSpec | None]:
    """The (auxiliary, target) pairs to bridge, each with the user's dictionary if there is one."""
    languages = spec.languages
    paired = {c.languages[1] for c in spec.corpora if len(c.languages) == 2} - {*languages.targets}
    related = [(aux, t) for t, auxes in languages.related.items() for aux in auxes if aux in paired]
    if config.lexical_bridge and not related:
        raise UserError("--lexical_bridge needs --related=TARGET:AUX and --parallel text for AUX.")
    pairs: dict[tuple[str, ...], CorpusSpec | None] = {}
    if config.lexical_bridge:
        pairs = dict.fromkeys(related)
    for dictionary in parse_directions("dictionary", (), config.dictionary, languages.codes):
        auxiliary, target = dictionary.languages
        if auxiliary not in paired or target not in languages.targets:
            raise UserError(
                f"--dictionary={dictionary.name} must lead from a language with --parallel text "
                "to one of --targets."
            )
        pairs[dictionary.languages] = dictionary
    return pairs


def check_read_as(recipe: Recipe, spec: DataSpec) -> dict[str, str]:
    """The relative that each target is read as."""
    if recipe.bridge.read_as and not recipe.model.encoder:
        raise UserError("--read_as needs --encoder. Without one, use --lexical_bridge.")
    languages, relatives = spec.languages, {}
    for value in recipe.bridge.read_as:
        target, relative = (find_code(code, languages.codes) for code in value.partition(":")[::2])
        if not (target in languages.targets and relative and relative != target):
            raise UserError(
                f"--read_as={value} must be TARGET:RELATIVE, for one of --targets and another of "
                f"{', '.join(languages.codes)}."
            )
        relatives[target] = relative
    return relatives


def build_bridge(run: RunFolder, recipe: Recipe, data_dir: Path) -> None:
    spec = parse_data(recipe.data)
    pairs, relatives = check_bridge(recipe.bridge, spec), check_read_as(recipe, spec)
    if not (pairs or relatives) or run.bridge.exists():
        return
    builder = _Builder(run, recipe)
    given = {pair: builder.read_dictionary(file, data_dir) for pair, file in pairs.items() if file}
    with written_aside(run.bridge) as folder:
        folder.mkdir()
        word_lists: dict[tuple[str, ...], WordList] = {}
        for auxiliary, target in pairs:
            induced = (
                builder.induce(auxiliary, target, folder) if recipe.bridge.lexical_bridge else {}
            )
            if words := induced | given.get((auxiliary, target), {}):
                word_lists[auxiliary, target] = WordList(words)
        for target in dict.fromkeys(target for _, target in word_lists):
            lists = {aux: words for (aux, into), words in word_lists.items() if into == target}
            builder.write_pairs(lists, target, folder)
        for pair, entries in given.items():
            _report_use("-".join(pair), entries, word_lists[pair])
        if relatives:
            rewritings = {
                target: dataclasses.asdict(Rewriting(relative, words))
                for target, relative in relatives.items()
                if (words := builder.induce(target, relative, folder))
            }
            write_json(folder / run.read_as.name, rewritings)


def _report_use(name: str, entries: Mapping[str, str], word_list: WordList) -> None:
    used = sum(phrase_key(source) in word_list.used for source in entries)
    if not used:
        raise UserError(
            f"--dictionary={name}: none of its {len(entries):,} entries, such as "
            f"{next(iter(entries))!r}, is in the parallel text that it should rewrite."
        )
    log.info("Dictionary %s: used %s of %s entries", name, f"{used:,}", f"{len(entries):,}")


class _Builder:
    def __init__(self, run: RunFolder, recipe: Recipe) -> None:
        self._run, self._recipe = run, recipe
        self._spec = parse_data(recipe.data)
        self._vocabulary = run.vocabulary()
        self._normalize = Normalizer(recipe.data, self._vocabulary.serialized)
        self._texts: dict[str, Sample] = {}

    def read_dictionary(self, spec: CorpusSpec, data_dir: Path) -> dict[str, str]:
        entries = read_dictionary(spec, data_dir, self._normalize)
        if not entries:
            raise UserError(f"--dictionary={spec.name} has no entries.")
        store = self._run.store(f"{self._spec.languages.pivot}-{spec.languages[0]}")
        rows = [row for rows in self._sample(store, _LINES_FOR_CHECKS) for row in rows]
        check_direction(entries, spec, [*map(self._vocabulary.decode, store.sentences(rows, 1))])
        return entries

    def induce(self, auxiliary: str, target: str, folder: Path) -> dict[str, str]:
        from umt_tf.bridge.induction import induce

        restore, config = self._normalize.restore, self._recipe.bridge
        likeness = self._likeness(auxiliary, target) if config.bridge_encoder else None
        induced = induce(self._text(auxiliary), self._text(target), config.bridge_words, likeness)
        if not induced.entries:
            log.warning(
                "No bridge from %s to %s: only %.0f%% of the words found a match. The languages "
                "are too far apart, in different scripts, or have too little text.",
                *(auxiliary, target, 100 * induced.coverage),
            )
            return {}
        if likeness and not induced.used_encoder:
            log.warning(
                "--bridge_encoder is not used from %s to %s: it does not seem to know both.",
                *(auxiliary, target),
            )
        rows = [f"{auxiliary}\t{target}\tscore"] + [
            f"{restore(e.source, auxiliary)}\t{restore(e.target, target)}\t{e.score:.2f}"
            for e in induced.entries
        ]
        (folder / f"{auxiliary}-{target}.tsv").write_text("\n".join(rows) + "\n", "utf-8")
        log.info(
            "Bridge from %s to %s: %s words, sure of %.0f%% of the text",
            *(auxiliary, target, f"{len(induced.entries):,}", 100 * induced.coverage),
        )
        return {e.source: e.target for e in induced.entries if e.source != e.target.lower()}

    def _likeness(self, auxiliary: str, target: str) -> Likeness:
        from umt_tf.bridge.embeddings import Embeddings

        try:
            embeddings = Embeddings(find_encoder(self._recipe.bridge.bridge_encoder))
        except UserError as error:
            raise UserError(str(error).replace("--encoder", "--bridge_encoder")) from None
        restore = self._normalize.restore
        return lambda sources, targets: embeddings.likeness(
            [restore(token, auxiliary) for token in sources],
            [restore(token, target) for token in targets],
        )

    def write_pairs(self, lists: Mapping[str, WordList], target: str, folder: Path) -> None:
        """One corpus for the target, from the parallel text of all of its auxiliaries."""
        pivot, vocabulary = self._spec.languages.pivot, self._vocabulary

        def chunks() -> Iterator[EncodedText]:
            for auxiliary, words in lists.items():
                store = self._run.store(f"{pivot}-{auxiliary}")
                for rows in self._sample(store, self._recipe.bridge.bridge_lines):
                    lines = [words.rewrite(vocabulary.decode(x)) for x in store.sentences(rows, 1)]
                    pairs = zip(vocabulary.encode(lines), store.sentences(rows, 0), strict=True)
                    chunk = EncodedText.of(list(pairs), 2)
                    yield chunk.with_usable_source(self._recipe.data.max_length)

        write_store(folder / f"{target}-{pivot}", (target, pivot), len(vocabulary), chunks())

    def _text(self, language: str) -> Sample:
        """An auxiliary's side of its parallel text is monolingual text too."""

        def lines() -> Iterator[str]:
            corpora = [c for c in self._spec.corpora if language in c.languages]
            for corpus in corpora:
                store, side = self._run.store(corpus.name), corpus.languages.index(language)
                for rows in self._sample(store, self._recipe.bridge.bridge_lines // len(corpora)):
                    yield from map(self._vocabulary.decode, store.sentences(rows, side))

        if language not in self._texts:
            self._texts[language] = Sample.of(lines())
        return self._texts[language]

    def _sample(self, store: Store, most: int) -> Iterator[Sequence[int]]:
        size = min(most, len(store))
        for start in range(0, size, _CHUNK_LINES):
            count = min(_CHUNK_LINES, size - start)
            yield shuffled_rows(start, count, len(store), [self._recipe.data.data_seed]).tolist()
