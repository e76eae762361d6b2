"""Reads a pretrained encoder's weights. No TensorFlow."""

import numpy as np

from umt_tf.errors import UserError
from umt_tf.pretrained.source import WEIGHTS, EncoderSource


class Checkpoint:
    """Tensors by their names in a bare encoder, whatever head was saved around it."""

    def __init__(self, source: EncoderSource) -> None:
        self._path = source.folder / WEIGHTS
        self._file = source.open_weights()
        self._names = {name.removeprefix("roberta."): name for name in self._file.keys()}  # noqa: SIM118

    def whole(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._name(name)).astype(np.float32, copy=False)

    def rows(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Reads only those rows from the disk."""
        table = self._file.get_slice(self._name(name))
        distinct, places = np.unique(rows, return_inverse=True)
        return np.stack([table[row] for row in distinct.tolist()]).astype(np.float32)[places]

    def _name(self, name: str) -> str:
        if name not in self._names:
            raise UserError(f"{self._path} is not an XLM-R model: it has no {name}.")
        return self._names[name]
