"""Tells when the request that a route answered has come to be answered another way."""

from collections import Counter

from selfevod.lessons.route_runs import Trace

Answer = tuple[int, Trace]  # a run, and the route that it is of


def sessions_done_otherwise(route: int, runs: list[Trace], answers: dict[str, list[Answer]]) -> int:
    """Since its last run, and in one same way. `answers` are by request, oldest first."""
    last, usual = runs[-1], Counter(run.request for run in runs)
    own = {name for run in runs for name in run.shape}
    ways: dict[str, set[str]] = {}  # the sessions of each step that the route lacks
    for request in (request for request, times in usual.items() if request and times > 1):
        earlier = {at for at, run in answers[request] if run.sighting.time <= last.sighting.time}
        if earlier != {route}:
            continue  # "go on" and "fix it" name no one job
        for run in (run for _, run in answers[request] if run.sighting.time > last.sighting.time):
            for name in set(run.noted) - own:
                ways.setdefault(name, set()).add(run.sighting.session)
    return max(map(len, ways.values()), default=0)
