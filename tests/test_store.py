import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from umt_tf.corpus import mapped
from umt_tf.corpus.store import EncodedText, Store, write_store
from umt_tf.errors import UserError

PAGE = mmap.PAGESIZE


@given(st.lists(st.tuples(st.integers(0, 12 * PAGE), st.sampled_from([0, 1, 50, PAGE, 3 * PAGE]))))
def test_runs_hold_each_needed_page_once_and_no_other(ranges):
    starts, sizes = np.array(ranges, np.int64).reshape(-1, 2).T
    runs = mapped._runs_of_pages(starts, starts + sizes)
    needed = {
        byte // PAGE for at, n in ranges if n for byte in (*range(at, at + n, 64), at + n - 1)
    }
    assert [page for first, n in runs for page in range(first, first + n)] == sorted(needed)


@pytest.fixture
def folder(tmp_path):
    # A sentence fills one page, and the last is empty.
    examples = [[[300 + row] * (PAGE // 2)] for row in range(10)] + [[[]]]
    write_store(tmp_path / "store", ["en"], 1000, [EncodedText.of(examples, 1)])
    return tmp_path / "store"


@pytest.mark.parametrize("read", ["padded", "sentences"])
def test_a_large_store_asks_for_all_pages_of_a_batch_ahead(folder, read, monkeypatch):
    asked = []

    class Recording(mmap.mmap):
        def madvise(self, advice, start, length):
            asked.append((advice, start // PAGE, length // PAGE))
            super().madvise(advice, start, length)

    monkeypatch.setattr(mmap, "mmap", Recording)
    rows, store = np.array([7, 2, 10, 3]), Store(folder)
    small = getattr(store, read)(rows, 0)
    assert not asked
    monkeypatch.setattr(mapped, "_LARGE_BYTES", 0)
    large = getattr(store, read)(rows, 0)
    assert [list(row) for row in large] == [list(row) for row in small] and large[0][0] == 307
    assert asked == [(mmap.MADV_WILLNEED, *run) for run in [(0, 1), (2, 2), (7, 1)]]


def test_a_store_that_was_cut_short_is_refused(folder):
    (folder / "ids.bin").write_bytes(b"ab")
    with pytest.raises(UserError, match="missing or damaged"):
        Store(folder)
