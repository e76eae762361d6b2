"""One command on one run: what it asks for, and all that can be refused before work starts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from umt_tf.bridge.folder import check_bridge, check_read_as
from umt_tf.config.corpora import parse_data
from umt_tf.config.machine import MachineConfig
from umt_tf.errors import UserError
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.parents import check_parents, inherit
from umt_tf.run.branching import Origin
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import DATA
from umt_tf.run.resolving import resolve

PathLike = str | os.PathLike[str]


class Job:
    """`flags` is a whole `Recipe`, or changes to the one that the run has stored.

    A dictionary is read as a flag file would be, and may hold machine flags too.
    """

    def __init__(
        self,
        run_dir: PathLike,
        flags: Recipe | Changes | Mapping[str, Any] | None = None,
        data_dir: PathLike | None = None,
        init_from: PathLike | None = None,
        experiment: str | None = None,
        machine: MachineConfig | None = None,
    ) -> None:
        if isinstance(flags, Mapping):
            machine = machine or MachineConfig.from_flags(flags)
            own = {f: v for f, v in flags.items() if f not in MachineConfig.fields_by_flag()}
            flags = Changes.of_flags(own, written_down=own)
        if not isinstance(flags, Recipe | Changes | None):
            raise UserError(f"A Recipe is needed, not {flags!r}. load_recipe reads a flag file.")
        self.wanted = flags or Changes()
        self.run = RunFolder(Path(run_dir).expanduser())
        self.data_dir = None if data_dir is None else Path(data_dir).expanduser()
        self.init_from = None if init_from is None else Path(init_from).expanduser()
        self.experiment = experiment
        self.machine = machine or MachineConfig()

    @property
    def run_dir(self) -> Path:
        return self.run.path

    def origin(self) -> Origin | None:
        """The other run's work that is still to be shared."""
        origin = Origin(self.init_from) if self.init_from else None
        return None if origin is None or origin.is_shared_with(self.run) else origin

    def holder_of(self, part: str) -> RunFolder:
        """The run that has, or will have, the data, the bridge or a phase."""
        origin = self.origin()
        is_shared = origin and any(shared.name == part for shared in origin.parts)
        return origin.run if origin and is_shared else self.run

    def recipe(self) -> Recipe:
        """The settings in force, checked against each other and against the run."""
        origin = self.origin()
        holder = self.holder_of(DATA)
        wanted = inherit(holder, self.wanted)
        if origin and not self.run.branched_from.exists():
            recipe = origin.recipe(wanted)
        else:
            recipe = resolve(self.run, wanted)
            recipe = origin.recipe(recipe) if origin else recipe
        spec = parse_data(recipe.data)
        for stage in recipe.stages:
            stage.check_languages(spec.languages)
        check_bridge(recipe.bridge, spec)
        check_read_as(recipe, spec)
        _check_names(
            "--bridge_stages", recipe.bridge.bridge_stages, [s.name for s in recipe.stages]
        )
        spec.languages.auxiliaries_named("--only_into_pivot", recipe.training.only_into_pivot)
        check_parents(holder, recipe)
        return recipe


def _check_names(flag: str, given: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise UserError(f"{flag}={unknown[0]} is not one of {', '.join(known)}.")
