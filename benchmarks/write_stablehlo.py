"""Writes the steps of --xla as StableHLO, for `time_stablehlo.py` on a GPU without TensorFlow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import workload
from protocol import BEAMS, LEARNING_RATE, Batch
from system_ours import NEVER_STOP, model_config, search_config, training_batch, training_config

from umt_tf.bin.cli import Flags, binary
from umt_tf.config.machine import PRECISIONS, MachineConfig
from umt_tf.config.options import Options, option
from umt_tf.system import runtime
from umt_tf.system.atomic import write_json

Program = tuple[Callable[..., Any], list[Any]]  # returns the tokens that it wrote; its arguments


@dataclass(frozen=True)
class ProgramOptions(Options):
    """The programs"""

    required: ClassVar[tuple[str, ...]] = ("data_dir", "output")
    data_dir: str = option("", "Holds Tatoeba and FLORES-200, at any depth.")
    output: str = option("", "The folder to write.")
    sizes: tuple[str, ...] = option(("small", "paper"), "Models.", choices=list(workload.SIZES))
    text: str = option("long", "The sentences.", choices=list(workload.TEXTS))
    precision: str = option("bfloat16", "A V100 needs float16.", choices=PRECISIONS[1:])


def update_program(model: Any, batch: Batch, precision: str, generates: bool) -> Program:
    """What `Learner` compiles in pieces, as one program for one device."""
    import tensorflow as tf

    from umt_tf.model.packing import lengths_of
    from umt_tf.training.gradients import Gradients, take_part
    from umt_tf.training.micro_batches import MicroBatch
    from umt_tf.training.optimizers import Adam
    from umt_tf.training.updater import Updater

    config, most = training_config(batch["output_length"]), MachineConfig().micro_batch_tokens
    gradients = Gradients(model, config, precision, most, 1, generates, xla=True)
    adam = Adam(config.beta1, config.beta2)
    updater = Updater(model, config, lambda _: adam, 0.2, tf.distribute.get_strategy())
    given = training_batch(
        batch["targets" if generates else "sources"], batch["targets"], generates
    )
    plan, one = gradients.plan(given, 1), tf.constant(1.0)

    def update(*tensors: tf.Tensor) -> tf.Tensor:
        inputs = tf.nest.pack_sequence_as(given, tensors)
        totals, written = gradients.zeros(), []
        for number, sizes in enumerate(map(MicroBatch._make, plan.micro_batches.tolist())):
            part = take_part(inputs, MicroBatch(*map(tf.constant, sizes)))
            if generates:
                part = gradients.translated(part, inputs.via)
            lengths = lengths_of(part.source.ids if generates else part.target)
            written.append(tf.reduce_sum(lengths[: sizes.stop - sizes.first]))
            seed, weight = inputs.seed[0] + number, one / plan.term_tokens[0]
            totals = gradients.add(totals, part, seed, weight, one)
        norm = tf.linalg.global_norm(totals[1])
        updater.apply(0, totals[1], norm, tf.constant(LEARNING_RATE), one)
        return tf.add_n(written), totals[0], norm

    return update, tf.nest.flatten(given)


def search_program(model: Any, batch: Batch, precision: str, beam: int) -> Program:
    import tensorflow as tf

    from umt_tf.inference.tensorflow_engine import padded, search_graph
    from umt_tf.model.forward import LanguagePair
    from umt_tf.search.searcher import Searcher

    source = padded([ids[:-1] for ids in batch["sources"]], xla=True)
    tokens = int(source.tokens)

    def search(ids: tf.Tensor, languages: tf.Tensor) -> tf.Tensor:
        pair = LanguagePair(*tf.unstack(languages))
        searcher = Searcher(model, pair, precision, NEVER_STOP, xla=True)
        rows = source._replace(ids=ids, tokens=tf.constant(tokens))
        found, scores = search_graph(searcher, rows, search_config(batch, beam))
        return tf.math.count_nonzero(found[: len(batch["sources"]), 0]), found, scores

    return search, [source.ids, tf.constant([1, 0])]


def programs(work: dict[str, Any], precision: str) -> Iterator[tuple[str, Program]]:
    from umt_tf.model.transformer import Transformer

    model, batch = Transformer(model_config(work), work["vocab_size"], 2), work["batch"]
    yield "train", update_program(model, batch, precision, generates=False)
    yield "back_translation", update_program(model, batch, precision, generates=True)
    for task, beam in BEAMS.items():
        yield task, search_program(model, batch, precision, beam)


@binary(ProgramOptions)
def main(flags: Flags) -> None:
    """Writes each step's program and inputs, without weights, and the batch for the peer."""
    options = ProgramOptions.from_flags(flags)
    runtime.start()
    import tensorflow as tf

    for size in options.sizes:
        work = workload.build(Path(options.data_dir), size)
        batches = work.pop("texts")[options.text]
        work |= {"batch": batches[len(batches) // 2], "precision": options.precision}
        folder = Path(options.output) / size
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / "workload.json", work)
        for task, (step, arguments) in programs(work, options.precision):
            function = tf.function(step, jit_compile=True, autograph=False)
            text = function.experimental_get_compiler_ir(*arguments)(stage="stablehlo")
            (folder / f"{task}.mlir").write_text(text)
            np.savez(folder / f"{task}.npz", *arguments)
            print(folder / f"{task}.mlir", flush=True)


if __name__ == "__main__":
    main()
