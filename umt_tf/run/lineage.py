"""What each part of a run was made from, and the refusal of a part that no longer fits.

A part's `lineage.json` holds the flags that it used and a hash for each of its ingredients.
Only what it holds is compared, so a flag or an ingredient of a later release costs it nothing.
"""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from umt_tf.config.options import spell
from umt_tf.run import format1
from umt_tf.run.encoder_record import read_encoder_record
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import DATA, DESCRIPTION, LINEAGE
from umt_tf.run.manifest import library_versions
from umt_tf.run.ownership import check_is_ours
from umt_tf.run.parts import Part, list_parts, stale
from umt_tf.system.atomic import write_json
from umt_tf.system.hashing import file_sha256, json_sha256
from umt_tf.system.json_files import read_json

# The ingredients that give weights their meaning. They take no time to check.
MEANING = ("vocabulary", "languages", "data", "encoder")


@dataclass(frozen=True)
class Record:
    settings: dict[str, Any]  # by flag
    made_from: dict[str, str]  # a SHA-256 for each ingredient
    libraries: dict[str, str | None] = field(default_factory=dict)
    # The user's files that the part read, where `data/report.json` does not list them.
    files: dict[str, dict[str, Any]] = field(default_factory=dict)


class Lineage:
    """Of the run as its manifest stands now."""

    def __init__(self, run: RunFolder) -> None:
        check_is_ours(run)
        self._run = run
        self._manifest, self._recipe = run.manifest(), run.recipe()
        self.parts = list_parts(run)

    def part(self, name: str) -> Part:
        return next(part for part in self.parts if part.name == name)

    def made(self) -> list[Part]:
        return [part for part in self.parts if part.has_work()]

    def finished_stages(self) -> list[str]:
        last_phases = {part.top: part for part in self.parts if part.is_phase}
        return [stage for stage, phase in last_phases.items() if phase.checkpoints.is_finished()]

    def ingredients(self, part: Part) -> dict[str, Callable[[], str | None]]:
        """How to hash each ingredient as it is now. One that is not there gives None."""
        if part.name == DATA:
            return {"files": self._files}
        ingredients = {"vocabulary": self._vocabulary, "data": self._data}
        if part.is_phase:
            ingredients["languages"] = lambda: json_sha256(self._manifest.languages)
            ingredients["bridge"] = self._bridge
            ingredients["encoder"] = self._encoder
            ingredients["warm_start"] = lambda: _copy_sha256(self._run.warm_start)
            ingredients["teacher"] = lambda: _copy_sha256(self._run.teacher)
            if before := self._phase_before(part):
                ingredients["weights"] = lambda: last_weights_sha256(before)
        return ingredients

    def identity(self, part: Part) -> str | None:
        """The hash by which other parts know the data or a finished phase."""
        return last_weights_sha256(part) if part.is_phase else self._data()

    def settings(self, part: Part) -> dict[str, Any]:
        """The flags that the part was made with."""
        if part.lineage_file.exists():
            return self.record(part).settings
        # Data and bridge get their record just after they appear, under the manifest's flags.
        if part.is_phase and self._manifest.format_version > 1:
            raise stale(part, self.parts, f"has no {LINEAGE}, so it is not known to be this run's")
        flags = self._manifest.flags
        return {flag: flags[flag] for flag in part.flags(self._recipe) if flag in flags}

    def record(self, part: Part) -> Record:
        """As stored or, for a part that has none, as the run's present state implies."""
        if part.lineage_file.exists():
            return read_json(part.lineage_file, Record)
        return Record(self.settings(part), self._hashes(part), self._manifest.libraries)

    def stamp(self, part: Part, files: Mapping[str, dict[str, Any]] | None = None) -> None:
        """Records a phase before it starts, or the data or the bridge as soon as it is made."""
        settings = {flag: self._manifest.flags[flag] for flag in part.flags(self._recipe)}
        record = Record(settings, self._hashes(part), library_versions(), dict(files or {}))
        write_record(part.folder, record)

    def complete(self) -> None:
        """The migration from format 1: once `check` has passed, every part gets its record."""
        for part in self.made():
            if not part.lineage_file.exists():
                write_record(part.folder, self.record(part))

    def check(
        self, parts: Collection[Part] | None = None, ingredients: Collection[str] | None = None
    ) -> None:
        """Refuses the first part that does not fit the run. By default all is looked at."""
        flags = self._manifest.flags
        for part in (part for part in self.made() if parts is None or part in parts):
            for flag, value in self.settings(part).items():
                if flags.get(flag, value) != value:
                    why = f"was made with --{flag}={spell(value)}, and run.json says otherwise"
                    raise stale(part, self.parts, why)
            if not part.lineage_file.exists():
                if self._manifest.format_version == 1:
                    format1.check(self._run, part, self.parts)
                continue
            made_from = self.record(part).made_from
            for name, now in self.ingredients(part).items():
                is_asked = name in made_from and (ingredients is None or name in ingredients)
                if is_asked and now() not in (None, made_from[name]):
                    raise stale(part, self.parts, f"was not made from the run's present {name}")

    def check_has_no_gap(self) -> None:
        """Training a phase again would leave the later ones without their parent."""
        for part in self.made():
            if (before := self._phase_before(part)) and not before.checkpoints.is_finished():
                why = f"was made from {before.folder}, which is gone or unfinished"
                raise stale(part, self.parts, why)

    def _hashes(self, part: Part) -> dict[str, str]:
        return {name: now for name, hash in self.ingredients(part).items() if (now := hash())}

    def _phase_before(self, part: Part) -> Part | None:
        earlier = [other for other in self.parts[: self.parts.index(part)] if other.is_phase]
        return earlier[-1] if earlier else None

    def _vocabulary(self) -> str | None:
        return self._run.data_report()["vocabulary"]["sha256"] if self._run.has_data() else None

    def _files(self) -> str:
        files = self._run.data_report()["files"]
        return json_sha256(sorted(file["sha256"] for file in files.values()))

    def _data(self) -> str | None:
        """Preparation is repeatable, so the stores, of tens of gigabytes, need not be read."""
        if not self._run.has_data():
            return None
        return json_sha256([self._files(), self._vocabulary(), self._run.kept_lines()])

    def _encoder(self) -> str | None:
        record = read_encoder_record(self._run.path)
        if record and record.read_as:
            return json_sha256([record.sha256, dataclasses.asdict(record)["read_as"]])
        return record.sha256 if record else None

    def _bridge(self) -> str | None:
        if not self._run.bridge.exists():
            return None
        return json_sha256([file_sha256(path) for path in sorted(self._run.bridge.glob("*/*.bin"))])


def last_weights_sha256(phase: Part) -> str | None:
    """Of the weights that a finished phase hands on."""
    checkpoints = phase.checkpoints
    if not checkpoints.is_finished():
        return None
    path = checkpoints.weights_file(checkpoints.latest_state().step)
    return file_sha256(path) if path.exists() else None


def _copy_sha256(parent: Path) -> str | None:
    """Its description holds the hashes of its weights and its vocabulary."""
    return file_sha256(parent / DESCRIPTION) if parent.exists() else None


def write_record(folder: Path, record: Record) -> None:
    write_json(folder / LINEAGE, dataclasses.asdict(record))
