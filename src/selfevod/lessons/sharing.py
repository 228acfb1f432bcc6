"""Lessons as a file for another machine: stable, diffable, and with nobody's words in it."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.calls.hazards import hazard
from selfevod.calls.masking import masked_call, masked_error
from selfevod.claims.fix import Fit, Fix, Form
from selfevod.claims.recorded import Recorded
from selfevod.detectors import sieve
from selfevod.errors import UserError
from selfevod.ledger import v1
from selfevod.ledger.upgrade import as_invocation
from selfevod.lessons.lesson import Lesson
from selfevod.messages import cause_of, msg
from selfevod.model.episode import Sort
from selfevod.model.lesson import State, day_of
from selfevod.model.signal import Failure, Kind, Step
from selfevod.model.task import identity
from selfevod.text.encodings import Saved
from selfevod.text.personal import impersonal
from selfevod.text.redact import redact_message

FORMAT = 1
_SIZE_LIMIT = 32 * 2**20
_LONGEST_KEY = 300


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
    fix: v1.Fix | None = None
    steps: tuple[Step, ...] = ()
    wording: str = ""
    told: str = ""  # a fix's sentence
    fit: Fit | None = None  # it says only when that is told, so no digest has it

    @property
    def origin(self) -> tuple[str, str, str]:
        """The same in every export of this lesson."""
        return self.machine, self.project, self.key

    @property
    def advice(self) -> str:
        """A digest of all that an agent could be told."""
        told = [
            self.key,
            self.failure,
            self.fix,
            self.steps,
            self.wording,
            *filter(None, [self.told]),
        ]
        return identity(msgspec.json.encode(told).decode())

    @property
    def sentence(self) -> str:
        """A digest of the advice, less a fix's example, which changes with each failure."""
        if not (self.fix and self.told):
            return self.advice
        programs = [step.partition(" ")[0] for step in self.fix.steps]
        return identity(self.key, self.told, self.fix.only_for, why_held(self), *programs)

    def is_named_after(self, project: str) -> bool:
        return Path(project).name == self.project


class Export(Struct):
    selfevod_export: int
    lessons: list[Shared]


def export(state: Path, lessons: list[Lesson]) -> bytes:
    """Only what was learned here and is in force."""
    machine = machine_name(state)
    own = (x for x in lessons if x.state in (State.LIVE, State.KNOWN) and not x.source)
    shared = [masked(_as_shared(lesson, machine)) for lesson in own]
    shared = [
        lesson
        for lesson in shared
        if lesson.fix or lesson.steps or (lesson.wording and not lesson.failure)
    ]
    shared.sort(key=lambda lesson: lesson.origin)
    return msgspec.json.format(msgspec.json.encode(Export(FORMAT, shared)), indent=2) + b"\n"


def read_export(path: Path) -> list[Shared]:
    try:
        with path.open("rb") as file:
            data = file.read(_SIZE_LIMIT + 1)
    except OSError as error:
        raise UserError(
            msg("{path} cannot be read: {cause}.", path=path, cause=cause_of(error))
        ) from None
    if len(data) > _SIZE_LIMIT:
        raise UserError(
            msg(
                "{path} is larger than {size_limit} MB, which no export is.",
                path=path,
                size_limit=_SIZE_LIMIT // 2**20,
            )
        )
    try:
        raw = msgspec.json.decode(Saved(data).text)  # PowerShell's `>` writes UTF-16
        if isinstance(raw, dict) and raw.get("selfevod_export", FORMAT) > FORMAT:
            raise UserError(
                msg("{path} was exported by a newer selfevod. Upgrade selfevod.", path=path)
            )
        lessons = [masked(lesson) for lesson in msgspec.convert(raw, Export).lessons]
        for lesson in lessons:
            _check(lesson)
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(
            msg("{path} is not a selfevod export: {error}", path=path, error=error)
        ) from None
    return lessons


def as_claim(key: str, failure: Failure, fix: v1.Fix, told: str = "") -> Recorded:
    def forms(form: v1.Form) -> tuple[Form, ...]:
        call = as_invocation(form)
        has = tuple(t for t in call.traits if t.sort in (Sort.OPTION, Sort.WORD, Sort.CHOICE))
        return (Form(call.program, call.action, has),) if form.program else ()

    is_absent = failure.cause == "command-not-found"
    stands = fix.change != "prerequisite" and (is_absent or failure.cause.startswith("unknown-"))
    return Recorded(
        failure.subject if is_absent else failure.action or failure.tool,
        forms=forms(fix.working),
        wrong=forms(fix.failing) if stands else (),
        told=told,
        keys=(key,),
        only_for=(fix.only_for,) if fix.only_for else (),
        failed=fix.failed,
        steps=fix.steps,
    )


def _as_version_1(lesson: Lesson, fix: Fix) -> v1.Fix | None:
    """A claim with no call of its own to show is about this machine alone."""

    def form(forms: tuple[Form, ...]) -> v1.Form:
        first = forms[0] if forms else Form("")
        marks = (t.name for t in first.has if t.sort in (Sort.OPTION, Sort.WORD))
        return v1.Form(first.program, tuple(dict.fromkeys([*first.action, *marks])))

    # A rewording has replaced the example, and the format needs a step.
    own = (lesson.wording,) if lesson.wording and fix.working and not fix.steps else fix.steps
    steps = (*own, fix.failed) if fix.comes_first else own
    dropped, added = fix.swap or ("", "")
    only_for = min(fix.only_for, default="")
    whole = v1.Fix(
        fix.change,
        fix.failed,
        steps,
        form(fix.failing),
        form(fix.working),
        dropped,
        added,
        False,
        lesson.held,
        only_for,
        lesson.learned or lesson.last_seen,
    )
    return whole if own else None


def machine_name(state: Path) -> str:
    path = state / "machine"
    if not files.read(path):
        files.write(path, secrets.token_hex(6).encode())
    return path.read_text("ascii", errors="replace")


def _as_shared(lesson: Lesson, machine: str) -> Shared:
    # A preference's key is made of the owner's words, and a rewording may have changed none.
    key = f"said.{identity(lesson.key)[:8]}" if lesson.is_preference else lesson.key
    key = lesson.fix.keys[0] if lesson.fix else key  # which the other machine's hook will meet
    is_quotation = lesson.wording.casefold().strip(" .。") in lesson.words.casefold()
    failure = lesson.failure
    return Shared(
        key=key,
        kind=lesson.kind,
        machine=machine,
        project=Path(lesson.project).name,
        occurrences=lesson.occurrences,
        sessions=lesson.sessions,
        first_seen=day_of(lesson.first_seen),
        last_seen=day_of(lesson.last_seen),
        failure=failure and replace(failure, call="", error="", cost_calls=1, cost_tokens=0),
        fix=_as_version_1(lesson, lesson.fix) if lesson.fix else None,
        told=lesson.wording or lesson.fix.say("en", day_of(lesson.last_seen)) if lesson.fix else "",
        fit=lesson.fix.fit if lesson.fix and lesson.fix.fit != Fit() else None,
        steps=lesson.steps,
        wording="" if is_quotation else lesson.wording,
    )


def masked(lesson: Shared) -> Shared:
    """On the way out, and on the way in from a release that masked less."""

    def mask(field: str, text: str) -> str:
        if field in ("machine", "first_seen", "last_seen"):
            return text
        if field in ("call", "failed", "steps"):
            return masked_call(text)
        if field == "wording" or field in Fit.__struct_fields__:  # a fit is matched as it stands
            return impersonal(redact_message(text))
        return masked_error(text, {})

    return sieve.mapped(lesson, mask)


def _calls(shared: Shared) -> list[str]:
    return [*(shared.fix.steps if shared.fix else ()), *(step.call for step in shared.steps)]


def _check(shared: Shared) -> None:
    if not shared.key.isprintable() or not 0 < len(shared.key) <= _LONGEST_KEY:
        raise ValueError(msg("a lesson's key is not one short line"))
    texts = [*_calls(shared), *(step.name for step in shared.steps)] or [shared.wording]
    has_whole_fix = shared.failure and shared.fix and shared.fix.steps and not shared.steps
    if not all(map(str.strip, texts)) or ((shared.fix or shared.failure) and not has_whole_fix):
        raise ValueError(msg("the lesson {key} is incomplete", key=shared.key))
    if min(shared.occurrences, shared.sessions) < 1:
        raise ValueError(msg("the lesson {key} has no occurrence", key=shared.key))
    if midnight(shared.first_seen) > midnight(shared.last_seen):
        raise ValueError(
            msg("the lesson {key} was last seen before it was first seen", key=shared.key)
        )


def midnight(day: str) -> float:
    return max(0.0, datetime.strptime(day, "%Y-%m-%d").replace(tzinfo=UTC).timestamp())


def why_held(shared: Shared) -> str:
    """A file can say that its fix is risky, but not that it is safe."""
    texts = [*_calls(shared), shared.wording, shared.told, shared.fix.added if shared.fix else ""]
    was_held = shared.fix and shared.fix.held
    return hazard("\n".join(texts)) or ("it was held where it was learned" if was_held else "")
