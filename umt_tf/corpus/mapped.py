"""An array on disk that is read at scattered places."""

import mmap
from pathlib import Path

import numpy as np

# A smaller file is soon in memory as a whole, and announcing reads would only cost time.
_LARGE_BYTES = 64 << 20


class MappedArray:
    def __init__(self, path: Path, dtype: np.dtype, count: int) -> None:
        self._map: mmap.mmap | None = None
        self.values = np.zeros(0, dtype)
        if count:
            with path.open("rb") as file:
                self._map = mmap.mmap(
                    file.fileno(), count * dtype.itemsize, access=mmap.ACCESS_READ
                )
            self.values = np.frombuffer(self._map, dtype)

    def announce(self, starts: np.ndarray, ends: np.ndarray) -> None:
        """Has the system fetch these ranges of `values` side by side, and nothing around them.

        Unannounced, each page that is not in memory is a fault that waits for the one before.
        """
        if self._map is None or len(self._map) < _LARGE_BYTES or not len(starts):
            return
        size = self.values.itemsize
        for first, pages in _runs_of_pages(starts * size, ends * size):
            self._map.madvise(mmap.MADV_WILLNEED, first * mmap.PAGESIZE, pages * mmap.PAGESIZE)


def _runs_of_pages(starts: np.ndarray, ends: np.ndarray) -> list[tuple[int, int]]:
    """The first page and the length of each unbroken run of pages under those ranges of bytes."""
    order = np.argsort(starts)
    order = order[(ends > starts)[order]]
    firsts = starts[order] // mmap.PAGESIZE
    stops = np.maximum.accumulate((ends[order] - 1) // mmap.PAGESIZE + 1)
    opens = firsts > np.append(-1, stops)[:-1]
    lengths = stops[np.roll(opens, -1)] - firsts[opens]
    return list(zip(firsts[opens].tolist(), lengths.tolist(), strict=True))
