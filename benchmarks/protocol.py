"""A system's side of the benchmark. It needs only the standard library, for the peers' sake."""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

DROPOUT = LABEL_SMOOTHING = 0.1
LEARNING_RATE = 1e-8  # the random weights must stay as they are, or they would learn to stop early
BEAMS = {"greedy": 1, "beam4": 4}

Batch = dict[str, Any]


def pad(rows: list[list[int]]) -> list[list[int]]:
    longest = max(map(len, rows))
    return [row + [0] * (longest - len(row)) for row in rows]


def serve(make_system: Callable[[dict[str, Any]], Any]) -> None:
    """Answers requests on standard input. A system's methods return the real tokens they did."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print
    workload = json.loads(Path(sys.argv[1]).read_text())
    system = make_system(workload)
    for line in sys.stdin:
        task, variant, text = json.loads(line)
        work = getattr(system, "decode" if task in BEAMS else task, None)
        extra = [BEAMS[task]] if task in BEAMS else []
        batches = [] if task == "ready" else workload["texts"][text]
        started = time.perf_counter()
        tokens = sum(work(batch, variant, *extra) for batch in batches)
        seconds = time.perf_counter() - started
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        answer = {
            "seconds": seconds,
            "tokens": tokens,
            "peak_mib": memory,
            "version": system.version,
        }
        print(json.dumps(answer), file=answers, flush=True)
