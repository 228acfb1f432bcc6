"""A whole first scan, against `json.loads` of every line and, with --against, another program.

The history is generated, or with --transcripts is a folder of real ones. The other program is run
with HOME set to the generated home.
"""

import shlex
import sys
from pathlib import Path

from benchmarks.harness import Cost, Home, empty_home, home_with_history, options

_JSON_LOADS = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl*"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""


def main() -> None:
    chosen = options(__doc__, mb=1000, host="openclaw", runs=2, against="", transcripts="")
    rivals = {"the other program": shlex.split(chosen.against)} if chosen.against else {}
    if chosen.transcripts:
        with empty_home() as home:
            compare(home, rivals, chosen.runs, str(Path(chosen.transcripts).resolve()))
    else:
        with home_with_history(chosen.mb, chosen.keep, chosen.host) as home:
            compare(home, rivals, chosen.runs)


def compare(home: Home, rivals: dict[str, list[str]], runs: int, *paths: str) -> None:
    parsing = [sys.executable, "-c", _JSON_LOADS, *(paths or [str(home.path)])]
    rivals = {"json.loads": parsing, **rivals}
    scans: list[Cost] = []
    costs: dict[str, list[Cost]] = {name: [] for name in rivals}
    for _ in range(runs):  # in turns, so that a busy spell slows all alike
        home.forget()
        for name, command in rivals.items():
            costs[name].append(home.measure(*command))
        scans.append(home.first_scan(*paths))
    scan = _fastest(scans)
    print(f"scan: {scan}\n{scan.output}")
    for name in rivals:
        rival = _fastest(costs[name])
        ratios = f"{scan.wall / rival.wall:.2f}× its wall time, {scan.cpu / rival.cpu:.2f}× its CPU"
        print(f"{name}: {rival}; the scan takes {ratios}")


def _fastest(costs: list[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.wall)


if __name__ == "__main__":
    main()
