"""A progress bar on a terminal, and a log line now and then anywhere else."""

import contextlib
import contextvars
import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from tqdm import tqdm

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30


class Planned(NamedTuple):
    label: str  # of its `Progress`
    seconds: float
    sets_pace: bool  # whether its true pace says how far off the rest of the plan is


class Outlook:
    """The tasks of a whole run, so that each one's progress can say what is left of them all."""

    def __init__(self, tasks: Iterable[Planned]) -> None:
        self._ahead = list(tasks)
        self._timed: dict[str, tuple[float, float]] = {}  # by label: seconds spent, and planned

    def begin(self, label: str) -> Planned | None:
        """Tasks that were planned before this one have turned out to be done."""
        labels = [task.label for task in self._ahead]
        if label not in labels:
            return None
        task, *self._ahead = self._ahead[labels.index(label) :]
        return task

    def seconds_after(self, task: Planned, share: float, spent: float) -> float:
        """Now that a `share` of `task` has taken `spent` seconds."""
        if task.sets_pace and task.seconds:
            self._timed[task.label] = spent, share * task.seconds
        true, planned = map(sum, zip(*self._timed.values(), strict=True)) if self._timed else (1, 1)
        return true / planned * sum(later.seconds for later in self._ahead)


_outlook = contextvars.ContextVar[Outlook | None]("outlook", default=None)


@contextlib.contextmanager
def following(outlook: Outlook) -> Iterator[None]:
    token = _outlook.set(outlook)
    try:
        yield
    finally:
        _outlook.reset(token)


def spell_duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if (count := seconds / size) >= 2:
            return f"{count:.1f} {unit}" if count < 10 else f"{count:,.0f} {unit}"
    return f"{seconds:.0f} s"


class Progress:
    """Shows nothing unless the package logs at INFO, as the binaries make it."""

    def __init__(
        self, label: str, unit: str, total: int | None = None, done: int = 0, is_shown: bool = True
    ) -> None:
        self._is_shown = is_shown and log.isEnabledFor(logging.INFO)
        self._label, self._unit, self._total = label, unit, total
        self._done = self._done_before = done
        self._started = self._logged = time.monotonic()
        self._outlook = _outlook.get()
        self._planned = self._outlook.begin(label) if self._outlook else None
        self._bar = tqdm(
            desc=label,
            unit=f" {unit}",
            total=total,
            initial=done,
            leave=False,
            delay=1,
            dynamic_ncols=True,
            disable=not (self._is_shown and sys.stderr.isatty()),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def advance(self, count: int = 1, note: str = "") -> None:
        self._done += count
        now = time.monotonic()
        own, whole = self._left(now)
        if not self._bar.disable:
            self._bar.set_postfix_str(_listed(whole, note), refresh=False)
            self._bar.update(count)
        elif self._is_shown and now - self._logged >= SECONDS_BETWEEN_LINES:
            self._logged = now
            line = f"{self._label}: {self._done:,}"
            line += f" of {self._total:,} {self._unit}" if self._total else f" {self._unit}"
            log.info("%s", _listed(line, own, whole, note))

    def _left(self, now: float) -> tuple[str, str]:
        """What is left of this task and of the whole run, where each is known."""
        if not (self._total and self._done > self._done_before):
            return "", ""
        pace = (now - self._started) / (self._done - self._done_before)
        seconds = pace * (self._total - self._done)
        own = f"{tqdm.format_interval(seconds)} left"
        if not (self._outlook and self._planned):
            return own, ""
        share = (self._done - self._done_before) / self._total
        seconds += self._outlook.seconds_after(self._planned, share, now - self._started)
        return own, f"whole run {spell_duration(seconds)} left"


def _listed(*parts: str) -> str:
    return ", ".join(filter(None, parts))
