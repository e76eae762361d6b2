"""The weights that a run's first phase starts from, where they are not simply random."""

import logging

import numpy as np

from umt_tf.config.corpora import parse_data
from umt_tf.inference.stored import open_model
from umt_tf.model.transformer import Transformer
from umt_tf.pipeline.curriculum import Curriculum
from umt_tf.pretrained.encoder import PretrainedEncoder
from umt_tf.run.folder import RunFolder
from umt_tf.run.transfer import grow

log = logging.getLogger(__name__)

_SENTENCES_FOR_STATISTICS = 100


def set_first_weights(
    model: Transformer, run: RunFolder, curriculum: Curriculum, precision: str
) -> None:
    if curriculum.recipe.data.warm_start:
        parent = open_model(run.warm_start)
        rows = [
            _starting_language(run, code, parent.languages.codes)
            for code in curriculum.languages.codes
        ]
        model.assign(
            grow(parent.weights(), model.vocab_size, rows, curriculum.recipe.training.seed)
        )
    elif isinstance(model.encoder, PretrainedEncoder):
        model.encoder.adapt(curriculum.samples(_SENTENCES_FOR_STATISTICS), precision)


def _starting_language(run: RunFolder, code: str, known: tuple[str, ...]) -> int:
    """Itself if the parent has it, else a --related one, else the one that shares most pieces."""
    if code in known:
        return known.index(code)
    languages = parse_data(run.recipe().data).languages
    related = [*languages.related.get(code, ())]
    related += [target for target, others in languages.related.items() if code in others]
    counts = np.load(run.piece_counts)
    profiles = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    likeness = profiles @ profiles[languages.codes.index(code)]
    alike = [languages.codes[row] for row in np.argsort(-likeness)]
    relative = next(other for other in [*related, *alike] if other in known)
    log.info("%s starts from the weights of %s", code, relative)
    return known.index(relative)
