"""Opens a trained model: a run, or an export of one. Nothing here imports TensorFlow."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from umt_tf.config.codes import check_code
from umt_tf.config.languages import Languages
from umt_tf.config.model import ModelConfig
from umt_tf.config.search import CHECKPOINT_CHOICES
from umt_tf.errors import UserError
from umt_tf.method.recipe import Recipe
from umt_tf.run.encoder_record import ENCODER_RECORD, EncoderRecord, read_encoder_record
from umt_tf.run.folder import RunFolder, load_vocabulary
from umt_tf.run.layout import DESCRIPTION, VOCABULARY
from umt_tf.run.lineage import MEANING, Lineage
from umt_tf.run.manifest import FORMAT_VERSION, check_format, stored_recipe
from umt_tf.run.parts import Part
from umt_tf.run.weights import check_sizes, read_weights
from umt_tf.system.atomic import write_json
from umt_tf.system.hashing import file_sha256, json_sha256
from umt_tf.system.json_files import read_json
from umt_tf.text.vocabulary import Vocabulary

WEIGHTS = "weights.npz"
# They name the files and languages of the machine that trained; a model needs none of them.
_LOCAL_FLAGS = (
    "mono",
    "parallel",
    "dev",
    "test",
    "dev_one_way",
    "test_one_way",
    "dictionary",
    "target_pairs",
    "warm_start",
    "teacher",
)


@dataclass(frozen=True)
class _Roles:
    codes: tuple[str, ...]
    targets: tuple[str, ...]
    related: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class _Description:
    """`model.json`"""

    format: Literal["bundle", "ctranslate2", "saved_model"]
    languages: _Roles
    checkpoint: Annotated[str, msgspec.Meta(pattern=r"\A\w+(/\w+)? step \d+(\+\d+)*\Z")]
    vocabulary_sha256: str
    flags: dict[str, Any]
    # A hash for the model's flags with the order of languages, and for a bundle's weights.
    # Format 1 has none.
    made_from: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredModel:
    path: Path
    format: str  # run, bundle, ctranslate2 or saved_model
    recipe: Recipe
    languages: Languages
    vocabulary: Vocabulary
    checkpoint: str  # which weights these are, in words
    weight_files: tuple[Path, ...]

    @functools.cached_property
    def encoder(self) -> EncoderRecord | None:
        """The pretrained encoder that it needs, if any."""
        if not self.recipe.model.encoder:
            return None
        if record := read_encoder_record(self.path):
            return record
        raise UserError(f"{self.path / ENCODER_RECORD} is missing, so its encoder is not known.")

    def weights(self) -> dict[str, np.ndarray]:
        """The mean of the weight files. Read them before building the model that they must fit."""
        total = self._read(self.weight_files[0])
        for path in self.weight_files[1:]:
            total = {name: total[name] + array for name, array in self._read(path).items()}
        count = len(self.weight_files)
        return total if count == 1 else {name: array / count for name, array in total.items()}

    @functools.cached_property
    def weights_sha256(self) -> list[str]:
        """A stage that is deleted and trained again has checkpoints of the same names."""
        return [file_sha256(path) for path in self.weight_files]

    def describe_in(self, folder: Path, format: str) -> None:
        """Writes what every export has, after its weights: the settings and the vocabulary."""
        # A registered stage's flags would tie the export to that stage's code.
        recipe = dataclasses.replace(self.recipe, more_stages=())
        flags = {k: v for k, v in recipe.as_flags().items() if k not in _LOCAL_FLAGS}
        if self.encoder:
            flags["encoder"] = self.encoder.name  # the flag may be a path
        made_from = {"model": _model_sha256(flags, self.languages.codes)}
        if (folder / WEIGHTS).exists():
            made_from["weights"] = file_sha256(folder / WEIGHTS)
        description = {
            "format": format,
            "format_version": FORMAT_VERSION,
            "languages": dataclasses.asdict(self.languages),
            "checkpoint": self.checkpoint,
            "vocabulary_sha256": self.vocabulary.sha256,
            "flags": flags,
            "made_from": made_from,
        }
        write_json(folder / DESCRIPTION, description)
        (folder / VOCABULARY).write_bytes(self.vocabulary.serialized)

    def _read(self, path: Path) -> dict[str, np.ndarray]:
        weights = read_weights(path)
        pieces, languages = len(self.vocabulary), len(self.languages.codes)
        check_sizes(path, weights, self.recipe.model, pieces, languages)
        return weights


def open_model(path: Path, stage: str | None = None, checkpoint: str = "best") -> StoredModel:
    if checkpoint not in CHECKPOINT_CHOICES:
        raise UserError(f"The checkpoint must be one of {', '.join(CHECKPOINT_CHOICES)}.")
    if (path / DESCRIPTION).exists():
        if stage or checkpoint != "best":
            raise UserError(f"{path} is an export: it has one set of weights and no stages.")
        return _open_export(path)
    return _open_run(RunFolder(path), stage, checkpoint)


def _open_run(run: RunFolder, stage: str | None, checkpoint: str) -> StoredModel:
    lineage = Lineage(run)
    finished = lineage.finished_stages()
    if not (stage or finished):
        raise UserError(f"{run.path} has no finished stage. Train one, or name a stage.")
    stage = stage or finished[-1]
    phases = [part for part in lineage.parts if part.is_phase and part.top == stage]
    if not phases:
        raise UserError(f"The stage must be one of {', '.join(run.manifest().stages)}.")
    started = [phase for phase in phases if phase.checkpoints.has_weights()]
    if not started:
        raise UserError(
            f"{stage} has no checkpoint yet. Run umt-run --run_dir={run.path} --last_stage={stage}"
        )
    vocabulary = run.vocabulary()
    lineage.check(started, MEANING)
    phase, steps = _choose(started, checkpoint)
    name = f"{phase.name} step {'+'.join(map(str, steps))}"
    files = tuple(phase.checkpoints.kept_weights_file(step) for step in steps)
    return StoredModel(run.path, "run", run.recipe(), run.languages(), vocabulary, name, files)


def _choose(phases: Sequence[Part], checkpoint: str) -> tuple[Part, list[int]]:
    newest = phases[-1]
    last = newest.checkpoints.latest_state().step
    if checkpoint == "average":
        return newest, newest.checkpoints.steps() or [last]
    states = [(phase, phase.checkpoints.latest_state()) for phase in reversed(phases)]
    scored = [(s.best_score or 0.0, p, s.best_step) for p, s in states if s.best_step is not None]
    if checkpoint == "last" or not scored:
        return newest, [last]
    _, phase, step = max(scored, key=lambda candidate: candidate[0])
    return phase, [step]


def _open_export(path: Path) -> StoredModel:
    file = path / DESCRIPTION
    check_format(file)
    description: _Description = read_json(file, _Description)
    roles, made_from = description.languages, description.made_from
    codes = tuple(check_code(code, str(file)) for code in roles.codes)  # they name folders
    related = [code for target, others in roles.related.items() for code in (target, *others)]
    if not codes or len(set(codes)) < len(codes) or not {*roles.targets, *related} <= set(codes):
        raise UserError(f"{file} is damaged: its languages contradict each other.")
    stored = StoredModel(
        path,
        description.format,
        stored_recipe(file, description.flags),
        Languages(codes, roles.targets, roles.related),
        load_vocabulary(path, description.vocabulary_sha256),
        description.checkpoint,
        (path / WEIGHTS,),
    )
    if made_from.get("model") not in (None, _model_sha256(description.flags, codes)):
        raise UserError(f"{file} has other model flags or languages than it was exported with.")
    if "weights" in made_from and stored.weights_sha256 != [made_from["weights"]]:
        raise UserError(f"{path / WEIGHTS} is damaged, or is not the file that was exported.")
    return stored


def _model_sha256(flags: Mapping[str, Any], codes: Sequence[str]) -> str:
    """Over the stored flags only, so that a later release's new ones leave it as it is."""
    return json_sha256(
        [{f: v for f, v in flags.items() if f in ModelConfig.fields_by_flag()}, codes]
    )
