"""Hands a part of a graph to XLA, which compiles it once for each shape that it meets."""

from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function, xla: bool) -> Function:
    """No size inside `function` may depend on the data, but one may be an int32 argument."""
    return tf.function(function, jit_compile=True, autograph=False) if xla else function
