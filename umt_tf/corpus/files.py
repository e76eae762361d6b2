"""Finds and opens users' files: globs, compression and members of archives."""

import bz2
import contextlib
import fnmatch
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from umt_tf.errors import UserError

MEMBER_SEPARATOR = "::"
_SETTING = re.compile(r"::(format|columns|sheet)=((?:(?!::).)*)", re.IGNORECASE)
_LARGEST_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}  # for `zstd --long=31`
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda stream: zstd.open(stream, options=_LARGEST_WINDOW),
}
_BUFFER_BYTES = 1 << 16
_TAR_ENDINGS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_BOOK_ENDINGS = (".usfm", ".sfm")
_NOTICES = ("readme", "license", "licence", "_", ".")
_DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@dataclass(frozen=True)
class TextFile:
    """A file, or one member of a zip or tar archive, with what its flag says about it."""

    path: Path
    member: str | None = None
    named_format: str = ""
    columns: tuple[str, ...] = ()  # headings, or numbers from 1
    sheet: str = ""
    is_side: bool = False  # of a corpus whose other side is in another file
    is_word_list: bool = False

    def __str__(self) -> str:
        return f"{self.path}{MEMBER_SEPARATOR}{self.member}" if self.member else str(self.path)

    @property
    def format(self) -> str:
        """The extension under any compression, in lower case: `tsv` for `A.TSV.GZ`."""
        name = self._name
        return (name.with_suffix("") if name.suffix in _DECOMPRESSORS else name).suffix[1:]

    @property
    def _name(self) -> PurePosixPath:
        return PurePosixPath((self.member or self.path.name).lower())

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explained(self), contextlib.ExitStack() as stack:
            stream: Any
            decompress = _DECOMPRESSORS.get(self._name.suffix)
            if self.member is None:
                # A decompressor has its own buffer. A second would skew the estimates of a
                # corpus's size, which go by the position on the disk.
                stream = self.path.open("rb", buffering=0 if decompress else -1)
            elif _is_zip(self.path):
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                try:
                    stream = archive.open(self.member)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise UserError(f"{self} cannot be read: {error}.") from None
            else:
                tar = stack.enter_context(tarfile.open(self.path))
                stream = tar.extractfile(next(item for item in tar if item.name == self.member))
            stack.enter_context(stream)
            if decompress:
                stream = stack.enter_context(decompress(stream))
            if decompress or self.member:  # their own `readline` is in Python, and slow
                stream = io.BufferedReader(stream, _BUFFER_BYTES)
            yield stream


def find_paths(pattern: str, data_dir: Path) -> list[Path]:
    """What `pattern` names on disk, sorted. A file of exactly that name wins over a glob."""
    outer = Path(pattern.partition(MEMBER_SEPARATOR)[0]).expanduser()
    path = data_dir / outer
    if path.is_dir():
        if books := _books([entry.name for entry in path.iterdir()]):
            return [path / book for book in books]
        raise UserError(f"{path} is a folder. Name its files, as in {path.name}/*.txt.")
    if path.exists():
        return [path]
    root = Path(outer.anchor) if outer.is_absolute() else data_dir
    matches = root.glob(str(path.relative_to(root)))
    if paths := sorted(p for p in matches if p.is_file() and not p.name.startswith(".")):
        return paths
    raise UserError(f"No file matches {path}. Paths are relative to --data_dir.")


def find_files(pattern: str, data_dir: Path) -> list[TextFile]:
    """`pattern` is PATH[::MEMBER], then any of ::format=, ::columns= and ::sheet=."""
    settings = {name.lower(): value.strip() for name, value in _SETTING.findall(pattern)}
    format, sheet = settings.get("format", "").lower(), settings.get("sheet", "")
    columns = tuple(filter(None, map(str.strip, settings.get("columns", "").split(","))))
    if len({*columns}) < len(columns):
        raise UserError(f"{pattern} names a column twice.")
    member = _SETTING.sub("", pattern).partition(MEMBER_SEPARATOR)[2]
    files = []
    for path in find_paths(pattern, data_dir):
        if _is_zip(path) or path.name.lower().endswith(_TAR_ENDINGS):
            files += [TextFile(path, x, format, columns, sheet) for x in _members(path, member)]
        elif member:
            raise UserError(f"{path} is not a zip or tar archive, so it has no member {member}.")
        else:
            files.append(TextFile(path, None, format, columns, sheet))
    return files


def _members(path: Path, pattern: str) -> list[str]:
    with _explained(TextFile(path)):
        if _is_zip(path):
            with zipfile.ZipFile(path) as archive:
                names = [item.filename for item in archive.infolist() if not item.is_dir()]
        else:
            with tarfile.open(path) as tar:
                names = [item.name for item in tar if item.isfile()]
    data = sorted(n for n in names if not PurePosixPath(n).name.lower().startswith(_NOTICES))
    if pattern in names:
        return [pattern]
    if pattern and (matches := fnmatch.filter(data, pattern)):
        return matches
    if not pattern and (len(data) == 1 or _books(data)):
        return _books(data) or data
    raise UserError(
        f"Name a member of the archive, as {path}{MEMBER_SEPARATOR}MEMBER. "
        f"It holds: {', '.join(names[:20]) or 'nothing'}."
    )


def _books(names: list[str]) -> list[str]:
    """A folder or an archive of USFM files stands for all of them."""
    return sorted(n for n in names if n.lower().endswith(_BOOK_ENDINGS) and not n.startswith("."))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


@contextlib.contextmanager
def _explained(file: TextFile) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise UserError(f"{file} cannot be read: {error.strerror}.") from None
        raise UserError(f"{file} is cut short or damaged: {error}.") from None
