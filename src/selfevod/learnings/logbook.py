"""What people and agents do to entries: log one, change its status, or take in the feed."""

from collections.abc import Iterable

from msgspec import Struct

from selfevod.errors import UserError
from selfevod.learnings import editing, vocabulary
from selfevod.learnings.folder import Folder
from selfevod.learnings.parser import Entry
from selfevod.learnings.template import Draft, area_of, closing_fields, paragraph
from selfevod.model.lesson import day_of, moment_of
from selfevod.model.signal import Candidate
from selfevod.text.markdown import code
from selfevod.text.redact import redact
from selfevod.text.words import one_line, overlap, terms

KINDS = {
    "correction": "LRN",
    "knowledge_gap": "LRN",
    "best_practice": "LRN",
    "error": "ERR",
    "feature_request": "FEAT",
    "heal": "HEAL",
}
FEED = "simplify-and-harden"
SIMILAR = 0.4  # share of terms; real rewordings score from 0.32
_RECURRING = 3
_SECTIONS = {  # the names of the summary, the details and the fix
    "LRN": ("Summary", "Details", "Suggested Action"),
    "ERR": ("Summary", "Context", "Suggested Fix"),
    "FEAT": ("Requested Capability", "User Context", "Suggested Implementation"),
    "HEAL": ("Failure", "Diagnosis", "Fix"),
}


class Note(Struct):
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


def add(folder: Folder, note: Note, now: float) -> tuple[str, bool]:
    """Log the note, or count it on the entry that says it already. Gives the id, and if it is new."""
    note = Note(*(redact(getattr(note, name)) for name in note.__struct_fields__))
    if note.kind not in KINDS:
        raise UserError(f"The kind should be one of: {', '.join(KINDS)}.")
    if not note.summary.strip():
        raise UserError("The summary is empty. Say in one line what was learned.")
    prefix = KINDS[note.kind]
    file, key, wanted = (
        vocabulary.FILES[prefix],
        vocabulary.same_key(note.pattern_key),
        terms(note.summary),
    )
    entries = [entry for entry in folder.entries() if entry.file == file and not entry.is_one_line]
    for entry in entries:
        if key in entry.pattern_keys if key else entry.summary == paragraph(note.summary):
            old = folder.text_of(entry)
            folder.rewrite(file, [(old, recurred(old, entry, day_of(now), note.seen_in))])
            return entry.id or entry.where, False
    similar = [e.id for e in entries if e.id and overlap(terms(e.summary), wanted) >= SIMILAR]
    draft = _draft(note, folder.next_id(prefix, day_of(now)), now, similar[-3:])
    folder.append(file, [draft.text().encode()])
    return draft.id, True


def recurred(text: bytes, entry: Entry, day: str, seen_in: str = "", times: int = 1) -> bytes:
    count = entry.count + times
    text = editing.with_field(text, "Recurrence-Count", str(count))
    if "first_seen" not in entry.fields and entry.logged:
        text = editing.with_field(text, "First-Seen", entry.logged)
    last_seen = max(day, vocabulary.date_in(entry.value("last_seen")) or "")
    text = editing.with_field(text, "Last-Seen", last_seen)
    if seen_in:
        text = editing.with_field(
            text, "Seen-In", ", ".join(filter(None, [entry.value("seen_in"), seen_in]))
        )
    if count >= _RECURRING and entry.priority in ("low", "medium"):
        text = editing.with_field(text, "Priority", "high")
    if entry.status == "stale":
        text = editing.with_field(text, "Status", "pending")
    if entry.file == vocabulary.FILES["FEAT"]:
        text = editing.with_field(
            text.replace(b"first_time", b"recurring"), "Recurrence-Count", str(count)
        )
    return text


def set_fields(
    folder: Folder,
    entry: Entry,
    now: float,
    fields: dict[str, str],
    notes: str = "",
    commit: str = "",
) -> None:
    """Set header fields by their labels. Closing an entry adds its Resolution block."""
    fields = {label: redact(value) for label, value in fields.items() if value}
    status = fields.get("Status")
    if status == "wont_fix" and not notes:
        raise UserError("wont_fix needs its reason: add --notes.")
    old = text = folder.text_of(entry)
    for label, value in fields.items():
        if entry.is_one_line:
            text = editing.with_cell(text, entry, label.lower(), value)
        else:
            text = editing.with_field(text, label, value)
    closes = status in ("resolved", "wont_fix") and entry.status != status
    if (closes or notes or commit) and not entry.is_one_line:
        resolution = {
            "Resolved": moment_of(now) if closes else "",
            "Commit/PR": redact(commit),
            "Notes": redact(notes),
        }
        text = editing.with_section(
            text, "Resolution" if closes else "Update", closing_fields(resolution)
        )
    elif (
        status in ("promoted", "promoted_to_skill", "stale")
        and entry.status != status
        and not entry.is_one_line
    ):
        # Upkeep counts from this day.
        text = editing.with_field(
            text, "Stale-Since" if status == "stale" else "Resolved", day_of(now)
        )
    folder.rewrite(entry.file, [(old, text)])


def ingest(
    folder: Folder, candidates: Iterable[tuple[Candidate, float]], others_too: bool
) -> dict[str, int]:
    """Count each candidate once for each task. `others_too` allows editing people's entries."""
    counts = {"new": 0, "counted": 0, "seen_before": 0, "left": 0}
    for candidate, time in candidates:
        key = vocabulary.same_key(candidate.pattern_key)
        entry = next(
            (
                e
                for e in folder.entries()
                if key in e.pattern_keys and e.file == vocabulary.FILES["LRN"]
            ),
            None,
        )
        if entry and any(task == candidate.task for task, _ in tasks_seen(entry)):
            counts["seen_before"] += 1
        elif entry and not others_too and not (entry.value("source") == FEED and tasks_seen(entry)):
            counts["left"] += 1
        else:
            note = Note(
                "best_practice",
                candidate.rule or candidate.pattern_key,
                action=candidate.rule,
                priority=vocabulary.priority_of(candidate.severity) or "",
                files=candidate.file,
                pattern_key=candidate.pattern_key,
                source=FEED,
                seen_in=f"{candidate.task} ({day_of(time)})",
            )
            counts["new" if add(folder, note, time)[1] else "counted"] += 1
    return counts


def tasks_seen(entry: Entry) -> list[tuple[str, str]]:
    """Each task and day in `Seen-In`. The templates have no field for what promotion needs."""
    items = (item.strip().rpartition(" (") for item in entry.value("seen_in").split(","))
    return [(task, day.rstrip(")")) for task, _, day in items if task]


def _draft(note: Note, id_: str, now: float, similar: list[str]) -> Draft:
    prefix = KINDS[note.kind]
    summary, details, action = _SECTIONS[prefix]
    context = "\n".join(
        filter(None, [paragraph(note.details), note.command and f"- Command: {code(note.command)}"])
    )
    sections = {summary: paragraph(note.summary)}
    if note.error:
        sections["Error"] = code(note.error)
    return Draft(
        id_,
        note.kind if prefix == "LRN" else one_line(note.summary, 50),
        header={
            "Logged": moment_of(now),
            "Priority": note.priority or ("high" if prefix == "ERR" else "medium"),
            "Status": "pending-verify" if prefix == "HEAL" else "pending",
            "Area": note.area or area_of(f"{note.summary} {note.files}"),
        },
        sections=sections | {details: context, action: paragraph(note.action)},
        metadata={
            "Source": note.source,
            "Frequency": ("recurring" if similar else "first_time") if prefix == "FEAT" else "",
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
