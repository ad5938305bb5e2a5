"""Unpacks `.gz` and `.zip`, within a limit that a small file cannot multiply."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from regulars.errors import InputError, TooLargeError

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"

MAX_BYTES = 256_000_000
MAX_FILES = 50_000
MAX_RATIO = 100
FREE_BYTES = 10_000_000
"""Up to this size, an archive may unpack at any ratio."""


class Unpacker:
    """Opens one archive and those inside it, which all count towards the same limit."""

    def __init__(self, size: int) -> None:
        self._limit = self._left = min(max(size * MAX_RATIO, FREE_BYTES), MAX_BYTES)
        if size > MAX_BYTES:
            self._spend(size)

    def gunzip(self, data: bytes) -> bytes:
        with _refusing_damage():
            content = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max(self._left, 0) + 1)
        self._spend(len(content))
        return content

    def open_zip(self, data: bytes) -> zipfile.ZipFile:
        with _refusing_damage():
            archive = zipfile.ZipFile(io.BytesIO(data))
        if len(archive.infolist()) > MAX_FILES:
            raise TooLargeError(f"the archive has over {MAX_FILES:,} files; unpack it first")
        return archive

    def read(self, archive: zipfile.ZipFile, members: list[zipfile.ZipInfo]) -> Iterator[bytes]:
        """Each member's content. Their sizes are counted before the first is unpacked."""
        self._spend(sum(member.file_size for member in members))
        for member in members:
            # The other methods unpack without regard to the size that is asked for.
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("the archive has a password or an unusual compression; unpack it first")
            with _refusing_damage(), archive.open(member) as stream:
                content = stream.read(member.file_size)
            yield content

    def repack(self, archive: zipfile.ZipFile) -> bytes:
        """The archive uncompressed, for a library that would unpack it with no limit."""
        members = list({member.filename: member for member in archive.infolist()}.values())
        with zipfile.ZipFile(stored := io.BytesIO(), "w") as copy:
            for member, content in zip(members, self.read(archive, members), strict=True):
                copy.writestr(zipfile.ZipInfo(member.filename), content)
        return stored.getvalue()

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLargeError(f"the archive unpacks to over {self._limit:,} bytes; unpack it first")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, NotImplementedError, zlib.error, zipfile.BadZipFile):
        raise InputError("the archive is damaged or cut short") from None
