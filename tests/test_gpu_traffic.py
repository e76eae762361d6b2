"""The graphs of a model with the paper's depth, as a V100 would run them."""

import functools

import pytest
import tensorflow as tf
from gpu_traffic import gpu_kernels, traffic_of
from tiny import make_model

from umt_tf.config.machine import MachineConfig
from umt_tf.config.search import SearchConfig
from umt_tf.config.training import TrainingConfig
from umt_tf.inference.tensorflow_engine import search_graph
from umt_tf.model.forward import LanguagePair
from umt_tf.model.packing import Rows
from umt_tf.search.searcher import Searcher
from umt_tf.training.distribution import Cluster
from umt_tf.training.gradients import Gradients
from umt_tf.training.learner import Learner
from umt_tf.training.optimizers import choose_rule

pytestmark = pytest.mark.skipif(not gpu_kernels("MatMul"), reason="TensorFlow without GPU kernels")
ROWS = Rows(tf.TensorSpec([None, None], tf.int64), tf.TensorSpec([], tf.int32))


def traced(function, *specs):
    return traffic_of(tf.function(function, autograph=False).get_concrete_function(*specs).graph)


def update_traffic(layers, optimizer, precision):
    config, strategy = TrainingConfig(), Cluster(MachineConfig()).strategy
    with strategy.scope():
        model = make_model(encoder_layers=layers, decoder_layers=layers)
    gradients = Gradients(model, config, precision, 4096, 1, generates=True)
    rule_for = functools.partial(choose_rule, optimizer, config, precision)
    return traffic_of(
        Learner(gradients, rule_for, 0.2, strategy).graph.get_concrete_function().graph
    )


def without_kernel(traffic):
    return set().union(*(part.without_kernel for part in traffic.everything()))


def test_the_count_sees_a_wait_an_operation_and_a_missing_kernel():
    def sized_by_the_data(x):
        return tf.range(tf.cast(tf.reduce_sum(x), tf.int32)), tf.strings.as_string(x)

    traffic = traced(sized_by_the_data, tf.TensorSpec([3]))
    assert (len(traffic.waits), traffic.operations) == (1, ["Sum", "Cast"])
    assert traffic.without_kernel == {"AsString of ['float32']"}


def test_an_update_keeps_to_its_waits_and_operations():
    traffic = update_traffic(6, "adam", "float16")
    (micro_batch,), (adam, _) = traffic.loops, traffic.branches
    translation, _ = micro_batch.branches
    assert len(micro_batch.waits + translation.waits) <= 3, micro_batch.waits + translation.waits
    assert adam.operations.count("ResourceApplyAdam") == 100
    assert len(adam.operations) <= 200 and not adam.waits
    assert not without_kernel(traffic)


@pytest.mark.parametrize(("optimizer", "precision"), [("muon", "bfloat16"), ("adamax", "float32")])
def test_the_other_updates_have_gpu_kernels(optimizer, precision):
    assert not without_kernel(update_traffic(1, optimizer, precision))


@pytest.mark.parametrize(
    "config", [SearchConfig(1), SearchConfig(4), SearchConfig(sampling_temperature=1.0)]
)
def test_a_decoding_step_waits_once(config):
    model = make_model()

    def search(source, language, draws):
        searcher = Searcher(model, LanguagePair(language, language), "float16")
        return search_graph(searcher, source, config, draws)

    traffic = traced(search, ROWS, tf.TensorSpec([], tf.int32), tf.TensorSpec([None, None]))
    (step,) = traffic.loops[0].loops
    assert len(step.waits) == 1, step.waits
    assert not without_kernel(traffic)
