"""Measures how many negations survive in English translations.

Usage: python benchmarks/negations.py REFERENCE TRANSLATION...

It counts lines, and does not check what is negated. So read the two shares together: a model that
negates at random keeps as many as it invents.
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

NEGATION = re.compile(
    r"\b(?:no|not|never|nor|neither|none|nothing|nobody|nowhere|cannot)\b|n['\u2019]t\b",
    re.IGNORECASE,
)


class Negations(NamedTuple):
    negated: int  # lines whose reference has a negation
    kept: int  # of those, the lines whose translation has one too
    plain: int  # the other lines
    invented: int  # of those, the lines whose translation has one

    def __str__(self) -> str:
        return (
            f"kept {self.kept / max(self.negated, 1):.0%} of {self.negated}, "
            f"invented in {self.invented / max(self.plain, 1):.0%} of {self.plain}"
        )


def count_negations(references: Sequence[str], translations: Sequence[str]) -> Negations:
    negated: list[bool] = []
    plain: list[bool] = []
    for reference, translation in zip(references, translations, strict=True):
        (negated if NEGATION.search(reference) else plain).append(
            bool(NEGATION.search(translation))
        )
    return Negations(len(negated), sum(negated), len(plain), sum(plain))


def main(reference: Path, *translations: Path) -> None:
    references = reference.read_text("utf-8").splitlines()
    for path in translations:
        lines = path.read_text("utf-8").splitlines()
        if len(lines) != len(references):
            sys.exit(f"{path} has {len(lines)} lines, and {reference} has {len(references)}.")
        print(f"{path}: {count_negations(references, lines)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
