"""The bytes of a file: decompressed, checksummed and guarded against runaway expansion."""

import bz2
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa
import xxhash
from isal import igzip, isal_zlib

from airrhouse.errors import InputError
from airrhouse.loaders.limits import FREE_EXPANSION_BYTES, MAX_EXPANSION

BLOCK_BYTES = 4 << 20
_USUAL_LINE_BYTES = 16 << 10

_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error, cast("type[Exception]", isal_zlib.error))


class Stream:
    """A forward-only reader of a file's content, whatever its compression."""

    def __init__(self, raw: BinaryIO) -> None:
        self.magic = raw.read(6)
        raw.seek(0)
        decompress = next((opener for start, opener in _DECOMPRESSORS.items() if self.magic.startswith(start)), None)
        self._raw = raw
        self._content = decompress(raw) if decompress else raw
        self._hash = xxhash.xxh3_128()
        self._bytes_read = 0

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        try:
            block: bytes = self._content.read(self._to_line_end(size))
        except READ_ERRORS as error:
            raise InputError(f"it is damaged or cut short ({error}). Copy or download it again.") from error
        self._hash.update(block)
        self._bytes_read += len(block)
        check_expansion(self._bytes_read, self._raw.tell())
        return block

    def _to_line_end(self, size: int) -> int:
        """Stretch a read of a plain file to the end of a line, so that its block needs no copying to be parsed."""
        if self._content is not self._raw:
            return size
        return size + os.pread(self._raw.fileno(), _USUAL_LINE_BYTES, self._raw.tell() + size).find(b"\n") + 1

    def checksum(self) -> str:
        """Read to the end and return the checksum of the whole content."""
        while self.read():
            pass
        return self._hash.hexdigest()


def check_expansion(expanded: int, compressed: int) -> None:
    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed):
        raise InputError(
            f"it expands to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it really is repertoire data, unpack it first."
        )


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(f"it cannot be opened ({error.strerror}). Check its path and permissions.") from error
    with raw:
        yield Stream(raw)


def checksum_of(path: Path) -> str:
    with open_stream(path) as stream:
        return stream.checksum()
