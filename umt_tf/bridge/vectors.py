"""Word vectors from counts, by PPMI and SVD, in two views.

The tokens on either side of a word show its grammar. The others in its line show its meaning,
even where one language puts "not" before the verb and the other puts it after.
"""

import numpy as np
from scipy import linalg, sparse

from umt_tf.bridge.sample import BOUNDARY, Sample

DIMENSIONS = 100
_NEIGHBOUR_TOKENS = 4000
_OFFSETS = (-2, -1, 1, 2)  # each has its own columns
_COMPANION_TOKENS = 2000
_PASSAGE_TOKENS = 50  # a longer line is cut, since its pairs of tokens grow with its square
_CONTEXT_SMOOTHING = 0.75
_POWER_ITERATIONS = 5


def word_vectors(text: Sample, words: int, dimensions: int) -> list[np.ndarray]:
    """For each of the two views, a unit vector for each of the commonest `words` tokens."""
    beside = sparse.hstack([_ppmi(_neighbours(text, words, offset)) for offset in _OFFSETS])
    return [_reduced(view, dimensions) for view in (beside, _ppmi(_companions(text, words)))]


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)).astype(np.float32)


def centred(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors - vectors.mean(axis=0))


def _neighbours(text: Sample, words: int, offset: int) -> sparse.csr_array:
    """How often each token has each other one at `offset`. Column 0 is the line's boundary."""
    context = np.roll(text.stream, -offset)
    between = np.roll(text.stream, -np.sign(offset))
    context = np.where(between == BOUNDARY, BOUNDARY, context) - BOUNDARY
    columns = min(_NEIGHBOUR_TOKENS, words) + 1
    seen = (text.stream != BOUNDARY) & (text.stream < words) & (context < columns)
    cells = (np.ones(seen.sum(), np.float32), (text.stream[seen], context[seen]))
    return sparse.csr_array(cells, (words, columns))


def _companions(text: Sample, words: int) -> sparse.csr_array:
    """In how many passages each token stands with each other one."""
    places = np.arange(len(text.stream), dtype=np.int32)
    line_starts = np.maximum.accumulate(np.where(text.stream == BOUNDARY, places, 0))
    passages = np.cumsum((places - line_starts) % _PASSAGE_TOKENS == 0, dtype=np.int32)
    seen = (text.stream != BOUNDARY) & (text.stream < words)
    cells = (np.ones(seen.sum(), np.float32), (text.stream[seen], passages[seen]))
    occurs = sparse.csr_array(cells).sign()
    counts = occurs @ occurs[:_COMPANION_TOKENS].T
    counts.setdiag(0)
    counts.eliminate_zeros()
    return counts


def _ppmi(counts: sparse.csr_array) -> sparse.coo_array:
    contexts = counts.sum(axis=0) ** _CONTEXT_SMOOTHING
    cells = counts.tocoo()
    expected = counts.sum(axis=1)[cells.row] * contexts[cells.col] / contexts.sum()
    cells.data = np.maximum(np.log(cells.data / expected), 0).astype(np.float32)
    return cells


def _reduced(ppmi: sparse.coo_array, dimensions: int) -> np.ndarray:
    matrix = ppmi.tocsr()
    matrix.eliminate_zeros()
    # Rows of one length, or the rare words' large PPMI values would take every dimension.
    lengths = np.sqrt((matrix * matrix).sum(axis=1)) + 1e-6
    left, values = _truncated_svd(sparse.diags_array(lengths**-0.5) @ matrix, dimensions)
    return centred(unit(left * np.sqrt(values)))


def _truncated_svd(matrix: sparse.csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Left vectors and values by subspace iteration, several times as fast as SciPy's `svds`."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], rank * 3 // 2), np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = linalg.qr(matrix.T @ (matrix @ basis), mode="economic", check_finite=False)[0]
    projected = matrix @ basis
    squares, rotation = np.linalg.eigh(projected.T @ projected)
    values = np.sqrt(np.maximum(squares[-rank:], 1e-6))
    return projected @ rotation[:, -rank:] / values, values
