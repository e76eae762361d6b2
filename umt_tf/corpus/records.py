"""What every reader yields."""

from typing import NamedTuple


class Record(NamedTuple):
    """A line of monolingual text or a pair, with the score that its file gives it."""

    sides: tuple[str, ...]
    score: float | None = None
