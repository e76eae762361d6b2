"""Downloads one file: it resumes, is checked, and appears only when whole."""

import bz2
import gzip
import hashlib
import logging
import lzma
import re
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from umt_tf.errors import UserError
from umt_tf.system.progress import Progress

log = logging.getLogger(__name__)

_HEADERS = {"User-Agent": "umt-tf (corpus downloader)", "Accept-Encoding": "identity"}
_ATTEMPTS_WITHOUT_PROGRESS = 3
_RETRIES_WHEN_BUSY = 5
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_LONGEST_WAIT_SECONDS = 600
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d+)-\d+/(?P<total>\d+)")

_PACKED_ENDINGS = (".gz", ".tgz", ".xz", ".bz2", ".zip")
_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}


class _UnfinishedError(Exception):
    """Another request may finish the file."""


class _AnnouncedRetry(urllib3.Retry):
    """Says why nothing is happening, and does not hold up the other downloads for hours."""

    def sleep_for_retry(self, response: urllib3.BaseHTTPResponse) -> bool:
        if seconds := self.get_retry_after(response):
            if seconds > _LONGEST_WAIT_SECONDS:
                raise UserError("the server is busy, and asks for a long wait. Try again later")
            log.info("The server is busy, and asks us to wait %.0f seconds", seconds)
        return super().sleep_for_retry(response)


def fetch(url: str, path: Path, md5: str | None = None) -> None:
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.download")
    partial.touch()
    try:
        _complete(url, partial, path)
    except UserError as error:
        raise UserError(f"{url}: {error}.") from None
    _version_file(partial).unlink(missing_ok=True)
    if fault := _fault(partial, path, md5):
        partial.unlink()
        raise UserError(f"{url}: {fault}.")
    partial.replace(path)


def _complete(url: str, partial: Path, path: Path) -> None:
    # Retry sees only a response's status. A broken connection has to be resumed from here.
    retry = _AnnouncedRetry(
        total=_RETRIES_WHEN_BUSY,
        connect=0,
        read=0,
        other=0,
        status_forcelist=_BUSY_STATUSES,
        backoff_factor=1,
        raise_on_status=False,
    )
    with requests.Session() as session:
        session.headers.update(_HEADERS)
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        failures, furthest = 0, 0
        while True:
            try:
                return _continue(session, url, partial, path)
            except _UnfinishedError as error:
                cause = str(error)
            except requests.RequestException, urllib3.exceptions.HTTPError:
                cause = "the connection failed"
            size = partial.stat().st_size
            failures, furthest = 0 if size > furthest else failures + 1, max(size, furthest)
            if failures >= _ATTEMPTS_WITHOUT_PROGRESS:
                raise UserError(cause)
            time.sleep(failures * 0.5)


def _continue(session: requests.Session, url: str, partial: Path, path: Path) -> None:
    version_file = _version_file(partial)
    version = version_file.read_text("latin-1") if version_file.exists() else ""
    # Bytes of an unknown version may be of another file, so they are fetched again.
    have = partial.stat().st_size if version else 0
    headers = {"Range": f"bytes={have}-", "If-Range": version} if have else {}
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        status, content_range = response.status_code, response.headers.get("Content-Range", "")
        if status == requests.codes.ok:
            have, total = 0, response.raw.length_remaining
            partial.write_bytes(b"")
            version_file.write_text(_version(response), "latin-1")
        elif status not in (requests.codes.partial_content, requests.codes.range_not_satisfiable):
            raise UserError(f"status {status}")
        elif have and content_range == f"bytes */{have}":
            return
        else:
            part = _CONTENT_RANGE.fullmatch(content_range)
            # Not every server heeds If-Range.
            if not part or int(part["start"]) != have or _version(response) != version:
                version_file.unlink(missing_ok=True)
                raise _UnfinishedError("the server sent a part of another file")
            total = int(part["total"])
        with partial.open("ab") as file, Progress(path.name, "bytes", total, have) as progress:
            # Raw, because some servers call a .gz file an encoding, which requests would undo.
            for block in response.raw.stream(_BLOCK_BYTES, decode_content=False):
                file.write(block)
                progress.advance(len(block))
    if total is not None:
        if partial.stat().st_size != total:
            raise _UnfinishedError("the file was cut short")
    elif path.suffix in _PACKED_ENDINGS:
        if _is_cut(partial):
            raise _UnfinishedError("the file was cut short")
    elif not response.raw.chunked:  # a missing last chunk would have raised
        raise UserError("the server gave no length, so the file may be cut short")


def _version_file(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}.version")


def _version(response: requests.Response) -> str:
    """What If-Range accepts: a strong ETag, or else a date."""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _is_cut(partial: Path) -> bool:
    """Every packed format marks its own end."""
    start = _start(partial)
    try:
        if start.startswith(_ZIP):
            with zipfile.ZipFile(partial) as archive:
                # A cut just after a zip inside the zip would pass for that one.
                return all(member.header_offset for member in archive.infolist())
        for magic_number, decompress in _DECOMPRESSORS.items():
            if start.startswith(magic_number):
                with decompress(partial) as stream:
                    while stream.read(_BLOCK_BYTES):
                        pass
    except EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile:
        return True
    return not start


def _fault(partial: Path, path: Path, md5: str | None) -> str | None:
    # An error page served with status 200 gives itself away by how it starts.
    start = _start(partial)
    if path.suffix in _PACKED_ENDINGS:
        is_page = not start.startswith((_ZIP, *_DECOMPRESSORS))
    else:
        is_page = start.lstrip()[:1] in (b"<", b"")
    if is_page:
        return "the server sent a page instead of the corpus"
    with partial.open("rb") as file:
        if md5 and hashlib.file_digest(file, "md5").hexdigest() != md5:
            return "the file does not have its published checksum"
    return None


def _start(partial: Path) -> bytes:
    with partial.open("rb") as file:
        return file.read(64)
