"""Kills selfevod at random moments while a history grows, then compares it with one clean scan."""

import collections
import contextlib
import random
import re
import sqlite3
import time
from pathlib import Path

from benchmarks.content import Author
from benchmarks.harness import SELFEVOD, Agent, Home, empty_home, options, recovery, wait_for

_TABLES = {
    "tasks": "id, session, line, size, origin, outcome",
    "calls": "task, id, failed",
    "signals": "task, id, key, body",
    "uses": "task, program, body, time, failure_key",
}
_ENTRY_HEADING = re.compile(r"^## \[([\w-]+)\]", re.MULTILINE)
_RULE = re.compile(r"^- .*", re.MULTILINE)


def main() -> None:
    chosen = options(__doc__, kills=200)
    with empty_home() as home:
        moments = kill_repeatedly(home, chosen.kills)
        print(f"{chosen.kills} kills: {dict(moments)}")
        home.ask("scan")
        raise SystemExit(doubled_or_lost_text(home) or differences_from_clean_scan(home))


def kill_repeatedly(home: Home, kills: int) -> collections.Counter[str]:
    """Gives how far the daemon had come when the kills landed."""
    author, chance = Author(seed=3), random.Random(3)
    agents = [Agent(home, author, hour) for hour in range(8)]
    moments: collections.Counter[str] = collections.Counter()
    pulse, log = home.state / "daemon.json", home.state / "logs" / "selfevod.log"
    span = 0.3  # seconds; it adapts, so that most kills land before the work is done
    for number in range(kills):
        agent = chance.choice(agents)
        tasks = [author.task(enveloped=True), recovery(f"tool{number % 12}x")]
        agent.append(b"".join(map(agent.lines, tasks)))
        pulse.unlink(missing_ok=True)
        log.unlink(missing_ok=True)
        with home.spawn(*SELFEVOD, "run", "--quiet") as daemon:
            wait_for(pulse.exists)
            time.sleep(chance.uniform(0, span))
            daemon.kill()
        if log.exists() and "session summary" in log.read_text("utf-8"):
            moment = "after the writes"
        else:
            moment = "while writing" if _has_read(home, agent.path) else "while reading"
        span *= 0.8 if moment == "after the writes" else 1.03
        moments[moment] += 1
    return moments


def doubled_or_lost_text(home: Home) -> str | None:
    entries = "".join(p.read_text("utf-8") for p in home.workspace.glob(".learnings/**/*.md"))
    rules = "".join(path.read_text("utf-8") for path in home.workspace.glob("*.md"))
    found = collections.Counter([*_ENTRY_HEADING.findall(entries), *_RULE.findall(rules)])
    if doubled := [text for text, count in found.items() if count > 1]:
        return f"written twice: {doubled}"
    if lost := [x["id"] for x in _lessons(home) if x["state"] == "paused"]:
        return f"taken for removed by the user: {lost}"
    print(f"{len(found)} entries and rules, each written once")
    return None


def differences_from_clean_scan(home: Home) -> str | None:
    """This starts the home afresh."""
    lived = _outcome(home)
    key = (home.state / "digest.key").read_bytes()  # signals hold digests that are made with it
    home.forget()
    home.state.mkdir()
    (home.state / "digest.key").write_bytes(key)
    home.ask("scan")
    clean = _outcome(home)
    if differing := [name for name in clean if lived[name] != clean[name]]:
        return f"these differ from one clean scan: {differing}"
    print(f"equal to one clean scan: { ({name: len(rows) for name, rows in clean.items()}) }")
    return None


def _outcome(home: Home) -> dict[str, list[object]]:
    outcome = {
        table: sorted(_query(home, f"SELECT {columns} FROM {table}"))
        for table, columns in _TABLES.items()
    }
    counts = [(x["key"], x["occurrences"], x["sessions"]) for x in _lessons(home)]
    return {**outcome, "lessons": sorted(counts)}


def _lessons(home: Home) -> list[dict[str, object]]:
    return home.ask("list")


def _has_read(home: Home, path: Path) -> bool:
    rows = _query(home, "SELECT stamp FROM cursors WHERE path = ?", str(path))
    return any(f":{path.stat().st_size}:" in stamp for (stamp,) in rows)


def _query(home: Home, sql: str, *values: object) -> list[tuple[object, ...]]:
    with contextlib.closing(sqlite3.connect(home.state / "ledger.sqlite")) as ledger:
        return ledger.execute(sql, values).fetchall()


if __name__ == "__main__":
    main()
