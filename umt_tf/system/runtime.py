"""Starts TensorFlow. Call `start` before importing any module that imports it."""

import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Iterator

from umt_tf.errors import UserError
from umt_tf.system import hardware

_FIRST_WITH_FLOAT16 = (7, 0)  # V100
_FIRST_WITH_BFLOAT16 = (8, 0)  # A100
_skipped: set[str] = set()


def start() -> None:
    """Imports TensorFlow quietly. A program that has imported it keeps its own settings."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if hardware.has_bfloat16():
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    # Some start-up lines ignore the log level, and come from C++.
    sys.stderr.flush()
    standard_error = os.dup(2)
    with tempfile.TemporaryFile() as noise:
        if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
            os.dup2(noise.fileno(), 2)
        try:
            with _importing_quickly():
                import tensorflow as tf

            has_gpu = bool(tf.config.list_physical_devices("GPU"))
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
    tf.get_logger().setLevel("ERROR")
    if not has_gpu and "TF_NUM_INTRAOP_THREADS" not in os.environ:
        tf.config.threading.set_intra_op_parallelism_threads(hardware.threads_in_an_operation())


def skip_optional_imports() -> None:
    """For our binaries: Keras then starts without its pictures and sounds, a second sooner."""
    _skipped.update(("matplotlib", "scipy.signal", "IPython"))


@contextlib.contextmanager
def _importing_quickly() -> Iterator[None]:
    hidden = _skipped - sys.modules.keys()
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]  # which makes its import fail
    was_collecting = gc.isenabled()
    gc.disable()  # imports make millions of objects and hardly any garbage
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        if was_collecting:
            gc.enable()


def require_usable_gpus() -> None:
    """TensorFlow would train on the CPU of a GPU host without a word."""
    import tensorflow as tf

    wants_cpu = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles")
    if (
        hardware.has_nvidia_device()
        and not wants_cpu
        and not tf.config.list_physical_devices("GPU")
    ):
        raise UserError(
            "This machine has an NVIDIA GPU that TensorFlow cannot use. Install its libraries with "
            "pip install '.[gpu]', or set TF_CPP_MIN_LOG_LEVEL=0 to see what is missing. To train "
            "on the CPU, set CUDA_VISIBLE_DEVICES=-1."
        )


def fastest_precision() -> str:
    import tensorflow as tf

    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return gpu_precision(min(d.get("compute_capability", (0, 0)) for d in details))
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return "bfloat16" if hardware.has_bfloat16() and uses_onednn else "float32"


def gpu_precision(compute_capability: tuple[int, int]) -> str:
    if compute_capability >= _FIRST_WITH_BFLOAT16:
        return "bfloat16"
    return "float16" if compute_capability >= _FIRST_WITH_FLOAT16 else "float32"


def lanes(devices: int) -> int:
    """How many computations each of this process's `devices` takes side by side."""
    import tensorflow as tf

    return 1 if tf.config.get_visible_devices("GPU") else max(1, hardware.lanes() // devices)
