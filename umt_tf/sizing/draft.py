"""A recipe while rules fill it in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from umt_tf.method.recipe import Recipe


@dataclass(frozen=True)
class Draft:
    """Rules read `recipe`, so that each builds on the user's flags and on the rules before it."""

    recipe: Recipe
    fixed: frozenset[str]  # the flags that the user gave, or that the run has already used
    chosen: Mapping[str, Any] = field(default_factory=dict)

    def propose(self, **flags: Any) -> Self:
        free = {flag: value for flag, value in flags.items() if flag not in self.fixed}
        recipe = Recipe.from_flags(self.recipe.as_flags() | free)
        return type(self)(recipe, self.fixed, {**self.chosen, **free})
