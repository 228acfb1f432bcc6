"""The daemon's memory and open files, while agents append to their transcripts without a pause."""

import time

from benchmarks.content import Author
from benchmarks.harness import Agent, Home, cpu_seconds, empty_home, options, wait_until_idle
from benchmarks.history import MB
from benchmarks.kills import differences_from_clean_scan

_AGENTS = 4
_NEW_SESSION = 0.05  # the chance, at each task
_SAMPLES = 10


def main() -> None:
    chosen = options(__doc__, minutes=20.0, rate=1.0)  # tasks a second
    with empty_home() as home:
        soak(home, round(chosen.minutes * 60 * chosen.rate), 1 / chosen.rate)
        raise SystemExit(differences_from_clean_scan(home))


def soak(home: Home, tasks: int, pause: float) -> None:
    author = Author(seed=2)
    agents = [Agent(home, author) for _ in range(_AGENTS)]
    with home.daemon() as daemon:
        print("minute  tasks  RSS MB  open files  threads  CPU s")
        began = time.monotonic()
        for number in range(1, tasks + 1):
            turn = number % _AGENTS
            if author.random.random() < _NEW_SESSION:
                agents[turn] = Agent(home, author, hour=number / 10)
            lines = agents[turn].lines(author.task(enveloped=True))
            cut = author.random.randrange(len(lines))
            for piece, due in ((lines[:cut], number - 0.5), (lines[cut:], number)):
                agents[turn].append(piece)
                time.sleep(max(0.0, began + due * pause - time.monotonic()))
            if number % max(1, tasks // _SAMPLES) == 0:
                print(
                    f"{(time.monotonic() - began) / 60:6.1f} {number:6}"
                    f" {daemon.memory_info().rss / MB:7.1f} {daemon.num_fds():11}"
                    f" {daemon.num_threads():8} {cpu_seconds(daemon):6.1f}",
                    flush=True,
                )
        wait_until_idle(daemon)


if __name__ == "__main__":
    main()
