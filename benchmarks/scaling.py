"""The time and peak memory of a first scan, for a history and for one ten times as large."""

from benchmarks.harness import home_with_history, options


def main() -> None:
    chosen = options(__doc__, mb=100)
    costs = []
    for megabytes in (chosen.mb, chosen.mb * 10):
        with home_with_history(megabytes, chosen.keep) as home:
            costs.append(home.first_scan())
            print(f"{megabytes} MB: {costs[-1]}")
    small, large = costs
    print(f"{large.wall / small.wall:.1f}× the wall time, {large.cpu / small.cpu:.1f}× the CPU")


if __name__ == "__main__":
    main()
