"""Times what `write_stablehlo.py` wrote, with JAX, beside PyTorch. It needs no TensorFlow.

Only the compiled step is timed: not TensorFlow's input pipeline, nor the sum over devices.
"""

import argparse
import functools
import json
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs memory too

import jax
import numpy as np
from jax.extend import backend
from jax.extend.mlir import ir
from jax.interpreters import mlir
from protocol import BEAMS
from system_pytorch import PyTorch

TASKS = ("train", "back_translation", *BEAMS)


def with_weights(text: str, inputs: list[np.ndarray]) -> list[Any]:
    """The program's arguments. After its inputs come weights, moments and a step count."""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        main: Any = ir.SymbolTable(module.operation)["main"]
        types = [ir.RankedTensorType(value.type) for value in main.regions[0].blocks[0].arguments]
        kinds = [(tuple(kind.shape), str(kind.element_type)) for kind in types]
    arguments = [jax.device_put(array) for array in inputs]
    for number, (shape, element) in enumerate(kinds[len(inputs) :]):
        if element == "f32":  # positive, because some are Adam's second moments
            values = jax.random.uniform(jax.random.key(number), shape, "float32", 0, 0.02)
        else:
            values = jax.numpy.zeros(shape, {"i32": "int32", "i64": "int64"}[element])
        arguments.append(values)
    return arguments


def time_ours(path: Path, repeats: int) -> tuple[float, int]:
    text, stored = path.with_suffix(".mlir").read_text(), np.load(path.with_suffix(".npz"))
    options = backend.get_compile_options(1, 1)
    program = backend.get_backend().compile_and_load(text, jax.devices()[:1], options)
    arguments, seconds = with_weights(text, list(stored.values())), []
    for _ in range(1 + repeats):
        copies = jax.block_until_ready([array.copy() for array in arguments])  # updates use them up
        started = time.perf_counter()
        results = jax.block_until_ready(program.execute(copies))
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:]), int(results[0])


def time_peer(step: Callable[[], int], repeats: int) -> float:
    seconds = []
    for _ in range(2 + repeats):
        started = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="One for each size.")
    parser.add_argument("--tasks", nargs="+", default=TASKS[:2], choices=TASKS)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--compile", action="store_true", help="Also try torch.compile.")
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; {PyTorch.version}")
    for folder in options.folders:
        work = json.loads((folder / "workload.json").read_text())
        batch, peer = work["batch"], PyTorch(work)
        for task in options.tasks:
            ours, tokens = time_ours(folder / task, options.repeats)
            wanted = len(batch["targets"]) * batch["output_length"]
            if tokens != (sum(map(len, batch["targets"])) if task == "train" else wanted):
                raise SystemExit(
                    f"{folder / task} wrote {tokens} tokens, which is not the peer's work."
                )
            variants = [work["precision"]]
            if options.compile and task not in BEAMS:
                variants.append(f"compiled_{work['precision']}")
            step = (
                functools.partial(peer.decode, beam=BEAMS[task])
                if task in BEAMS
                else getattr(peer, task)
            )
            theirs = min(
                time_peer(functools.partial(step, batch, v), options.repeats) for v in variants
            )
            print(
                f"{folder.name} {task}: ours {ours * 1e3:.1f} ms, PyTorch {theirs * 1e3:.1f} ms, "
                f"ratio {theirs / ours:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
