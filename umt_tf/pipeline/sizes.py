"""A recipe's parameters, device memory and disk space, by calculation."""

from collections.abc import Mapping

from umt_tf.config.machine import MachineConfig
from umt_tf.config.model import MAX_POSITIONS
from umt_tf.method.recipe import Recipe
from umt_tf.sizing.operations import PRETRAINED_WIDTH, STATE_BYTES, Operations

_FLOAT32 = 4
_TYPICAL_PIECES = 30  # in a sentence


def parameter_count(recipe: Recipe, languages: int) -> int:
    model, width = recipe.model, recipe.model.width
    attention = 4 * width**2 + width
    feed_forward = 2 * width * model.feed_forward + width
    own_outputs = {"all": 2, "cross": 1, "none": 0}[model.language_outputs]
    decoder_block = 2 * attention + feed_forward + own_outputs * (languages - 1) * width**2
    vectors = recipe.data.vocab_size * (1 if model.tie_embeddings else 3) + languages
    vectors += MAX_POSITIONS * (model.positions == "learned") + 2 * (model.norm == "pre")
    vectors += PRETRAINED_WIDTH * bool(model.encoder)  # the projection of its states
    return (
        vectors * width
        + model.encoder_layers * (attention + feed_forward)
        + model.decoder_layers * decoder_block
    )


def device_bytes(recipe: Recipe, languages: int, machine: MachineConfig) -> dict[str, int]:
    """The peak of a train step, counting everything as alive at once. `auto` counts as half."""
    model, width = recipe.model, recipe.model.width
    half = _FLOAT32 if machine.precision == "float32" else 2
    everything, one_language = parameter_count(recipe, languages), parameter_count(recipe, 1)

    # What the backward pass keeps of each token. Attention's grid is taken to be half padding.
    sublayer = width * (2 * _FLOAT32 + half)  # the normalised input twice, and the dropout mask
    attention = sublayer + half * (width + 2 * (3 * width + model.heads * recipe.data.max_length))
    feed_forward = sublayer + half * model.feed_forward
    token_pair = (
        model.encoder_layers * (attention + feed_forward)
        + model.decoder_layers * (2 * attention + feed_forward)
        + recipe.data.vocab_size * 2 * (half + _FLOAT32)  # logits and softmax, widened
    )
    pretrained = _FLOAT32 * Operations(recipe).pretrained_weights
    # Trained, it has moments and gradients too, and its activations are not counted.
    borrowed = {"the pretrained layers": pretrained * (5 if model.pretrained_rate else 1)}
    return (borrowed if pretrained else {}) | {
        "weights and two moments": 3 * _FLOAT32 * everything,
        "summed gradients": _FLOAT32 * everything,
        "a micro-batch's gradients and cast weights": (_FLOAT32 + half) * one_language,
        "a micro-batch's activations": machine.micro_batch_tokens // 2 * token_pair,
    }


def state_bytes(tokens: float, machine: MachineConfig) -> int:
    return round(min(tokens * STATE_BYTES, machine.state_cache_gib * 2**30))


def disk_bytes(
    recipe: Recipe, languages: int, machine: MachineConfig, sizes: Mapping[str, int | None]
) -> dict[str, int]:
    weights = _FLOAT32 * parameter_count(recipe, languages)
    kept = machine.keep_checkpoints + 1
    sentences = sum((size or 0) * len(name.split("-")) for name, size in sizes.items())
    return {
        "encoded text": sentences * (2 * _TYPICAL_PIECES + 8),
        "finished phases": (sum(len(stage.phases()) for stage in recipe.stages) - 1)
        * kept
        * weights,
        "the running phase, with moments": (kept + 1) * 3 * weights,
    }
