"""The daemon's CPU and memory while many transcripts lie still, one of them unparsable."""

import time

from benchmarks import history
from benchmarks.content import Author
from benchmarks.harness import Agent, cpu_seconds, empty_home, options
from benchmarks.history import MB

_LATER_TASKS, _QUIET_SECONDS = 50, 30


def main() -> None:
    # The longest pause between two sweeps is 240 s, so a shorter run may see none.
    chosen = options(__doc__, transcripts=10_000, seconds=250)
    with empty_home() as home:
        author = Author(seed=5)
        for number in range(chosen.transcripts):
            agent = Agent(home, author, hour=number / 4)
            agent.append(agent.lines(author.task(enveloped=True)))
        (history.sessions_folder(home.path) / "broken.jsonl").write_bytes(b"not JSON\n" * 1000)
        home.first_scan()
        with home.daemon() as daemon:
            before = cpu_seconds(daemon)
            time.sleep(chosen.seconds)
            share = (cpu_seconds(daemon) - before) / chosen.seconds
            print(
                f"{chosen.transcripts} transcripts, {chosen.seconds} s: {share:.3%} of a core,"
                f" {daemon.memory_info().rss / MB:.0f} MB, {daemon.num_fds()} open files"
            )
            agent = Agent(home, author, hour=chosen.transcripts / 4)
            for _ in range(_LATER_TASKS):
                agent.append(agent.lines(author.task(enveloped=True)))
                time.sleep(0.5)
            time.sleep(_QUIET_SECONDS)
            print(f"after {_LATER_TASKS} more tasks: {daemon.memory_info().rss / MB:.0f} MB")


if __name__ == "__main__":
    main()
