"""What people and agents do to entries: log one, count one again, or change its status."""

import re

from msgspec import Struct
from msgspec.structs import astuple

from selfevod.errors import UserError
from selfevod.learnings import editing, search, vocabulary
from selfevod.learnings.dates import date_in
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import Folder
from selfevod.learnings.template import (
    RECURRING,
    Draft,
    area_of,
    closing_fields,
    field_value,
    paragraph,
    priority_for,
)
from selfevod.learnings.vocabulary import FILES, KINDS
from selfevod.messages import msg
from selfevod.model.lesson import day_of, moment_of
from selfevod.text.markdown import code
from selfevod.text.redact import redact
from selfevod.text.words import one_line

_SECTIONS = {  # the names of the summary, the details and the fix
    "LRN": ("Summary", "Details", "Suggested Action"),
    "ERR": ("Summary", "Context", "Suggested Fix"),
    "FEAT": ("Requested Capability", "User Context", "Suggested Implementation"),
    "HEAL": ("Failure", "Diagnosis", "Fix"),
}
_CLOSED_WITH_A_RESOLUTION = ("resolved", "wont_fix", "abandoned")
# Upkeep counts from the day of the change, for which the templates have no field.
_DAY_LABELS = {
    "promoted": "Promoted-On",
    "promoted_to_skill": "Promoted-On",
    "stale": "Stale-Since",
}


class NewEntry(Struct):
    """Something to log, as its writer gave it."""

    kind: str
    summary: str
    details: str = ""
    action: str = ""
    error: str = ""
    command: str = ""
    priority: str = ""
    area: str = ""
    tags: str = ""
    files: str = ""
    pattern_key: str = ""
    source: str = "conversation"
    seen_in: str = ""
    reproducible: str = ""
    complexity: str = ""
    related_features: str = ""


def add(folder: Folder, note: NewEntry, now: float) -> tuple[str, bool]:
    """Log the note, or count it on the entry that says it already. Gives the id, and if it is new."""
    note = NewEntry(*map(redact, astuple(note)))
    note.pattern_key = "_".join(one_line(note.pattern_key).split())
    if note.kind not in KINDS:
        raise UserError(msg("The kind should be one of: {kinds}.", kinds=", ".join(KINDS)))
    if not one_line(note.summary):
        raise UserError(msg("The summary is empty. Say in one line what was learned."))
    prefix = KINDS[note.kind]
    entries = folder.entries_of(FILES[prefix])
    if same := saying_the_same(entries, note):
        folder.rewrite(same.file, [(same, _seen_again(same, note, day_of(now)))])
        return same.name, False
    id_ = folder.new_id(prefix, day_of(now), seed=f"{note.summary} {now}")
    draft = _draft(note, id_, now, search.similar_ids(entries, note.summary))
    folder.append(FILES[prefix], [draft.text().encode()])
    return id_, True


def saying_the_same(entries: list[Entry], note: NewEntry) -> Entry | None:
    """The entry with the note's Pattern-Key, or else with its very summary and no other key."""
    key, summary = vocabulary.same_key(note.pattern_key), paragraph(note.summary).lower()
    editable = [entry for entry in entries if not (entry.is_one_line or entry.has_conflict)]
    same = [entry for entry in editable if key in entry.problem_keys] or [
        entry
        for entry in editable
        if entry.summary.lower() == summary and not (key and entry.problem_keys)
    ]
    return min(same, key=lambda entry: entry.status in vocabulary.CLOSED, default=None)


def recurred(entry: Entry, day: str, seen_in: str = "", times: int = 1) -> bytes:
    """The entry's bytes, with `times` more occurrences of which the last was on `day`."""
    count = entry.count + times
    fields = {"Recurrence-Count": re.sub(r"^\d*", str(count), _count_as_written(entry), count=1)}
    if "first_seen" not in entry.fields and entry.logged:
        fields["First-Seen"] = entry.logged
    fields["Last-Seen"] = max(day, date_in(entry.value("last_seen")) or "")
    if seen_in:
        fields["Seen-In"] = joined(entry.value("seen_in"), seen_in)
    if count >= RECURRING and entry.priority in ("low", "medium"):
        fields["Priority"] = "high"
    if entry.file == FILES["FEAT"]:
        fields["Frequency"] = "recurring"
    if entry.status == "stale":
        fields["Status"] = "pending"
    return with_fields(entry.raw, fields)


def set_fields(
    folder: Folder,
    entry: Entry,
    now: float,
    fields: dict[str, str],
    notes: str = "",
    commit: str = "",
) -> None:
    """Set fields by their labels. Closing an entry adds its Resolution block."""
    fields = {label: redact(value) for label, value in fields.items() if value}
    if entry.has_conflict:
        raise UserError(
            msg("{where} has merge markers in it. Resolve the conflict first.", where=entry.where)
        )
    if fields.get("Status") == "wont_fix" and not (notes or entry.is_one_line):
        raise UserError(msg("wont_fix needs its reason: add --notes."))
    remarks = {"Commit/PR": redact(commit), "Notes": redact(notes)}
    if entry.is_one_line:
        raw = entry.raw
        for label, value in (fields | {k: v for k, v in remarks.items() if v}).items():
            raw = editing.with_cell(raw, entry, label, value)
    else:
        raw = _changed(entry, now, fields, remarks)
    folder.rewrite(entry.file, [(entry, raw)])


def with_fields(raw: bytes, fields: dict[str, str]) -> bytes:
    for label, value in fields.items():
        raw = editing.with_field(raw, label, value)
    return raw


def joined(*lists: str) -> str:
    """Comma-separated lists as one, with no item twice."""
    items = (item.strip() for text in lists for item in text.split(","))
    return ", ".join(dict.fromkeys(filter(None, items)))


def _changed(entry: Entry, now: float, fields: dict[str, str], remarks: dict[str, str]) -> bytes:
    status = fields.get("Status", "") if fields.get("Status") != entry.status else ""
    if "See Also" in fields:
        fields["See Also"] = joined(entry.value("see_also"), fields["See Also"])
    if status in _DAY_LABELS:
        fields[_DAY_LABELS[status]] = day_of(now)
    raw = with_fields(entry.raw, fields)
    if status in _CLOSED_WITH_A_RESOLUTION:
        resolution = {"Resolved": moment_of(now)} | remarks
        return editing.with_section(raw, "Resolution", closing_fields(resolution))
    if any(remarks.values()):
        return editing.with_section(raw, f"Update {day_of(now)}", closing_fields(remarks))
    return raw


def _count_as_written(entry: Entry) -> str:
    """With the remark that may follow the number."""
    value = entry.value("recurrence_count")
    return value if value[:1].isdigit() else ""


def _seen_again(entry: Entry, note: NewEntry, day: str) -> bytes:
    fields = {}
    if note.files:
        fields["Related Files"] = joined(entry.value("related_files"), note.files)
    if note.tags:
        fields["Tags"] = joined(entry.value("tags"), note.tags)
    if note.pattern_key and not entry.pattern_keys:
        fields["Pattern-Key"] = note.pattern_key
    if entry.file == FILES["ERR"] and entry.status == "resolved":  # so the fix did not hold
        fields["Status"] = "pending"
    raw = with_fields(recurred(entry, day, note.seen_in), fields)
    news = closing_fields(_not_said_in(entry, note))
    return editing.with_section(raw, f"Update {day}", news) if news else raw


def _not_said_in(entry: Entry, note: NewEntry) -> dict[str, str]:
    """The note's texts that the entry lacks, by label. Part of a line may say the opposite."""
    summary, details, action = _SECTIONS[KINDS[note.kind]]
    texts = {
        summary: note.summary if note.summary != note.pattern_key else "",
        "Error": note.error,
        details: note.details,
        "Command": note.command,
        action: note.action,
        "Related Features": note.related_features,
    }
    lines = [line.strip() for line in entry.raw.decode(errors="replace").lower().splitlines()]
    said = {entry.summary.lower(), *lines, *(line.partition(": ")[2] for line in lines)}
    return {
        label: text
        for label, text in texts.items()
        if said.isdisjoint(written(text).lower() for written in (paragraph, field_value, code))
    }


def _draft(note: NewEntry, id_: str, now: float, similar: list[str]) -> Draft:
    prefix = KINDS[note.kind]
    summary, details, action = _SECTIONS[prefix]
    context = [paragraph(note.details), note.command and f"- Command: {code(note.command)}"]
    usual = "high" if prefix == "ERR" else "medium"
    frequency = "recurring" if similar else "first_time"
    return Draft(
        id_,
        note.kind if prefix == "LRN" else one_line(note.summary, 50),
        header={
            "Logged": moment_of(now),
            "Priority": note.priority or priority_for(note.summary, usual, 1 + len(similar)),
            "Status": "pending-verify" if prefix == "HEAL" else "pending",
            "Area": note.area or area_of(f"{note.summary} {note.files}"),
        },
        sections={
            summary: paragraph(note.summary),
            "Error": note.error and code(note.error),
            details: "\n".join(filter(None, context)),
            "Complexity Estimate": paragraph(note.complexity),
            action: paragraph(note.action),
        },
        metadata={
            "Source": note.source,
            "Reproducible": note.reproducible or ("unknown" if prefix == "ERR" else ""),
            "Frequency": frequency if prefix == "FEAT" else "",
            "Related Features": note.related_features,
            "Related Files": note.files,
            "Tags": note.tags,
            "See Also": ", ".join(similar),
            "Pattern-Key": note.pattern_key,
            "Recurrence-Count": "1",
            "First-Seen": day_of(now),
            "Last-Seen": day_of(now),
            "Seen-In": note.seen_in,
        },
    )
