"""Tells the user, before training, of a target that the pretrained encoder does not know."""

import logging

from umt_tf.inference.stored import open_model
from umt_tf.pipeline.curriculum import Curriculum
from umt_tf.pretrained.encoder import PretrainedEncoder
from umt_tf.pretrained.familiarity import UNFAMILIAR_LOSS, gap_losses
from umt_tf.run.folder import RunFolder

log = logging.getLogger(__name__)

_SENTENCES = 400


def warn_of_unfamiliar_targets(
    encoder: PretrainedEncoder, run: RunFolder, curriculum: Curriculum, precision: str
) -> None:
    languages = curriculum.languages
    measured_before = (
        open_model(run.warm_start).languages.targets if run.warm_start.exists() else ()
    )
    new = {languages.index(code) for code in languages.targets if code not in measured_before}
    samples = {
        index: sentences
        for index, sentences in curriculum.samples(_SENTENCES).items()
        # The limit does not hold for --read_as, whose text is only half in a known language.
        if index in new and not encoder.reader.spellings[index].words
    }
    if not samples or not encoder.source.has_masked_piece_head():
        return
    for index, loss in gap_losses(encoder.source, encoder.reader, samples, precision).items():
        code = languages.codes[index]
        log.info("The encoder fills gaps in the %s text with a loss of %.1f", code, loss)
        if loss > UNFAMILIAR_LOSS:
            log.warning(
                "The encoder does not seem to know %s: its loss is above %.1f. Expect poor "
                "translations. If it has a close relative, start a new run with "
                "--read_as=%s:RELATIVE, or with --lexical_bridge in the place of --encoder.",
                *(code, UNFAMILIAR_LOSS, code),
            )
