"""Reduces a task to the steps that worked, and notes which step feeds which."""

import re
from collections import Counter

from selfevod.calls import activity, tools
from selfevod.calls.command import (
    Command,
    base_name,
    is_a_verb,
    is_a_well_known_program,
    is_assignment,
    names,
)
from selfevod.calls.errors import find_cause
from selfevod.calls.exits import echoed_exit_code
from selfevod.calls.output import output_lines
from selfevod.calls.remote import may_run_remotely
from selfevod.calls.traits import variables_in
from selfevod.detectors import calls
from selfevod.detectors.moves import DRY_RUN, SOURCE_FILE, Move, moves_of
from selfevod.detectors.shell_state import VARIABLE, left_after
from selfevod.detectors.step_text import SCRIPT, masked_step
from selfevod.model.signal import Role, Step
from selfevod.model.task import Call, Outcome, Task
from selfevod.text import placeholders
from selfevod.text.lazy import Pattern
from selfevod.text.personal import with_home_for_a_shell

_SHORT_TASK = 10  # calls; in a longer one, looking is not what was asked for
MOST_CALLS, _MOST_STEPS = 60, 30
_MOST_VARIANTS = 5  # more are the items of a list
_DID_NOTHING = re.compile(r"\"(?:ran|ok|success)\": ?false|\"(?:sent|delivered)\": ?(?:0\b|false)")
_MAY_BE_TAKEN = re.compile(r"(?=.*[\d/_-])[^\s-]\S{2,200}")
_WORD = re.compile(r"[a-z\d]+(?:[.:-][a-z\d]+)*")
_ASSIGNED = re.compile(r"(?<![\w-])(?:(\w{1,40})=|(?:for|read(?: -r)?) (\w{1,40}))")
_A_MOVE = re.compile(r"(?<![^\s('\"])(?:cd|pushd) [^&;\n]*")
_MAKES_SOMETHING = names("build compile bundle pack package generate render export dump migrate")
_REQUEST_READ = 1000  # characters
_MONTH = re.compile(r"(?<![\d.])20\d\d[-/][01]\d(?![-/]?\d)|20\d\d年[01]?\d月([0-3]?\d日)?")
_A_CHANGE = Pattern(
    r"\bgit .{0,80}?[ /](?:feat|feature|fix|bugfix|hotfix|chore)/([\w.-]{1,80})"
    r"|\b(?:gh|glab) (?:pr|mr|issue) [a-z]{1,12} (\d{1,9})\b",
    "git |gh |glab ",
)


def steps_of(task: Task) -> list[Step]:
    """In the order in which each was last done, so that a false start does not count."""
    moves = _moves_that_worked(task)
    if _has_a_gap(task, moves):
        return []
    _tell_apart(moves)
    needs = {move: _makers(move, moves[:at]) for at, move in enumerate(moves)}
    takes = {move: _sources(move, moves[:at], task.request) for at, move in enumerate(moves)}
    latest = {_job_of(move): move for move in moves}
    is_short = len(task.calls) <= _SHORT_TASK
    kept = {
        m for m in latest.values() if (is_short or m.role is not Role.LOOK) and not _edits_source(m)
    }
    for move in reversed(moves):
        if move in kept:
            kept.update(needs[move], takes[move].values())
    ordered = [move for move in moves if move in kept][-_MOST_STEPS:]
    place = {move: at for at, move in enumerate(ordered)}
    variants = _variants(moves, latest, place) if len(latest) < len(moves) else {}
    shown = [*ordered, *(variant for found in variants.values() for _, variant in found)]
    texts, labels = _with_parameters(shown, takes, task.cwd)
    times = Counter(move.text for move in moves)
    said = set(_WORD.findall(task.request[:_REQUEST_READ].lower()))
    steps = []
    for at, move in enumerate(ordered):
        text = texts[move]
        taken = {labels[v]: place[source] for v, source in takes[move].items() if source in place}
        needed = sorted({*taken.values(), *(place[m] for m in needs[move] if m in place)})
        follows = bool(needed) or any(_share_a_file(move, other) for other in ordered[:at])
        asked = dict.fromkeys(word for word in text.split()[1:] if word.lower() in said)
        steps.append(
            Step(
                calls.shown(move.name), text, move.notable, move.role, tuple(needed),
                tuple(taken.items()), follows, times[move.text], tuple(asked),
                tuple((before, texts[variant]) for before, variant in variants.get(move, ())),
                move.may_lack_and,
            )
        )  # fmt: skip
    return steps


def _moves_that_worked(task: Task) -> list[Move]:
    moves: list[Move] = []
    set_up: list[str] = []
    lost: set[str] = set()
    broken_off = None
    for call in _in_order_of_start(task.calls[-MOST_CALLS:]):
        if call.outcome is Outcome.FAILED and "&&" in call.command:
            broken_off = call
        if not did_its_job(call):
            continue
        found = list(moves_of(call, task.cwd, set_up))
        if broken_off and (act := next((m for m in found if m.role is not Role.LOOK), None)):
            moves += _done_before(act, list(moves_of(broken_off, task.cwd, set_up)), broken_off)
            broken_off = None
        moves += found
        set_up = left_after(call, set_up)
        _mark_lost_values(call, found, lost)
    # A dry run that nothing follows is only a look.
    last = max((at for at, move in enumerate(moves) if move.role is Role.ACT), default=-1)
    return [move for at, move in enumerate(moves) if at < last or not move.name.endswith(DRY_RUN)]


def _in_order_of_start(made: list[Call]) -> list[Call]:
    """A background job stands where its outcome was seen, and its first wait where it began."""
    began: dict[object, int] = {}
    for at, call in enumerate(made):
        if call.tool in (tools.POLL, tools.KILL):
            began.setdefault(call.args.get("job"), at)
    if not began:
        return made
    places = [min(at, began.get(c.job, at)) if c.job else at for at, c in enumerate(made)]
    return [made[at] for at in sorted(range(len(made)), key=places.__getitem__)]


def _has_a_gap(task: Task, moves: list[Move]) -> bool:
    """The job went on though a build was cut short, so with whatever an earlier one had left."""
    made = task.calls[-MOST_CALLS:]
    if not (unfinished := list(filter(_was_cut_short, made))):
        return False
    acted = {move.call for move in moves if move.role is Role.ACT}
    last = max((call.line for call in made if call.id in acted), default=0)
    wanted = [move for call in unfinished if call.line < last for move in moves_of(call, task.cwd)]
    return not _ways_of_making(wanted) <= _ways_of_making(moves)


def _was_cut_short(call: Call) -> bool:
    if call.tool == tools.SHELL and call.outcome is Outcome.FAILED:
        return find_cause(output_lines(call.output))[0].name == "timed-out"
    return call.tool == tools.SHELL and call.outcome is Outcome.CANCELLED


def _ways_of_making(moves: list[Move]) -> set[str]:
    return {word for move in moves for word in activity.words_of(move.name)} & _MAKES_SOMETHING


def _mark_lost_values(call: Call, moves: list[Move], lost: set[str]) -> None:
    """A step cannot be followed if its variable was worked out in a call that is no step.

    `lost` has the variables of which that holds so far.
    """
    for move in moves if lost else ():
        set_here = {"".join(name) for name in _ASSIGNED.findall(move.text)}
        if set(VARIABLE.regex.findall(move.text)) & (lost - set_here):
            move.text = f"{SCRIPT} && {move.text}"
    setters = (command for command in calls.commands(call) if command.program in ("", "export"))
    for name in {name for command in setters for name in variables_in(command.words)}:
        if any(move.role is Role.ACT and f"{name}=" in move.text for move in moves):
            lost.discard(name)
        elif name != "PATH":
            lost.add(name)


def _done_before(resumed: Move, chain: list[Move], failed: Call) -> list[Move]:
    """The agent takes `a && b && c` up again at `c` if `a` and `b` have worked, or gives them up."""
    done = chain[: next((at for at, move in enumerate(chain) if move.text == resumed.text), 0)]
    lines = output_lines(failed.output)
    _, error, _ = find_cause(lines)
    has_each_printed = error in lines[len(done) :]
    if not has_each_printed or any(move.name.partition(" ")[0] in error for move in done):
        return []
    for move in done:
        move.output = ""
    return done


def _variants(
    moves: list[Move], latest: dict[tuple[str, ...], Move], place: dict[Move, int]
) -> dict[Move, list[tuple[int, Move]]]:
    """Each may be a false start, or a step of its own. Only other sightings can tell which."""
    found: dict[Move, dict[str, tuple[int, Move]]] = {}
    before = 0
    for move in moves:
        if move in place:
            before += 1
        elif move.role is not Role.LOOK:
            last = latest[_job_of(move)]
            if last in place and (move.text != last.text or _is_a_first_pass(move, last, moves)):
                found.setdefault(last, {})[move.text] = before, move
    return {last: list(v.values()) for last, v in found.items() if len(v) <= _MOST_VARIANTS}


def _is_a_first_pass(move: Move, last: Move, moves: list[Move]) -> bool:
    """As `xelatex` is, if `biber` comes before it is run again."""
    between = moves[moves.index(move) + 1 : moves.index(last)]
    return move.notable and any(other.notable and other.name != move.name for other in between)


def sources_edited(task: Task) -> tuple[str, ...]:
    """The names of the source files that it wrote or changed."""
    moves = (move for call in filter(_writes, task.calls) for move in moves_of(call, task.cwd))
    return tuple(
        dict.fromkeys(base_name(m.makes[0]).lower()[:80] for m in moves if _edits_source(m))
    )[:20]


def _writes(call: Call) -> bool:
    doing = map(activity.of_command, calls.commands(call))
    return call.tool == tools.EDIT or activity.EDIT in doing


def did_its_job(call: Call) -> bool:
    if call.outcome is not Outcome.OK or _DID_NOTHING.search(call.output[:400]):
        return False
    return not (call.tool == tools.SHELL and echoed_exit_code(call.command, call.output))


def _edits_source(move: Move) -> bool:
    is_an_edit = move.name == tools.EDIT and not move.sets_a_version
    return is_an_edit and bool(SOURCE_FILE.search(move.makes[0]))


def _tell_apart(moves: list[Move]) -> None:
    """`scale tare` and `scale weigh` are two steps, though no list has those subcommands."""
    by_name: dict[str, list[Move]] = {}
    for move in moves:
        if move.notable and move.verbs and _may_go_on(move.name):
            by_name.setdefault(move.name, []).append(move)
    for name, alike in by_name.items():
        # A script's first word is as often its data, unless one of them is known to be a verb.
        if "." in name and not any(_is_a_subcommand(move.verbs[0]) for move in alike):
            continue
        ways = {tuple(move.verbs[: 1 + _may_go_on(f"{name} {move.verbs[0]}")]) for move in alike}
        for move in alike if len(ways) > 1 else ():
            # `shop item offline` and `shop item online` take a second word.
            depth = 1 + (sum(way[0] == move.verbs[0] for way in ways) > 1)
            move.name = " ".join([name, *move.verbs[:depth]])


def _may_go_on(name: str) -> bool:
    """After a verb comes data."""
    program, *words = name.split(" ")
    if len(Command([program, *words]).launched) == 1:  # as in `npx hexo`
        return not is_a_well_known_program(words[-1])
    return not words or not (is_a_well_known_program(program) or _is_a_subcommand(words[-1]))


def _is_a_subcommand(word: str) -> bool:
    return is_a_verb(word) or word in ("on", "off")


def _job_of(move: Move) -> tuple[str, ...]:
    """Two moves with the same are one step, done twice."""
    if move.role is Role.LOOK and not move.output:
        return (move.text,)
    settings = (word for word in move.text.split() if word[0] == "-" or is_assignment(word))
    options = (word.partition("=")[0] for word in settings)
    return move.name, *(move.makes or sorted(options))


def _makers(move: Move, earlier: list[Move]) -> set[Move]:
    """For each of its files, the last move that wrote it or made its folder."""
    makers = set()
    for path in move.files:
        made_it = (
            other
            for other in reversed(earlier)
            if any(_is_or_holds(made, path) for made in other.makes) and not _edits_source(other)
        )
        maker = next(made_it, None)
        if maker and _job_of(maker) != _job_of(move):
            makers.add(maker)
    return makers


def _is_or_holds(made: str, path: str) -> bool:
    folder, _, name = made.rpartition("/")
    is_a_series = "%" in name and path.startswith(f"{folder}/")  # frames/%04d.png
    return path == made or path.startswith(f"{made.rstrip('/')}/") or is_a_series


def _share_a_file(move: Move, other: Move) -> bool:
    return other.role is not Role.LOOK and not set(move.files).isdisjoint(other.files)


def _sources(move: Move, earlier: list[Move], request: str) -> dict[str, Move]:
    """Its values that first came up in an earlier move's output."""
    found = {}
    # Its whole line was typed before any of that line's output was seen.
    earlier = [m for m in earlier if not (move.call and m.call == move.call)]
    for value in move.words:
        if not _MAY_BE_TAKEN.fullmatch(value) or value in request or base_name(value) == move.name:
            continue
        first = next((m for m in earlier if value in m.words or value in m.output), None)
        if first is None or value in first.words:
            continue
        if re.search(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-]|\.\w)", first.output):
            found[value] = first
    return found


def _with_parameters(
    moves: list[Move], takes: dict[Move, dict[str, Move]], cwd: str
) -> tuple[dict[Move, str], dict[str, str]]:
    """The texts less what is never the same twice, and the name of each value that was taken."""
    labels: dict[str, str] = {}
    for move in moves:
        for value, source in takes[move].items():
            quoted = re.escape(value)
            named = re.search(rf"\"?([a-zA-Z]\w{{1,20}})\"?[:=] ?\"?{quoted}", source.output)
            named = named or re.search(rf"--([a-z][\w-]{{1,20}})[= ][\"']?{quoted}", move.text)
            label = named[1].lower() if named else "result"
            labels.setdefault(
                value, f"{label}{len(labels) + 1}" if label in labels.values() else label
            )
    texts = []
    months: dict[str, str] = {}

    def a_month(found: re.Match[str]) -> str:
        nth = months.setdefault(found[0], str(len(months) + 1) if months else "")
        if "年" in found[0]:
            return f"<year{nth}>年<month{nth}>月" + (f"<day{nth}>日" if found[1] else "")
        return f"<yyyy-mm{nth}>" if "-" in found[0] else "<yyyy>/<mm>"

    for move in moves:
        text = _relative(move.text, cwd)
        for value in takes[move]:
            text = re.sub(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", f"<{labels[value]}>", text)
        if move.call and not may_run_remotely(text):
            text = with_home_for_a_shell(text)
        texts.append(masked_step(_MONTH.sub(a_month, text)))
    whole = "\n".join(texts)
    passing = [*placeholders.one_off_values(whole), *_of_one_change(whole)]
    return dict(zip(moves, placeholders.fill(texts, passing), strict=True)), labels


def _relative(text: str, cwd: str) -> str:
    """With the project's paths made short, as far as the step is still in the project's folder."""
    if len(cwd) < 2 or f"{cwd}/" not in text:
        return text
    end = move.end() if (move := _A_MOVE.search(text)) else len(text)
    a_program = rf"(?:^|(?<=[&|;] )){re.escape(cwd)}/"  # which a bare name would not find
    return re.sub(a_program, "./", text[:end]).replace(f"{cwd}/", "") + text[end:]


def _of_one_change(steps: str) -> list[str]:
    """Work on one branch or pull request can fill several sessions, and still not be constant."""
    return (
        ["".join(found) for found in _A_CHANGE.regex.findall(steps)]
        if _A_CHANGE.may_match(steps)
        else []
    )
