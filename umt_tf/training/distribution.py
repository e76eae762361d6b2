"""The devices and hosts that train together."""

import functools
import json
import os

import numpy as np
import tensorflow as tf

from umt_tf.config.machine import MachineConfig
from umt_tf.system import runtime
from umt_tf.system.hosts import slurm_cluster, worker_count
from umt_tf.system.signals import reinstall_handlers


class Cluster:
    """All workers run the same program on one shared run folder. Only the chief writes to it."""

    def __init__(self, config: MachineConfig, alone: bool = False) -> None:
        runtime.require_usable_gpus()
        has_gpu = bool(tf.config.get_visible_devices("GPU"))
        if not has_gpu and config.cpu_devices > 1:
            logical = [tf.config.LogicalDeviceConfiguration()] * config.cpu_devices
            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, logical)
        self.size = 1 if alone else worker_count()
        if self.size > 1:
            resolver = _resolver()
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy(
                resolver, _communication(has_gpu)
            )
            reinstall_handlers()  # TensorFlow has just put its own in their place
            has_chief = "chief" in resolver.cluster_spec().jobs
            self.index = resolver.task_id + (has_chief and resolver.task_type != "chief")
        else:
            cpus = tuple(f"CPU:{number}" for number in range(config.cpu_devices))
            self.strategy = _mirrored_strategy(None if has_gpu else cpus)
            self.index = 0
        self.devices: tuple[str, ...] = self.strategy.extended.worker_devices
        self.lanes = runtime.lanes(len(self.devices))
        self._sum = tf.function(self._all_reduce, autograph=False)

    @property
    def is_chief(self) -> bool:
        return self.index == 0

    def wait_for_all(self) -> None:
        self.any(False)

    def any(self, vote: bool) -> bool:
        return self._total(float(vote)) > 0

    def from_chief(self, value: float) -> float:
        return self._total(value if self.is_chief else 0.0)

    def _total(self, value: float) -> float:
        if self.size == 1:
            return value
        return float(self._sum(tf.constant(value, np.float64)))

    def _all_reduce(self, value: tf.Tensor) -> tf.Tensor:
        """The sum over workers: only a worker's first device contributes."""
        firsts = self.strategy.experimental_distribute_values_from_function(
            lambda context: value * (context.replica_id_in_sync_group % len(self.devices) == 0)
        )
        return self.strategy.reduce("SUM", self.strategy.run(tf.identity, (firsts,)), axis=None)


@functools.cache
def _mirrored_strategy(devices: tuple[str, ...] | None) -> tf.distribute.Strategy:
    """A second one would number its all-reduces as the first did, and fail on another model."""
    return tf.distribute.MirroredStrategy(devices)


def _communication(has_gpu: bool) -> tf.distribute.experimental.CommunicationOptions:
    """Unless NCCL is asked for, gradients go between hosts over gRPC."""
    kinds = tf.distribute.experimental.CommunicationImplementation
    return tf.distribute.experimental.CommunicationOptions(
        implementation=kinds.NCCL if has_gpu else kinds.AUTO
    )


def _resolver() -> tf.distribute.cluster_resolver.ClusterResolver:
    if not json.loads(os.environ.get("TF_CONFIG") or "{}"):
        os.environ["TF_CONFIG"] = json.dumps(slurm_cluster())
    return tf.distribute.cluster_resolver.TFConfigClusterResolver()
