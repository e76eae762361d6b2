"""How well --confidence ranks a run's translations: Spearman's correlation with sentence chrF.

python benchmarks/confidence.py RUN test 400 gu-en en-gu
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sacrebleu import sentence_chrf

from umt_tf import Translator
from umt_tf.corpus.held_out import load_sets
from umt_tf.run.folder import RunFolder


def ranks(values: Sequence[float]) -> np.ndarray:
    """Equal values share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("split", choices=("dev", "test"))
    parser.add_argument("lines", type=int, help="how many, evenly spaced")
    parser.add_argument("directions", nargs="+")
    parser.add_argument("--precision", default="float32")
    given = parser.parse_args()
    translator = Translator.load(given.run, precision=given.precision)
    for held_out in load_sets(RunFolder(given.run).data, given.split):
        if held_out.name in given.directions:
            pairs = list(zip(held_out.sources, held_out.references, strict=True))
            pairs = pairs[:: max(len(pairs) // given.lines, 1)][: given.lines]
            rated = translator.with_confidence(
                [a for a, _ in pairs], held_out.source, held_out.target
            )
            figures = [figure for _, figure in rated]
            chrf = [sentence_chrf(r[0], [p[1]]).score for r, p in zip(rated, pairs, strict=True)]
            quarters = np.array_split(np.take(chrf, np.argsort(figures)), 4)
            print(
                f"{held_out.name}: {len(pairs)} lines, "
                f"Spearman {np.corrcoef(ranks(figures), ranks(chrf))[0, 1]:.2f}, "
                f"mean confidence {np.mean(figures):.2f}, mean chrF {np.mean(chrf):.0f}, "
                f"in the least and most confident quarters {quarters[0].mean():.0f} and "
                f"{quarters[-1].mean():.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
