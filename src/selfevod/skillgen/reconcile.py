"""The one writer. Dry run, undo, recovery from a crash and removal all come from its plan."""

import difflib
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.errors import UserError
from selfevod.learnings import editing, markup
from selfevod.learnings.folder import entries_in, prefix_of
from selfevod.messages import cause_of, message_of, msg
from selfevod.skillgen import rules_block, written
from selfevod.skillgen.observe import Observed, mark_of
from selfevod.skillgen.project import Project
from selfevod.skillgen.written import Block, JournalLine, Piece, Presence, Sort, Written
from selfevod.text.encodings import Saved


class Step(Struct):
    """One piece's way from what it is to what it should be. None means that it is not there."""

    old: Piece | None
    new: Piece | None
    text: str = ""

    @property
    def piece(self) -> Piece:
        piece = self.new or self.old
        assert piece is not None
        return piece


class Change(Struct):
    path: Path
    steps: list[Step]
    edit: Callable[[bytes | None], bytes | None]

    def diff(self) -> str:
        before = files.read(self.path)
        try:
            after = self.edit(before)
        except (UserError, rules_block.BrokenMarkersError) as error:
            return msg("{path} would not be written: {error}\n", path=self.path, error=error)
        sides = (Saved(side or b"").text.splitlines(keepends=True) for side in (before, after))
        names = (str(self.path) if side is not None else "/dev/null" for side in (before, after))
        lines = difflib.unified_diff(*sides, *names)  # type: ignore[arg-type]
        return "".join(line if line.endswith("\n") else line + "\n" for line in lines)


def plan(
    project: Project,
    record: Written,
    seen: Observed,
    wanted: list[tuple[Piece, str]],
    language: str,
    spare: Callable[[Piece], bool] = lambda piece: False,
) -> list[Change]:
    """What has to change. What the user has edited or removed is never among it."""
    old = {piece.key: piece for piece in record.pieces}
    steps: defaultdict[tuple[Sort, str], list[Step]] = defaultdict(list)
    for piece, text in wanted:
        before = old.pop(piece.key, None)
        presence = seen.presence.get(piece.key, Presence.UNWRITTEN)
        same = (
            before
            and before.settled
            and (before.marks, before.lessons) == (piece.marks, piece.lessons)
        )
        if presence is Presence.UNWRITTEN or (presence is Presence.OURS and not same):
            steps[piece.sort, piece.path].append(Step(before, piece, text))
    for key, piece in old.items():
        if seen.presence[key] in (Presence.OURS, Presence.UNWRITTEN) and not spare(piece):
            steps[piece.sort, piece.path].append(Step(piece, None))
    limits = project.rule_files
    changes = []
    for (sort, relative), todo in steps.items():
        path = project.root / relative
        if sort is Sort.FILE:
            edit = _file_edit(todo[0])
        elif sort is Sort.ENTRY:
            edit = _entries_edit(todo, relative, record)
        elif relative not in seen.broken_files:
            edit = _rules_edit(todo, relative, record, language, limits.get(path))
        else:
            continue
        changes.append(Change(path, todo, edit))
    # Skills first, as an agent is waiting for those.
    return sorted(changes, key=lambda change: list(Sort).index(change.steps[0].piece.sort))


def apply(
    state: Path, project: Project, record: Written, changes: list[Change]
) -> tuple[list[JournalLine], list[str]]:
    """Make the changes. Gives what was written, and a message for each file that could not be."""
    pieces = {piece.key: piece for piece in record.pieces}
    now = time.time()
    # The intent is saved first: after a kill, both the old text and the new are known as ours.
    for step in (step for change in changes for step in change.steps):
        marks = [*(step.old.marks if step.old else ()), *(step.new.marks if step.new else ())]
        pieces[step.piece.key] = replace(
            step.piece, marks=list(dict.fromkeys(marks)), settled=False, time=now
        )
    record.pieces = list(pieces.values())
    for change in changes:
        _try(lambda: change.edit(files.read(change.path)))  # noqa: B023 - notes how it would add its text
    written.save(state, record)
    lines, faults = [], []
    for change in changes:
        before = files.stamp(change.path)
        if fault := _try(lambda: _write(change)):  # noqa: B023 - called at once
            faults.append(_not_written(change.path, fault))
            continue
        for step in change.steps:
            del pieces[step.piece.key]
            if step.new:
                pieces[step.new.key] = replace(step.new, time=now)
        if (after := files.stamp(change.path)) != before:
            added = [
                id_
                for s in change.steps
                if s.new
                for id_ in s.new.lessons
                if not s.old or id_ not in s.old.lessons
            ]
            action = "created" if before == "-" else "removed" if after == "-" else "updated"
            lines.append(
                JournalLine(now, project.path, str(change.path), action, list(dict.fromkeys(added)))
            )
            written.add_to_journal(state, lines[-1])
            files.remove_empty_folders(change.path.parent, project.root)
    record.pieces = list(pieces.values())
    written.save(state, record)
    return lines, faults


def _try(action: Callable[[], object]) -> str:
    try:
        action()
    except OSError as error:
        return cause_of(error)
    except (UserError, rules_block.BrokenMarkersError) as error:
        return message_of(error)
    return ""


def _write(change: Change) -> None:
    before = files.read(change.path)
    after = change.edit(before)
    only_adds = before is not None and after is not None and after.startswith(before)
    if before is not None and after and only_adds and change.steps[0].piece.sort is Sort.ENTRY:
        if after != before:  # agents append here too, and take no lock
            files.append(change.path, after[len(before) :])
    else:
        files.edit(change.path, change.edit)


def _file_edit(step: Step) -> Callable[[bytes | None], bytes | None]:
    def edit(data: bytes | None) -> bytes | None:
        if data is not None and mark_of(data) not in (step.old.marks if step.old else ()):
            return data  # someone else's
        if data is not None and step.new and mark_of(data) in step.new.marks:
            return data
        return step.text.encode() if step.new else None

    return edit


def _entries_edit(
    steps: list[Step], relative: str, record: Written
) -> Callable[[bytes | None], bytes | None]:
    file = relative.rpartition("/")[2]

    def edit(raw: bytes | None) -> bytes | None:
        saved = Saved(raw or b"")
        data = saved.view
        newline = markup.newline_of(data)
        present = {entry.id: entry for entry in reversed(entries_in(data, file))}
        spliced, added = [], []
        for step in steps:
            entry = present.get(step.piece.name)
            if entry is None:
                added += [step.text.encode()] if step.new else []
            elif step.old and mark_of(data[entry.start : entry.end]) in step.old.marks:
                spliced.append((entry, step.text.encode().replace(b"\n", newline)))
        data = editing.splice(data, spliced)
        data += editing.appendix(data, prefix_of(file), added) if added else b""
        if raw is None and relative not in record.created:
            record.created.append(relative)
        is_bare = not data or (
            relative in record.created and data == editing.appendix(b"", prefix_of(file), [])
        )
        return None if is_bare and relative in record.created else saved.with_view(data)

    return edit


def _rules_edit(
    steps: list[Step], relative: str, record: Written, language: str, limit: int | None
) -> Callable[[bytes | None], bytes | None]:
    def edit(raw: bytes | None) -> bytes | None:
        saved = Saved(raw or b"")
        data = saved.view
        lines = rules_block.lines_in(data)
        block = record.blocks.setdefault(relative, Block())
        block.created_file = block.created_file or raw is None
        for step in steps:
            marks = [*(step.old.marks if step.old else ()), step.text]
            places = (at for at, line in enumerate(lines) if rules_block.is_one_of(line, marks))
            at = next(places, len(lines))
            if lines[at:] and lines[at] not in marks:  # the file is in someone's care by now
                block.created_file = False
            lines[at : at + 1] = [step.text] if step.new else []
        data = rules_block.with_lines(data, lines, language, block, limit)
        return None if block.created_file and not data else saved.with_view(data)

    return edit


def _not_written(path: Path, fault: str) -> str:
    if fault.endswith("."):
        return msg("{path} was not written: {fault}", path=path, fault=fault)
    return msg("{path} was not written: {fault}.", path=path, fault=fault)
