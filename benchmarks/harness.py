"""Runs selfevod as a user would, in a throwaway home, and measures it from outside (Linux)."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import history
from benchmarks.content import Author, Call, Task
from benchmarks.history import MB, OpenClawSession

SELFEVOD = [sys.executable, "-m", "selfevod"]


@dataclass
class Cost:
    wall: float
    cpu: float  # with its workers
    peak_mb: float  # of the largest process
    output: str

    def __str__(self) -> str:
        return f"{self.wall:.2f} s wall, {self.cpu:.2f} s CPU, {self.peak_mb:.0f} MB peak"


class Home:
    """A history to read, and an empty folder for all that selfevod writes."""

    def __init__(self, path: Path) -> None:
        self.path, self.state = path, path / "selfevod"
        self.workspace = path / ".openclaw" / "workspace"
        self.environment = {"HOME": str(path), "SELFEVOD_HOME": str(self.state)} | {
            name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ
        }

    def forget(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)
        if self.workspace.exists():
            shutil.rmtree(self.workspace)
            self.workspace.mkdir()

    def spawn(self, *command: str) -> subprocess.Popen[str]:
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)

    def measure(self, *command: str) -> Cost:
        # A child's peak starts at its parent's size, so the measuring is left to a small process.
        with self.spawn(sys.executable, "-S", "-c", _MEASURE, *command) as process:
            *output, figures = process.communicate()[0].splitlines()
        wall, cpu, peak_kb, code = json.loads(figures)
        if code:
            raise SystemExit(f"{' '.join(command)} exited with {code}")
        return Cost(wall, cpu, peak_kb * 1024 / MB, "\n".join(output))

    def first_scan(self, *paths: str) -> Cost:
        self.forget()
        return self.measure(*SELFEVOD, "scan", *paths, "--json")

    def ask(self, command: str) -> object:
        return json.loads(self.spawn(*SELFEVOD, command, "--json").communicate()[0])

    @contextlib.contextmanager
    def daemon(self) -> Iterator[psutil.Process]:
        """A running daemon that has caught up."""
        with self.spawn(*SELFEVOD, "run", "--quiet") as process:
            try:
                wait_for((self.state / "daemon.json").exists)
                daemon = psutil.Process(process.pid)
                wait_until_idle(daemon)
                yield daemon
            finally:
                process.terminate()


_MEASURE = """
import json, os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall, code = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
print(json.dumps([wall, used.ru_utime + used.ru_stime, used.ru_maxrss, code]))
"""


class Agent:
    """Appends to a transcript, later in time than any generated history."""

    def __init__(self, home: Home, author: Author, hour: float = 0) -> None:
        clock = history.START + 400 * 86_400 + hour * 3600
        self._session = OpenClawSession(author, str(home.workspace), clock)
        self.path = history.sessions_folder(home.path) / f"{self._session.id}.jsonl"
        self.append(history.jsonl(self._session.header()))

    def lines(self, task: Task) -> bytes:
        return history.jsonl(self._session.rows(task))

    def append(self, content: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(content)


def recovery(program: str) -> Task:
    """A task whose lesson is told at once: `program` is missing, and `program`3 works."""
    error = f"/bin/bash: line 1: {program}: command not found"
    calls = [
        Call("exec", {"command": f"{program} report.txt"}, error, True, 127),
        Call("exec", {"command": f"{program}3 report.txt"}, "ok"),
    ]
    return Task("Make the report.", "Done.", calls)


def options(description: str | None, **defaults: float | str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse histories")
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


@contextlib.contextmanager
def empty_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix="selfevod-benchmark-") as folder:
        yield Home(Path(folder).resolve())


@contextlib.contextmanager
def home_with_history(megabytes: int, keep: Path | None, host: str = "openclaw") -> Iterator[Home]:
    with empty_home() as temporary:
        home = Home(keep.resolve() / f"{host}-{megabytes}") if keep else temporary
        shape = home.path / "shape.json"
        if not shape.exists():
            shape.write_text(json.dumps(history.build(home.path, megabytes, host)))
        print(f"{host} history: {shape.read_text()}")
        yield home


def cpu_seconds(process: psutil.Process) -> float:
    """To the nanosecond, where `cpu_times` counts in hundredths."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def wait_until_idle(process: psutil.Process) -> None:
    quiet = 0
    while quiet < 3:
        is_busy = process.cpu_percent(interval=0.5) > 5 or process.children()
        quiet = 0 if is_busy else quiet + 1


def wait_for(condition: Callable[[], object], seconds: float = 60) -> float:
    """How long it took."""
    began = time.perf_counter()
    while not condition():
        if time.perf_counter() - began > seconds:
            raise SystemExit(f"gave up waiting after {seconds} s")
        time.sleep(0.01)
    return time.perf_counter() - began
