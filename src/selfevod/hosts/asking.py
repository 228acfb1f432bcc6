"""How to put one question to a host's own model, with no tools and no session to learn from."""

import contextlib
import functools
import importlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from selfevod.hosts import module_name


class Said(Struct):
    text: str = ""
    tokens: int = 0  # as the host counted them, if it did
    error: str = ""


class Asking(Struct, frozen=True):
    """`arguments` and `read` are given a file in which the host may report its tokens."""

    program: str
    arguments: Callable[[str, Path], list[str]]  # for a prompt
    read: Callable[[str, Path], Said]  # from its stdout
    reads_stdin: bool
    overhead: int  # tokens that it adds to a request, at 4 bytes each
    plain_overhead: int  # the same, if it is run as an agent
    tools_left: Callable[[], str] = lambda: ""  # those that cannot be turned off
    caveats: tuple[str, ...] = ()


@functools.cache
def of(host: str) -> Asking:
    asking: Asking = importlib.import_module(module_name(host, "asking")).ASKING
    return asking


def json_in(text: str) -> Any:
    """The first object that opens a line, as a host may print a warning before it."""
    start = ("\n" + text).index("\n{")
    return json.JSONDecoder().raw_decode(text[start:])[0]


def report_in(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}
