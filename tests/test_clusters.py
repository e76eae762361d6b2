"""What a job on GPUs or under Slurm meets, as far as CPUs and stand-ins can show it."""

import errno
import fcntl
import gc
import os
import weakref

import numpy as np
import pytest
import tensorflow as tf
from tiny import call, make_model, random_rows

from umt_tf import MachineConfig, UserError
from umt_tf.inference.engine import Direction
from umt_tf.inference.tensorflow_engine import TensorFlowEngine
from umt_tf.run.checkpoints import Checkpoints
from umt_tf.run.folder import RunFolder
from umt_tf.run.ownership import locked
from umt_tf.system import hardware
from umt_tf.system.hosts import slurm_cluster, worker_count
from umt_tf.training import distribution
from umt_tf.training.distribution import Cluster
from umt_tf.training.learner import Learner


def test_each_device_decodes_with_its_own_copy_of_the_weights():
    strategy = Cluster(MachineConfig(cpu_devices=2)).strategy
    with strategy.scope():
        model = make_model()
    engine = TensorFlowEngine(model, "float32", strategy)
    sentences = [row[row > 3].tolist() for row in random_rows(16, 0)]
    before = np.array(engine.score(sentences, sentences, Direction(0, 1)))
    second_copy = model.embeddings.pieces.value.values[1]
    second_copy.assign(2 * second_copy)
    assert (before != engine.score(sentences, sentences, Direction(0, 1))).sum() == 8


def test_several_gpu_hosts_ask_for_nccl(monkeypatch):
    class Asked(Exception):
        pass

    def stop(resolver, options):
        raise Asked(options.implementation.name)

    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}}')
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(distribution.tf.distribute, "MultiWorkerMirroredStrategy", stop)
    with pytest.raises(Asked, match="NCCL"):
        Cluster(MachineConfig())


def test_slurms_own_order_of_hosts_gives_each_task_its_address(monkeypatch, tmp_path):
    scontrol = tmp_path / "scontrol"
    scontrol.write_text('#!/bin/sh\n[ "$3" = "gpu[9-11]-ib" ] && echo gpu9-ib gpu10-ib gpu11-ib\n')
    scontrol.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    variables = {"STEP_NUM_TASKS": "4", "PROCID": "1", "STEP_NODELIST": "gpu[9-11]-ib"}
    for name, value in (variables | {"STEP_TASKS_PER_NODE": "1(x2),2"}).items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    workers = ["gpu9-ib:8888", "gpu10-ib:8888", "gpu11-ib:8888", "gpu11-ib:8889"]
    assert worker_count() == 4
    assert slurm_cluster() == {
        "cluster": {"worker": workers},
        "task": {"type": "worker", "index": 1},
    }
    monkeypatch.setenv("SLURM_STEP_NODELIST", "other")
    with pytest.raises(UserError, match="Set TF_CONFIG"):
        slurm_cluster()


def test_a_gpu_that_cannot_be_used_stops_training_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(hardware, "has_nvidia_device", lambda: True)
    assert Cluster(MachineConfig()).devices[0].endswith("CPU:0")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    with pytest.raises(UserError, match="cannot use.*CUDA_VISIBLE_DEVICES=-1"):
        Cluster(MachineConfig())


def test_a_finished_phase_frees_its_moments_and_checkpoints_follow_the_clock(
    trained_run, tmp_path, monkeypatch
):
    moments, alive, build = [], [], Learner.__init__

    def watch(learner, *arguments):
        alive.append(sum(moment() is not None for moment in moments))
        build(learner, *arguments)
        moments.append(weakref.ref(learner.updater._moments["embeddings/pieces"][0]))

    monkeypatch.setattr(Learner, "__init__", watch)
    flags = [
        f"--init_from={trained_run}/stage1",
        f"--run_dir={tmp_path}/run",
        "--nostage2_synthetic",
    ]
    gc.disable()  # or it might come by in time
    try:
        assert call("stage2", *flags, "--stage2_steps=3,1", "--checkpoint_minutes=1e-9") is None
    finally:
        gc.enable()
    assert alive == [0, 0]
    assert Checkpoints(tmp_path / "run/stage2/round1").steps() == [1, 2, 3]


def test_a_file_system_without_locks_gets_one_message(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(UserError, match="cannot lock files"), locked(RunFolder(tmp_path)):
        pass
