"""How what selfevod keeps grows over years of use: python -m benchmarks.growth

The host deletes each transcript after a while, as real ones do. A scan follows every quarter.
"""

import json
from pathlib import Path
from typing import Any, cast

from benchmarks import history
from benchmarks.content import Author
from benchmarks.harness import SELFEVOD, Home, empty_home, options
from benchmarks.history import MB, START, OpenClawSession

_QUARTER = 91  # days
_TOLD = ("live", "trial")


def live_a_quarter(home: Home, author: Author, quarter: int, tasks_a_day: int) -> None:
    folder = history.sessions_folder(home.path)
    for transcript in folder.iterdir():
        transcript.unlink()
    for day in range(quarter * _QUARTER, (quarter + 1) * _QUARTER):
        session = OpenClawSession(author, str(home.workspace), START + day * 86_400)
        tasks = (author.task(enveloped=True) for _ in range(tasks_a_day))
        rows = [*session.header(), *(row for task in tasks for row in session.rows(task))]
        (folder / f"{session.id}.jsonl").write_bytes(history.jsonl(rows))


def megabytes(*paths: Path) -> float:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / MB


def main() -> None:
    given = options(__doc__, years=8, daily=4)
    author = Author(seed=1)
    print("year    tasks     kept  lessons  told  ledger MB  rest MB  .learnings MB  scan CPU s")
    with empty_home() as home:
        for quarter in range(given.years * 4):
            live_a_quarter(home, author, quarter, given.daily)
            scan = home.measure(*SELFEVOD, "scan", "--json")
            if quarter % 4 < 3:
                continue
            lessons = cast(list[dict[str, Any]], home.ask("list"))
            ledger = megabytes(*home.state.glob("ledger.sqlite*"))
            print(
                f"{quarter // 4 + 1:4} {(quarter + 1) * _QUARTER * given.daily:8}"
                f" {json.loads(scan.output)['tasks']:8} {len(lessons):8}"
                f" {sum(lesson['state'] in _TOLD for lesson in lessons):5} {ledger:10.1f}"
                f" {megabytes(home.state) - ledger:8.2f}"
                f" {megabytes(home.workspace / '.learnings'):14.2f} {scan.cpu:11.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
