"""What each phase trains on: its corpora, and its stage's algorithm unrolled over them."""

from dataclasses import dataclass
from typing import Self

from umt_tf.batches.schedule import Schedule
from umt_tf.batches.updates import Corpus, Kind
from umt_tf.bridge.folder import bridged_stores
from umt_tf.config.corpora import parse_data
from umt_tf.config.languages import Languages
from umt_tf.corpus.shuffling import shuffled_rows
from umt_tf.method.mixing import mix_in
from umt_tf.method.recipe import Recipe
from umt_tf.method.stage import Material
from umt_tf.pipeline.synthetic import SyntheticData
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import SYNTHETIC
from umt_tf.run.phases import Phase, list_phases


@dataclass(frozen=True)
class Curriculum:
    recipe: Recipe
    languages: Languages
    phases: list[Phase]
    real: list[Corpus]
    bridged: list[Corpus]
    target_pairs: list[Corpus]

    @classmethod
    def of_run(cls, run: RunFolder, recipe: Recipe) -> Self:
        spec = parse_data(recipe.data)
        corpora = {c: Corpus.of(Kind.real(c.languages), run.store(c.name)) for c in spec.corpora}
        real = [corpus for given, corpus in corpora.items() if not given.is_mixed_in]
        pairs = [corpus for given, corpus in corpora.items() if given.is_mixed_in]
        bridged = [Corpus.of(Kind.BRIDGED, store) for store in bridged_stores(run)]
        return cls(recipe, run.languages(), list_phases(run, recipe), real, bridged, pairs)

    def synthetic_data(self, phase: Phase) -> SyntheticData | None:
        """What the phase has made before it starts, if its stage prepares anything."""
        stores = {c.name: c.store for c in self.real if c.kind is Kind.MONOLINGUAL and c.store}
        sizes = {language: len(store) for language, store in stores.items()}
        wanted = phase.stage.preparation(phase.name, self.languages, sizes)
        return wanted and SyntheticData(phase.folder / SYNTHETIC, wanted, stores, self.recipe)

    def samples(self, count: int) -> dict[int, list[list[int]]]:
        """Sentences by language, from its monolingual text if it has any."""
        samples: dict[int, list[list[int]]] = {}
        for corpus in self.real:
            assert corpus.store is not None
            rows = shuffled_rows(0, min(count, corpus.size), corpus.size, [0])
            for side, code in enumerate(corpus.languages):
                samples.setdefault(self.languages.index(code), corpus.store.sentences(rows, side))
        return samples

    def schedule(self, phase: Phase) -> Schedule:
        bridged = self.bridged if phase.stage.name in self.recipe.bridge.bridge_stages else []
        material = Material(
            self.real + bridged,
            self._newest_synthetic(phase),
            self.languages,
            self.recipe.training,
            phase.number,
        )
        updates = phase.stage.algorithm(material)
        if self.target_pairs:
            rates = {pairs: self._share_of_steps(pairs, phase) for pairs in self.target_pairs}
            updates = mix_in(updates, rates)
        return Schedule.of(updates, phase.steps)

    def _share_of_steps(self, pairs: Corpus, phase: Phase) -> float:
        """The share that, kept up through the whole run, makes --target_pair_passes."""
        assert pairs.store is not None
        batch = len(phase.stage.batching().rows(pairs.store, 0, [0]))
        steps = max(1, sum(phase.steps for phase in self.phases))
        return self.recipe.training.target_pair_passes * pairs.size / batch / steps

    def _newest_synthetic(self, phase: Phase) -> list[Corpus]:
        rounds = list(filter(None, map(self.synthetic_data, self.phases[: phase.number + 1])))
        used = rounds if self.recipe.training.keep_synthetic else rounds[-1:]
        stores = {store.languages: store for data in used for store in data.open()}
        return [Corpus.of(Kind.SYNTHETIC, store) for store in stores.values()]
