"""Works out what a traced graph would do on a GPU, from the kernels that TensorFlow registers.

A tensor lives where its kernel puts it. One that a kernel wants on the host while it lies on the
device costs a wait, because the host must let the GPU finish before it can copy.
"""

import functools
from dataclasses import dataclass, field

import tensorflow as tf
from tensorflow.python.framework import kernels
from tensorflow.python.framework.function_def_to_graph import function_def_to_graph

LOOPS, BRANCHES = {"While", "StatelessWhile"}, {"If", "StatelessIf"}
VIEWS = {"Identity", "IdentityN", "StopGradient", "EnsureShape"}
# These touch only a tensor's description, or hand its buffer on.
FREE = {"Reshape", "ExpandDims", "Squeeze", "Bitcast", "Shape", "ShapeN", "Size", "Rank", "NoOp"}
FREE |= {"ReadVariableOp", "AssignVariableOp", "VariableShape"}


@dataclass
class Traffic:
    """Of one function, without the loops and branches inside it."""

    operations: list = field(default_factory=list)  # the types of those that the GPU computes
    waits: list = field(default_factory=list)  # the tensors that the host fetches
    without_kernel: set = field(default_factory=set)
    loops: list = field(default_factory=list)  # each one's body, with its condition's waits
    branches: list = field(default_factory=list)

    def everything(self):
        yield self
        for inner in self.loops + self.branches:
            yield from inner.everything()


@functools.cache
def gpu_kernels(kind):
    registered = kernels.get_registered_kernels_for_op(kind).kernel
    usable = [kernel for kernel in registered if not kernel.label]
    return [k for device in ("GPU", "DEFAULT") for k in usable if k.device_type == device]


def kernel_of(op):
    def is_met(constraint):
        value, allowed = op.get_attr(constraint.name), constraint.allowed_values.list
        if allowed.s:
            return value in allowed.s
        types = value if isinstance(value, list) else [value]
        return all(dtype.as_datatype_enum in allowed.type for dtype in types)

    return next((k for k in gpu_kernels(op.type) if all(map(is_met, k.constraint))), None)


def argument_names(op, declared):
    """The name of the argument that each input or output belongs to."""
    for argument in declared:
        count = op.get_attr(argument.number_attr) if argument.number_attr else 1
        if argument.type_list_attr:
            count = len(op.get_attr(argument.type_list_attr))
        yield from [argument.name] * count


def needed_operations(graph):
    needed, waiting = set(), [tensor.op for tensor in graph.outputs] + graph.control_outputs
    while waiting:
        if (op := waiting.pop()) not in needed:
            needed.add(op)
            waiting += [tensor.op for tensor in op.inputs] + op.control_inputs
    return [op for op in graph.get_operations() if op in needed]


def crosses_on_host(tensor):
    """Where a tensor lies as it enters or leaves a function."""
    return tensor.dtype in (tf.int32, tf.resource, tf.string)


def traffic_of(graph):
    functions = graph.as_graph_def().library.function
    return _traffic(graph, {function.signature.name: function for function in functions}, False)


def _traffic(graph, library, is_condition):
    found = Traffic()
    origin = {}  # a tensor's name -> that of the first tensor with its value
    on_device, constants, computed = set(), set(), {}

    def fetch(tensor):
        name = origin[tensor.name]
        if name in on_device and name not in constants and name not in found.waits:
            found.waits.append(name)

    def inner(op, attribute):
        function = function_def_to_graph(library[op.get_attr(attribute).name])
        return _traffic(function, library, attribute == "cond")

    for op in needed_operations(graph):
        inputs, outputs = [origin[t.name] for t in op.inputs], [t.name for t in op.outputs]
        is_pure = not op.op_def.is_stateful and op.type != "Placeholder"
        settings = sorted((k, str(v)) for k, v in op.node_def.attr.items() if k[0] != "_")
        # Grappler computes a repeated expression once, and a constant one beforehand.
        first = (
            computed.setdefault(repr((op.type, inputs, settings)), outputs) if is_pure else outputs
        )
        origin |= zip(outputs, inputs if op.type in VIEWS else first, strict=True)
        if op.type in VIEWS or first is not outputs:
            continue
        if is_pure and constants.issuperset(inputs):
            constants.update(outputs)
        elif op.type in LOOPS | BRANCHES | {"Placeholder"}:
            on_device.update(t.name for t in op.outputs if not crosses_on_host(t))
            for number, tensor in enumerate(op.inputs):
                if crosses_on_host(tensor) or (op.type in BRANCHES and number == 0):
                    fetch(tensor)
            if op.type in BRANCHES:
                found.branches += [inner(op, "then_branch"), inner(op, "else_branch")]
            elif op.type in LOOPS:
                found.loops.append(inner(op, "body"))
                found.loops[-1].waits += inner(op, "cond").waits
        elif (kernel := kernel_of(op)) is None:
            found.without_kernel.add(f"{op.type} of {[t.dtype.name for t in op.inputs]}")
        else:
            reads = list(argument_names(op, op.op_def.input_arg))
            writes = list(argument_names(op, op.op_def.output_arg))
            for tensor, name in zip(op.inputs, reads, strict=True):
                if name in kernel.host_memory_arg:
                    fetch(tensor)
            on_device.update(
                t
                for t, name in zip(outputs, writes, strict=True)
                if name not in kernel.host_memory_arg
            )
            if op.type not in FREE and set(reads + writes) - set(kernel.host_memory_arg):
                found.operations.append(op.type)
    for tensor in graph.outputs:
        if is_condition or crosses_on_host(tensor):
            fetch(tensor)
    return found
