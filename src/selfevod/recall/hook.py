"""`selfevod hook HOST`: reads a host's event and answers it. On any fault it says nothing.

It runs on every tool call, so it imports only the standard library, and as little of that as it
can. A test holds it to this.
"""

import _thread
import json
import os
import sys
import time

from selfevod import hosts, places
from selfevod.hosts.payload import COMPACTED, REQUEST, RESULT, HookEvent
from selfevod.recall import deliveries
from selfevod.recall.lookup import MAX_LESSONS, Index, Json, tagged, within_budget
from selfevod.text.errors import without_own_text

DEADLINE_SECONDS = 1.0
INPUT_LIMIT = 4 * 2**20  # bytes
SILENCE = "SELFEVOD_NO_HOOK"  # set for the optional model's command, which may be an agent
_RULES_AT_START = 15


def run_hook(arguments: list[str]) -> None:
    _thread.start_new_thread(_give_up, ())
    try:
        if answer := _answer(arguments):
            sys.stdout.buffer.write(answer.encode(errors="replace") + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # whatever went wrong, the agent must not hear of it


def _give_up() -> None:
    time.sleep(DEADLINE_SECONDS)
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
    event: HookEvent | None = dialect.read_event(json.loads(raw), rest[0] if rest else "")
    if event is None:
        return ""
    session = deliveries.Session(state, host, event.session)
    if event.kind == COMPACTED:
        session.forget()
    starts = getattr(dialect, "SAYS_WHEN_SESSIONS_START", True)
    text = _advise(Index(state), event, session, starts)
    return str(dialect.answer(event, text)) if text else ""


def _advise(index: Index, event: HookEvent, session: deliveries.Session, starts: bool) -> str:
    cwd = event.cwd or os.getcwd()
    project = index.project_of(cwd)
    if any(places.is_within(cwd, folder) for folder in index.settings["excluded"]):
        return ""
    told = session.told()
    review: list[Json] = []
    if event.kind == RESULT:
        found = lessons_for_result(index, project, event)
    elif event.kind == REQUEST:
        found = index.for_request(project, without_own_text(event.text))
    else:
        found = []
    if event.kind != RESULT and starts == (event.kind != REQUEST) and "review" not in told:
        week_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * 86400))
        review = within_budget(index.for_start(project, week_ago), _RULES_AT_START + 1)
        review = [lesson for lesson in review if lesson["id"] not in told]
    fresh = within_budget([lesson for lesson in found if lesson["id"] not in told], MAX_LESSONS)
    share = index.settings["holdout"] if event.kind == RESULT else 0
    withheld = [
        x["id"] for x in fresh if session.is_withheld(x["id"], share, index.settings["salt"])
    ]
    given = list({x["id"]: x for x in fresh + review if x["id"] not in withheld}.values())
    if given or withheld:
        session.record([lesson["id"] for lesson in given], withheld, event.kind)
    return tagged(given)


def lessons_for_result(index: Index, project: str, event: HookEvent) -> list[Json]:
    from selfevod.text.outcome import FAILED, judge  # a request needs none of these

    if judge(event.tool, event.args, event.text, event.failed, event.exit_code) != FAILED:
        return []
    from selfevod.text.fingerprint import fingerprint

    found = fingerprint(event.tool, event.args, event.text)
    return index.for_failure(project, found.key, f"{event.args} {found.error}")
