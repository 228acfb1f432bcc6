"""One pass of the main job, for the commands that do not stay running."""

import os
from pathlib import Path

from msgspec import Struct

from selfevod import files
from selfevod.app import model, withdrawn
from selfevod.app.learner import Learner, Synced
from selfevod.config import Settings
from selfevod.ledger import database, decisions
from selfevod.ledger.store import Ledger
from selfevod.messages import msg
from selfevod.reading import discovery
from selfevod.reading.backfill import Progress
from selfevod.reading.reader import fault_of
from selfevod.skillgen.project import SKILLS
from selfevod.witness import judge

OWN_FOLDER = ".selfevod"  # inside the folder of `scan --out`


class Scanned(Struct):
    stores: int
    totals: dict[str, int]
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

    def work() -> Scanned:
        database.check(learner.ledger.connection)
        learner.read(found.stores, progress, skip=from_now)
        if dry_run:
            withdrawn.note_what_is_told(learner.state, learner.ledger)
            synced = Synced(learner.surveys())
            diffs = [
                change.diff() for survey in synced.surveys for change in learner.changes(survey)
            ]
            return _outcome(learner, found, synced, list(filter(None, diffs)))
        if learner.settings.model.is_set:
            judge.ask(model.docket(learner))
        return _outcome(learner, found, learner.sync(), [])

    return work() if dry_run else learner.rebuilding_if_corrupt(work)


def _outcome(learner: Learner, found: discovery.Found, synced: Synced, diffs: list[str]) -> Scanned:
    faults, skipped = [*found.faults, *synced.all_faults], 0
    for cursor in learner.ledger.cursors():
        if not os.path.exists(cursor.path):  # it may live on under another name
            continue
        skipped += cursor.skipped
        if cursor.fault or cursor.is_blind:
            faults.append(
                msg(
                    "{path}: {error}",
                    path=cursor.path,
                    error=fault_of(cursor) or msg("it is not in a known format"),
                )
            )
    faults += [*decisions.damage(learner.state), *learner.notices(synced.surveys)]
    if learner.set_aside:
        faults.append(
            msg(
                "The ledger was corrupt, so it was rebuilt. The old one is {set_aside}.",
                set_aside=learner.set_aside,
            )
        )
    faults += model.faults(learner)
    skills = {
        survey.project.root / path
        for survey in synced.surveys
        for path in survey.skill_paths.values()
        if path.startswith(SKILLS.as_posix())
        and (synced.is_whole or (survey.project.root / path).is_file())
    }
    totals = learner.ledger.totals() | {
        "lessons": sum(len(survey.lessons) for survey in synced.surveys),
        "skills": len(skills),
        "skipped_lines": skipped,
    }
    gone = withdrawn.since_the_upgrade(learner.ledger, synced.surveys)
    return Scanned(len(found.stores), totals, synced, list(dict.fromkeys(faults)), diffs, gone)
