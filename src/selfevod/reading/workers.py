"""Reading processes. Each lives only as long as its pipes, so none can outlive selfevod."""

import contextlib
import gc
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from typing import IO

import msgspec

from selfevod.messages import msg
from selfevod.reading.digest import Reading
from selfevod.reading.reader import Job, Reader
from selfevod.reading.transcript import Batch

_LENGTH_BYTES = 8
_WAITING_BATCHES = 8  # read and not yet committed
_ALLOCATIONS_A_COLLECTION = 50_000  # decoded JSON has no cycles, so collecting often finds nothing


class WorkerDiedError(OSError):
    def __init__(self) -> None:
        super().__init__(msg("a reading process was killed; run again to go on"))


def read_in_workers(reading: Reading, chunks: list[list[Job]], count: int) -> Iterator[Batch]:
    """Each chunk's batches, in their own order. Chunks are started in the order given."""
    todo = deque(chunks)
    results: queue.Queue[bytes | WorkerDiedError | None] = queue.Queue(_WAITING_BATCHES)
    decode = msgspec.msgpack.Decoder(Batch).decode
    processes, busy = [], 0
    try:
        for _ in range(count):
            processes.append(_start())
            arguments = processes[-1], reading, todo, results
            threading.Thread(target=_keep_busy, args=arguments, daemon=True).start()
            busy += 1
        while busy:
            result = results.get()
            if isinstance(result, bytes):
                yield decode(result)
                continue
            busy -= 1
            if result:
                raise result
    finally:
        for process in processes:
            process.kill()
            process.wait()
        while busy:  # a thread may be waiting for room in the queue
            busy -= not isinstance(results.get(), bytes)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _keep_busy(
    process: "subprocess.Popen[bytes]",
    reading: Reading,
    todo: deque[list[Job]],
    results: queue.Queue[bytes | WorkerDiedError | None],
) -> None:
    """Hand one worker chunk after chunk. The last thing queued is None, or what went wrong."""
    assert process.stdin
    assert process.stdout
    try:
        with process.stdin, process.stdout, contextlib.suppress(IndexError):
            _send(process.stdin, pickle.dumps(reading))
            while True:
                _send(process.stdin, pickle.dumps(todo.popleft()))
                while batch := _receive(process.stdout):
                    results.put(batch)
    except (OSError, EOFError):
        results.put(WorkerDiedError())
    else:
        results.put(None)


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    header = pipe.read(_LENGTH_BYTES)
    length = int.from_bytes(header)
    message = pipe.read(length)
    if len(header) < _LENGTH_BYTES or len(message) < length:
        raise EOFError
    return message


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    encode = msgspec.msgpack.Encoder().encode
    with (
        contextlib.suppress(EOFError, OSError),
        open(sys.stdout.fileno(), "wb", closefd=False) as answers,
    ):
        reader = Reader(pickle.loads(_receive(sys.stdin.buffer)))
        with reader.skipping_copies():
            while True:
                for batch in reader.read_all(pickle.loads(_receive(sys.stdin.buffer))):
                    _send(answers, encode(batch))
                _send(answers, b"")


if __name__ == "__main__":
    _work()
