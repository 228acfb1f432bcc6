"""Reads whole lines from a transcript file, and checks that a saved position still fits it."""

import contextlib
import io
from collections.abc import Iterator
from typing import BinaryIO, cast

import zstandard

from selfevod import files
from selfevod.hosts.entries import decode

LINE_LIMIT = 16 * 2**20  # bytes; a longer line is skipped and counted
_BUFFER = 2**18
_PROOF_BYTES = 512
_TOO_LONG = b"\0\n"  # stands for such a line


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


@contextlib.contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    with open(path, "rb", buffering=_BUFFER) as raw:
        if is_compressed(path):
            reader = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
            yield io.BufferedReader(cast(io.RawIOBase, reader), _BUFFER)
        else:
            yield raw


def from_position(file: BinaryIO, position: int) -> Iterator[tuple[int, int, bytes]]:
    """Each line with where it starts and ends.

    A half-written last line waits. One that lacks only its newline does not: none may ever come.
    """
    if file.seekable():
        file.seek(position)
    else:
        left = position
        while left and (skipped := file.read(min(left, _BUFFER))):
            left -= len(skipped)
    while line := file.readline(LINE_LIMIT):
        start, position = position, position + len(line)
        if not line.endswith(b"\n"):
            if len(line) < LINE_LIMIT:
                if _is_whole(line):
                    yield start, position, line
                return
            while not line.endswith(b"\n"):
                line = file.readline(_BUFFER)
                if not line:
                    return
                position += len(line)
            line = _TOO_LONG
        yield start, position, line


def is_too_long(raw: bytes) -> bool:
    return raw is _TOO_LONG or len(raw) > LINE_LIMIT


def _is_whole(line: bytes) -> bool:
    try:
        return line.rstrip().endswith(b"}") and bool(decode(line))
    except ValueError:
        return False


def proof(file: BinaryIO, position: int) -> str:
    """A hash of the file's first bytes and of those just before `position`.

    An inode proves nothing: inodes are reused, and OpenClaw rewrites files in place.
    """
    if not file.seekable():
        return ""
    # Unbuffered, so that only these bytes are read.
    raw = cast("io.BufferedReader[io.FileIO]", file).raw
    here = raw.tell()
    raw.seek(0)
    head = raw.read(min(position, _PROOF_BYTES)) or b""
    raw.seek(max(0, position - _PROOF_BYTES))
    tail = raw.read(min(position, _PROOF_BYTES)) or b""
    raw.seek(here)
    return files.digest(head + tail)


def first_lines(path: str, count: int = 50) -> list[bytes]:
    with opened(path) as file:
        return [line for line in (file.readline(2**21) for _ in range(count)) if line]
