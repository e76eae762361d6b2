"""`--init_from`: starts a run from another run's prepared data or finished stage."""

import dataclasses
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from umt_tf.errors import UserError
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import DATA
from umt_tf.run.lineage import Lineage, write_record
from umt_tf.run.manifest import Budget, write_manifest
from umt_tf.run.phases import list_phases
from umt_tf.run.resolving import resolve
from umt_tf.run.scores import copy_scores
from umt_tf.system.atomic import write_json, written_aside
from umt_tf.system.json_files import read_json


@dataclass(frozen=True)
class _Marker:
    """`branched_from.json`"""

    run: str
    part: str
    sha256: str | None = None  # format 1 has none


class Origin:
    """RUN/data or RUN/STAGE. It and all before it are shared, with the flags that they used."""

    def __init__(self, path: Path) -> None:
        self.path, self.run = path, RunFolder(path.parent)
        if not self.run.exists():
            raise UserError(
                f"--init_from={path} is not in a run: there is no {self.run.manifest_file}. Give "
                "RUN/data or RUN/STAGE. A branch that has started goes on without --init_from."
            )
        self._lineage = Lineage(self.run)
        self._stages = list(self.run.manifest().stages)
        if path.name not in (DATA, *self._stages):
            raise UserError(
                f"--init_from={path} must end in one of {', '.join([DATA, *self._stages])}."
            )
        parts = self._lineage.parts
        self._last = [part for part in parts if part.top == path.name][-1]
        self.parts = parts[: parts.index(self._last) + 1]

    def recipe(self, wanted: Recipe | Changes) -> Recipe:
        made = [part for part in self.parts if part.has_work()]
        return resolve(self.run, wanted, shared=made or self.parts[:1])

    def is_shared_with(self, run: RunFolder) -> bool:
        """Refuses a run that has work from anywhere else."""
        if not run.branched_from.exists():
            if run.exists() and Lineage(run).made():
                raise UserError(
                    f"--init_from={self.path} starts a new run, but {run.path} has work of its "
                    "own. Use another --run_dir, or leave out --init_from to continue it."
                )
            return False
        marker, own = read_json(run.branched_from, _Marker), Lineage(run)
        last = next((part for part in own.parts if part.name == self._last.name), None)
        is_whole = last is not None and last.has_work()
        sha256 = marker.sha256 or (own.identity(last) if last and is_whole else None)
        if marker.part != self.path.name or sha256 not in (
            None,
            self._lineage.identity(self._last),
        ):
            raise UserError(
                f"--init_from={self.path} is not the {marker.run}/{marker.part} that {run.path} "
                "was branched from. Use another --run_dir, or leave out --init_from to continue it."
            )
        return is_whole

    def check_is_ready(self) -> None:
        self.run.require_data()
        shared = {part.name for part in self.parts}
        for phase in list_phases(self.run, self.run.recipe()):
            if phase.name in shared:
                phase.require_finished(self.run)
        self._lineage.check(self.parts)

    def share_with(self, run: RunFolder, recipe: Recipe, budget: Budget | None = None) -> None:
        """The last part comes last, so an interrupted branch is told from a whole one."""
        theirs = self.run.manifest()
        data_dir = Path(theirs.data_dir) if theirs.data_dir else None
        write_manifest(run, recipe, theirs.languages, None, data_dir, budget)
        sha256 = self._lineage.identity(self._last)
        marker = _Marker(self.run.path.resolve().name, self.path.name, sha256)
        write_json(run.branched_from, dataclasses.asdict(marker))

        tops = list(dict.fromkeys(part.top for part in self.parts))
        copy_scores(self.run, run, without=set(self._stages) - set(tops))
        self._share(self.run.warm_start, run.warm_start)
        self._share(self.run.teacher, run.teacher)
        if self._last.is_phase:
            self._share(self.run.encoder_record, run.encoder_record)
        for top in tops:
            self._share(self.run.tensorboard / top, run.tensorboard / top)
            self._share(self.run.translations / top, run.translations / top)
            self._share(self.run.part(top), run.part(top))

    def _share(self, source: Path, destination: Path) -> None:
        if not source.exists() or destination.exists():
            return
        with written_aside(destination) as spare:
            _link_tree(source, spare)
            for part in self.parts:  # the parent may be of format 1, and read-only
                if part.folder.is_relative_to(source) and not part.lineage_file.exists():
                    folder = spare / part.folder.relative_to(source)
                    write_record(folder, self._lineage.record(part))


def _link_tree(source: Path, destination: Path) -> None:
    """Finished files are never rewritten in place, so two runs can share them.

    Unlike `shutil.copytree`, it does not hand a read-only parent's permissions on to the folders.
    """
    if source.is_dir():
        destination.mkdir()
        for path in source.iterdir():
            _link_tree(path, destination / path.name)
        return
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
