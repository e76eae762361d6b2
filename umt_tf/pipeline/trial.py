"""Times a few real steps and translations on this machine, with a model that is then dropped."""

import dataclasses
import itertools
import time

from umt_tf.batches.batching import batch_tokens, mean_length
from umt_tf.config.machine import MachineConfig
from umt_tf.corpus.shuffling import shuffled_rows
from umt_tf.corpus.store import Store
from umt_tf.pipeline.precomputation import precompute_states
from umt_tf.pipeline.trainer import Trainer
from umt_tf.pretrained.encoder import PretrainedEncoder
from umt_tf.run.folder import RunFolder
from umt_tf.run.phases import list_phases
from umt_tf.sizing.operations import Operations
from umt_tf.sizing.pace import Activity, Pace, times_a_second
from umt_tf.sizing.workload import Workload
from umt_tf.training.distribution import Cluster

_STEPS = 8
_TOKENS_TRANSLATED = 5000
_TOKENS_ENCODED = 1500
_SEARCH_SHARE = 0.2  # of the time that the steps get; the encoder gets as much


class Trial:
    def __init__(self, run: RunFolder, machine: MachineConfig, cluster: Cluster) -> None:
        self._run, self._machine, self._cluster = run, machine, cluster

    def __call__(self, workload: Workload, seconds: float) -> Pace:
        stage1 = dataclasses.replace(workload.recipe.stage1, steps=_STEPS)
        recipe = dataclasses.replace(workload.recipe, stage1=stage1)
        trainer = Trainer(self._run, recipe, self._machine, self._cluster)
        operations, rates, keeps_states = Operations(recipe), {}, workload.pace.keeps_states
        encoding = 0.0  # the seconds that a timed token spends in --encoder
        if isinstance(encoder := trainer.model.encoder, PretrainedEncoder):
            keeps_states = encoder.states(trainer.precision).cache is not None
            tokens = self._encoding(encoder, trainer.precision, _SEARCH_SHARE * seconds)
            rates[Activity.ENCODING] = tokens * operations.pretrained
            encoding = 0.0 if keeps_states else 1 / tokens
            if (scoring := self._machine.precision.replace("auto", "float32")) != trainer.precision:
                tokens = self._encoding(encoder, scoring, _SEARCH_SHARE * seconds)
            rates[Activity.FINAL_ENCODING] = tokens * operations.pretrained
        tokens = self._translating(trainer, _SEARCH_SHARE * seconds)
        rates[Activity.DECODING] = operations.translating() / _less(1 / tokens, encoding)
        rates[Activity.TRAINING] = self._training(trainer, seconds, encoding)
        return workload.pace.corrected(rates, keeps_states)

    def _training(self, trainer: Trainer, seconds: float, encoding: float) -> float:
        """Operations a second. At a rate of 0 a step does all of its work and moves nothing."""
        phase = list_phases(self._run, trainer.recipe)[0]
        loop = trainer.loop(phase)
        if isinstance(encoder := trainer.model.encoder, PretrainedEncoder):
            precompute_states(encoder.states(trainer.precision), loop.batches, self._cluster)
        batches = enumerate(loop.batches.dataset().repeat())
        loop.learner.step(next(batches)[1], 0.0)  # traces
        operations = Operations(trainer.recipe)
        for limit in (seconds / 2, seconds):  # the first lap fills the libraries' caches
            start, done, read = time.perf_counter(), 0.0, 0.0
            for number, batch in batches:
                update = loop.batches.schedule.update(number % _STEPS)
                loop.learner.step(batch, 0.0)
                assert update.corpus.store is not None
                tokens = batch_tokens(loop.batches.batching, mean_length(update.corpus.store))
                done += operations.training(update, tokens, phase.stage.optimizer)
                read += tokens * len(update.source_sides)
                may_compile = self._machine.xla and number < _STEPS
                if (elapsed := time.perf_counter() - start) >= limit and not may_compile:
                    break
        return done / _less(elapsed, read * encoding)

    def _translating(self, trainer: Trainer, seconds: float) -> float:
        """Tokens a second. An untrained model writes up to its limit: here, the source's length."""
        languages, translator = self._run.languages(), trainer.translator
        sentences = _sentences(self._run.store(languages.targets[0]), 0, _TOKENS_TRANSLATED)
        lines = [translator.decode(ids, languages.targets[0]) for ids in sentences]

        def translate() -> None:
            translator.translate(
                lines,
                languages.targets[0],
                languages.pivot,
                beam_size=1,
                length_ratio=1.0,
                length_extra=2,
                sampling_temperature=0.0,
                whole_lines=True,
            )

        return _tokens(sentences) * times_a_second(translate, seconds)

    def _encoding(self, encoder: PretrainedEncoder, precision: str, seconds: float) -> float:
        """The run's own tokens a second. In each language the encoder cuts them differently."""
        languages = self._run.languages()
        stores = [self._run.store(name) for name in self._run.kept_lines()]
        sides = [(store, side) for store in stores for side in range(len(store.languages))]
        sentences = [
            (ids, languages.index(store.languages[side]))
            for store, side in sides
            for ids in _sentences(store, side, _TOKENS_ENCODED / len(sides))
        ]

        def encode() -> None:
            read = sorted(itertools.starmap(encoder.reader.read, sentences), key=len)
            encoder.states(precision).compute(read)

        return _tokens([ids for ids, _ in sentences]) * times_a_second(encode, seconds)


def _sentences(store: Store, side: int, tokens: float) -> list[list[int]]:
    count = min(len(store), max(1, round(tokens / mean_length(store))))
    return store.sentences(shuffled_rows(0, count, len(store), [0]), side)


def _less(whole: float, part: float) -> float:
    """Both are timings, so their difference is not trusted where it is small."""
    return max(whole - part, whole / 10)


def _tokens(sentences: list[list[int]]) -> int:
    return sum(len(ids) + 1 for ids in sentences)
