"""How sizes are rounded up. A length or a token count always grows, for `packing.py`'s sake."""

from typing import Any


class TightShapes:
    """For the plain graph. The CPU's matrix library builds a kernel for every new shape."""

    def rows(self, count: Any) -> Any:
        return count

    def length(self, longest: Any) -> Any:
        return (longest // 4 + 1) * 4

    def tokens(self, count: Any) -> Any:
        return (count // 32 + 1) * 32


class FewShapes:
    """For XLA, which takes seconds to compile each shape: powers of two."""

    def rows(self, count: int) -> int:
        return _power_above(max(count, 8) - 1)

    def length(self, longest: int) -> int:
        return _power_above(max(longest, 15))

    def tokens(self, count: int) -> int:
        return _power_above(max(count, 255))

    def generated_length(self, most: Any) -> Any:
        """It follows from the source's shape, so it is rounded only for a GPU's tensor cores."""
        return (most // 8 + 1) * 8


TIGHT, FEW = TightShapes(), FewShapes()


def _power_above(number: int) -> int:
    return 1 << int(number).bit_length()
