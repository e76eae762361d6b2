"""One command on one run: what it asks for, and all that can be refused before work starts."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from umt_tf.bridge.folder import check_bridge, check_read_as
from umt_tf.config.budget import BudgetConfig
from umt_tf.config.corpora import parse_data
from umt_tf.config.machine import MachineConfig
from umt_tf.errors import UserError
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.parents import check_parents, inherit
from umt_tf.run.branching import Origin
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import DATA
from umt_tf.run.lineage import Lineage
from umt_tf.run.manifest import Budget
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
        minutes: float | None = None,
    ) -> None:
        self.started = time.perf_counter()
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
        self.minutes = BudgetConfig(minutes or 0).minutes
        self._resolved: tuple[object, Recipe] | None = None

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

    def earlier_budget(self) -> Budget | None:
        """The run's own or, for a new branch with --minutes, that of the run which it shares."""
        if self.run.exists() and (budget := self.run.manifest().budget):
            return budget
        origin = self.origin() if self.minutes else None
        return origin.run.manifest().budget if origin else None

    def is_to_be_sized(self) -> bool:
        """Whether the run has a budget, and has not yet trained with what was chosen for it."""
        earlier = self.earlier_budget()
        if not (self.minutes or earlier):
            return False
        origin = self.origin()
        parts = origin.parts if origin else Lineage(self.run).made() if self.run.exists() else []
        if not any(part.is_phase for part in parts):
            return True
        if origin or not earlier or self.minutes not in (0, earlier.minutes):
            trained = self.init_from if origin else self.run.path
            sized = f" with --minutes={earlier.minutes:g}" if earlier else ""
            raise UserError(
                f"--minutes={self.minutes:g} sizes a whole run, and {trained} has already trained"
                f"{sized}. Leave the flag out, or go on in another --run_dir with --warm_start."
            )
        return False

    def asked(self) -> Recipe | Changes:
        """What the command asks of the run. What --minutes chose stands, unless it is stated."""
        wanted = self.wanted
        if budget := self.earlier_budget():
            wanted = Changes.of(wanted).leaving(budget.chosen)
        return inherit(self.holder_of(DATA), wanted)

    def recipe(self) -> Recipe:
        """The settings in force, checked against each other and against the run.

        That opens and hashes other models, so it is done again only if the run has changed.
        """
        run = self.run
        state = (run.manifest(), Lineage(run).made()) if run.exists() else None
        if self._resolved is None or self._resolved[0] != state:
            self._resolved = state, self._resolve()
        return self._resolved[1]

    def _resolve(self) -> Recipe:
        origin, holder, wanted = self.origin(), self.holder_of(DATA), self.asked()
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
