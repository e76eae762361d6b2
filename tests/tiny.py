"""Small models, small recipes, and ways to call the binaries."""

import importlib
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from umt_tf.config.model import ModelConfig
from umt_tf.text.special import EOS, FIRST_LEARNED

ROOT = Path(__file__).parents[1]
VOCAB_SIZE = 300
HANG_SECONDS = 900  # far above any command here, so that a hang fails with its name
DEMO_FLAGS = f"--flagfile={ROOT}/flags/demo/run.flags"
TINY_FLAGS = [
    DEMO_FLAGS,
    *[
        "--encoder_layers=1",
        "--decoder_layers=1",
        "--width=48",
        "--feed_forward=96",
        "--vocab_size=700",
        "--stage1_steps=700",
        "--stage1_batch_size=24",
        "--stage1_eval_every=350",
        "--stage1_learning_rate=8e-3",
        "--stage2_steps=60,60",
        "--stage2_batch_size=24",
        "--stage2_pivot_lines=0,300",
        "--stage2_shard_lines=200",
        "--stage3_steps=36",
        "--stage3_eval_every=18",
        "--stage3_batch_tokens=150",
        "--stage3_learning_rate=5e-4",
        "--dropout=0",
        "--log_every=20",
        "--precision=float32",
    ],
]


def command(binary, *arguments):
    return [sys.executable, "-m", f"umt_tf.bin.{binary}", *map(str, arguments)]


def umt(binary, *arguments, check=True, **options):
    """Runs a binary in a process of its own."""
    options |= {"capture_output": True, "text": True, "timeout": HANG_SECONDS}
    done = subprocess.run(command(binary, *arguments), **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


def call(binary, *arguments):
    """Runs a binary in this process. Returns its error message, if any."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        importlib.import_module(f"umt_tf.bin.{binary}").main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return None


def make_model(seed=0, **changes):
    import keras

    from umt_tf.model.transformer import Transformer

    sizes = {"encoder_layers": 1, "decoder_layers": 2, "width": 16, "feed_forward": 24, "heads": 2}
    keras.utils.set_random_seed(seed)
    model = Transformer(ModelConfig(**sizes | changes), VOCAB_SIZE, languages=3)
    random = np.random.default_rng(seed)
    for variable in model.trainable_variables:  # so that languages differ and gains matter
        variable.assign_add(random.normal(0, 0.15, variable.shape).astype("float32"))
    return model


def random_rows(count, seed, longest=9):
    """Padded sentences that end in EOS."""
    random = np.random.default_rng(seed)
    lengths = random.integers(1, longest, count)[:, None]
    position = np.arange(lengths.max() + 1)
    ids = random.integers(FIRST_LEARNED, VOCAB_SIZE, (count, len(position)))
    return np.where(position < lengths, ids, (position == lengths) * EOS).astype("int32")


def assert_same_arrays(ours, theirs, tolerance=0.0):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=tolerance, err_msg=name)
