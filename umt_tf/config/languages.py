"""A run's languages and their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from umt_tf.config.codes import find_code
from umt_tf.errors import UserError


@dataclass(frozen=True)
class Languages:
    """`codes` is in the order of the model's language embeddings, the pivot first."""

    codes: tuple[str, ...]
    targets: tuple[str, ...]
    related: Mapping[str, tuple[str, ...]]

    @property
    def pivot(self) -> str:
        return self.codes[0]

    def resolve(self, code: str) -> str:
        """The run's own spelling of `code`: `pt` for `PT`, `por` or `pt-BR`."""
        if known := find_code(code, self.codes):
            return known
        raise UserError(f"Unknown language '{code}'. This model has: {', '.join(self.codes)}.")

    def auxiliaries_named(self, flag: str, codes: Sequence[str]) -> tuple[str, ...]:
        """The run's own spelling of each of a flag's `codes`."""
        auxiliaries = [code for code in self.codes[1:] if code not in self.targets]
        found = {code: find_code(code, self.codes) for code in codes}
        if wrong := [code for code in codes if found[code] not in auxiliaries]:
            raise UserError(f"{flag}={wrong[0]} is not one of {', '.join(auxiliaries)}.")
        return tuple(filter(None, found.values()))

    def index(self, code: str) -> int:
        return self.codes.index(self.resolve(code))
