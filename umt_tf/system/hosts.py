"""The processes that were launched to train together."""

import json
import os
import re
import subprocess
from typing import Any

from umt_tf.errors import UserError


def worker_count() -> int:
    """From TF_CONFIG, else from the Slurm step that `srun` started, else 1."""
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster", {})
    except ValueError, AttributeError:
        raise UserError("TF_CONFIG is not a JSON object.") from None
    if cluster:
        return len(cluster.get("chief", [])) + len(cluster.get("worker", []))
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", "1"))


def slurm_cluster() -> dict[str, Any]:
    """The TF_CONFIG of this Slurm task. Only Slurm knows the order of the hosts in its lists."""
    command = ["scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]]
    try:
        hosts = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except OSError, subprocess.CalledProcessError:
        raise UserError(f"`{' '.join(command)}` failed. Set TF_CONFIG instead.") from None
    # 2(x3),1 stands for three hosts with two tasks, then a host with one.
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ["SLURM_STEP_TASKS_PER_NODE"])
    counts = [int(tasks) for tasks, times in groups for _ in range(int(times or 1))]
    port = int(os.environ.get("UMT_PORT", "8888"))
    workers = [
        f"{host}:{port + task}"
        for host, count in zip(hosts, counts, strict=True)
        for task in range(count)
    ]
    return {
        "cluster": {"worker": workers},
        "task": {"type": "worker", "index": int(os.environ["SLURM_PROCID"])},
    }
