"""`setup`: from nothing to learning and delivering, as a plan that is shown and then carried out."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from selfevod.app import scan
from selfevod.app.learner import Learner
from selfevod.connect import wiring
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.ledger import database
from selfevod.messages import message_of
from selfevod.reading.backfill import Progress


class Preview(Struct):
    rehearsal: Learner
    scanned: scan.Scanned
    hosts: list[Host]
    steps: dict[str, list[str]]  # by host: what connecting it would do
    faults: dict[str, str]  # by host: why it cannot be connected
    files: list[Path]  # outside selfevod's own folder


def hosts_here(learner: Learner) -> list[Host]:
    return [
        host
        for host in registry.every_host()
        if host.name not in learner.settings.exclude
        and (host.home().is_dir() or next(host.stores(), None))
    ]


def preview(progress: Progress | None) -> Preview:
    """Nothing is written."""
    rehearsal = Learner.rehearsal()
    scanned = scan.scan(rehearsal, (), dry_run=True, from_now=False, progress=progress)
    changed = (c.path for found in scanned.synced.surveys for c in rehearsal.changes(found))
    files = sorted(path for path in changed if not path.is_relative_to(rehearsal.state))
    found = Preview(rehearsal, scanned, hosts_here(rehearsal), {}, {}, files)
    for host in found.hosts:
        try:
            found.steps[host.name] = list(wiring.Plan(rehearsal.state, host).describe())
        except UserError as error:
            found.faults[host.name] = message_of(error)
    return found


def take_over(previewed: Preview) -> Learner:
    """What the preview has read is kept, as a long history takes a while to read."""
    rehearsal = previewed.rehearsal
    if not (rehearsal.state / database.FILE_NAME).exists():
        database.keep(rehearsal.ledger.connection, rehearsal.state, rehearsal.digest_key)
    return Learner.open()


def connect(learner: Learner, hosts: list[Host]) -> Iterator[tuple[Host, str, str]]:
    """Each host with its fault, or with what is left for the owner to do."""
    for host in hosts:
        try:
            with learner.writing():
                plan = wiring.Plan(learner.state, host)
                is_new = bool(list(plan.describe()))
                plan.carry_out()
        except (UserError, OSError) as error:
            yield host, message_of(error), ""
        else:
            yield host, "", plan.wiring.next_step if is_new or host.hook_fault() else ""
