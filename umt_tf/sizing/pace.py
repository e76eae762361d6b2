"""How fast a machine does each kind of work. Nothing here imports TensorFlow."""

import enum
import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from umt_tf.config.machine import MachineConfig
from umt_tf.sizing.survey import LIKELY_PIECE
from umt_tf.system import hardware


class Activity(enum.Enum):
    """All but the last two are counted in floating-point operations."""

    TRAINING = enum.auto()
    DECODING = enum.auto()  # greedy search, in training's precision
    ENCODING = enum.auto()  # the pretrained encoder, in training's precision
    FINAL_DECODING = enum.auto()  # the same two, in the precision that scores
    FINAL_ENCODING = enum.auto()
    LAUNCHING = enum.auto()  # a GPU's kernels, in steps: what even the smallest model takes
    PYTHON = enum.auto()  # in the time that it takes to find one word in a text


Work = Mapping[Activity, float]

# The share of a device's matrix products' speed that our code reaches.
_ON_A_CPU = {Activity.TRAINING: 0.85, Activity.DECODING: 0.4, Activity.ENCODING: 0.8}
_BFLOAT16_GAIN = 3.0  # over NumPy's float32, which does not always use the widest instructions
_BFLOAT16_GAIN_IN_DECODING = 1.4  # which waits for memory more than for arithmetic
# Nothing was measured on a V100. Its peaks are NVIDIA's, and the shares are assumed.
_V100_FLOAT16, _V100_FLOAT32 = 125e12, 15.7e12
ON_A_V100 = {Activity.TRAINING: 0.3, Activity.DECODING: 0.02, Activity.ENCODING: 0.3}
_V100_STEPS_A_SECOND = 25
_MATRIX = 768
_MOMENTS, _MOMENT_SECONDS = 5, 0.02


@dataclass(frozen=True)
class Pace:
    per_second: Work
    keeps_states: bool  # whether a frozen encoder reads each sentence only once

    def seconds(self, work: Work) -> float:
        return sum(amount / self.per_second[activity] for activity, amount in work.items())

    @classmethod
    def of_cpu(cls, machine: MachineConfig) -> Self:
        """Roughly, from a moment's matrix products in NumPy."""
        matrix = np.ones((_MATRIX, _MATRIX), np.float32)
        float32 = 2 * _MATRIX**3 * _usual_rate(lambda: matrix @ matrix)
        is_fast = hardware.has_bfloat16() and machine.precision in ("auto", "bfloat16")
        training = float32 * (_BFLOAT16_GAIN if is_fast else 1)
        scoring = float32 if machine.precision == "auto" else training
        rates = _rates(_ON_A_CPU, training, scoring)
        if scoring < training:
            rates[Activity.FINAL_DECODING] = rates[Activity.DECODING] / _BFLOAT16_GAIN_IN_DECODING
        return cls(rates, keeps_states=True)

    @classmethod
    def of_v100s(cls, count: int) -> Self:
        """By calculation. Scoring uses one of them."""
        rates = _rates(ON_A_V100, count * _V100_FLOAT16, _V100_FLOAT32)
        return cls({**rates, Activity.LAUNCHING: _V100_STEPS_A_SECOND}, keeps_states=False)

    @classmethod
    def guess(cls, machine: MachineConfig, cpu: Self | None = None) -> Self:
        """For this machine, before TensorFlow has said what its devices can do."""
        return cls.of_v100s(1) if hardware.has_nvidia_device() else cpu or cls.of_cpu(machine)

    def corrected(self, measured: Work, keeps_states: bool) -> Self:
        """With these rates, which include launching. Scoring's are off as much as their like."""
        rates = {**self.per_second, **measured, Activity.LAUNCHING: math.inf}
        for final, like in (
            (Activity.FINAL_DECODING, Activity.DECODING),
            (Activity.FINAL_ENCODING, Activity.ENCODING),
        ):
            rates[final] *= rates[like] / self.per_second[like]
        return type(self)({**rates, **measured}, keeps_states)


def times_a_second(action: Callable[[], object], seconds: float) -> float:
    """Repeats `action` for about that long, after once to warm it up."""
    action()
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds or not count:
        action()
        count += 1
    return count / elapsed


def _usual_rate(action: Callable[[], object]) -> float:
    """A median, because one pause of the process would spoil so short a measurement."""
    return statistics.median(times_a_second(action, _MOMENT_SECONDS) for _ in range(_MOMENTS))


def _rates(shares: Work, training_peak: float, scoring_peak: float) -> dict[Activity, float]:
    words = 1000
    text = "word " * words
    return {activity: share * training_peak for activity, share in shares.items()} | {
        Activity.FINAL_DECODING: shares[Activity.DECODING] * scoring_peak,
        Activity.FINAL_ENCODING: shares[Activity.ENCODING] * scoring_peak,
        Activity.LAUNCHING: math.inf,
        Activity.PYTHON: words * _usual_rate(lambda: LIKELY_PIECE.findall(text)),
    }
