"""One pass of the main job, for the commands that do not stay running."""

import os
import sys
from pathlib import Path

from msgspec import Struct

from selfevod import files
from selfevod.app import receipt, relocation, withdrawn
from selfevod.app.learner import Learner, Synced
from selfevod.config import Settings
from selfevod.ledger import database, decisions
from selfevod.ledger.store import Ledger
from selfevod.messages import msg
from selfevod.reading import discovery
from selfevod.reading.backfill import Progress
from selfevod.reading.reader import fault_of, refusal_of
from selfevod.recall import deliveries
from selfevod.skillgen import written

OWN_FOLDER = ".selfevod"  # inside the folder of `scan --out`


class Scanned(Struct):
    stores: int
    totals: dict[str, int]
    top: list[receipt.Highlight]
    synced: Synced
    faults: list[str]
    diffs: list[str] = []  # of a dry run
    withdrawn: dict[str, int] | None = None  # after an upgrade: how many lessons, by reason


def learner_for(out: Path | None, dry_run: bool) -> Learner:
    state = out.resolve() / OWN_FOLDER if out else None
    learner = Learner.rehearsal(state) if dry_run else Learner.open(state)
    if out:
        learner.ledger.set_note("only_project", str(out.resolve()))
        if not dry_run:
            files.write(learner.state / ".gitignore", b"*\n")
    return learner


def demo_learner(out: Path) -> Learner:
    """With the default settings: the owner's could hide the lessons, or send them to a model."""
    state = out.resolve() / OWN_FOLDER
    learner = Learner(state, Settings(), Ledger(database.connect(state)))
    learner.ledger.set_note("only_project", str(out.resolve()))
    return learner


def find(learner: Learner, paths: tuple[Path, ...]) -> discovery.Found:
    exclude = learner.settings.exclude
    return discovery.at_paths(paths, exclude) if paths else discovery.in_hosts(exclude)


def scan(
    learner: Learner,
    paths: tuple[Path, ...],
    dry_run: bool,
    from_now: bool,
    progress: Progress | None,
) -> Scanned:
    found = find(learner, paths)
    found.faults += written.damage(learner.state)
    learner.projects_in_memory = sys.maxsize  # it has all their surveys in hand anyway

    def work() -> Scanned:
        if dry_run:
            database.check(learner.ledger.connection)
        else:
            receipt.check_ledger(learner)
        learner.read(found.stores, progress, skip=from_now)
        if dry_run:
            withdrawn.note_what_is_told(learner.state, learner.ledger)
            synced = Synced(learner.surveys())
            diffs = [
                change.diff() for survey in synced.surveys for change in learner.changes(survey)
            ]
            summary = receipt.summary_of(learner, synced)
            return _outcome(learner, found, synced, summary, list(filter(None, diffs)))
        relocation.follow(learner)
        deliveries.drop_old_sessions(str(learner.state))
        if learner.settings.model.is_set:
            _ask_the_model(learner)
        return _outcome(learner, found, *receipt.sync(learner), [])

    return work() if dry_run else learner.rebuilding_if_corrupt(work)


def _ask_the_model(learner: Learner) -> None:
    # Most owners have none, and its checks take a tenth of a second and 10 MB to load.
    from selfevod.app import model
    from selfevod.witness import judge

    judge.ask(model.docket(learner))


def _models_faults(learner: Learner) -> list[str]:
    from selfevod.app import model

    return model.faults(learner)


def _outcome(
    learner: Learner,
    found: discovery.Found,
    synced: Synced,
    summary: receipt.Summary,
    diffs: list[str],
) -> Scanned:
    faults, skipped = [*found.faults, *synced.all_faults], 0
    for cursor in learner.ledger.cursors():
        if not os.path.exists(cursor.path):  # it may live on under another name
            continue
        skipped += cursor.skipped
        faults += filter(None, [refusal_of(cursor)])
        if cursor.fault or cursor.is_blind:
            faults.append(
                msg(
                    "{path}: {error}",
                    path=cursor.path,
                    error=fault_of(cursor) or msg("it is not in a known format"),
                )
            )
    faults += [*decisions.damage(learner.state), *summary.paused, *learner.idle_exclusions()]
    if learner.set_aside:
        faults.append(
            msg(
                "The ledger was corrupt, so it was rebuilt. The old one is {set_aside}.",
                set_aside=learner.set_aside,
            )
        )
    faults += _models_faults(learner) if learner.settings.model.is_set else []
    totals = summary.totals | {"skipped_lines": skipped}
    gone = withdrawn.since_the_upgrade(learner.ledger, synced.surveys)
    return Scanned(
        len(found.stores), totals, summary.top, synced, list(dict.fromkeys(faults)), diffs, gone
    )
