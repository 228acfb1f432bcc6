"""Lessons as a file for another machine: stable, diffable, and with nobody's words in it."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.errors import UserError
from selfevod.ledger.decisions import read_lines
from selfevod.model.lesson import Lesson, State, day_of
from selfevod.model.signal import Failure, Fix, Kind, Step
from selfevod.text.hazards import hazard
from selfevod.text.redact import redact, redact_value

FORMAT = 1
FILE_NAME = "imported.jsonl"
_SIZE_LIMIT = 32 * 2**20


class Shared(Struct, omit_defaults=True):
    key: str
    kind: Kind
    machine: str  # a random name, so that a lesson that comes home is known
    project: str  # the folder's name, and no more of its path
    occurrences: int
    sessions: int
    first_seen: str
    last_seen: str
    failure: Failure | None = None
    fix: Fix | None = None
    steps: tuple[Step, ...] = ()
    wording: str = ""


class Export(Struct):
    selfevod_export: int
    lessons: list[Shared]


class _Imported(Struct):
    project: str
    lesson: Shared


def machine_name(state: Path) -> str:
    if not files.read(state / "machine"):
        files.write(state / "machine", secrets.token_hex(6).encode())
    return (state / "machine").read_text("ascii", errors="replace")


def export(state: Path, lessons: list[Lesson]) -> bytes:
    """Only what was learned here. A preference goes only if it has been reworded."""
    shared = [
        Shared(
            lesson.key
            if not lesson.is_preference
            else f"said.{files.digest(lesson.key.encode())[:8]}",
            lesson.kind,
            machine_name(state),
            Path(lesson.project).name,
            lesson.occurrences,
            lesson.sessions,
            day_of(lesson.first_seen),
            day_of(lesson.last_seen),
            lesson.failure
            and replace(lesson.failure, call="", error="", cost_calls=1, cost_tokens=0),
            lesson.fix and replace(lesson.fix, time=0.0),
            lesson.steps,
            lesson.wording,
        )
        for lesson in lessons
        if lesson.state in (State.LIVE, State.KNOWN)
        and not lesson.source
        and (lesson.fix or lesson.steps or lesson.wording)
    ]
    shared.sort(key=lambda lesson: (lesson.project, lesson.key))
    return msgspec.json.format(msgspec.json.encode(Export(FORMAT, shared)), indent=2) + b"\n"


def read_export(path: Path) -> list[Shared]:
    try:
        with path.open("rb") as file:
            raw = msgspec.json.decode(file.read(_SIZE_LIMIT).removeprefix(b"\xef\xbb\xbf"))
        if isinstance(raw, dict) and raw.get("selfevod_export", FORMAT) > FORMAT:
            raise UserError(f"{path} was exported by a newer selfevod. Upgrade selfevod.")
        lessons = msgspec.convert(raw, Export).lessons
        for lesson in lessons:
            _as_lesson(lesson, "")
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a selfevod export: {error}") from None
    return [_masked(lesson) for lesson in lessons]


def take_in(state: Path, placed: list[tuple[str, Shared]]) -> int:
    """Keep each lesson for its project, in place of an earlier copy. Gives how many are new."""
    kept = {_name(item): item for item in read_lines(state / FILE_NAME, _Imported)}
    before = len(kept)
    for project, lesson in placed:
        item = _Imported(project, lesson)
        old = kept.get(_name(item))
        if lesson.machine != machine_name(state) and (
            not old or old.lesson.last_seen <= lesson.last_seen
        ):
            kept[_name(item)] = replace(item, project=old.project) if old else item
    files.write(state / FILE_NAME, msgspec.json.Encoder().encode_lines(list(kept.values())))
    return len(kept) - before


def imported(state: Path) -> dict[str, list[Lesson]]:
    found: dict[str, dict[str, Lesson]] = {}
    for item in read_lines(state / FILE_NAME, _Imported):
        found.setdefault(item.project, {})[item.lesson.key] = _as_lesson(item.lesson, item.project)
    return {project: list(lessons.values()) for project, lessons in found.items()}


def forget_project(state: Path, project: str) -> None:
    kept = [item for item in read_lines(state / FILE_NAME, _Imported) if item.project != project]
    files.write(state / FILE_NAME, msgspec.json.Encoder().encode_lines(kept))


def _name(item: _Imported) -> tuple[str, str, str]:
    return item.lesson.machine, item.lesson.project, item.lesson.key


def _masked(lesson: Shared) -> Shared:
    fields = msgspec.json.decode(msgspec.json.encode(lesson))
    masked = {
        name: value if name in ("key", "machine") else redact_value(value)
        for name, value in fields.items()
    }
    return replace(msgspec.convert(masked, Shared), key=redact(lesson.key))


def _as_lesson(shared: Shared, project: str) -> Lesson:
    calls = [*(shared.fix.steps if shared.fix else ()), *(step.call for step in shared.steps)]
    if bool(shared.fix) != bool(shared.failure) or not (calls or shared.wording) or not all(calls):
        raise ValueError(f"the lesson {shared.key} is incomplete")
    first, last = (
        max(0.0, datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())
        for day in (shared.first_seen, shared.last_seen)
    )
    kind = Kind.RECOVERY if shared.fix else Kind.COMPLEX_TASK if shared.steps else Kind.CORRECTION
    lesson = Lesson(
        kind, shared.key, project, [], shared.occurrences, shared.sessions, 0, first, last
    )
    lesson.failure, lesson.fix, lesson.steps = shared.failure, shared.fix, shared.steps
    lesson.wording, lesson.source, lesson.lasting = shared.wording, "import", True
    lesson.held = hazard("\n".join([*calls, shared.wording]))  # the file's own word is not taken
    lesson.set(State.REVIEW, "imported from another machine: it waits for approval")
    return lesson
