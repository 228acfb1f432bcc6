"""What follows a project's skills and entries: the feed, upkeep, forgetting, and the aggregate."""

import contextlib
import os
import time
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.learnings import editing, feed, limits, logbook, upkeep
from selfevod.learnings.dates import calendar_age, start_of
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import EntryChangedError, prefix_of
from selfevod.learnings.reflecting import aggregate, reflections, task_reflections
from selfevod.learnings.vocabulary import FILES
from selfevod.ledger import database, decisions
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.lesson import Lesson
from selfevod.messages import msg
from selfevod.model.lesson import day_of
from selfevod.model.signal import Kind
from selfevod.skillgen import forgetting, written
from selfevod.skillgen.project import Project
from selfevod.skillgen.rule_places import not_the_teams
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Sort, Written

# A log that has reached its size keeps its later half: about 5,000 writes, and 25,000 deliveries.
LOG_BYTES = {written.JOURNAL: 4 * 2**20, "deliveries.jsonl": 8 * 2**20}
# The aggregate sums one machine's tasks and changes with each, so in git it would always conflict.
_OUT_OF_GIT = f"/{reflections.AGGREGATE}\n/.gitignore\n".encode()


def take_in_feed(project: Project, evidence: Evidence, record: Written, settings: Settings) -> bool:
    """Log the feed's candidates that are new. Gives whether there were any."""
    ingested = set(record.ingested)
    fresh = [sighting for sighting in evidence.of(Kind.NOTE) if sighting.id not in ingested]
    signals = [evidence.signal(sighting) for sighting in fresh]
    candidates = [(signal.candidate, signal.time) for signal in signals if signal.candidate]
    with contextlib.suppress(EntryChangedError):  # the next pass takes what is left
        feed.ingest(project.learnings, candidates, others_too=settings.upkeep.others_entries)
        record.ingested += [sighting.id for sighting in fresh]
    return bool(fresh)


def write_back(found: Survey, settings: Settings) -> None:
    """Say in someone else's entry where its lesson went, if the owner has asked for that."""
    for lesson in found.lessons:
        entry = found.notes.get(lesson.id)
        if entry is None or entry.is_one_line or entry.has_conflict:
            continue
        allowed = lesson.asked_for or settings.upkeep.others_entries or feed.was_ingested(entry)
        if allowed and (fields := _promotion_fields(lesson, entry, found)):
            with contextlib.suppress(EntryChangedError):  # or it is in a folder that is only read
                logbook.set_fields(found.project.learnings, entry, time.time(), fields)


def tidy(found: Survey, settings: Settings) -> None:
    """Our own entries age in active days. Other people's are touched only by the setting."""
    folder, today, rules = found.project.learnings, day_of(time.time()), settings.upkeep

    def active_age(day: str) -> int:
        return found.evidence.active_days_between(start_of(day))

    entries = found.seen.entries
    entries.update(found.written.pieces)  # the pass has written since its survey
    own = upkeep.plan(entries.closed(), active_age, rules)
    chores = [chore for chore in own if chore.action is upkeep.Action.ARCHIVE]
    if rules.others_entries and entries.others:
        every = folder.entries()
        if upkeep.reasons_to_tidy(every, calendar_age(today), rules):
            chores += chores_for_others(every, found, settings, today)
    with contextlib.suppress(EntryChangedError):  # the next pass plans again
        upkeep.carry_out(folder, chores, today)
    _forget_what_is_old(found, settings)


def refuse_too_many_lessons(found: Survey, settings: Settings) -> None:
    """Forgetting goes on meanwhile, as it may bring the project back under the limit."""
    if len(found.lessons) > limits.LESSONS:
        _forget_what_is_old(found, settings)
    limits.check_lessons(found.project.title, len(found.lessons))


def _forget_what_is_old(found: Survey, settings: Settings) -> None:
    ledger, today = found.evidence.ledger, day_of(time.time())
    if (state := database.folder_of(ledger.connection)) is None:
        return
    if is_due := forgetting.is_due(found):
        forgetting.prune(found, settings, decisions.standing_decisions(state))
    if is_due or ledger.note("swept") != today:
        ledger.drop_cursors(path for path, _ in ledger.stamps() if not os.path.exists(path))
        for name, size in LOG_BYTES.items():
            _halve_if_over(state / name, size)
        ledger.set_note("swept", today)
    if ids := forgetting.forgotten(found):
        with contextlib.suppress(EntryChangedError):  # the next pass tries again
            _withdraw_forgotten(found.project, found.written, ids)
            written.save(state, found.written)
            forgetting.set_forgotten(found, set())


def _halve_if_over(log: Path, size: int) -> None:
    if log.exists() and log.stat().st_size > size:
        files.edit(log, lambda raw: raw and b"\n" + raw[-size // 2 :].partition(b"\n")[2])


def _withdraw_forgotten(project: Project, record: Written, lessons: set[str]) -> None:
    """From the archive. An entry that is still in its file is for the reconciler to take out."""
    in_place = {entry.id for entry in project.learnings.entries()}
    archived = {
        piece.key: piece
        for piece in record.pieces
        if piece.sort is Sort.ENTRY and piece.lessons[0] in lessons and piece.name not in in_place
    }
    withdraw_from_archive(
        project, Written(record.root, record.project, pieces=[*archived.values()])
    )
    record.pieces = [piece for piece in record.pieces if piece.key not in archived]
    for group in [group for group in record.skills if group.partition(":")[2] in lessons]:
        del record.skills[group]  # the name of a route's skill


def chores_for_others(
    entries: list[Entry], found: Survey, settings: Settings, today: str
) -> list[upkeep.Chore]:
    """An entry that a rule or a skill is made from stays, as those would go with it."""
    own_ids = {piece.name for piece in found.written.pieces if piece.sort is Sort.ENTRY}
    told = (*found.rule_files, *found.skill_paths)
    in_use = {found.notes[id_].name for id_ in told if id_ in found.notes}
    others = [entry for entry in entries if entry.id not in own_ids]
    chores = upkeep.plan(others, calendar_age(today), settings.upkeep)
    return [c for c in chores if c.action is upkeep.Action.MERGE or c.entry.name not in in_use]


def aggregate_file(project: Project) -> Path:
    return project.root / reflections.FOLDER / reflections.AGGREGATE


def gitignore_file(project: Project) -> Path:
    return aggregate_file(project).with_name(".gitignore")


def own_reflection(found: Survey) -> reflections.Reflection:
    return found.keeper(task_reflections.Summing).summed(
        found.evidence, found.table, found.language, lambda x: not not_the_teams(found.project, x)
    )


def reflect(found: Survey, extra: list[Path]) -> tuple[int, list[str]]:
    """Take in new reflections, and bring the aggregate up to date. Gives how many, and faults."""
    path, ledger, project = aggregate_file(found.project), found.evidence.ledger, found.project.path
    paths = [*sorted(path.parent.glob("*.json")), *extra]
    new_ids, faults = reflections.take_in(ledger, project, paths)
    summed = reflections.stored(ledger, project)
    ours = own_reflection(found)
    summed += [ours] if summed or ours.items else []
    new = set(new_ids)

    def brought_up_to_date(raw: bytes | None) -> bytes | None:
        current = reflections.decode(raw) if raw and raw.strip() else {}
        if not summed and aggregate.OURS not in current:
            return raw
        new.difference_update(aggregate.summed_by_others(current, summed))
        merged = aggregate.merge(current, summed)
        if found.project.is_repository and not found.written.has_aggregate:
            files.edit(gitignore_file(found.project), lambda data: data or _OUT_OF_GIT)
        found.written.has_aggregate = True
        return raw if merged == current else aggregate.encode(merged)

    try:
        files.edit(path, brought_up_to_date)
    except ValueError as error:
        return 0, [*faults, msg("{path} was left as it is: {error}.", path=path, error=error)]
    return len(new), faults


def withdraw_from_archive(project: Project, record: Written) -> None:
    """Also removes the files of ours that archiving has left with only a title."""
    folder = project.learnings
    ours = _as_we_wrote_them(folder.entries(archived=True), record)
    archives = {entry.file for entry in ours}
    for file in archives:
        folder.rewrite(file, [(entry, b"") for entry in ours if entry.file == file])
    for file in (*archives, *(Path(created).name for created in record.created)):
        if folder.data(file) == editing.appendix(b"", prefix_of(file), []):
            (folder.path / file).unlink()
            files.remove_empty_folders((folder.path / file).parent, project.root)


def without_our_reflection(raw: bytes | None) -> bytes | None:
    try:
        rest = aggregate.without_ours(reflections.decode(raw)) if raw else None
    except ValueError:  # a file that cannot be read is not ours to remove
        return raw
    return aggregate.encode(rest) if rest else None


def without_our_gitignore(raw: bytes | None) -> bytes | None:
    return None if raw == _OUT_OF_GIT else raw


def withdraw_from_aggregate(project: Project) -> None:
    path = aggregate_file(project)
    files.edit(path, without_our_reflection)
    files.edit(gitignore_file(project), without_our_gitignore)
    files.remove_empty_folders(path.parent, project.root)


def _as_we_wrote_them(entries: list[Entry], record: Written) -> list[Entry]:
    pieces = {piece.name: piece for piece in record.of_sort(Sort.ENTRY)}
    return [e for e in entries if e.id in pieces and pieces[e.id].is_in(e.raw)]


def _promotion_fields(lesson: Lesson, entry: Entry, found: Survey) -> dict[str, str]:
    fields: dict[str, str] = {}
    if lesson.id in found.rule_files and not entry.value("promoted"):
        fields |= {"Status": "promoted", "Promoted": found.rule_files[lesson.id]}
    if lesson.id in found.skill_paths and not entry.value("skill_path"):
        folder = found.skill_paths[lesson.id].rpartition("/")[0]
        fields |= {"Status": "promoted_to_skill", "Skill-Path": folder}
    if entry.file == FILES["HEAL"]:  # a heal has no promoted status
        fields.pop("Status", None)
    return fields
