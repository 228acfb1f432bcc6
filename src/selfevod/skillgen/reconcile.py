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
from selfevod.learnings import editing
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import prefix_of
from selfevod.messages import cause_of, message_of, msg
from selfevod.skillgen import rules_block, strays, written
from selfevod.skillgen.entry_file import EntryFile
from selfevod.skillgen.observe import Key, Observed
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
    expected: bytes = b""  # what the file held when it was observed, if that is at hand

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
    in_question: list[Piece] | None = None,
) -> list[Change]:
    """What has to change. What the user has edited or removed is never among it.

    With `in_question`, the record's other pieces are known to be as they should be.
    """
    old = {piece.key: piece for piece in (record.pieces if in_question is None else in_question)}
    steps: defaultdict[tuple[Sort, str], list[Step]] = defaultdict(list)
    for piece, text in wanted:
        before = old.pop(piece.key, None)
        presence = seen.presence(piece)
        same = (
            before
            and before.settled
            and (before.marks, before.lessons) == (piece.marks, piece.lessons)
        )
        if presence is Presence.UNWRITTEN or (presence is Presence.OURS and not same):
            steps[piece.sort, piece.path].append(Step(before, piece, text))
    for piece in old.values():
        if seen.presence(piece).is_ours_to_change and not spare(piece):
            steps[piece.sort, piece.path].append(Step(piece, None))
    limits = project.rule_files
    changes = []
    for (sort, relative), todo in steps.items():
        path, expected = project.root / relative, b""
        if sort is Sort.FILE:
            edit = _file_edit(todo[0])
        elif sort is Sort.ENTRY:
            file = seen.entries.files[path.name]
            edit, expected = _entries_edit(todo, relative, record, file), file.view
        elif relative not in seen.broken_files:
            edit = _rules_edit(todo, relative, record, language, limits.get(path))
        else:
            continue
        changes.append(Change(path, todo, edit, expected))
    # Skills first, as an agent is waiting for those.
    return sorted(changes, key=lambda change: list(Sort).index(change.steps[0].piece.sort))


def apply(
    state: Path, project: Project, record: Written, changes: list[Change]
) -> tuple[list[JournalLine], list[str]]:
    """Make the changes. Gives what was written, and a message for each file that could not be."""
    entries, pieces = _split(record.pieces, {s.piece.name for c in changes for s in c.steps})
    now = time.time()
    # The intent is saved first: after a kill, both the old text and the new are known as ours.
    for step in (step for change in changes for step in change.steps):
        marks = [*(step.old.marks if step.old else ()), *(step.new.marks if step.new else ())]
        pieces[step.piece.key] = replace(
            step.piece, marks=tuple(dict.fromkeys(marks)), settled=False, time=now
        )
    record.pieces = _joined(entries, pieces)
    for change in changes:
        if change.steps[0].piece.sort is Sort.RULE or not change.path.exists():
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
            if step.old:
                record.note_as_former(strays.as_former(step.old))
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
    record.pieces = _joined(entries, pieces)
    written.save(state, record)
    return lines, faults


def _split(pieces: list[Piece], changing: set[str]) -> tuple[list[Piece], dict[Key, Piece]]:
    """The entries that stay as they are, and all the other pieces."""
    entry, entries, others = Sort.ENTRY, [], {}
    for piece in pieces:
        if piece.sort is entry and piece.name not in changing:
            entries.append(piece)
        else:
            others[piece.key] = piece
    return entries, others


def _joined(entries: list[Piece], others: dict[Key, Piece]) -> list[Piece]:
    """Entries come first. They are many and seldom change, so the record's start stays as it is."""
    return entries + sorted(others.values(), key=lambda piece: piece.sort is not Sort.ENTRY)


def _try(action: Callable[[], object]) -> str:
    try:
        action()
    except OSError as error:
        return cause_of(error)
    except (UserError, rules_block.BrokenMarkersError) as error:
        return message_of(error)
    return ""


def _write(change: Change) -> None:
    before = files.read_again(change.path, change.expected)
    after = change.edit(before)
    only_adds = before is not None and after is not None and after.startswith(before)
    if before is not None and after and only_adds and change.steps[0].piece.sort is Sort.ENTRY:
        if after != before:  # agents append here too, and take no lock
            files.append(change.path, after[len(before) :])
    elif after != before:
        try:
            files.replace(change.path, before, after)
        except files.ChangedMeanwhileError:
            files.edit(change.path, change.edit)


def _file_edit(step: Step) -> Callable[[bytes | None], bytes | None]:
    def edit(data: bytes | None) -> bytes | None:
        if data is not None and not (step.old and step.old.is_in(data)):
            return data  # someone else's
        if data is not None and step.new and step.new.is_in(data):
            return data
        return step.text.encode() if step.new else None

    return edit


def _entries_edit(
    steps: list[Step], relative: str, record: Written, file: EntryFile
) -> Callable[[bytes | None], bytes | None]:
    prefix = prefix_of(file.name)

    def edit(raw: bytes | None) -> bytes | None:
        file.update(raw or b"")
        newline = editing.newline_in(file.view)
        parsed = {entry.id: entry for entry in reversed(file.parsed)}
        spliced: list[tuple[Entry, bytes]] = []
        added: list[str] = []
        for step in steps:
            id_ = step.piece.name
            entry = file.located(id_) if id_ in file.unparsed else parsed.get(id_)
            if entry is None:
                added += [step.text] if step.new else []
            elif step.old and step.old.is_in(entry.raw):
                spliced.append((entry, step.text.encode().replace(b"\n", newline)))

        def ending(data: bytes) -> bytes:
            texts = map(str.encode, added)
            return editing.appendix(data, prefix, texts, file.has_an_open_fence) if added else b""

        data = editing.spliced_and_added(file.view, spliced, ending)
        if raw is None and relative not in record.created:
            record.created.append(relative)
        if relative in record.created and data in (b"", editing.appendix(b"", prefix, [])):
            return None
        return file.saved.with_view(data) if file.saved else data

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
