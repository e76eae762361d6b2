"""The loop that every search shares: it runs the model, keeps its cache and drops finished rows.

A step waits for the device once, to count the unfinished sentences. Shapes change only between
runs of steps, and under XLA there is a single run.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from umt_tf.model.packing import extended, indices
from umt_tf.search.top_k import plain_top_k
from umt_tf.text.special import BOS, EOS, PAD

# A new shape copies the cache and costs the CPU new kernels, so shapes change in lumps.
_POSITION_MULTIPLE = 8
_HYPOTHESIS_MULTIPLE = 8
_KEPT_FIFTHS = 4  # rows are dropped once at most this many fifths of them would stay


class Model(NamedTuple):
    """What a search needs of a model. The tensors of `memory` and a past have a row a sentence."""

    memory: Any
    # (cells) -> a past, whose tensors are [sentences, heads, cells, depth]
    empty_past: Callable[[tf.Tensor], Any]
    # (last ids, position, memory, past, is_visible) -> (logits [sentences x beam, pieces], past)
    step: Callable[[tf.Tensor, tf.Tensor, Any, Any, tf.Tensor], tuple[tf.Tensor, Any]]


class Limits(NamedTuple):
    """How many ids each sentence may have, EOS included."""

    each: tf.Tensor
    most: tf.Tensor  # at least the largest of them, and known without looking at the data
    is_fixed: bool = False  # whether shapes must stay as they start, for XLA


class Step(NamedTuple):
    """What a search chooses from, for the sentences that are still in the batch."""

    logits: tf.Tensor  # [rows x beam, pieces]
    position: tf.Tensor
    sentence: tf.Tensor  # [rows]: each one's place in the whole batch
    has_ended: tf.Tensor  # [rows, beam]
    must_end: tf.Tensor  # [rows]


class Choice(NamedTuple):
    pieces: tf.Tensor  # [rows, beam]
    parents: tf.Tensor | None  # [rows, beam]: the hypothesis that each continues, if not itself
    notes: Any  # what the search keeps from step to step; it has a row for every sentence


class _Rows(NamedTuple):
    sentence: tf.Tensor
    last: tf.Tensor  # [rows, beam]
    # The past is never reordered. This says which hypothesis wrote each position of each path.
    ancestors: tf.Tensor  # [rows, beam, positions]: numbers from 1, and 0 where none has yet
    memory: Any
    past: Any


class _State(NamedTuple):
    position: tf.Tensor
    unfinished: tf.Tensor
    rows: _Rows
    notes: Any


def search(
    model: Model, limits: Limits, beam: int, choose: Callable[[Step, Any], Choice], notes: Any
) -> Any:
    """Calls `choose(step, notes)` until every hypothesis has ended. Returns the last notes."""

    numbers = tf.range(1, beam + 1, dtype=tf.int64)

    def advance(state: _State) -> _State:
        rows, position = state.rows, tf.cast(state.position, tf.int64)
        is_now = indices(tf.shape(rows.ancestors)[2]) == position
        ancestors = tf.where(is_now, numbers[:, None], rows.ancestors)
        is_visible = tf.reshape(ancestors[..., None] == numbers, [tf.size(rows.sentence), beam, -1])
        logits, past = model.step(rows.last, state.position, rows.memory, rows.past, is_visible)

        must_end = position + 1 >= tf.gather(limits.each, rows.sentence)
        step = Step(logits, position, rows.sentence, _has_ended(rows.last), must_end)
        pieces, parents, notes = choose(step, state.notes)
        if parents is not None:
            ancestors = tf.gather(ancestors, parents, batch_dims=1)
        rows = rows._replace(last=pieces, ancestors=ancestors, past=past)
        unfinished = tf.cast(tf.math.count_nonzero(_is_unfinished(pieces)), tf.int32)
        return _State(state.position + 1, unfinished, rows, notes)

    def run(state: _State, too_few: tf.Tensor | int) -> _State:
        """Steps until the cache is full, or only `too_few` sentences are unfinished."""
        room = tf.shape(state.rows.ancestors)[2]
        return _repeat(
            lambda s: tf.minimum(room - s.position, s.unfinished - too_few) > 0, advance, state
        )

    def resize_and_run(state: _State) -> _State:
        lump = max(_HYPOTHESIS_MULTIPLE // beam, 1)
        rows = _unfinished_first(state.rows, ((state.unfinished - 1) // lump + 1) * lump)
        rows = _with_room(rows, state.position, beam)
        too_few = tf.size(rows.sentence) * _KEPT_FIFTHS // 5 // lump * lump
        return run(state._replace(rows=rows), too_few)

    count, room = tf.size(limits.each), limits.most if limits.is_fixed else tf.constant(0)
    first = _Rows(
        indices(count),
        tf.fill([count, beam], tf.constant(BOS, tf.int64)),
        tf.zeros([count, beam, room], tf.int64),
        model.memory,
        model.empty_past(room * beam),
    )
    state = _State(tf.constant(0), count, first, notes)
    if limits.is_fixed:
        return run(state, 0).notes
    return _repeat(lambda s: s.unfinished > 0, resize_and_run, state).notes


def _has_ended(last: tf.Tensor) -> tf.Tensor:
    return (last == EOS) | (last == PAD)


def _is_unfinished(last: tf.Tensor) -> tf.Tensor:
    return ~tf.reduce_all(_has_ended(last), axis=1)


def _unfinished_first(rows: _Rows, count: tf.Tensor) -> _Rows:
    """At most `count` rows."""

    def drop() -> _Rows:
        _, kept = plain_top_k(_is_unfinished(rows.last), count)
        return tf.nest.map_structure(lambda tensor: tf.gather(tensor, kept), rows)

    return tf.cond(count < tf.size(rows.sentence), drop, lambda: rows)


def _with_room(rows: _Rows, position: tf.Tensor, beam: int) -> _Rows:
    room = (position // _POSITION_MULTIPLE + 1) * _POSITION_MULTIPLE
    past = tf.nest.map_structure(lambda cells: extended(cells, 2, room * beam), rows.past)
    return rows._replace(ancestors=extended(rows.ancestors, 2, room), past=past)


def _repeat(
    condition: Callable[[_State], tf.Tensor], body: Callable[[_State], _State], state: _State
) -> _State:
    def loosen(tensor: tf.Tensor) -> tf.TensorShape:
        """Axis 0 counts rows, and axis 2 positions."""
        sizes = enumerate(tensor.shape)
        return tf.TensorShape([None if axis in (0, 2) else size for axis, size in sizes])

    shapes = tf.nest.map_structure(loosen, state)
    return tf.while_loop(condition, lambda s: [body(s)], [state], shape_invariants=[shapes])[0]
