"""Hands a part of a graph to XLA, which compiles it once for each shape that it meets."""

from collections.abc import Callable

import tensorflow as tf


def compiled[Function: Callable[..., object]](function: Function, xla: bool) -> Function:
    """No size inside `function` may depend on the data, but one may be an int32 argument."""
    return tf.function(function, jit_compile=True, autograph=False) if xla else function
