"""CTranslate2 on our weights, with a single-thread worker on each core: its fastest setting."""

import multiprocessing
import tempfile
from pathlib import Path
from typing import Any

import ctranslate2
from protocol import Batch, serve
from system_ours import NEVER_STOP, model_config

from umt_tf.export.ctranslate2 import convert
from umt_tf.inference.ctranslate2_engine import token
from umt_tf.system import hardware, runtime

VARIANTS = ("float32", "int8")


def export(workload: dict[str, Any], folder: Path) -> None:
    runtime.start()
    import keras

    from umt_tf.model.transformer import Transformer

    keras.utils.set_random_seed(0)
    model = Transformer(model_config(workload), workload["vocab_size"], 2)
    for variant in VARIANTS:
        convert(model.arrays(), model.config, 0, folder / variant, variant, NEVER_STOP)


class CTranslate2:
    version = f"CTranslate2 {ctranslate2.__version__}"

    def __init__(self, workload: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, so that TensorFlow's memory is not counted here.
            process = multiprocessing.get_context("spawn").Process(
                target=export, args=(workload, Path(folder))
            )
            process.start()
            process.join()
            options = {"device": "auto", "inter_threads": hardware.cores(), "intra_threads": 1}
            self.models = {v: ctranslate2.Translator(f"{folder}/{v}", **options) for v in VARIANTS}

    def decode(self, batch: Batch, variant: str, beam: int) -> int:
        results = self.models[variant].translate_batch(
            [list(map(token, ids[:-1])) for ids in batch["sources"]],
            beam_size=beam,
            max_batch_size=-(-len(batch["sources"]) // hardware.cores()),
            max_decoding_length=batch["output_length"],
        )
        return sum(len(result.hypotheses[0]) for result in results)


if __name__ == "__main__":
    serve(CTranslate2)
