"""Which monolingual text each round of offline back-translation takes (section 5.2)."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from umt_tf.config.languages import Languages


class Subset(NamedTuple):
    """Places `start` to `start + size` of one fixed shuffle of `real`'s monolingual text."""

    real: str
    into: str
    start: int
    size: int

    @property
    def name(self) -> str:
        """The direction that its pairs train."""
        return f"{self.into}-{self.real}"


class BackTranslation(NamedTuple):
    """The synthetic data that a phase wants made before it starts."""

    subsets: Sequence[Subset]
    beam_size: int
    shard_lines: int


def plan_subsets(
    target_shares: Sequence[float],
    pivot_lines: Sequence[int],
    languages: Languages,
    sizes: Mapping[str, int],
) -> list[list[Subset]]:
    """Each round's subsets. No two share a line. `sizes` counts each language's own text."""
    pivot = languages.pivot
    wanted = sum(pivot_lines) * len(languages.targets)
    scale = min(1.0, sizes.get(pivot, 0) / max(wanted, 1))  # a small pivot corpus is shared out
    used = collections.Counter[str]()

    def take(real: str, into: str, size: float) -> Subset:
        start = used[real]
        count = min(math.floor(size + 1e-6), sizes.get(real, 0) - start)
        used[real] += count
        return Subset(real, into, start, count)

    rounds = []
    for share, lines in zip(target_shares, pivot_lines, strict=True):
        subsets = []
        for target in languages.targets:
            subsets.append(take(target, pivot, share * sizes[target]))
            subsets.append(take(pivot, target, lines * scale))
        rounds.append([subset for subset in subsets if subset.size])
    return rounds
