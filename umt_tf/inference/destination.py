"""Where `umt-translate` writes. It replaces nothing that it reads, and no open stream's file."""

import bz2
import contextlib
import functools
import gzip
import lzma
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from umt_tf.errors import UserError
from umt_tf.inference.routes import ROUTES
from umt_tf.inference.source_check import PIECE_COUNTS
from umt_tf.inference.stored import StoredModel
from umt_tf.run.folder import RunFolder
from umt_tf.system.atomic import written_aside

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", fileobj=file, mtime=0),  # no spare file's name
    ".bz2": functools.partial(bz2.open, mode="wb"),
    ".xz": functools.partial(lzma.open, mode="wb"),
}
_NOT_WRITTEN = (".zst", ".zip", ".tar", ".tgz")
_IN_AN_EXPORT = (
    "model.json",
    "vocabulary.model",
    "weights.npz",
    "card.json",
    "README.md",
    "into",
    PIECE_COUNTS,
    ROUTES,
)


def check_output(output: Path | None, inputs: Sequence[Path | None], model: StoredModel) -> None:
    """None is the standard stream."""
    written = _status(output or _STDOUT)
    for path in inputs:
        if written and stat.S_ISREG(written.st_mode) and _is_same(written, path or _STDIN):
            raise UserError(f"The output would overwrite the input, {path or 'standard input'}.")
    if output and _belongs_to(model, output):
        raise UserError(f"--output={output} is among the model's own files. Name another.")
    if output and output.suffix.lower() in _NOT_WRITTEN:
        raise UserError(f"--output={output}: only {', '.join(_COMPRESSORS)} can be compressed.")


@contextlib.contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears only when it is complete, compressed if its name says so."""
    with contextlib.ExitStack() as stack:
        stream: IO[bytes]
        if path is None:
            stream = sys.stdout.buffer
        elif (descriptor := _open_descriptor(path)) is not None:
            # The shell opened it, and has chosen between replacing and appending.
            stream = stack.enter_context(open(descriptor, "wb", closefd=False))
        elif path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
            stream = stack.enter_context(path.open("wb"))
        else:
            spare = stack.enter_context(written_aside(path.resolve()))
            stream = stack.enter_context(spare.open("wb"))
        if path and (compress := _COMPRESSORS.get(path.suffix.lower())):
            stream = stack.enter_context(compress(stream))
        yield stream


def _open_descriptor(path: Path) -> int | None:
    """1 for /dev/stdout, 3 for /dev/fd/3, and None for an ordinary name."""
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    status = _status(path)
    return next((each for each in (_STDOUT, _STDERR) if status and _is_same(status, each)), None)


def _belongs_to(model: StoredModel, output: Path) -> bool:
    """Other names in the model's folder are the user's."""
    names = list(_IN_AN_EXPORT)
    if model.format == "run":
        names = [*RunFolder(model.path).own_names(), *model.recipe.stage_names()]
    target = output.resolve()
    return any(target.is_relative_to((model.path / name).resolve()) for name in names)


def _is_same(status: os.stat_result, file: Path | int) -> bool:
    other = _status(file)
    return other is not None and os.path.samestat(status, other)


def _status(file: Path | int) -> os.stat_result | None:
    try:
        return os.fstat(file) if isinstance(file, int) else file.stat()
    except OSError:
        return None
