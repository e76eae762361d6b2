"""Some of a recipe's settings, to lay over those that a run has stored."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from umt_tf.config.bridge import BridgeConfig
from umt_tf.config.options import checked_value, no_such_flag
from umt_tf.errors import UserError
from umt_tf.method.recipe import Recipe


@dataclass(frozen=True)
class Changes:
    """Names and types are checked on construction."""

    values: Mapping[str, Any] = field(default_factory=dict)  # by flag
    # A branch with a recipe of its own takes from its parent only what the shared work used.
    is_own_recipe: bool = False
    implied: frozenset[str] = frozenset()  # those of `values` that nobody stated: mere defaults

    def __post_init__(self) -> None:
        fields, checked = Recipe.fields_by_flag(), {}
        for flag, value in self.values.items():
            if flag not in fields:
                raise UserError(f"In a recipe, {no_such_flag(str(flag), fields)}")
            checked[flag] = checked_value(flag, fields[flag], value)
        object.__setattr__(self, "values", checked)

    @property
    def stated(self) -> frozenset[str]:
        return frozenset(self.values) - self.implied

    def leaving(self, flags: Collection[str]) -> Self:
        """Says nothing about `flags`, unless it states them."""
        dropped = self.implied & set(flags)
        return replace(self, values={f: v for f, v in self.values.items() if f not in dropped})

    @classmethod
    def of(cls, wanted: Recipe | Self) -> Self:
        """A whole recipe states only the values in which it leaves the defaults."""
        if not isinstance(wanted, Recipe):
            return wanted
        flags, fields = wanted.as_flags(), Recipe.fields_by_flag()
        return cls(flags, True, frozenset(f for f in flags if flags[f] == fields[f].default))

    @classmethod
    def of_flags(cls, given: Mapping[str, Any], written_down: Collection[str]) -> Self:
        """`written_down` are those of the flags that come from flag files.

        Files that name the corpora are a recipe, in which a deleted line must count. So they
        state the whole of each group that they mention, with the defaults for what they leave out.
        """
        if "mono" not in written_down:
            return cls(given)
        defaults = BridgeConfig().as_flags()  # the bridge's flags stand with the data's
        for group in Recipe.section_types().values():
            if not group.fields_by_flag().keys().isdisjoint(written_down):
                defaults |= group().as_flags()
        return cls(
            defaults | dict(given),
            is_own_recipe=True,
            implied=frozenset(defaults.keys() - given.keys()),
        )
