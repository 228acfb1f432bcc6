"""Reads many stores, on several cores when there is enough to be worth starting them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import cast

import msgspec

from selfevod.daemon.digest import Reading
from selfevod.daemon.reader import Batch, Reader
from selfevod.hosts.base import Store
from selfevod.model.record import Cursor

PARALLEL_FROM = 48 * 2**20  # bytes waiting
_MAX_WORKERS = 4
_JOB_BYTES = 4 * 2**20
_COMMIT_RECORDS = 500

Job = tuple[Store, list[Cursor]]
Progress = Callable[[int, int], None]  # bytes done, bytes in all


def read_stores(
    reader: Reader, jobs: list[Job], progress: Progress | None = None
) -> Iterator[Batch]:
    """Batches to commit, in an order that keeps each store's own in sequence."""
    sizes = [_waiting(*job) for job in jobs]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, _MAX_WORKERS, len(jobs))
    chunks = list(_chunks(jobs, sizes))
    if workers > 1 and sum(sizes) >= PARALLEL_FROM:
        results = _in_workers(reader.reading, chunks, workers)
    else:
        results = (result for chunk in chunks for result in _read(reader, *chunk))
    done, total = 0, sum(sizes)
    for batch, size in results:
        yield batch
        done += size
        if progress:
            progress(done, total)


def _waiting(store: Store, cursors: list[Cursor]) -> int:
    try:
        size = os.path.getsize(store.path)
    except OSError:
        return 0
    if store.is_database:
        return 0 if cursors else size
    return max(0, size - sum(cursor.position for cursor in cursors))


def _chunks(jobs: list[Job], sizes: list[int]) -> Iterator[tuple[list[Job], int]]:
    chunk: list[Job] = []
    size = 0
    for job, waiting in zip(jobs, sizes, strict=True):
        chunk.append(job)
        size += waiting
        if size >= _JOB_BYTES or len(chunk) >= _COMMIT_RECORDS:
            yield chunk, size
            chunk, size = [], 0
    if chunk:
        yield chunk, size


def _read(reader: Reader, jobs: Iterable[Job], size: int) -> Iterator[tuple[Batch, int]]:
    """Small files share a batch, as a commit costs more than reading one."""
    merged = Batch([], [])
    for store, cursors in jobs:
        for batch in reader.read(store, cursors):
            merged.cursors += batch.cursors
            merged.records += batch.records
            if len(merged.records) >= _COMMIT_RECORDS:
                yield merged, 0
                merged = Batch([], [])
    yield merged, size


def _in_workers(
    reading: Reading, chunks: list[tuple[list[Job], int]], count: int
) -> Iterator[tuple[Batch, int]]:
    context = multiprocessing.get_context("spawn")  # forking a process with threads is not safe
    decode = msgspec.msgpack.Decoder(tuple[Batch, int] | None).decode
    waiting = sorted(chunks, key=lambda chunk: chunk[1])  # the largest go first, off the end
    processes, pipes, in_hand = [], [], {}
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            processes.append(context.Process(target=_work, args=(reading, theirs), daemon=True))
            processes[-1].start()
            theirs.close()
            pipes.append(ours)
        for pipe in pipes:
            if waiting:
                pipe.send(waiting.pop())
                in_hand[pipe] = True
        while in_hand:
            for pipe in cast(list[Connection], wait(list(in_hand))):
                try:
                    result = decode(pipe.recv_bytes())
                except EOFError:
                    raise OSError("a reading process was killed; run again to go on") from None
                if result:
                    yield result
                elif waiting:
                    pipe.send(waiting.pop())
                else:
                    del in_hand[pipe]
    finally:
        for process in processes:
            process.kill()
            process.join()


def _work(reading: Reading, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    reader, encode = Reader(reading), msgspec.msgpack.Encoder().encode
    try:
        while True:
            for result in _read(reader, *pipe.recv()):
                pipe.send_bytes(encode(result))
            pipe.send_bytes(encode(None))
    except (EOFError, OSError):
        return


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
