"""What follows a project's skills and entries: the feed, upkeep, and the aggregate."""

import time
from datetime import UTC, datetime
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.learnings import aggregate, editing, logbook, reflections, upkeep
from selfevod.learnings.folder import prefix_of
from selfevod.ledger.evidence import Evidence
from selfevod.model.lesson import day_of
from selfevod.model.signal import Kind
from selfevod.skillgen.observe import mark_of, observe
from selfevod.skillgen.project import Project
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Presence, Sort, Written


def take_in_feed(project: Project, evidence: Evidence, record: Written, settings: Settings) -> bool:
    """Log the feed's candidates that are new. Gives whether there were any."""
    fresh = [sighting for sighting in evidence.of(Kind.NOTE) if sighting.id not in record.ingested]
    signals = [evidence.signal(sighting) for sighting in fresh]
    candidates = [(signal.candidate, signal.time) for signal in signals if signal.candidate]
    logbook.ingest(project.learnings, candidates, others_too=settings.upkeep.others_entries)
    record.ingested += [sighting.id for sighting in fresh]
    return bool(fresh)


def write_back(found: Survey, settings: Settings) -> None:
    """Say in someone else's entry where its lesson went, if the owner has asked for that."""
    folder = found.project.learnings
    for lesson in found.lessons:
        entry = found.notes.get(lesson.id)
        if (
            entry is None
            or entry.is_one_line
            or not (lesson.asked_for or settings.upkeep.others_entries)
        ):
            continue
        if lesson.id in found.skill_paths and not entry.value("skill_path"):
            fields = {
                "Status": "promoted_to_skill",
                "Skill-Path": found.skill_paths[lesson.id].rpartition("/")[0],
            }
        elif lesson.is_rule and not entry.value("promoted"):
            fields = {"Status": "promoted", "Promoted": found.rule_files[lesson.id]}
        else:
            continue
        if entry.file == "HEALS.md":  # a heal has no promoted status
            del fields["Status"]
        same = [
            e
            for e in folder.entries()
            if (e.id, e.file, e.title) == (entry.id, entry.file, entry.title)
        ]
        if len(same) == 1:
            logbook.set_fields(folder, same[0], time.time(), fields)


def tidy(found: Survey, settings: Settings) -> None:
    """Our own entries age in active days. Other people's are touched only by the setting."""
    project, today = found.project, day_of(time.time())

    def active_age(day: str) -> int:
        return found.evidence.active_days_between(
            datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
        )

    seen = observe(project, found.written)
    own = [
        e for id_, e in seen.entries.items() if seen.presence[Sort.ENTRY, id_, ""] is Presence.OURS
    ]
    chores = [
        chore
        for chore in upkeep.plan(own, active_age, settings.upkeep)
        if chore.action == "archive"
    ]
    age = upkeep.calendar_age(today)
    if settings.upkeep.others_entries:
        chores += upkeep.plan(seen.others_entries, age, settings.upkeep)
    upkeep.carry_out(project.learnings, chores, today)


def aggregate_file(project: Project) -> Path:
    return project.root / reflections.FOLDER / reflections.AGGREGATE


def reflect(found: Survey, extra: list[Path]) -> tuple[int, list[str]]:
    """Take in new reflections, and bring the aggregate up to date. Gives how many, and faults."""
    path, ledger, project = aggregate_file(found.project), found.evidence.ledger, found.project.path
    try:
        current = reflections.read_json(path) if path.exists() else {}
        # A task that an agent has summed in by hand is not summed in again.
        counted = {str(task.get("task_id")) for task in aggregate.items_in(current, "task_history")}
        paths = [*sorted(path.parent.glob("*.json")), *extra]
        new, faults = reflections.take_in(ledger, project, paths, counted)
        agents = reflections.stored(ledger, project)
        ours = reflections.of_transcripts(found.evidence, found.lessons, found.language)
        if current or agents or ours.items:
            merged = aggregate.merge(current, [*agents, ours])
            if merged != current and (agents or ours.tasks or aggregate.OURS in current):
                files.edit(path, lambda _: aggregate.encode(merged))
                found.written.has_aggregate = True
    except ValueError as error:
        return 0, [
            f"{error}. It was left as it is." if str(path) in str(error) else f"{path}: {error}."
        ]
    return new, faults


def withdraw_from_archive(project: Project, record: Written) -> None:
    folder = project.learnings
    marks = {piece.name: piece.marks for piece in record.pieces if piece.sort is Sort.ENTRY}
    archived = folder.entries(archived=True)
    for file in {entry.file for entry in archived}:
        texts = [(entry, folder.text_of(entry)) for entry in archived if entry.file == file]
        ours = [text for entry, text in texts if mark_of(text) in marks.get(entry.id or "", ())]
        folder.rewrite(file, [(text, b"") for text in ours])
        if ours and folder.data(file) == editing.appendix(b"", prefix_of(file), []):
            (folder.path / file).unlink()
            files.remove_empty_folders((folder.path / file).parent, project.root)


def withdraw_from_aggregate(project: Project) -> None:
    path = aggregate_file(project)
    try:
        current = reflections.read_json(path)
        rest = (
            None
            if aggregate.is_all_ours(current)
            else aggregate.encode(aggregate.merge(current, []))
        )
    except ValueError:
        return
    files.edit(path, lambda _: rest)
    files.remove_empty_folders(path.parent, project.root)
