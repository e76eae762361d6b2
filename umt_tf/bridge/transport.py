"""Matches the commonest words so that each target word is used about as often as it occurs.

Nearest neighbours send both "my" and "your" to "my", because the two keep the same company.
Optimal transport lets "my" use that word up, and "your" moves on to its second choice.
"""

import numpy as np

_SHARPNESS = 20.0
_COUNT_POWER = 0.75
_STRICTNESS = 0.85  # below 1, since languages differ in how much they use a word
_ITERATIONS = 30


def transport(similarity: np.ndarray, supply: np.ndarray, demand: np.ndarray) -> np.ndarray:
    """For each row, the column that gets most of its count (unbalanced Sinkhorn iterations)."""
    kernel = np.exp(_SHARPNESS * (similarity - similarity.max()))
    supply, demand = (x.astype(np.float32) ** _COUNT_POWER for x in (supply, demand))
    supply, demand = supply / supply.sum(), demand / demand.sum()
    appetite = np.ones_like(demand)
    for _ in range(_ITERATIONS):
        appetite = (
            demand / ((supply / (kernel @ appetite + 1e-30)) @ kernel + 1e-30)
        ) ** _STRICTNESS
    return (kernel * appetite).argmax(axis=1)
