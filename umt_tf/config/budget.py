"""The time that a run may take."""

from dataclasses import dataclass

from umt_tf.config.options import Options, option

_A_MONTH = 30 * 24 * 60


@dataclass(frozen=True)
class BudgetConfig(Options):
    """Ours: a recipe for the time that you have"""

    minutes: float = option(
        0.0,
        "Size our best recipe for this text and this machine, so that umt-run ends after about "
        "this long. Flags that you give still win. 0 is off.",
        high=_A_MONTH,
    )
