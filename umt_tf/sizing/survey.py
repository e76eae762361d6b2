"""How much text a run has: counted once it is prepared, and until then estimated from its files."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import regex

from umt_tf.batches.batching import mean_length
from umt_tf.bridge.folder import bridged_stores, check_bridge
from umt_tf.config.corpora import CorpusSpec, parse_data
from umt_tf.corpus.files import find_paths
from umt_tf.corpus.held_out import load_sets
from umt_tf.corpus.preparation.sampling import representative
from umt_tf.corpus.store import Store
from umt_tf.errors import UserError
from umt_tf.evaluation.routes import bridging_sets
from umt_tf.method.recipe import Recipe
from umt_tf.run.folder import RunFolder
from umt_tf.sizing.sampling import Sample, sample_corpus

# About where a small vocabulary would cut.
LIKELY_PIECE = regex.compile(r"\p{Han}|\w{1,5}|\S")
_LINES_FOR_LENGTHS = 500
ASSUMED_LINES, ASSUMED_LENGTH, _ASSUMED_HELD_OUT = 10_000_000, 30, 2000  # of missing files


class Extent(NamedTuple):
    languages: tuple[str, ...]
    lines: int
    length: float  # the mean of a side's tokens
    is_exact: bool = True  # whether all lines were counted

    @property
    def tokens(self) -> float:
        return self.lines * self.length

    def at_most(self, lines: int | None) -> Extent:
        return self._replace(lines=min(self.lines, lines or self.lines))


@dataclass(frozen=True)
class Survey:
    corpora: Mapping[str, Extent]  # by name
    # An entry for each direction of dev, test, round_trip and, once prepared, routes.
    held_out: Mapping[str, Sequence[Extent]]
    bridged: Sequence[Extent] | None = None  # None until the bridge is built
    # Only before preparation: some of the lines that each language's pieces will be made from.
    samples: Mapping[str, Sequence[str]] = field(default_factory=dict)
    missing: Sequence[str] = ()  # corpora without files, whose sizes are assumed

    @property
    def is_prepared(self) -> bool:
        return not self.samples

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        corpora = {name: _of_store(run.store(name)) for name in run.kept_lines()}
        sets = {split: load_sets(run.data, split) for split in ("dev", "test", "round_trip")}
        sets["routes"] = bridging_sets(sets["dev"], run.languages().pivot)
        held_out = {
            split: [
                Extent((s.source, s.target), len(s.sources), _likely_length(s.sources))
                for s in sets[split]
            ]
            for split in sets
        }
        bridged = [*map(_of_store, bridged_stores(run))] if run.bridge.exists() else None
        return cls(corpora, held_out, bridged)

    @classmethod
    def of_files(cls, recipe: Recipe, data_dir: Path, assumes_missing: bool = False) -> Self:
        spec = parse_data(recipe.data)

        def sample(corpus: CorpusSpec) -> Sample | None:
            if assumes_missing and not _has_files(corpus, data_dir):
                return None
            return sample_corpus(corpus, data_dir)

        samples = {corpus.name: sample(corpus) for corpus in spec.corpora}
        corpora = {c.name: _of_sample(c, samples[c.name], ASSUMED_LINES) for c in spec.corpora}
        held_out = {
            split: [_of_sample(each, sample(each), _ASSUMED_HELD_OUT) for each in directions]
            for split, directions in spec.held_out.items()
        }
        has_dev = {code for dev in held_out["dev"] for code in dev.languages}
        held_out["round_trip"] = [
            Extent((code, spec.languages.pivot), recipe.data.round_trip_lines, corpora[code].length)
            for code in spec.languages.targets
            if code not in has_dev
        ]
        lines = {}
        for code in spec.languages.codes:
            corpus = representative(code, spec.corpora)
            side = corpus.languages.index(code)
            lines[code] = [sides[side] for sides in (samples[corpus.name] or Sample()).examples]
        missing = [name for name in samples if not samples[name]]
        return cls(corpora, held_out, None, lines, missing)

    def kept(self, recipe: Recipe) -> dict[str, Extent]:
        """The corpora under the recipe's `--cap`."""
        return {
            c.name: self.corpora[c.name].at_most(c.cap) for c in parse_data(recipe.data).corpora
        }

    def rewritten(self, recipe: Recipe) -> Sequence[Extent]:
        """The bridge's pairs: those that it has made, or those that it will make at most."""
        if self.bridged is not None:
            return self.bridged
        spec, kept = parse_data(recipe.data), self.kept(recipe)
        pivot, made = spec.languages.pivot, dict[str, Extent]()
        for auxiliary, target in check_bridge(recipe.bridge, spec):
            real = kept[f"{pivot}-{auxiliary}"]
            lines = real.lines + (made[target].lines if target in made else 0)
            made[target] = Extent((target, pivot), lines, real.length, is_exact=False)
        return [extent.at_most(recipe.bridge.bridge_lines) for extent in made.values()]


def _of_store(store: Store) -> Extent:
    return Extent(store.languages, len(store), mean_length(store))


def _has_files(corpus: CorpusSpec, data_dir: Path) -> bool:
    patterns = (pattern for file in corpus.files for pattern in file.patterns)
    try:
        return all(find_paths(pattern, data_dir) for pattern in patterns)
    except UserError:
        return False


def _of_sample(corpus: CorpusSpec, sample: Sample | None, assumed_lines: int) -> Extent:
    if sample is None:
        return Extent(corpus.languages, assumed_lines, ASSUMED_LENGTH, is_exact=False)
    sides = [side for example in sample.examples for side in example]
    return Extent(corpus.languages, max(sample.lines, 1), _likely_length(sides), sample.is_exact)


def _likely_length(lines: Sequence[str]) -> float:
    # An odd stride, so that both sides of pairs are met.
    spread = lines[:: len(lines) // _LINES_FOR_LENGTHS | 1]
    return statistics.fmean([len(LIKELY_PIECE.findall(line)) for line in spread] or [0]) + 1
