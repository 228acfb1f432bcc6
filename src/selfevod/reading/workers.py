"""Reading processes. Each lives only as long as its pipes, so none can outlive selfevod.

The pools of `multiprocessing` would leave a tracker process beside the daemon, and a killed
parent's workers waiting for ever.
"""

import contextlib
import gc
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator
from typing import IO

from selfevod import memory
from selfevod.messages import msg
from selfevod.reading.parcel import Parcel
from selfevod.reading.reader import Job, Reader
from selfevod.reading.settings import Reading
from selfevod.text import lazy

_WAITING_PARCELS = 8  # read and not yet committed
_ALLOCATIONS_A_COLLECTION = 50_000  # decoded JSON has no cycles, so collecting often finds nothing


class WorkerDiedError(OSError):
    def __init__(self) -> None:
        super().__init__(msg("a reading process was killed; run again to go on"))


def read_in_workers(
    reading: Reading, chunks: list[list[Job]], count: int
) -> Generator[Parcel, None, None]:
    """Each chunk's parcels, in their own order. Chunks are started in the order given."""
    todo = deque(chunks)
    results: queue.Queue[Parcel | WorkerDiedError | None] = queue.Queue(_WAITING_PARCELS)
    processes, busy = [], 0
    try:
        for _ in range(count):
            processes.append(_start())
            arguments = processes[-1], reading, todo, results
            threading.Thread(target=_keep_busy, args=arguments, daemon=True).start()
            busy += 1
        while busy:
            result = results.get()
            if isinstance(result, Parcel):
                yield result
                continue
            busy -= 1
            if result:
                raise result
    finally:
        for process in processes:
            process.kill()
            process.wait()
        while busy:  # a thread may be waiting for room in the queue
            busy -= not isinstance(results.get(), Parcel)
        memory.give_back_what_is_free()  # what the threads took is in heaps that no other one uses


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
    results: queue.Queue[Parcel | WorkerDiedError | None],
) -> None:
    """Hand one worker chunk after chunk. The last thing queued is None, or what went wrong."""
    assert process.stdin
    assert process.stdout
    try:
        with process.stdin, process.stdout, contextlib.suppress(IndexError):
            _send(process.stdin, reading)
            while True:
                _send(process.stdin, todo.popleft())
                while parcel := pickle.load(process.stdout):
                    results.put(parcel)
    except (OSError, EOFError, pickle.UnpicklingError):
        results.put(WorkerDiedError())
    else:
        results.put(None)


def _send(pipe: IO[bytes], value: object) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    lazy.allow_screens()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    with (
        contextlib.suppress(EOFError, OSError, pickle.UnpicklingError),
        open(sys.stdout.fileno(), "wb", closefd=False) as answers,
    ):
        reader = Reader(pickle.load(sys.stdin.buffer))
        with reader.in_one_pass():
            while True:
                for parcel in reader.read_all(pickle.load(sys.stdin.buffer)):
                    _send(answers, parcel)
                _send(answers, None)


if __name__ == "__main__":
    _work()
