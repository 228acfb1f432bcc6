"""Finds the live lessons that have no way to an agent that works in their project."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from selfevod.app.learner import Learner
from selfevod.connect import links, record
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.lessons.wording import advice
from selfevod.messages import msg
from selfevod.recall import index
from selfevod.recall.at_start import for_start
from selfevod.recall.lookup import Index
from selfevod.recall.opening import Loaded
from selfevod.skillgen.survey import Survey


class Undelivered(Struct):
    id: str
    told: str
    host: str
    why: str  # and what mends it


def find(learner: Learner, surveys: list[Survey]) -> Iterator[Undelivered]:
    for host in registry.every_host():
        here = [s for s in surveys if host.name in (s.project.seen_by or s.project.hosts)]
        if not here:
            continue
        fault = _why_no_hook(learner.state, host)
        travellers = learner.travelling().travellers(host.name)
        given = links.given_by_files(learner.state, host, travellers)
        for found in here:
            stranded = (
                _in_no_file(found, host) - given if fault else _crowded_out(learner, found, host)
            )
            why = fault or msg("it is over skills.max_tokens: raise that, or reject some orders")
            for lesson in (lesson for lesson in found.lessons if lesson.id in stranded):
                yield Undelivered(lesson.id, advice(lesson, found.language), host.name, why)


def _why_no_hook(state: Path, host: Host) -> str:
    connection = record.load(state, host.name)
    if not (connection and connection.is_complete and os.access(connection.hook[0], os.X_OK)):
        return msg("it is not connected: selfevod connect {host}", host=host.name)
    return host.hook_fault()


def _in_no_file(found: Survey, host: Host) -> set[str]:
    loaded = Loaded(found)
    return {
        lesson.id
        for lesson in found.lessons
        if lesson.is_written_out
        and (not lesson.hosts or host.name in lesson.hosts)
        and not (loaded.is_in_the_prompt(lesson, host) or loaded.has_its_skill(lesson, host))
    }


def _crowded_out(learner: Learner, found: Survey, host: Host) -> set[str]:
    if not index.is_whole(learner.state):
        return set()
    return set(for_start(Index(str(learner.state), host.name), found.project.path).left_out)
