"""Notes the steps of each task that ended well. Which of them recur is for the whole history."""

import re
from collections.abc import Iterator

from selfevod.calls import activity, roles, tools
from selfevod.calls.hazards import hazard
from selfevod.calls.keys import slug
from selfevod.detectors import calls, routes
from selfevod.detectors.context import Context, signal_id
from selfevod.detectors.moves import moves_of
from selfevod.detectors.shell_state import only_sets_up
from selfevod.model.signal import Kind, Role, Run, Signal, Step
from selfevod.model.task import Origin, Outcome, Task, identity
from selfevod.text.lazy import Pattern
from selfevod.text.negation import forbids, wanted_and_unwanted
from selfevod.text.placeholders import kind_of
from selfevod.text.redact import MASK, redact
from selfevod.text.script import simplified
from selfevod.text.words import keywords

_OWN_SKILLS = ("auto-", "selfevod")
_SETS_A_VARIABLE = re.compile(
    r"(?:^|&& )(?:(?:export|setx?) |\$env:|\w{1,60}=\S{0,200}$)", re.IGNORECASE
)
_ANY_FILES = activity.VIEWERS | {tools.READ, tools.EDIT, "ls"}  # the next may be of another file
_PUTS_RIGHT = re.compile(r"(?:^|[ _])(?:restart|(?<!dependency )update|edit|patch)\b")
_OPTION = Pattern(r"--([a-z]{1,20})[= ][\"']([^\"']{4,400})")
_TWO_LINES = re.compile(r".+\s*.*")
_CLAUSE_END = re.compile(r"[,;，；。]|\. ")
_GREETING = Pattern(r"^(?:hey|hi|hello)(?: \w{1,20})?[,!]\s*")
_GO_AHEAD = Pattern(
    r"(?:(?:y|yes|yep|yeah|ok|okay|sure|fine|great|please|lgtm|approved?|confirm(?:ed)?|continue"
    r"|proceed|go (?:ahead|on|for it)|carry on|(?:do|send) it|(?:looks|sounds) good(?: to me)?)\b[ ,.!]{0,3}"
    r"|(?:好的?|行|可以|没问题|嗯|对|是的|同意|确认|确定|继续|开始|执行|就这样|[发做](?=吧))[吧了啊，。！ ]{0,3}){1,5}"
)
_IN_A_SKILL = re.compile(r"(?<![\w-])skills[/\\]([\w.-]{1,80})[/\\]")


def detect(task: Task, context: Context) -> Iterator[Signal]:
    """A long task is a complex one. A short one matters only if it is repeated."""
    if task.origin is not Origin.OWNER or not (task.answered and _ended_well(task, context)):
        return
    steps = routes.steps_of(task)
    doing = [step for step in steps if step.role is not Role.LOOK]
    is_notable = any(step.notable for step in steps)
    is_long = len(task.calls) >= context.complex_task_calls and len(doing) >= context.route_steps
    if is_notable or len(steps) > 1:
        kind = Kind.COMPLEX_TASK if is_long and is_notable else Kind.REPETITION
        yield route_signal(task, task, steps, kind)


def route_signal(task: Task, done: Task, steps: list[Step], kind: Kind) -> Signal:
    """The route that `done` took, as a signal of `task`."""
    notable = [step.name for step in steps if step.notable]
    names = notable or [step.name for step in steps]
    key = "route." + ".".join(filter(None, map(slug, names[:6])))
    why = f"{len(done.calls)} calls that came to {len(steps)} steps: {', '.join(names[:8])}"
    followed = _skill_followed(done, steps)
    if kind is Kind.SKILL_REQUEST:
        why = "the owner asked to keep this as a skill: " + (why if steps else "no steps to keep")
    elif followed:
        why += f"; it followed the skill {followed}, so it teaches nothing new"
    if kind is Kind.REPETITION and not notable:
        key += f".{identity(*(step.call for step in steps))[:6]}"
    is_a_go_ahead = bool(_GO_AHEAD.regex.fullmatch(simplified(done.request[:200]).strip()))
    shows_its_order = _a_failure_showed_its_order(done, steps)
    run = Run(
        calls=len(done.calls),
        failures=sum(call.outcome is Outcome.FAILED for call in done.calls),
        wrote=routes.sources_edited(done),
        answer=_keywords_of(done.answer),
        shows_its_order=shows_its_order,
        repairs=() if shows_its_order else _repairs(done, steps),
        is_a_second_half=is_a_go_ahead and _has_begun(done.previous, steps),
    )
    was_refused = any(call.outcome is Outcome.REFUSED for call in done.calls[:-1])
    return Signal(
        id=signal_id(
            task, Kind.SKILL_REQUEST if kind is Kind.SKILL_REQUEST else Kind.COMPLEX_TASK, ""
        ),
        kind=kind,
        key=key,
        line=done.calls[-1].line if kind is Kind.REPETITION else task.line,
        time=task.time,
        why=why,
        words="" if is_a_go_ahead else _keywords_of(_without_dictation(done)),
        steps=tuple(steps),
        count=max((step.times for step in steps if step.notable), default=1),
        run=run,
        held="goes round a refusal" if was_refused else _hazard_in_settings(done),
        skill=followed,
        about=done.id,
    )


def _has_begun(task: Task | None, rest: list[Step]) -> bool:
    """It drafted or planned something, and then asked. The rest has the same program or file."""

    def handled(steps: list[Step]) -> set[str]:
        noted = [step for step in steps if step.notable]
        files = (w for step in noted for w in step.call.split() if kind_of(w) in ("file", "path"))
        return {*files, *(step.name.partition(" ")[0] for step in noted)}

    return task is not None and not handled(routes.steps_of(task)).isdisjoint(handled(rest))


def _hazard_in_settings(task: Task) -> str:
    """A variable set on a line of its own is no step, yet the steps may have needed it."""
    set_up = (call for call in task.calls if _SETS_A_VARIABLE.search(call.command[:400]))
    lines = [call.command for call in set_up if only_sets_up(call) or "&&" not in call.command]
    given = (call.variables.items() for call in task.calls)
    lines += [f"export {name}={value}" for pairs in given for name, value in pairs]
    return hazard("\n".join(lines))


def _without_dictation(task: Task) -> str:
    """Its request, less what the owner gave to be sent: that is private, and names no job."""
    request = task.request[:2000]
    for call in task.calls[-routes.MOST_CALLS :]:
        is_a_line = call.tool == tools.SHELL
        for key, value in (
            _OPTION.regex.findall(call.command) if is_a_line else calls.leaves(call.args)
        ):
            if isinstance(value, str) and value in request and roles.holds_prose(key, value):
                request = request.replace(value, " ")
    return request


def _keywords_of(text: str) -> str:
    """Of its first line. Beside a secret, any word may be a part of it."""
    # The second line may say what the first gives.
    opening = _TWO_LINES.match(_GREETING.sub("", text[:2000].strip()))
    line = redact(opening[0]).partition("\n")[0] if opening else ""
    if MASK in line:
        return ""
    if forbids(line) or ", not " in line:
        line = " ".join(wanted_and_unwanted(clause)[0] for clause in _CLAUSE_END.split(line))
    return " ".join(keywords(line))


def _skill_followed(task: Task, steps: list[Step]) -> str:
    """It may have been opened a turn or two before the owner's go-ahead."""
    opened = [skill for done in (task, *task.earlier) for skill in done.skills]
    opened += [
        found[1] for step in steps if step.notable and (found := _IN_A_SKILL.search(step.call))
    ]
    return calls.shown(next((name for name in opened if not name.startswith(_OWN_SKILLS)), ""))


def _a_failure_showed_its_order(task: Task, steps: list[Step]) -> bool:
    """A step failed, and the same call worked once another step had been done."""
    failed = [(at, call) for at, call in enumerate(task.calls) if call.outcome is Outcome.FAILED]
    if len(failed) != 1:
        return False
    ((at, call),) = failed
    later = task.calls[at + 1 :]
    same = (n for n, c in enumerate(later) if (c.tool, c.args) == (call.tool, call.args))
    between = later[: next(same, 0)]
    moves = [move for c in between for move in moves_of(c, task.cwd)]
    names = {move.name for move in moves if move.notable}
    is_a_repair = any(activity.installs(name.split()) for name in names) or any(
        _PUTS_RIGHT.search(move.name) for move in moves
    )
    return not is_a_repair and any(step.name in names for step in steps)


def _repairs(task: Task, steps: list[Step]) -> tuple[str, ...]:
    """The steps that were first done between a failure and the success of what had failed."""
    # An install is what the job needs done first, unless it and what failed are the whole job.
    is_all_there_is = sum(step.role is Role.ACT for step in steps) == 2
    candidates = [
        step.name
        for step in steps
        if _PUTS_RIGHT.search(step.name)
        or (is_all_there_is and activity.installs(step.name.split()))
    ]
    if not candidates or all(call.outcome is not Outcome.FAILED for call in task.calls):
        return ()
    failed: dict[str, int] = {}  # with the number of steps that had been done by then
    done: list[str] = []
    found: set[str] = set()
    for call in task.calls[-routes.MOST_CALLS :]:
        for move in moves_of(call, task.cwd):
            if call.outcome is Outcome.FAILED:
                if move.name not in _ANY_FILES:
                    failed.setdefault(move.name, len(done))
            elif call.outcome is Outcome.OK:
                since = failed.pop(move.name, len(done))
                found |= set(done[since:]) - {*done[:since], *failed}
                done += [move.name] if move.role is not Role.LOOK else []
    return tuple(name for name in candidates if name in found)


def _ended_well(task: Task, context: Context) -> bool:
    doing = (c for c in reversed(task.calls) if calls.activity_of(c) > activity.LOOK)
    last = next(doing, task.calls[-1] if task.calls else None)
    if last is None or not (last.outcome is Outcome.PROBE or routes.did_its_job(last)):
        return False
    find, answer = context.cues.find, simplified(task.answer[:300])
    is_unmended = find("reports-trouble", simplified(task.request[:200])) and not find(
        "agent-has-mended", answer
    )
    return not (is_unmended or find("agent-gives-up", answer))
