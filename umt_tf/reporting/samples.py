"""A few translations by each of a run's stages, because BLEU alone hides how a model fails."""

import itertools
import tomllib
from pathlib import Path

from umt_tf.corpus.held_out import load_sets
from umt_tf.evaluation.results import read_translations
from umt_tf.inference.translator import Translator
from umt_tf.reporting.records import RunRecord, Sample, direction_of
from umt_tf.run.lineage import Lineage

_SENTENCE = tomllib.loads(Path(__file__).with_name("samples.toml").read_text("utf-8"))


def samples_of(run: RunRecord) -> list[Sample]:
    """The first test line of each of the targets' directions, or else what was published."""
    if not run.folder:
        return run.samples
    entries, samples = run.folder.scores("test"), []
    for test in load_sets(run.folder.data, "test"):
        outputs = {
            entry["stage"]: read_translations(run.folder, entry)[0]
            for entry in entries
            if direction_of(entry) == test.name and "translations" in entry
        }
        if outputs and {test.source, test.target} & set(run.targets):
            texts = {"input": test.sources[0], **outputs, "reference": test.references[0]}
            samples.append(Sample(test.source, test.target, texts))
    return samples


def translate_our_sentences(run: RunRecord) -> list[Sample]:
    """Samples that can be published, which a corpus's own lines may not be."""
    assert run.folder
    ways = [
        (source, target)
        for code in run.targets
        for source, target in itertools.permutations((code, run.pivot))
        if source in _SENTENCE and target in _SENTENCE
    ]
    texts = {way: {"input": _SENTENCE[way[0]]} for way in ways}
    for stage in Lineage(run.folder).finished_stages() if ways else []:
        translator = Translator.load(run.folder.path, stage)
        for source, target in ways:
            (texts[source, target][stage],) = translator.translate(
                [_SENTENCE[source]], source, target
            )
    return [Sample(*way, texts[way] | {"reference": _SENTENCE[way[1]]}) for way in ways]
