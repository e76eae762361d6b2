"""A training corpus, and the updates that the algorithms ask of corpora."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from umt_tf.corpus.store import Store


class Kind(enum.StrEnum):
    MONOLINGUAL = "monolingual"
    PARALLEL = "parallel"  # the pivot, then an auxiliary language
    SYNTHETIC = "synthetic"  # a machine translation, then the real text that it came from
    BRIDGED = "bridged"  # auxiliary text rewritten into a target, then its real pivot side

    @classmethod
    def real(cls, languages: tuple[str, ...]) -> Kind:
        return cls.MONOLINGUAL if len(languages) == 1 else cls.PARALLEL


class Objective(enum.StrEnum):
    """The paper's four. `batches/objectives.py` has what each does, and takes new ones."""

    MASS = "mass"
    CROSS_ENTROPY = "cross_entropy"
    BACK_TRANSLATION = "back_translation"
    CROSS_TRANSLATION = "cross_translation"


@dataclass(frozen=True, eq=False)
class Corpus:
    kind: Kind
    languages: tuple[str, ...]
    size: int
    store: Store | None = field(default=None, repr=False)  # planning needs none

    @classmethod
    def of(cls, kind: Kind, store: Store) -> Corpus:
        return cls(kind, store.languages, len(store), store)

    @property
    def name(self) -> str:
        name = "-".join(self.languages)
        return name if self.kind in (Kind.MONOLINGUAL, Kind.PARALLEL) else f"{self.kind}_{name}"


class Update(NamedTuple):
    """One optimizer update on one corpus.

    The model reads side `source` and learns to write the other side, or for monolingual text the
    same one. With `via` it reads its own translation of `source` into that language instead.
    """

    objective: str
    corpus: Corpus
    source: int = 0
    via: str | None = None
    both_directions: bool = False

    @property
    def target(self) -> int:
        return len(self.corpus.languages) - 1 - self.source

    @property
    def source_sides(self) -> list[int]:
        """The side that each term of its loss reads."""
        return [0, 1] if self.both_directions else [self.source]

    @property
    def name(self) -> str:
        """Such as `mass/pt`, or `back_translation/en-pt` for English into real Portuguese."""
        if self.via:
            return f"{self.objective}/{self.via}-{self.corpus.languages[self.target]}"
        return f"{self.objective}/{self.corpus.name}"
