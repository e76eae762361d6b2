"""The names under which weights are stored, such as `decoder0/cross_attention/out/kernel`."""

from collections.abc import Iterator, Mapping

import keras
import numpy as np

# Projections of one input share a matrix, for speed. They are stored apart.
FUSED = {"query_key_value": ("query", "key", "value"), "key_value": ("key", "value")}


def sublayers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """The layers in `layer`'s public attributes, alone or in lists."""
    values = [value for name, value in vars(layer).items() if not name.startswith("_")]
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, keras.layers.Layer)]


def descendants(layer: keras.layers.Layer) -> Iterator[keras.layers.Layer]:
    yield layer
    for child in sublayers(layer):
        yield from descendants(child)


def named_weights(layer: keras.layers.Layer, prefix: str) -> Iterator[tuple[str, keras.Variable]]:
    """Every weight of `layer`: its own, then those of the layers inside it."""
    children = sublayers(layer)
    inside = {id(weight) for child in children for weight in child.weights}
    yield from ((prefix + w.name, w) for w in layer.weights if id(w) not in inside)
    for child in children:
        yield from named_weights(child, f"{prefix}{child.name}/")


def stored_names(name: str) -> list[str]:
    """The parts of the weight `name`, or of something that is named after it."""
    for fused, parts in FUSED.items():
        if f"/{fused}/" in name:
            return [name.replace(f"/{fused}/", f"/{part}/") for part in parts]
    return [name]


def to_stored(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    stored: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        names = stored_names(name)
        stored |= zip(names, np.hsplit(array, len(names)) if names[1:] else [array], strict=True)
    return stored


def from_stored(stored: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    parts = [stored[part] for part in stored_names(name)]
    return np.hstack(parts) if parts[1:] else parts[0]
