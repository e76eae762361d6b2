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


class Round(NamedTuple):
    """What one round asks for."""

    target_share: float
    pivot_lines: int
    focus: str | None = None  # ours: the only target that it translates

    def targets(self, languages: Languages) -> Sequence[str]:
        return [self.focus] if self.focus else languages.targets


def plan_subsets(
    rounds: Sequence[Round], languages: Languages, sizes: Mapping[str, int]
) -> list[list[Subset]]:
    """Each round's subsets. `sizes` counts each language's own text.

    No two share a line, except that a round with a focus does not use up its target's lines.
    """
    pivot = languages.pivot
    wanted = sum(each.pivot_lines * len(each.targets(languages)) for each in rounds)
    scale = min(1.0, sizes.get(pivot, 0) / max(wanted, 1))  # a small pivot corpus is shared out
    used = collections.Counter[str]()

    def take(real: str, into: str, size: float, again: bool = False) -> Subset:
        start = 0 if again else used[real]
        count = min(math.floor(size + 1e-6), sizes.get(real, 0) - start)
        used[real] += 0 if again else count
        return Subset(real, into, start, count)

    plans = []
    for each in rounds:
        subsets = []
        for target in each.targets(languages):
            subsets.append(take(target, pivot, each.target_share * sizes[target], bool(each.focus)))
            subsets.append(take(pivot, target, each.pivot_lines * scale))
        plans.append([subset for subset in subsets if subset.size])
    return plans
