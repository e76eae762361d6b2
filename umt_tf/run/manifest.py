"""`run.json`: what a run says about itself."""

import dataclasses
import importlib.metadata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec

from umt_tf.config.codes import check_code
from umt_tf.config.corpora import parse_data
from umt_tf.errors import UserError
from umt_tf.method.recipe import Recipe
from umt_tf.run.layout import RunLayout
from umt_tf.system.atomic import write_json, write_text
from umt_tf.system.json_files import read_json

FORMAT_VERSION = 2
_LIBRARIES = (
    "umt-tf",
    "tensorflow",
    "keras",
    "sentencepiece",
    "sacrebleu",
    "sacremoses",
    "indic-nlp-library",
)

# They name folders, so they must not lead out of the run.
StageName = Annotated[str, msgspec.Meta(pattern=r"\A\w+\Z")]
PhaseName = Annotated[str, msgspec.Meta(pattern=r"\A\w+(/\w+)?\Z")]


@dataclass(frozen=True)
class Budget:
    """What `--minutes` did. The values that it chose stand among the run's flags."""

    minutes: Annotated[float, msgspec.Meta(gt=0)]
    given: tuple[str, ...]  # the flags that it must leave alone
    chosen: tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    format_version: int
    flags: dict[str, Any]
    experiment: str | None = None
    libraries: dict[str, str | None] = field(default_factory=dict)
    # In the order of the model's language embeddings.
    languages: tuple[str, ...] = ()
    # Each stage's phases, so that a model opens without the code of a registered stage.
    stages: dict[StageName, tuple[PhaseName, ...]] = field(default_factory=dict)
    # Where the corpora were last seen, so that a change to them is noticed.
    data_dir: str | None = None
    budget: Budget | None = None

    def recipe(self, path: Path) -> Recipe:
        """Without the stages that this process has not registered."""
        theirs = tuple(f"{stage}_" for stage in self.unregistered_stages())
        return stored_recipe(
            path, {f: v for f, v in self.flags.items() if not f.startswith(theirs)}
        )

    def unregistered_stages(self) -> list[str]:
        return [stage for stage in self.stages if stage not in Recipe.stage_names()]


def read_manifest(run: RunLayout) -> Manifest:
    if not run.exists():
        raise UserError(f"{run.path} is not a run: it has no run.json. Start with umt-run.")
    check_format(run.manifest_file)
    manifest = read_json(run.manifest_file, Manifest)
    if manifest.format_version == 1:
        recipe = manifest.recipe(run.manifest_file)
        codes = parse_data(recipe.data).languages.codes
        return dataclasses.replace(manifest, languages=codes, stages=_phases_by_stage(recipe))
    for code in manifest.languages:
        check_code(code, str(run.manifest_file))
    for stage, phases in manifest.stages.items():
        if {phase.partition("/")[0] for phase in phases} != {stage}:
            raise UserError(f"{run.manifest_file} is damaged: wrong phases for {stage}.")
    return manifest


def write_manifest(
    run: RunLayout,
    recipe: Recipe,
    languages: Sequence[str],
    experiment: str | None,
    data_dir: Path | None,
    budget: Budget | None = None,
) -> None:
    """Without `experiment`, `data_dir` or `budget`, the stored one stays."""
    earlier = read_manifest(run) if run.exists() else Manifest(FORMAT_VERSION, {})
    manifest = Manifest(
        FORMAT_VERSION,
        recipe.as_flags(),
        experiment or earlier.experiment,
        library_versions(),
        tuple(languages),
        _phases_by_stage(recipe),
        str(data_dir.absolute()) if data_dir else earlier.data_dir,
        budget or earlier.budget,
    )
    if msgspec.json.encode(manifest) != msgspec.json.encode(earlier) or not run.flag_file.exists():
        write_json(run.manifest_file, dataclasses.asdict(manifest))
        write_text(run.flag_file, recipe.as_flag_file())


def check_format(path: Path) -> None:
    """Of a run's or an export's description, before anything else is read from it."""
    version = read_json(path, dict[str, Any]).get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise UserError(
            f"{path} has format version {version}, and this umt-tf reads versions 1 to "
            f"{FORMAT_VERSION}. A later version needs a later umt-tf."
        )


def stored_recipe(path: Path, flags: Mapping[str, Any]) -> Recipe:
    """A flag that we do not know may change what the weights mean, so it is not passed over."""
    if unknown := sorted(flags.keys() - Recipe.fields_by_flag().keys()):
        raise UserError(f"{path} has the flag --{unknown[0]}, which needs a later umt-tf.")
    try:
        return Recipe.from_stored(flags)
    except UserError as error:
        raise UserError(f"{path} is damaged: {error}") from None


def library_versions() -> dict[str, str | None]:
    return {name: _version(name) for name in _LIBRARIES}


def _phases_by_stage(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    return {stage.name: tuple(stage.phases()) for stage in recipe.stages}


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None
