"""A phase's checkpoints on disk: plain arrays and JSON, readable without TensorFlow."""

import dataclasses
import logging
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from umt_tf.errors import UserError
from umt_tf.system.atomic import clear_leftovers, discard, write_json, written_aside
from umt_tf.system.json_files import read_json

log = logging.getLogger(__name__)

Arrays = Mapping[str, np.ndarray]


@dataclass
class TrainingState:
    """With the weights and the optimizer's moments, all that a phase needs to go on."""

    step: int = 0
    loss_scale: float = 1.0
    finite_streak: int = 0  # applied steps since the loss scale changed
    skipped: int = 0
    skipped_in_a_row: int = 0
    best_step: int | None = None
    best_score: float | None = None
    evaluations_since_best: int = 0
    evaluations: list[dict[str, int | float]] = field(default_factory=list)
    event_bytes: int = 0  # how much of the newest TensorBoard file this checkpoint covers


class Checkpoints:
    """`checkpoints/STEP/` for each checkpoint, and `finished.json` once the phase has ended."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._all = folder / "checkpoints"
        self._finished = folder / "finished.json"

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self._all.glob("[0-9]*") if path.name.isdecimal())

    def weights_file(self, step: int) -> Path:
        return self._path(step) / "weights.npz"

    def kept_weights_file(self, step: int) -> Path:
        """For a checkpoint that the phase's state says is there."""
        if not self.weights_file(step).exists():
            raise UserError(
                f"{self.weights_file(step)} is missing. Restore it, or delete {self.folder} and "
                "the stages after it, and train them again with umt-run."
            )
        return self.weights_file(step)

    def has_weights(self) -> bool:
        """Or has had: they may have been deleted after the phase finished."""
        return self.is_finished() or bool(self.steps())

    def state(self, step: int) -> TrainingState:
        return read_json(self._path(step) / "state.json", TrainingState)

    def is_finished(self) -> bool:
        return self._finished.exists()

    def latest_state(self) -> TrainingState:
        if self.is_finished():
            return read_json(self._finished, TrainingState)
        return self.state(self.steps()[-1])

    def save(self, state: TrainingState, weights: Arrays, optimizer: Arrays, keep: int) -> None:
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise UserError(
                f"The weights are not finite at step {state.step:,}, so they were not saved."
            )
        clear_leftovers(self._all)
        with written_aside(self._path(state.step)) as spare:
            spare.mkdir()
            write_arrays(spare / "weights.npz", weights)
            write_arrays(spare / "optimizer.npz", optimizer)
            write_json(spare / "state.json", dataclasses.asdict(state))
        self._prune(keep)

    def restore_newest(
        self, assign: Callable[[Arrays, Arrays], None], may_write: bool
    ) -> TrainingState | None:
        """Calls `assign(weights, optimizer)` with the newest checkpoint that is whole."""
        steps = self.steps()
        for step in reversed(steps):
            try:
                state = self.state(step)
                weights = read_arrays(self.weights_file(step))
                assign(weights, read_arrays(self._path(step) / "optimizer.npz"))
            except (UserError, FileNotFoundError) as error:
                log.warning("%s Falling back to the checkpoint before.", error)
                continue
            for damaged in steps[steps.index(step) + 1 :] if may_write else []:
                discard(self._path(damaged))
            return state
        if steps:
            raise UserError(f"Every checkpoint in {self._all} is damaged. Delete it to start over.")
        return None

    def finish(self, state: TrainingState) -> None:
        """The next phase starts a fresh optimizer, so the moments have served their purpose."""
        write_json(self._finished, dataclasses.asdict(state))
        for step in self.steps():
            (self._path(step) / "optimizer.npz").unlink(missing_ok=True)

    def _prune(self, keep: int) -> None:
        steps = self.steps()
        # A fall back to an older checkpoint must find that one's best too.
        kept = {*steps[-keep:], *self._bests(steps[-keep:])}
        for step in set(steps) - kept:
            discard(self._path(step))

    def _bests(self, steps: Sequence[int]) -> Iterator[int | None]:
        for step in steps:
            try:
                yield self.state(step).best_step
            except UserError, FileNotFoundError:
                continue  # nothing can fall back to it

    def _path(self, step: int) -> Path:
        return self._all / f"{step:08}"


def write_arrays(path: Path, arrays: Arrays) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Checks every byte against the archive's checksums, and never unpickles."""
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            return dict(archive)
    except (
        zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError, MemoryError,
    ) as error:  # fmt: skip
        raise UserError(f"{path} is damaged: {error}.") from None
