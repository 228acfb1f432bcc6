"""What a project with many lessons costs: a new task, a scan with nothing new, and memory.

With --kinds fixes every lesson is a missing program. With mixed, half are, and the others are
preferences and routes.
"""

import contextlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.content import Author, Call, Task
from benchmarks.harness import (
    SELFEVOD,
    Agent,
    Home,
    cpu_seconds,
    empty_home,
    options,
    recovery,
    wait_for,
)
from selfevod import files

_TASKS_A_SESSION = 20
_SESSIONS_A_DAY = 100
_TRIALS = 10
_IDLE_SECONDS = 0.004  # of CPU in a pause that holds one poll


def main() -> None:
    chosen = options(__doc__, few=300, many=3000, most=20_000, kinds="fixes")
    kinds = {"fixes": [recovery], "mixed": [recovery, preference, recovery, route] * 2}
    if chosen.many:
        new_tasks(kinds[chosen.kinds], chosen.few, chosen.many)
    if chosen.most:
        scans(kinds[chosen.kinds], chosen.most)


Kinds = list[Callable[[str], Task]]


def preference(word: str) -> Task:
    return Task(f"From now on, always tag {word} with {word[::-1]}.", "Got it, I will.", [])


def route(word: str) -> Task:
    steps = ("fetch --all", "convert --to pdf", "sign --key main", "upload --public", "announce")
    calls = [Call("exec", {"command": f"{word}ctl {step}"}, "ok") for step in steps]
    return Task(f"Publish the {word} report.", "Done.", calls)


def name(number: int) -> str:
    """A word of its own for each number."""
    return "".join("bcdfghjklmnpqrstvwxz"[number // 20**k % 20] + "aeiou"[k] for k in range(4))


def build(home: Home, kinds: Kinds, lessons: int) -> None:
    """One lesson a task. A route is taken in a second session too, which makes it live."""
    author = Author(seed=lessons)
    for session, first in enumerate(range(0, lessons, _TASKS_A_SESSION)):
        numbers = range(first, min(first + _TASKS_A_SESSION, lessons))
        tasks = [(kinds[n % len(kinds)], name(n)) for n in numbers]
        for share in (tasks, [task for task in tasks if task[0] is route]):
            if share:
                agent = Agent(home, author, hour=24 * session / _SESSIONS_A_DAY)
                agent.append(b"".join(agent.lines(kind(word)) for kind, word in share))


def new_tasks(kinds: Kinds, few: int, many: int) -> None:
    """The two daemons take turns, so that a busy spell slows both alike."""
    costs: dict[int, list[tuple[float, float]]] = {few: [], many: []}
    with contextlib.ExitStack() as stack:
        running = {}
        for lessons in costs:
            build(home := stack.enter_context(empty_home()), kinds, lessons)
            running[lessons] = home, stack.enter_context(home.daemon())
        for trial in range(_TRIALS):
            for lessons, (home, daemon) in running.items():
                costs[lessons].append(_new_task(home, daemon, kinds[trial % len(kinds)], trial))
    for at, until in enumerate(("its lesson is told", "the daemon is idle again")):
        less, more = (statistics.median(cost[at] for cost in costs[n]) * 1000 for n in costs)
        print(
            f"a new task, until {until}: {less:.0f} ms CPU at {few} lessons,"
            f" {more:.0f} ms at {many}: {more / less:.2f}×"
        )


def _new_task(
    home: Home, daemon: psutil.Process, kind: Callable[[str], Task], trial: int
) -> tuple[float, float]:
    """Each on a new day, which ages every lesson."""
    word, index = f"zz{name(trial)}", home.state / "recall.index"
    author, hour = Author(seed=-1 - trial), 24 * (30 + trial)
    if kind is route:  # it is the second time that teaches it
        agent = Agent(home, author, hour)
        agent.append(agent.lines(kind(word)))
    agent = Agent(home, author, hour + 1)
    before, stamp = _when_idle(daemon), files.stamp(index)
    agent.append(agent.lines(kind(word)))
    deadline = time.monotonic() + 120
    while files.stamp(index) == stamp and time.monotonic() < deadline:
        time.sleep(0.0005)
    told = cpu_seconds(daemon)
    if not _holds(index, word):
        raise SystemExit(f"the lesson on {word} never arrived")
    return told - before, _when_idle(daemon) - before


def _when_idle(daemon: psutil.Process) -> float:
    """Its CPU time so far."""
    before = -1.0
    while (now := cpu_seconds(daemon)) - before > _IDLE_SECONDS:
        before = now
        time.sleep(1.1)
    return before


def _holds(index: Path, word: str) -> bool:
    return index.exists() and word.encode() in index.read_bytes()


def scans(kinds: Kinds, lessons: int) -> None:
    with empty_home() as home:
        build(home, kinds, lessons)
        first = home.first_scan()
        print(f"first scan: {first}\n{first.output}")
        again = min((home.measure(*SELFEVOD, "scan") for _ in range(3)), key=lambda c: c.cpu)
        print(
            f"a scan with nothing new: {again}: {again.wall / first.wall:.3f}× the first one's"
            f" wall time, {again.cpu / first.cpu:.3f}× its CPU"
        )
        agent = Agent(home, Author(seed=-99), hour=24 * 20)
        agent.append(agent.lines(recovery("zzscan")))
        print(f"a scan with one new task: {home.measure(*SELFEVOD, 'scan')}")
        with home.daemon() as daemon:
            for word in ("zzfirst", "zzsecond", "zzthird"):
                agent.append(agent.lines(recovery(word)))
                wait_for(lambda: _holds(home.state / "recall.index", word), 600)  # noqa: B023
                _when_idle(daemon)
            print(f"the daemon, after three new tasks: {_peak_mb(daemon):.0f} MB peak")


def _peak_mb(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    main()
