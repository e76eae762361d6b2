"""What training costs beside its matrix products: padding, the input pipeline and memory."""

import dataclasses
import resource
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from umt_tf.batches.batching import ExampleBatches
from umt_tf.bin.cli import Flags, binary
from umt_tf.config.machine import MachineConfig
from umt_tf.config.model import ModelConfig
from umt_tf.config.options import Options, option
from umt_tf.run.folder import RunFolder
from umt_tf.run.phases import list_phases
from umt_tf.system import runtime
from umt_tf.training.micro_batches import Cutter, MicroBatch

PAPER_BATCH, PAPER_REPLICAS, PAPER_VOCABULARY = 2048, 8, 64_000


@dataclass(frozen=True)
class CostOptions(Options):
    """Costs"""

    required: ClassVar[tuple[str, ...]] = ("run_dir",)
    run_dir: str = option("", "A finished run. It is only read.")
    steps: int = option(2000, "Stage 3 steps over which memory is watched.")


def multiply_adds(batch: Any) -> np.ndarray:
    """The paper-size multiply-adds of one replica: [on real tokens, done, if plainly padded]."""
    model = ModelConfig()
    layer = model.encoder_layers * model.width
    token = layer * (6 * model.width + 2 * model.feed_forward)

    def work(sources: float, targets: float, score_cells: float) -> float:
        logits = targets * PAPER_VOCABULARY * model.width
        return token * (sources + targets) + logits + 2 * layer * score_cells

    def cells(source: Any, target: Any) -> Any:
        return source * source + target * target + source * target

    source, target = (
        ids.numpy()[:, ::PAPER_REPLICAS] for ids in (batch.examples.source, batch.examples.target)
    )
    totals = np.zeros(3)
    for x, y in zip(np.count_nonzero(source, 2), np.count_nonzero(target, 2), strict=True):
        totals[0] += work(x.sum(), y.sum(), cells(x, y).sum())
        totals[2] += len(x) * work(x.max(), y.max(), cells(x.max(), y.max()))
    plan = Cutter(MachineConfig().micro_batch_tokens, 1, xla=False).plan(source, target, 1)
    for part in map(MicroBatch._make, plan.micro_batches.tolist()):
        grid = part.rows * cells(part.source_length, part.target_length)
        totals[1] += work(part.source_tokens, part.target_tokens, grid)
    return totals


@binary(CostOptions)
def main(flags: Flags) -> None:
    """Measures on a run's own corpora. Run nothing else meanwhile."""
    options = CostOptions.from_flags(flags)
    runtime.start()
    from umt_tf.pipeline.trainer import Trainer
    from umt_tf.training.distribution import Cluster

    run, machine = RunFolder(Path(options.run_dir)), MachineConfig()
    trainer = Trainer(run, run.recipe(), machine, Cluster(machine))
    first, *_, last = list_phases(run, run.recipe())

    pipeline = dataclasses.replace(
        trainer.loop(first).batches, batching=ExampleBatches(PAPER_BATCH)
    )
    batches = iter(pipeline.dataset())
    real, done, plain = sum(multiply_adds(next(batches)) for _ in range(50))
    print(
        f"Work on padding: {1 - real / done:.1%} (a plainly padded batch: {1 - real / plain:.1%})"
    )
    started = time.perf_counter()
    count = sum(1 for _ in zip(range(500), batches, strict=False))
    print(f"Batches of {PAPER_BATCH} a second: {count / (time.perf_counter() - started):.0f}")

    trainer.load_starting_weights(last)
    loop = trainer.loop(dataclasses.replace(last, steps=options.steps))
    for step, batch in enumerate(loop.batches.dataset(), 1):
        started = time.perf_counter()
        loop.learner.step(batch, 1e-5)
        if step == 1:
            print(f"Stage 3's first step, with tracing: {time.perf_counter() - started:.1f} s")
        if step % (options.steps // 8) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"Peak memory after {step} steps: {peak} MiB", flush=True)


if __name__ == "__main__":
    main()
