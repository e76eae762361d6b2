"""What a reader of a run's scores must know about how it was made, its parents included."""

from dataclasses import dataclass, field

from umt_tf.config.corpora import parse_data
from umt_tf.run.encoder_record import read_encoder_record
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import FACTS
from umt_tf.system.json_files import read_json

_UNFILTERED = "whose training text may not have been filtered against this run's dev and test sets."


@dataclass(frozen=True)
class Provenance:
    supervision: list[str]  # what the targets were given beyond monolingual text
    remarks: list[str] = field(default_factory=list)  # whole sentences


def provenance_of(run: RunFolder) -> Provenance:
    recipe = run.recipe()
    supervision, remarks = [], []
    if recipe.data.supervised_baseline:
        supervision.append("parallel text")
    if recipe.bridge.dictionary:
        supervision.append("dictionary")
    for corpus in parse_data(recipe.data).corpora:
        if corpus.is_mixed_in:
            supervision.append(f"{run.kept_lines()[corpus.name]:,} translated {corpus.name} pairs")
    if encoder := read_encoder_record(run.path):
        revision = f" (revision {encoder.revision[:12]})" if encoder.revision else ""
        remarks.append(
            f"The model builds on the pretrained encoder {encoder.name}{revision}, whose "
            "pretraining text may include a test set's sentences."
        )
    if recipe.bridge.bridge_encoder:
        remarks.append("The bridge's word lists were induced with a pretrained encoder's help.")
    for folder, remark in (
        (run.warm_start, f"The model started from an earlier one, {_UNFILTERED}"),
        (run.teacher, f"The model was distilled from another one, {_UNFILTERED}"),
    ):
        if folder.exists():
            parent = read_json(folder / FACTS, Provenance)
            supervision += parent.supervision
            remarks += [remark, *parent.remarks]
    return Provenance(list(dict.fromkeys(supervision)), list(dict.fromkeys(remarks)))
