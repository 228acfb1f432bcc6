"""A whole first scan, against `json.loads` of every line and, with --against, another program.

That program is run with HOME set to the generated home.
"""

import shlex
import sys

from benchmarks.harness import Cost, home_with_history, options

_JSON_LOADS = """
import json, pathlib
for path in pathlib.Path.home().glob(".*/**/*.jsonl*"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""


def main() -> None:
    chosen = options(__doc__, mb=1000, host="openclaw", runs=2, against="")
    rivals = {"json.loads": [sys.executable, "-c", _JSON_LOADS]}
    if chosen.against:
        rivals["the other program"] = shlex.split(chosen.against)
    with home_with_history(chosen.mb, chosen.keep, chosen.host) as home:
        scans: list[Cost] = []
        costs: dict[str, list[Cost]] = {name: [] for name in rivals}
        for _ in range(chosen.runs):  # in turns, so that a busy spell slows all alike
            for name, command in rivals.items():
                costs[name].append(home.measure(*command))
            scans.append(home.first_scan())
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
