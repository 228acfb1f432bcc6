"""`selfevod hook HOST guard`: denies a call that an enforced lesson rules out, before it runs.

It never allows or rewrites a call. To say nothing leaves the call to the host.
"""

import os

from selfevod import places
from selfevod.calls import tools
from selfevod.calls.output import DENIAL
from selfevod.recall import deliveries
from selfevod.recall.lookup import Index, Json, tagged
from selfevod.text import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from selfevod.calls.checks import Step

OCCASION = "denial"


def reason_to_deny(
    state: str, host: str, session_id: str, cwd: str, call: tuple[str, dict[str, object]]
) -> str:
    index = Index(state)
    candidates = [
        (project, guard)
        for project, guard in index.guards()
        if host in (guard["hosts"] or [host])
        and any(tools.may_run(check["program"], *call) for check in guard["checks"])
    ]
    if not (candidates and cwd):
        return ""
    if index.is_excluded(cwd) or places.is_excluded(index.settings["excluded"], host):
        return ""
    from selfevod.calls.checks import steps_of  # with the shell parser, which few calls need

    steps = steps_of(*call, cwd)
    broken = [
        guard
        for project, guard in candidates
        if any(_breaks(s, guard) and _holds(index, project, guard, cwd, s.folder) for s in steps)
    ]
    session = deliveries.Session(state, host, session_id or "unnamed")
    denying = [g for g in broken if not g["is_a_claim"] or _is_first_try(session, g["id"], call)]
    if not denying:
        return ""
    session.record([guard["id"] for guard in denying], [], OCCASION)
    # A ban is not lifted by trying again, so a claim beside it must not promise that.
    bans = [guard for guard in denying if not guard["is_a_claim"]]
    by_text = {guard["text"]: guard for guard in bans or denying}
    return f"{DENIAL}\n{tagged(list(by_text.values()))}"


def _breaks(step: "Step", guard: Json) -> bool:
    if guard["is_a_claim"] and step.is_prepared_for:
        return False
    return any(map(step.fits, guard["checks"]))


def _holds(index: Index, project: str, guard: Json, cwd: str, folder: str) -> bool:
    """Whether the lesson is in scope in the folder that the command runs in."""
    if folder and index.is_excluded(folder):
        return False
    here = _project_at(index, cwd, folder)
    if here is None:  # it may be any project
        return guard["travels"] and not guard["not_in"]
    return here == project or (guard["travels"] and here not in guard["not_in"])


def _project_at(index: Index, cwd: str, folder: str) -> str | None:
    own = index.project_of(cwd)
    if folder == cwd or own in index.settings["workspaces"]:  # its agent's, wherever that goes
        return own
    if not folder:
        return None
    other = index.project_of(folder)
    is_a_repository = os.path.exists(os.path.join(other, ".git"))
    return own if own and places.is_within(other, own) and not is_a_repository else other


def _is_first_try(
    session: deliveries.Session, lesson: str, call: tuple[str, dict[str, object]]
) -> bool:
    """If the try cannot be noted, the next would be denied too, and so this one is not."""
    tool, args = call
    text = (
        str(args["command"]).strip()
        if tool == tools.SHELL
        else quick_json.dumps(args, sort_keys=True)
    )
    mark = f"denied:{lesson}:{deliveries.digest(text)}"
    if mark in session.told():
        return False
    session.mark([mark])
    return mark in session.told()
