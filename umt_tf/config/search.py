"""How translations are searched for."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from umt_tf.config.options import Options, option

CHECKPOINT_CHOICES = ("best", "last", "average")
ROUTE_CHOICES = ("auto", "direct", "pivot")


class LengthLimit(NamedTuple):
    """A translation has at most ratio x source + extra ids, EOS included on both sides."""

    ratio: float
    extra: int

    def apply(self, source_length: Any) -> Any:
        """In whole numbers, so that a tensor and an int give the same answer."""
        return source_length * round(self.ratio * 100) // 100 + self.extra


@dataclass(frozen=True)
class SearchConfig(Options):
    """Decoding"""

    beam_size: int = option(4, "1 is greedy search.", low=1, high=64)
    length_penalty: float = option(0.6, "The exponent of GNMT's length penalty.", high=5)
    length_ratio: float = option(
        1.5, "A translation is at most this x its source, plus the extra.", high=3
    )
    length_extra: int = option(10, "See --length_ratio.", low=2, high=100)
    sampling_temperature: float = option(0.0, "Above 0, sample instead of searching.", high=10)
    sampling_seed: int = option(1, "Seeds sampling.", high=2**31 - 1)
    whole_lines: bool = option(
        False,
        "Give the model each line as it is, as the paper does: do not split it into sentences, "
        "protect its numbers and markup, or respell its capitals. A run uses it only to score.",
    )

    @property
    def limit(self) -> LengthLimit:
        return LengthLimit(self.length_ratio, self.length_extra)
