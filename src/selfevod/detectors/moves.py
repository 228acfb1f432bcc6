"""Takes a call apart into moves: one pipeline, or one call of a tool, with what it reads and makes."""

import itertools
import re
import sys
from collections.abc import Iterator, Sequence

from msgspec import Struct

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, base_name, names, unquote
from selfevod.calls.fingerprint import site_of, tool_action
from selfevod.calls.shell import parse
from selfevod.detectors import calls, shell_state
from selfevod.detectors.step_text import SCRIPT, of_command, of_line, of_tool
from selfevod.model.signal import Role
from selfevod.model.task import Call
from selfevod.text.lazy import Pattern
from selfevod.text.personal import is_private_site
from selfevod.text.placeholders import kind_of

SOURCE_FILE = re.compile(
    r"\.(?:py|sh|[cm]?[jt]sx?|rb|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|php|ps1|vue|svelte|css|scss"
    r"|dart|lua|scala|zig|exs?|gradle|kts|cmake|(?:cs|vcx|pbx)proj)$"
)
_NOTES = re.compile(r"memory/|\.learnings/|(?:^|/)(?!README|CHANGELOG)[A-Z]{4,12}\.md$")
_VERSION_LINE = Pattern(r"version\w{0,8}[ :=\"']{1,6}v?\d{1,9}\.\d", "version")
DRY_RUN = " dry-run"  # in its name, to tell it from the step that it comes before
_TRIMS = names("head tail select-object out-null")
_OUTPUT_OF_A_WHOLE = Pattern(r"[;\n] *(?:\}|done) *>>? *([^\s;&|]{1,300})", ">")
_MAKES_A_FILE = names("> >> -o --out --output --outfile -O --output-file")
_ASSISTS = names("cp mv rm mkdir touch ln chmod chown open tee gcc g++ cc clang javac cmake")
_SETS_THINGS_UP = names(
    "restart start stop reload enable disable config configure login init setup uninstall crontab "
    "systemctl launchctl"
)
DRIVES_A_PAGE = re.compile(
    r"browser|devtools|playwright|puppeteer|chrom|\b(?:click|navigate|scroll)"
)
_TAKE_A_NAME = names("install upgrade restart start stop reload")
_LOOKS_UP = names("find search lookup query list get show")
_PLAIN_WORD = re.compile(r"[a-z]{1,20}(?:-[a-z]{1,20})?")


class Move(Struct, eq=False):
    name: str
    text: str
    role: Role
    notable: bool
    words: list[str]  # its values, as they were
    makes: list[str] = []  # the files that it wrote
    verbs: list[str] = []  # its first plain operands, which may be subcommands
    output: str = ""  # if a later move may have taken a value from it
    call: str = ""  # the id of the shell call that it is a part of
    may_lack_and: bool = False  # as in `Step`
    sets_a_version: bool = False  # an edit that a release takes, and no development

    @property
    def files(self) -> list[str]:
        return [word for word in self.words if kind_of(word) in ("file", "path")]


def moves_of(call: Call, cwd: str, set_up: Sequence[str] = ()) -> Iterator[Move]:
    """`set_up` is what earlier calls have left in the shell."""
    if call.tool == tools.SHELL:
        for move in _sharing_one_output(list(_of_line(call, cwd, set_up)), call):
            move.may_lack_and = shell_state.may_lack_and(move.text, call, cwd)
            yield move
    elif call.tool in (tools.EDIT, tools.READ):
        for move in _of_file(call.tool, call.path):
            move.sets_a_version = _is_a_new_version(str(call.args.get("text") or ""))
            yield move
    elif (does := calls.activity_of(call)) != activity.WAIT and call.tool != tools.SKILL:
        name = tool_action(call.tool, call.args)
        text = of_tool(call.tool, call.args)
        values = [value for _, value in calls.leaves(call.args) if isinstance(value, str)]
        role = Role.LOOK if does == activity.LOOK else Role.ACT
        role = Role.AID if call.tool.lower().startswith(("message", "todo")) else role
        notable = does == activity.NOTABLE and _is_particular(name)
        yield Move(name, text, role, notable, values, output=call.output)


def _sharing_one_output(moves: list[Move], call: Call) -> list[Move]:
    """What a line printed may be from any command on it, unless each has printed one line."""
    has_a_look = any(move.role is Role.LOOK and not move.output for move in moves)
    printing = [move for move in moves if move.output]
    outputs = call.output.strip().split("\n") if len(printing) > 1 else [call.output]
    is_clear = not has_a_look and len(outputs) == len(printing)
    for at, move in enumerate(printing):
        move.output = outputs[at] if is_clear else ""
    for move in moves:
        move.call = call.id
    return moves


def _is_a_new_version(edit: str) -> bool:
    return len(edit) < 120 and bool(_VERSION_LINE.search(edit))


def _of_file(tool: str, path: str) -> Iterator[Move]:
    if path and not _NOTES.search(path):
        is_edit = tool == tools.EDIT
        role, made = (Role.AID, [path]) if is_edit else (Role.LOOK, [])
        yield Move(tool, f"{tool} {path}", role, False, [path], made)


def _of_line(call: Call, cwd: str, earlier: Sequence[str]) -> Iterator[Move]:
    commands, set_up = calls.commands(call), shell_state.set_up_before(call, earlier)
    if shell_state.is_one_whole(call):
        lead = _lead_among(commands)
        if output := _OUTPUT_OF_A_WHOLE.search(call.command):  # which is on none of its commands
            lead = lead.with_words([*lead.words, ">", output[1]])
        has_a_script = any(command.document for command in commands)
        whole = f"{lead.program} {SCRIPT}" if has_a_script else of_line(call.command)
        yield from _of_pipeline([lead], set_up, cwd, call.output, whole)
        return
    pipelines: list[list[Command]] = []
    for command in commands:
        if command.piped and pipelines:
            pipelines[-1].append(command)
        else:
            pipelines.append([command])
    shells = {0: set_up}  # what is set up in a subshell ends with it
    for at, pipeline in enumerate(pipelines):
        first = pipeline[0]
        if first.joint == "||":
            continue
        set_up = shells.get(first.subshell, shells[0])
        if shell_state.sets_up_the_line(first):
            shells[first.subshell] = shell_state.with_set_up(set_up, first)
            continue
        for move in _of_pipeline(pipeline, set_up, cwd, call.output):
            move.text += _ending(call, pipelines[at + 1 :]) if move.role is Role.ACT else ""
            yield move


def _lead_among(commands: Sequence[Command]) -> Command:
    programs = [command for command in commands if not command.is_an_expression]
    return max(programs or commands, key=lambda c: (activity.of_command(c), not c.is_incidental))


def _ending(call: Call, later: list[list[Command]]) -> str:
    """Its fallback, or that it is left running, or runs on another machine."""
    following = later[0][0] if later else None
    ending = ""
    if following is None:
        ending = " &" if call.args.get("background") or call.command.endswith(" &") else ""
    elif following.joint == "&":
        ending = " &"
    elif following.joint == "||" and activity.of_command(following) > activity.EDIT:
        ending = " || " + " | ".join(map(of_command, later[0]))
    return f"{ending} # host=node {call.args.get('node', '')}" if call.is_on_a_node else ending


def _of_pipeline(
    pipeline: list[Command], set_up: list[str], cwd: str, output: str, whole: str = ""
) -> Iterator[Move]:
    while len(pipeline) > 1 and pipeline[-1].program in _TRIMS and not _writes(pipeline[-1]):
        pipeline = pipeline[:-1]
    typed = pipeline
    pipeline = [_lead_among(parse(c.inner_line) or [c]) if c.inner_line else c for c in pipeline]
    lead = max(pipeline, key=activity.of_command)
    does, name = activity.of_command(lead), _name_of(lead)
    args = [word for command in pipeline for word in command.args]
    values = [unquote(word.partition("=")[2] if word[0] == "-" else word) for word in args]
    written = (unquote(w) for before, w in itertools.pairwise(args) if before in _MAKES_A_FILE)
    made = [path for path in written if kind_of(path) in ("file", "path") and "/dev/" not in path]
    if does == activity.EDIT:
        yield from _of_file(tools.EDIT, (made or values or [""])[-1])
        return
    if lead.is_an_expression:
        yield Move(SCRIPT, SCRIPT, Role.AID, False, [])
        return
    does_nothing = activity.asks_for_help(lead)
    is_a_dry_run = does_nothing and activity.rehearses(lead)
    only_asks = does_nothing and not is_a_dry_run
    if does == activity.WAIT or only_asks or (lead.is_incidental and not made):
        return
    text = whole or " | ".join(map(of_command, typed))
    text = " && ".join([*shell_state.needed_by(text, set_up, cwd), text])
    if is_a_dry_run:  # a route without it would teach a shortcut
        yield Move(name + DRY_RUN, text, Role.AID, False, [])
        return
    move = Move(name, text, Role.ACT, False, list(filter(None, values)), made)
    pairs = itertools.pairwise(["", *lead.args])
    operands = (unquote(word) for before, word in pairs if before[:1] != "-")
    move.verbs = [w for w in operands if _PLAIN_WORD.fullmatch(w) and w not in name.split()][:2]
    is_a_lookup = not _LOOKS_UP.isdisjoint(name.split()[1:])
    module = lead.args[1].partition(".")[0] if lead.args[:1] == ["-m"] and lead.args[1:] else ""
    assists = lead.program in _ASSISTS or module in sys.stdlib_module_names
    if SCRIPT in move.text or does == activity.TEST or assists:
        move.role = Role.AID
    elif (does == activity.LOOK or is_a_lookup) and not made:
        move.role = Role.LOOK
    else:
        move.notable = does == activity.NOTABLE and _is_particular(" ".join([name, *lead.args[:3]]))
    if move.role is not Role.LOOK and not made:
        # As `cp` and `ffmpeg` have it: what it works on, then what it makes.
        move.makes = move.words[-1:] if lead.program == "mkdir" else move.files[1:][-1:]
    move.output = output if move.role is Role.ACT or is_a_lookup else ""
    if not (move.role is Role.LOOK and any(map(_NOTES.search, move.files))):
        yield move


def _writes(command: Command) -> bool:
    return any(a in (">", ">>") and "null" not in b for a, b in itertools.pairwise(command.args))


def _name_of(command: Command) -> str:
    """Its script, whatever runs that; or its program and subcommand."""
    words = [unquote(word) for word in command.args[:6]]
    is_a_runner = command.is_interpreter or command.args[:1] in (["run"], ["exec"])
    if (
        is_a_runner
        and (script := next(filter(SOURCE_FILE.search, words), ""))
        and " " not in script
    ):
        return base_name(script)
    if command.program in ("curl", "wget"):
        site = site_of(" ".join(command.args))
        return command.program if is_private_site(site) else f"{command.program} {site}".strip()
    if command.launched and command.action.endswith((" run", " exec")):
        return f"{command.action} {base_name(command.launched[0])}"
    if (named := command.action.split())[2:] and named[1] in _TAKE_A_NAME:
        return " ".join(named[:2])  # a release or a service may be called "api" or "search"
    is_unnamed = command.action == command.program and not command.is_incidental
    verb = [word for word in words[:1] if is_unnamed and word in _LOOKS_UP]
    return " ".join([command.action, *verb])


def _is_particular(name: str) -> bool:
    """Not setting something up, and not clicking through a page."""
    return _SETS_THINGS_UP.isdisjoint(re.split(r"[ _]", name)) and not DRIVES_A_PAGE.search(
        " ".join(name.split()[:2])
    )
