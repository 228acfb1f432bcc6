"""From a task's last line to its skill on disk: in a new home, and with many signals stored."""

import contextlib
import sqlite3
import statistics
import time

from benchmarks.content import Author, Call, Task
from benchmarks.harness import Agent, Home, cpu_seconds, empty_home, options, recovery, wait_for

_TRIALS = 10
_ROUTE = ("npm ci", "npm run build", "git tag v1.2", "gh release create v1.2", "docker push site")
_RELEASE = Task("Release 1.2.", "Done.", [Call("exec", {"command": c}, "ok") for c in _ROUTE])
_TASKS_A_SESSION = 50
_SIGNALS_A_TASK = 4  # about
_FAILING = 0.5  # at the real 14%, 100,000 signals would take 7 GB of transcripts


def main() -> None:
    chosen = options(__doc__, signals=100_000)
    with empty_home() as home:
        measure(home)
    with empty_home() as temporary:
        home = (
            Home(chosen.keep.resolve() / f"signals-{chosen.signals}") if chosen.keep else temporary
        )
        if not home.state.exists():
            store_signals(home, chosen.signals)
        measure(home)


def store_signals(home: Home, count: int) -> None:
    """From tasks that have several calls, many failures and short outputs."""
    author, hour = Author(seed=6, failing=_FAILING), -9000.0
    while (missing := count - _signals_in(home)) > 0:
        agents = []
        for _ in range(missing // (_SIGNALS_A_TASK * _TASKS_A_SESSION) + 1):
            hour += 2
            agents.append(agent := Agent(home, author, hour))
            agent.append(b"".join(agent.lines(_busy_task(author)) for _ in range(_TASKS_A_SESSION)))
        home.ask("scan")
        for agent in agents:
            agent.path.unlink()


def measure(home: Home) -> None:
    home.state.mkdir(exist_ok=True)
    # With the default cap, a lesson seen once would lose its place to the stored ones.
    (home.state / "config.toml").write_text("[skills]\nmax_skills = 9999\nmax_tokens = 9999999\n")
    agent = Agent(home, Author(seed=time.time_ns()))
    with home.daemon() as daemon:
        before, delays = cpu_seconds(daemon), []
        for trial in range(_TRIALS):
            program = f"tool{trial}{agent.path.name[:4]}x"
            began = time.time() - 1
            # Every other time a complex task comes with it, so routes are derived again too.
            tasks = [_RELEASE] * (trial % 2) + [recovery(program)]
            agent.append(b"".join(map(agent.lines, tasks)))
            delays.append(wait_for(lambda: _is_told(home, program, began)))  # noqa: B023
            time.sleep(1.3 + delays[-1])
        print(
            f"{_signals_in(home)} signals: median {statistics.median(delays):.2f} s, worst"
            f" {max(delays):.2f} s, {(cpu_seconds(daemon) - before) / _TRIALS:.2f} s CPU a task,"
            f" {daemon.memory_info().rss / 1e6:.0f} MB"
        )


def _is_told(home: Home, program: str, since: float) -> bool:
    """Only recent files are read, so that looking does not slow the daemon."""
    with contextlib.suppress(FileNotFoundError):
        skills = home.workspace.glob("skills/auto-generated/*/SKILL.md")
        recent = (path for path in skills if path.stat().st_mtime > since)
        return any(f"{program}3" in path.read_text("utf-8") for path in recent)
    return False


def _busy_task(author: Author) -> Task:
    while len((task := author.task(enveloped=False)).calls) < 3:
        pass
    for call in task.calls:
        call.output = call.output[-400:]
    return task


def _signals_in(home: Home) -> int:
    if not (path := home.state / "ledger.sqlite").exists():
        return 0
    with contextlib.closing(sqlite3.connect(path)) as ledger:
        return int(ledger.execute("SELECT count(*) FROM signals").fetchone()[0])


if __name__ == "__main__":
    main()
