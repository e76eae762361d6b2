"""Runs umt-tf and its peers in turn on the same batches, and writes the ratios."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import workload
from tabulate import tabulate

from umt_tf.bin.cli import Flags, binary
from umt_tf.config.options import Options, option
from umt_tf.errors import UserError
from umt_tf.system import hardware
from umt_tf.system.atomic import write_json

_PYTORCH = ["pytorch/float32", "pytorch/bfloat16"]
_DECODERS = [
    "ours/fastest",
    "ours/float32",
    "opennmt/graph",
    "ctranslate2/float32",
    "ctranslate2/int8",
]
ENTRANTS = {
    "train": [
        "ours/fastest",
        "opennmt/graph",
        "opennmt/xla",
        *_PYTORCH,
        "pytorch/compiled_bfloat16",
    ],
    "back_translation": ["ours/fastest", *_PYTORCH],
    "greedy": _DECODERS,
    "beam4": _DECODERS,
    "encode": ["ours/fastest", "pytorch/bfloat16"],  # XLM-R, whatever the size
}
# Each ratio's tasks, our entrant, and the peers of which the fastest counts.
RATIOS = {
    "train_vs_opennmt_tf": (["train"], "ours/fastest", "opennmt/"),
    "train_vs_pytorch": (["train"], "ours/fastest", "pytorch/"),
    "back_translation_vs_pytorch": (["back_translation"], "ours/fastest", "pytorch/"),
    "decode_vs_opennmt_tf": (["greedy", "beam4"], "ours/fastest", "opennmt/"),
    "decode_vs_ctranslate2_float32": (["greedy", "beam4"], "ours/fastest", "ctranslate2/float32"),
    "decode_vs_ctranslate2_int8": (["greedy", "beam4"], "ours/fastest", "ctranslate2/int8"),
    "float32_decode_vs_opennmt_tf": (["greedy", "beam4"], "ours/float32", "opennmt/"),
    "float32_decode_vs_ctranslate2_float32": (
        ["greedy", "beam4"],
        "ours/float32",
        "ctranslate2/float32",
    ),
    "encode_vs_pytorch": (["encode"], "ours/fastest", "pytorch/"),
}


@dataclass(frozen=True)
class BenchmarkOptions(Options):
    """The benchmark"""

    required: ClassVar[tuple[str, ...]] = ("data_dir", "json", "peers")
    data_dir: str = option("", "Holds Tatoeba and FLORES-200, at any depth.")
    json: str = option("", "The file to write.")
    peers: str = option("", "Holds the peers' virtual environments.")
    sizes: tuple[str, ...] = option(("small", "large"), "Models.", choices=list(workload.SIZES))
    without: tuple[str, ...] = option((), "Entrants to leave out, such as opennmt/xla.")
    repeats: int = option(3, "Timed turns, after one that compiles.", low=1)


class System:
    """A system's process. It waits, idle, while the others take their turns."""

    def __init__(self, name: str, peers: Path, work: Path) -> None:
        python = peers / name / "bin/python" if (peers / name).exists() else sys.executable
        script = Path(__file__).with_name(f"system_{name}.py")
        self.name, self.log = name, work.with_name(f"{name}.log")
        with self.log.open("w") as log:
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process: Any = subprocess.Popen([python, script, work], text=True, **pipes)

    def ask(self, task: str, variant: str, text: str) -> dict[str, Any]:
        print(json.dumps([task, variant, text]), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise UserError(f"{self.name} failed:\n{self.log.read_text()[-3000:]}")
        return json.loads(answer)


def run_size(options: BenchmarkOptions, size: str) -> Iterator[dict[str, Any]]:
    with_encoder = size == options.sizes[0]
    work = workload.build(Path(options.data_dir), size, with_encoder)
    with contextlib.ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "workload.json"
        write_json(path, work)
        systems = {}
        for name in ("ours", "opennmt", "pytorch", "ctranslate2"):
            systems[name] = System(name, Path(options.peers), path)
            stack.enter_context(systems[name].process)
            systems[name].ask("ready", "", "short")
        rates = (systems["ours"].ask("matmul", "", "short") for _ in range(5))
        ceiling = max(answer["tokens"] / answer["seconds"] for answer in rates)
        for text, batches in work["texts"].items():
            for task in (task for task in ENTRANTS if task != "encode" or with_encoder):
                case = {"size": size, "text": text, "task": task}
                case |= run_case(systems, task, text, options)
                if task == "train":
                    flops = sum(training_flops(work, batch) for batch in batches)
                    share = flops / case["systems"]["ours/fastest"]["seconds"] / ceiling
                    case |= {
                        "matmul_gflops": round(ceiling / 1e9),
                        "share_of_ceiling": round(share, 2),
                    }
                if task == "back_translation":
                    wanted = sum(len(b["targets"]) * b["output_length"] for b in batches)
                    if systems["ours"].ask("generated", "", text)["tokens"] != wanted:
                        raise UserError("Our back-translation wrote fewer tokens than the peer's.")
                print(
                    size,
                    text,
                    task,
                    {n: s["seconds"] for n, s in case["systems"].items()},
                    flush=True,
                )
                yield case


def run_case(
    systems: dict[str, System], task: str, text: str, options: BenchmarkOptions
) -> dict[str, Any]:
    turns: dict[str, list[dict[str, Any]]] = {
        entrant: [] for entrant in ENTRANTS[task] if entrant not in options.without
    }
    for _ in range(1 + options.repeats):
        for entrant, answers in turns.items():
            name, variant = entrant.split("/")
            answers.append(systems[name].ask(task, variant, text))
    tokens = {entrant: answers[-1]["tokens"] for entrant, answers in turns.items()}
    if len(set(tokens.values())) > 1:
        raise UserError(f"The systems did unequal work in {task}: {tokens}")
    results = {}
    for entrant, (first, *timed) in turns.items():
        seconds = statistics.median(answer["seconds"] for answer in timed)
        results[entrant] = {
            "seconds": round(seconds, 4),
            "tokens_per_second": round(tokens[entrant] / seconds),
            "compile_seconds": round(max(first["seconds"] - seconds, 0), 1),
            "peak_mib": timed[-1]["peak_mib"],
            "version": first["version"],
        }
    return {"tokens": tokens["ours/fastest"], "systems": results}


def training_flops(work: dict[str, Any], batch: dict[str, Any]) -> int:
    """Of the weight matrices, on real tokens: two forward and four backward for each weight."""
    block = work["layers"] * work["width"] * (6 * work["width"] + 2 * work["feed_forward"])
    sources, targets = (sum(map(len, batch[side])) for side in ("sources", "targets"))
    return 6 * (block * (sources + targets) + targets * work["vocab_size"] * work["width"])


def ratio(case: dict[str, Any], ours: str, peer: str) -> float:
    seconds = {name: system["seconds"] for name, system in case["systems"].items()}
    return min(time for name, time in seconds.items() if name.startswith(peer)) / seconds[ours]


@binary(BenchmarkOptions)
def main(flags: Flags) -> None:
    """Times training, back-translation and decoding beside the peers. Run nothing else."""
    options = BenchmarkOptions.from_flags(flags)
    cases = [case for size in options.sizes for case in run_size(options, size)]
    ratios = {}
    for name, (tasks, ours, peer) in RATIOS.items():
        chosen = [case for case in cases if case["task"] in tasks]
        for case in chosen:
            case.setdefault("ratios", {})[name] = round(ratio(case, ours, peer), 2)
        ratios[name] = round(statistics.geometric_mean(ratio(c, ours, peer) for c in chosen), 2)
    write_json(Path(options.json), {"ratios": ratios, "cores": hardware.cores(), "cases": cases})
    print(tabulate(ratios.items()))


if __name__ == "__main__":
    main()
