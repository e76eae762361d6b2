"""Raw text in, a run's `data/` folder out (section 6.1)."""

import dataclasses
import functools
import itertools
import json
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from umt_tf.config.codes import is_same_language
from umt_tf.config.corpora import CorpusSpec, parse_data
from umt_tf.config.data import DataConfig
from umt_tf.corpus import fingerprints
from umt_tf.corpus.held_out import HeldOutSet, save_sets
from umt_tf.corpus.preparation import report
from umt_tf.corpus.preparation.encoding import (
    CHUNK_LINES,
    Chunk,
    ChunkEncoder,
    Findings,
    encode_parts,
)
from umt_tf.corpus.preparation.exclusions import Exclusions
from umt_tf.corpus.preparation.sampling import representative, sample_language
from umt_tf.corpus.preparation.selection import Selection
from umt_tf.corpus.preparation.workers import Workers
from umt_tf.corpus.readers import find_sources, read_corpus
from umt_tf.corpus.store import Store, write_store
from umt_tf.errors import UserError
from umt_tf.system import hardware
from umt_tf.system.atomic import clear_leftovers, discard, write_json, write_text, written_aside
from umt_tf.system.chunking import chunked
from umt_tf.system.json_files import read_json
from umt_tf.text.extension import extend
from umt_tf.text.identification import PieceIdentifier
from umt_tf.text.normalization import Normalizer
from umt_tf.text.rules import safe_rules
from umt_tf.text.special import FIRST_BYTE, MASK
from umt_tf.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_BYTES_WORTH_PROCESSES = 2_000_000
_WORK_VERSION = 2  # unfinished work in another layout is done again
_MOST_HELD_OUT = 0.05  # of a target's sample, for round trips


def prepare(
    config: DataConfig,
    data_dir: Path,
    output: Path,
    work: Path,
    inherited: Vocabulary | None = None,
) -> None:
    """Makes the folder `output`, which appears only when all is done.

    Work goes on in `work`, a piece at a time, and each piece is kept if the process dies. An
    `inherited` vocabulary is extended where a new one would be built.
    """
    _Preparation(config, data_dir, work, inherited).run().rename(output)
    discard(work)
    for corpus in read_json(output / "report.json")["corpora"]:
        log.info("%s", report.summary(corpus))
        for warning in corpus["warnings"]:
            log.warning("%s: %s", corpus["name"], warning)


class _Preparation:
    def __init__(
        self, config: DataConfig, data_dir: Path, work: Path, inherited: Vocabulary | None
    ) -> None:
        self._config = config
        self._inherited = inherited
        self._shared = _shared_vocabulary(config) if config.vocabulary else None
        self._work = work
        self._data = work / "data"
        self._spec = parse_data(config)
        _check_one_code_each(self._spec.languages.codes)
        self._sources = {c.name: find_sources(c, data_dir) for c in self._spec.corpora}
        self._held_out = {
            split: [HeldOutSet.read(direction, data_dir) for direction in directions]
            for split, directions in self._spec.held_out.items()
        }
        files = fingerprints.input_files(self._spec.patterns, data_dir)
        self._files = fingerprints.fingerprint(files)
        is_large = sum(file["bytes"] for file in self._files.values()) > _BYTES_WORTH_PROCESSES
        self._processes = hardware.cores() if is_large else 1

    def run(self) -> Path:
        self._keep_only_work_on_the_same_input()
        normalize = Normalizer(self._config, safe_rules().serialized_model_proto())
        excluded = Exclusions([*self._held_out["dev"], *self._held_out["test"]], normalize)
        self._held_out["round_trip"] = self._sample_languages(normalize, excluded)
        vocabulary = self._vocabulary(excluded.held_out)
        encoder = ChunkEncoder(self._config, vocabulary.serialized, excluded)
        with Workers(encoder, self._processes) as workers:
            findings = [self._encode(c, workers, len(vocabulary)) for c in self._spec.corpora]
        for split, sets in self._held_out.items():
            save_sets(self._data, split, sets)
        self._report(vocabulary, normalize, findings)
        return self._data

    def _keep_only_work_on_the_same_input(self) -> None:
        contents = {name: file["sha256"] for name, file in self._files.items()}
        given = self._shared or self._inherited
        inherited = given and given.sha256
        inputs = json.loads(
            json.dumps([_WORK_VERSION, self._config.as_flags(), contents, inherited])
        )
        record = self._work / "inputs.json"
        if record.exists() and read_json(record) != inputs:
            discard(self._work)
        write_json(record, inputs)
        for folder in (self._data, self._data / "corpora"):
            clear_leftovers(folder)

    def _sample_languages(self, normalize: Normalizer, excluded: Exclusions) -> list[HeldOutSet]:
        """Writes each language's sample. Returns the lines for round trips, and excludes them."""
        languages = self._spec.languages
        has_dev = {code for dev in self._held_out["dev"] for code in (dev.source, dev.target)}
        round_trips = []
        processes = self._processes if self._config.normalization == "paper" else 1
        with Workers(functools.partial(_normalize_all, normalize), processes) as workers:
            for code in languages.codes:
                if not self._sample_file(code).exists():
                    raw = sample_language(code, self._spec.corpora, self._sources, self._config)
                    chunks = workers.map((code, chunk) for chunk in chunked(raw, CHUNK_LINES, len))
                    sample = [line for chunk in chunks for line in excluded.allowed(chunk)]
                    write_text(self._sample_file(code), json.dumps(sample, ensure_ascii=False))
                if code in languages.targets and code not in has_dev:
                    sample = read_json(self._sample_file(code))
                    count = min(self._config.round_trip_lines, int(len(sample) * _MOST_HELD_OUT))
                    excluded.hold_out(sample[:count])
                    if count:
                        lines = [normalize.restore(line, code) for line in sample[:count]]
                        round_trips.append(HeldOutSet(code, languages.pivot, [], lines, []))
        return round_trips

    def _sample_file(self, language: str) -> Path:
        return self._work / f"sample.{language}.json"

    def _vocabulary(self, held_out: set[str]) -> Vocabulary:
        def lines() -> Iterator[str]:
            for code in self._spec.languages.codes:
                yield from (x for x in read_json(self._sample_file(code)) if x not in held_out)

        path = self._data / "vocabulary.model"
        if not path.exists():
            if self._shared:
                vocabulary = self._shared
            elif self._inherited:
                vocabulary = extend(self._inherited, lines(), self._config)
                log.info("The vocabulary gains %d pieces", len(vocabulary) - len(self._inherited))
            else:
                log.info("Building a vocabulary of %s pieces", f"{self._config.vocab_size:,}")
                vocabulary = Vocabulary.train(lines(), self._config)
            with written_aside(path) as spare:
                spare.write_bytes(vocabulary.serialized)
        return Vocabulary(path.read_bytes())

    def _encode(
        self, corpus: CorpusSpec, workers: Workers[Chunk, None], vocab_size: int
    ) -> Findings:
        """Writes the corpus's store."""
        store = self._data / "corpora" / corpus.name
        scratch = self._work / "parts" / corpus.name
        record = self._work / f"findings.{corpus.name}.json"
        if not store.exists():
            records = read_corpus(corpus, self._sources[corpus.name])
            parts = encode_parts(records, corpus.languages, scratch, workers)
            findings = Findings()
            for part in parts:
                findings.add(part.findings())
            selection = Selection(parts, scratch)
            if self._config.deduplicate:
                findings.drop("duplicate", selection.drop_repeats())
            if corpus.cap:
                random = np.random.default_rng([self._config.data_seed, *corpus.name.encode()])
                findings.drop("over_cap", selection.cap(corpus.cap, random))
            if not any(mask.any() for mask in selection.masks()):
                reasons = ", ".join(
                    f"{n:,} {reason}" for reason, n in findings.dropped.items() if n
                )
                files = ", ".join(map(str, self._sources[corpus.name]))
                raise UserError(f"Nothing is left of {corpus.name} ({files}): {reasons}.")
            write_json(record, dataclasses.asdict(findings))
            kept = (p.examples().where(m) for p, m in zip(parts, selection.masks(), strict=True))
            write_store(store, corpus.languages, vocab_size, kept)
        discard(scratch)
        return Findings(**read_json(record))

    def _report(
        self, vocabulary: Vocabulary, normalize: Normalizer, findings: list[Findings]
    ) -> None:
        corpora, codes = self._spec.corpora, self._spec.languages.codes
        stores = {corpus.name: Store(self._data / "corpora" / corpus.name) for corpus in corpora}
        counts = np.stack([
            report.piece_counts(stores[representative(code, corpora).name], code, len(vocabulary))
            for code in codes
        ])  # fmt: skip
        np.save(self._data / "piece_counts.npy", counts.astype(np.int32))
        identifier = PieceIdentifier(codes, counts)
        content = {
            "corpora": [
                report.describe(store, found, vocabulary, identifier, normalize)
                for store, found in zip(stores.values(), findings, strict=True)
            ],
            "vocabulary": {"size": len(vocabulary), "sha256": vocabulary.sha256},
            "files": self._files,
        }
        write_json(self._data / "report.json", content)


def _check_one_code_each(codes: tuple[str, ...]) -> None:
    for first, second in itertools.combinations(codes, 2):
        if is_same_language(first, second):
            raise UserError(
                f"{first} and {second} are one language. Use one code in --mono and --parallel, "
                f"or keep them apart with a suffix, as in {second}_other."
            )


def _normalize_all(normalize: Normalizer, task: tuple[str, list[str]]) -> list[str]:
    language, lines = task
    return [normalize(line, language) for line in lines]


def _shared_vocabulary(config: DataConfig) -> Vocabulary:
    flag = f"--vocabulary={config.vocabulary}"
    try:
        vocabulary = Vocabulary(Path(config.vocabulary).expanduser().read_bytes())
        is_ours = [vocabulary.piece(i) for i in (MASK, FIRST_BYTE)] == ["<mask>", "<0x00>"]
    except OSError, RuntimeError, IndexError:
        is_ours = False
    if not is_ours:
        raise UserError(f"{flag} is not the data/vocabulary.model of a prepared run.")
    if (size := len(vocabulary)) != config.vocab_size:
        raise UserError(f"{flag} has {size} pieces. Give --vocab_size={size}.")
    return vocabulary
