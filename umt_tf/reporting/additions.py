"""Tells a recipe that follows the paper's method from one that goes beyond it."""

from umt_tf.config.options import spell
from umt_tf.method.recipe import Recipe

# Their defaults are part of the method. Sizes, steps and rates are not: a small run must change
# them. Nor are the points that the paper leaves open, or that its own tables vary.
_METHOD_FLAGS = (
    *("stage1_optimizer", "stage2_optimizer", "stage3_optimizer"),
    *("mono_share", "temperature", "language_outputs"),
    *("lexical_bridge", "dictionary", "read_as"),
)
# It gives the method another spelling of the corpus, and leaves the method as it is.
_TEXT_FLAGS = ("devanagari",)


def additions(recipe: Recipe) -> list[str]:
    """The flags by which `recipe` departs from the paper's method, without any path."""
    values, found = recipe.as_flags(), []
    for flag, field in Recipe.fields_by_flag().items():
        if flag not in values or values[flag] == field.default or flag in _TEXT_FLAGS:
            continue
        is_ours = field.metadata["help"].startswith("Ours") and bool(values[flag])
        if is_ours or flag in _METHOD_FLAGS:
            has_short_value = field.metadata["choices"] or isinstance(values[flag], float)
            found.append(f"--{flag}={spell(values[flag])}" if has_short_value else f"--{flag}")
    return [*found, *(f"the stage {stage.name}" for stage in recipe.more_stages)]
