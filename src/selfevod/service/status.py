"""How learning is going. One record serves the table and the JSON."""

import os
import time

from msgspec import Struct

from selfevod.connect import record
from selfevod.daemon import discovery, instance
from selfevod.daemon.learner import Learner
from selfevod.daemon.reader import stamp_of
from selfevod.hosts import registry
from selfevod.hosts.base import Host, Store
from selfevod.ledger.wording import summary
from selfevod.model.lesson import State, moment_of
from selfevod.model.record import Cursor
from selfevod.recall import deliveries
from selfevod.skillgen import recent
from selfevod.skillgen.survey import Survey
from selfevod.witness.judge import read_spend

WELL, UNWELL, STOPPED = 0, 1, 3
_SHOWN = 3


class HostStatus(Struct):
    host: str
    looked_in: list[str]
    transcripts: int
    last_event: str | None
    lag_seconds: float  # how long its oldest unread change has waited
    unread: int
    skipped_lines: int
    unknown_lines: int
    resets: dict[str, int]  # by reason
    blind: list[str]
    connected: bool
    last_hook_call: str | None


class ModelStatus(Struct):
    tokens_today: int
    daily_tokens: int
    waiting: int
    fault: str
    retry_at: str | None


class Status(Struct):
    running: bool
    pid: int | None
    hosts: list[HostStatus]
    lessons: dict[str, int]  # by state
    almost_told: list[dict[str, str]]
    last_session: str | None
    model: ModelStatus | None
    problems: list[str]  # each makes it blind or stuck
    notes: list[str]

    @property
    def exit_code(self) -> int:
        return STOPPED if not self.running else UNWELL if self.problems else WELL


def gather(learner: Learner, surveys: list[Survey]) -> Status:
    state = learner.state
    running = instance.is_running(state)
    pulse = instance.read_pulse(state) if running else None
    found = discovery.in_hosts(learner.settings.exclude)
    cursors = list(learner.ledger.cursors())
    hosts = [_host(learner, host, found.stores, cursors) for host in registry.every_host()]
    lessons = [(lesson, survey.language) for survey in surveys for lesson in survey.lessons]
    problems = [
        *found.faults,
        *(pulse.faults if pulse else ()),
        *(f for s in surveys for f in s.seen.faults),
    ]
    problems += [f"blind: {line}" for host in hosts for line in host.blind]
    if (
        pulse
        and (silent := instance.seconds_since_beat(state))
        > instance.STUCK_SECONDS + pulse.poll_seconds
    ):
        problems.append(
            f"the daemon has been stuck for {silent / 60:.0f} minutes: selfevod restart"
        )
    notes = [
        f"Learning from {registry.named(h.host).title}, but not delivering to it: selfevod connect {h.host}"
        for h in hosts
        if h.transcripts and not h.connected
    ]
    if not any(host.transcripts for host in hosts):
        notes.append("No transcripts were found yet. `selfevod doctor` says where it looked.")
    waiting = sorted(
        (pair for pair in lessons if pair[0].state is State.WAITING and " of " in pair[0].why),
        key=lambda pair: -pair[0].last_seen,
    )
    latest = max(
        (session for survey in surveys for session in recent.sessions(survey.lessons)),
        key=lambda s: s.time,
        default=None,
    )
    return Status(
        running,
        pulse.pid if pulse else None,
        hosts,
        {
            s.value: count
            for s in State
            if (count := sum(lesson.state is s for lesson, _ in lessons))
        },
        [
            {"id": x.id, "summary": summary(x, language), "why": x.why}
            for x, language in waiting[:_SHOWN]
        ],
        f"{moment_of(latest.time)}: {latest.counts()}" if latest else None,
        _model(learner),
        list(dict.fromkeys(problems)),
        notes,
    )


def _host(learner: Learner, host: Host, stores: list[Store], cursors: list[Cursor]) -> HostStatus:
    stores = [store for store in stores if store.host == host.name]
    own = [cursor for cursor in cursors if cursor.host == host.name and os.path.exists(cursor.path)]
    read = {cursor.path: cursor.stamp for cursor in own if not cursor.part}
    unread = [
        store
        for store in stores
        if _without_wal_time(read.get(store.path)) != _without_wal_time(stamp_of(store))
    ]
    resets: dict[str, int] = {}
    for cursor in (cursor for cursor in own if cursor.resets):
        resets[cursor.reset_reason] = resets.get(cursor.reset_reason, 0) + cursor.resets
    blind = [f"{cursor.path}: {cursor.fault}" for cursor in own if cursor.fault]
    blind += [
        f"{cursor.path} is not in a format that this release knows"
        for cursor in own
        if cursor.is_blind
    ]
    last_event = max((cursor.last_event for cursor in own), default=0)
    last_call = deliveries.last_call(str(learner.state), host.name)
    connection = record.load(learner.state, host.name)
    return HostStatus(
        host.name,
        [str(host.home())],
        len(stores),
        moment_of(last_event) if last_event else None,
        round(max((_seconds_since_change(store) for store in unread), default=0.0), 1),
        len(unread),
        sum(cursor.skipped for cursor in own),
        sum(cursor.unknown for cursor in own),
        resets,
        list(dict.fromkeys(blind))[:_SHOWN],
        bool(connection and connection.is_complete),
        moment_of(last_call) if last_call else None,
    )


def _without_wal_time(stamp: str | None) -> list[str]:
    """Reading a closed database leaves an empty WAL behind, which is no change."""
    return [part for part in (stamp or "").split() if part != "-" and part.split(":")[1] != "0"]


def _seconds_since_change(store: Store) -> float:
    times = [int(part.rpartition(":")[2]) for part in _without_wal_time(stamp_of(store))]
    return max(0.0, time.time() - max(times) / 1e9) if times else 0.0


def _model(learner: Learner) -> ModelStatus | None:
    if not learner.settings.model.is_set:
        return None
    spend = read_spend(learner.ledger)
    waiting = learner.ledger.query(
        "SELECT count(*) FROM tasks WHERE exchange IS NOT NULL AND id NOT IN (SELECT subject FROM verdicts)"
    )
    return ModelStatus(
        spend.tokens, learner.settings.model.daily_tokens, waiting[0][0], spend.fault,
        moment_of(spend.retry_at) if spend.fault else None,
    )  # fmt: skip
