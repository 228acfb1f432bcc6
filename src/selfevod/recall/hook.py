"""`selfevod hook HOST`: reads a host's event and answers it. On any fault it says nothing.

It runs on every tool call, so it imports only the standard library, and as little of that as it
can. Loading code takes far longer than running it, so each step imports what it needs when it is
reached. A test holds it to this.
"""

import os
import sys
import time

from selfevod import hosts, places
from selfevod.calls.output import output_lines, without_own_text
from selfevod.hosts.payload import COMPACTED, REQUEST, RESULT, START, HookEvent
from selfevod.recall import deliveries
from selfevod.text import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from selfevod.recall.at_start import Opening
    from selfevod.recall.lookup import Index, Json

DEADLINE_SECONDS = 1.0
INPUT_LIMIT = 4 * 2**20  # bytes
_MOST_PARTS = 4
SILENCE = "SELFEVOD_NO_HOOK"  # set for the optional model's command, which may be an agent
# These stand among the ids of the lessons that a session has been told.
_STARTED, _COMPACTED = "started", "compacted"


def run_hook(arguments: list[str]) -> None:
    try:
        _set_deadline()
        if answer := _answer(arguments):
            sys.stdout.buffer.write(answer.encode(errors="replace") + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # whatever went wrong, the agent must not hear of it


def _set_deadline() -> None:
    if sys.platform == "win32":
        import _thread

        _thread.start_new_thread(_give_up_after, (DEADLINE_SECONDS,))
        return
    # Unlike a thread, a signal gets through while a regular expression is at work. `signal` would
    # first build its enums, so the module beneath it is used wherever Python has that loaded.
    signal = sys.modules.get("_signal") or __import__("signal")
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS)


def _give_up_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)


def _answer(arguments: list[str]) -> str:
    host, *rest = arguments
    state = places.state_folder()
    if rest[:1] == ["--home"]:
        _, state, *rest = rest
    raw = sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if host not in hosts.NAMES or len(raw) > INPUT_LIMIT or os.environ.get(SILENCE):
        return ""
    deliveries.note_call(state, host)
    dialect = __import__(hosts.module_name(host, "hook"), fromlist=["answer"])
    if rest == [hosts.GUARD]:
        from selfevod.recall.guard import reason_to_deny

        reason = reason_to_deny(state, host, *dialect.read_call(quick_json.loads(raw)))
        return str(dialect.deny(reason)) if reason else ""
    event: HookEvent | None = dialect.read_event(quick_json.loads(raw), rest[0] if rest else "")
    if event is None:
        return ""
    if event.kind == RESULT and not (event.failed or _has_failed(event)):
        return ""
    session = deliveries.Session(state, host, event.session)
    if event.kind == COMPACTED or event.follows_compaction:
        session.forget()
        session.mark([_COMPACTED])
    from selfevod.recall.lookup import Index, tagged

    says_when = getattr(dialect, "SAYS_WHEN_SESSIONS_START", True)
    text = tagged(_advise(Index(state, host), event, session, says_when))
    return str(dialect.answer(event, text)) if text else ""


def _advise(
    index: "Index", event: HookEvent, session: deliveries.Session, says_when: bool
) -> "list[Json]":
    from selfevod.recall.lookup import within_budget

    cwd = event.cwd or os.getcwd()
    if index.is_excluded(cwd):
        return []
    project, told = index.project_of(cwd), set(session.told())
    opens_here = event.kind == REQUEST and (not says_when or _COMPACTED in told)
    opening: list[Json] = []
    is_fresh = _STARTED not in told or event.lasts_one_turn
    if event.kind == START or (opens_here and is_fresh):
        from selfevod.recall.at_start import for_start

        due = for_start(index, project, places.is_within(os.path.realpath(cwd), project or cwd))
        opening = _open(index, due, session, told) if is_fresh else _resume(due, session, told)
    found: list[Json] = []
    if event.kind == RESULT:
        found = lessons_for_result(index, project, event)
    elif event.kind == REQUEST:
        from selfevod.recall.by_request import for_request

        found = for_request(index, project, without_own_text(event.text))
    given = within_budget([lesson for lesson in found if lesson["id"] not in told])
    withheld = _withheld(index, session, given) if event.kind == RESULT else []
    session.mark([lesson["id"] for lesson in given])
    given = [lesson for lesson in given if lesson["id"] not in withheld]
    session.record([lesson["id"] for lesson in given], withheld, event.kind)
    return [*opening, *given]


def _open(
    index: "Index", opening: "Opening", session: deliveries.Session, told: set[str]
) -> "list[Json]":
    """Adds to `told` the orders that the agent now has. A claim is told again if its call fails."""
    withheld = _withheld(index, session, opening.claims)
    given = [*opening.orders, *(x for x in opening.claims if x["id"] not in withheld)]
    orders = [*opening.orders_in_files, *(lesson["id"] for lesson in opening.orders)]
    if _STARTED not in told:
        session.mark([_STARTED, *orders])
        session.record([lesson["id"] for lesson in given], [], START)
    told.update(orders)
    return given


def _resume(opening: "Opening", session: deliveries.Session, told: set[str]) -> "list[Json]":
    """The owner may have given orders meanwhile."""
    new = [lesson for lesson in opening.orders if lesson["id"] not in told]
    session.mark([lesson["id"] for lesson in new])
    session.record([lesson["id"] for lesson in new], [], START)
    return new


def _withheld(index: "Index", session: deliveries.Session, lessons: "list[Json]") -> list[str]:
    share, salt = index.settings["holdout"], index.settings["salt"]
    return [x["id"] for x in lessons if session.is_withheld(x["id"], share, salt)]


def _has_failed(event: HookEvent) -> bool:
    from selfevod.calls.outcome import FAILED, judge

    return judge(event.tool, event.args, event.text, event.failed, event.exit_code) == FAILED


def _beyond_masking(key: str) -> str:
    """A key's area and cause, and what follows them if that is plain words."""
    parts = key.split(".")
    is_plain = "".join(parts[2:3]).replace("-", "").isalpha()
    return ".".join(parts[: 2 + is_plain])


def _parts_of(line: str) -> list[str]:
    """The error may be that of any command on a line, or of one that a runner has launched."""
    from selfevod.calls.remote import may_run_remotely
    from selfevod.calls.shell import parse

    real = [command for command in parse(line) if not command.is_incidental][:_MOST_PARTS]
    parts = [*(c.words for c in real if real[1:]), *(c.launched for c in real if c.launched)]
    return [] if may_run_remotely(line) else [" ".join(words) for words in parts]


def lessons_for_result(index: "Index", project: str, event: HookEvent) -> "list[Json]":
    """For a call that has failed, or that its host says has. The cheapest key is tried first.

    No key in the index holds what masking takes out, so one that is found unmasked needed none.
    """
    from selfevod.calls.causes import LASTING, MESSAGE, SUBJECT
    from selfevod.calls.errors import find_cause
    from selfevod.calls.keys import area_of, key_by_subject, key_of
    from selfevod.calls.outcome import how_stopped
    from selfevod.calls.remote import is_relayed

    def known(key: str) -> "list[Json]":
        return index.for_failure(project, key, event.args, line, event.cwd) if key else []

    lines = output_lines(event.text)
    if event.failed and how_stopped(lines):  # a denial may quote the error that it prevents
        return []
    cause, line, subject = find_cause(lines)
    if not index.has_a_key_from(key_of(area_of(event.tool), cause.name)):
        return []
    if cause.keyed_by == SUBJECT and (is_relayed(line) or event.args.get("host") == "node"):
        return []
    command = str(event.args.get("command") or "")
    if lessons := known(key_by_subject(event.tool, command, cause, subject)):
        return lessons
    # A fact about the machine holds whatever the call was after, even if it only asked. And a key
    # that holds the message is found only if that message has been a failure before.
    may_be_an_answer = cause.nature != LASTING and not (cause.keyed_by == MESSAGE and line)
    if event.failed and may_be_an_answer and not _has_failed(event):
        return []
    from selfevod.calls.fingerprint import fingerprint, unmasked_fingerprint

    found = unmasked_fingerprint(event.tool, event.args, event.text)
    if lessons := known(found.key):
        return lessons
    for part in _parts_of(command) if found.culprit is not None else ():
        if lessons := known(unmasked_fingerprint(event.tool, {"command": part}, event.text).key):
            return lessons
    if not index.has_a_key_from(_beyond_masking(found.key)):
        return []
    found = fingerprint(event.tool, event.args, event.text)
    return known(found.key)
