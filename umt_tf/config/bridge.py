"""The lexical bridge's settings."""

from dataclasses import dataclass

from umt_tf.config.options import Options, option
from umt_tf.errors import UserError


@dataclass(frozen=True)
class BridgeConfig(Options):
    """Ours: the lexical bridge"""

    lexical_bridge: bool = option(
        False,
        "Induce a word list from each related language to its target, from monolingual text, and "
        "rewrite the real parallel text with it.",
    )
    dictionary: tuple[str, ...] = option(
        (),
        "A word list of your own, as AUX-TARGET:PATH. Its entries win over induced ones, and the "
        "results count it as supervision.",
        repeated=True,
    )
    read_as: tuple[str, ...] = option(
        (),
        "For a target that --encoder does not know, as TARGET:RELATIVE. An induced word list "
        "rewrites the target into its relative's words before the encoder reads it.",
        repeated=True,
    )
    bridge_encoder: str = option(
        "",
        "An XLM-R model, named as for --encoder, whose table of pieces helps to induce the word "
        "lists. It is passed over for a pair of languages that it does not know.",
    )
    bridge_words: int = option(
        20_000, "A language's commonest words to match.", low=10, high=50_000
    )
    bridge_lines: int = option(1_000_000, "The most lines to learn from and to rewrite.", low=1)
    bridge_stages: tuple[str, ...] = option(
        ("stage1", "stage2"), "The stages that train on the rewritten pairs."
    )

    def check(self) -> None:
        if self.bridge_encoder and not (self.lexical_bridge or self.read_as):
            raise UserError("--bridge_encoder needs --lexical_bridge or --read_as.")
