"""Keeps the process from holding memory that it has no use for, or spending time on it."""

import contextlib
import ctypes
import gc
import sys
from collections.abc import Iterator

# structlog loads these if it finds them, for tracebacks and threads, and asyncio for its sockets.
_OPTIONAL_TO_THE_LOG = ("rich.console", "rich.pretty", "greenlet", "ssl")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 3 * 2**20  # bytes


@contextlib.contextmanager
def without_optional_imports() -> Iterator[None]:
    """What is imported meanwhile takes those modules to be absent. Later imports find them."""
    hidden = [name for name in _OPTIONAL_TO_THE_LOG if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None means absent
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """For work that makes many objects that last, which each collection would go through in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def give_back_what_is_free() -> None:
    """glibc keeps freed memory for reuse unless it is asked not to. Others need no asking."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):
            ctypes.CDLL(None).malloc_trim(0)


def keep_large_blocks_apart() -> None:
    """A file that grows never fits the gap that its last copy left in glibc's heap."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE)
            ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)
