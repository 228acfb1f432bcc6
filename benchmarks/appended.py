"""The bytes that the daemon reads when a line a second is appended to a 100 MB transcript."""

import time

from benchmarks.content import Author, Task
from benchmarks.harness import Agent, empty_home, options
from benchmarks.history import MB
from benchmarks.huge_file import fill


def main() -> None:
    chosen = options(__doc__, mb=100, lines=10)
    with empty_home() as home:
        author = Author(seed=7)
        agent = Agent(home, author)
        fill(agent, author, chosen.mb * MB)
        tasks = [Task("Are you there?", "Yes.") for _ in range(chosen.lines)]
        lines = b"".join(map(agent.lines, tasks)).splitlines(keepends=True)[: chosen.lines]
        home.first_scan()
        with home.daemon() as daemon:
            print("appended  read (by the whole process: ledger and written files too)")
            for line in lines:
                before = daemon.io_counters().read_chars
                agent.append(line)
                time.sleep(1)
                print(f"{len(line):8} {daemon.io_counters().read_chars - before:8}")


if __name__ == "__main__":
    main()
