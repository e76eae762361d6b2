"""Multilingual unsupervised machine translation for rare languages (Garcia et al., 2021)."""

from typing import TYPE_CHECKING, Any

from umt_tf.errors import UserError

if TYPE_CHECKING:
    from umt_tf.inference.translator import Translation, Translator

__all__ = ["Translation", "Translator", "UserError"]


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` does not wait for the libraries behind them.
    if name in __all__:
        from umt_tf.inference import translator

        return getattr(translator, name)
    raise AttributeError(f"module 'umt_tf' has no attribute '{name}'")
