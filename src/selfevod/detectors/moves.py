"""Takes a call apart into moves: one pipeline, or one call of a tool, with what it reads and makes."""

import itertools
import json
import re
import sys
from collections.abc import Iterator

from msgspec import Struct

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, base_name, names, unquote
from selfevod.calls.fingerprint import site_of, tool_action
from selfevod.detectors import calls
from selfevod.model.signal import Role
from selfevod.model.task import Call
from selfevod.text.lazy import Pattern
from selfevod.text.personal import is_private_site
from selfevod.text.placeholders import kind_of

SCRIPT = "<script>"  # in place of one that was written for the occasion
SOURCE_FILE = re.compile(
    r"\.(?:py|sh|[cm]?[jt]sx?|rb|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|php|ps1|vue|svelte|css|scss"
    r"|dart|lua|scala|zig|exs?|gradle|kts|cmake|(?:cs|vcx|pbx)proj)$"
)
_NOTES = re.compile(r"memory/|\.learnings/|(?:^|/)(?!README|CHANGELOG)[A-Z]{4,12}\.md$")
_CONTROL = Pattern(
    r"(?:^|[;&|\n(] ?)(?:for|foreach|while|until|if|case) |^\(|\w=[\"']?\$\(", flags=0
)
_SETS_UP_THE_LINE = names("cd pushd set-location source . export")
_TRIMS = names("head tail select-object out-null")
_MAKES_A_FILE = names("> >> -o --out --output --outfile -O --output-file")
_ASSISTS = names("cp mv rm mkdir touch ln chmod chown open tee gcc g++ cc clang javac cmake")
_SETS_THINGS_UP = names(
    "restart start stop reload enable disable config configure login init setup uninstall crontab "
    "systemctl launchctl"
)
DRIVES_A_PAGE = re.compile(
    r"browser|devtools|playwright|puppeteer|chrom|\b(?:click|navigate|scroll)"
)
_LOOKS_UP = names("find search lookup query list get show")
_BODY_FIELD = re.compile(
    r"(?i)(?:^-m|^-am|message|msg|body|text|subject|title|content|prompt|description|summary|caption"
    r"|comment|note|task|query|bio)$"
)
_HOLDS_A_SCRIPT = names("code script expression function fn")
_ID_FIELD = re.compile(r"(?:Id|_id|_token|Token|^id|^ref|^target|^to)$")
_IS_CODE = re.compile(r"[{}()\[\]|$=*;\\/^]|\w:\w|^[\w-]{2,40}: ")
_PLAIN_WORD = re.compile(r"[a-z]{1,20}(?:-[a-z]{1,20})?")
_HIDES_ERRORS = re.compile(r" 2> ?(?:&1|/dev/null|\$null)")
_SHORT_NAME = 8  # characters; a longer run of Chinese is prose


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

    @property
    def files(self) -> list[str]:
        return [word for word in self.words if kind_of(word) in ("file", "path")]


def moves_of(call: Call, cwd: str) -> Iterator[Move]:
    if call.tool == tools.SHELL:
        yield from _sharing_one_output(list(_of_line(call, cwd)), call)
    elif call.tool in (tools.EDIT, tools.READ):
        yield from _of_file(call.tool, call.path)
    elif (does := calls.activity_of(call)) != activity.WAIT and call.tool != tools.SKILL:
        name = tool_action(call.tool, call.args)
        text = f"{call.tool} {json.dumps(_without_prose('', call.args), ensure_ascii=False)}"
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


def _of_file(tool: str, path: str) -> Iterator[Move]:
    if path and not _NOTES.search(path):
        is_edit = tool == tools.EDIT
        role, made = (Role.AID, [path]) if is_edit else (Role.LOOK, [])
        yield Move(tool, f"{tool} {path}", role, False, [path], made)


def _without_prose(key: str, value: object, depth: int = 0) -> object:
    """With a parameter for each text, each id, and each object whose keys are data."""
    label = f"<{key.lower() if key.isascii() and key[:1].isalpha() else 'value'}>"
    if isinstance(value, dict):
        if depth > 3 or not all(str(name).isascii() and " " not in str(name) for name in value):
            return label
        return {name: _without_prose(str(name), v, depth + 1) for name, v in value.items()}
    if isinstance(value, list):
        return [_without_prose(key, item, depth + 1) for item in value[:1]]
    if key in _HOLDS_A_SCRIPT and isinstance(value, str) and "(" in value:
        return SCRIPT
    is_prose = isinstance(value, str) and (" " in value or not value.isascii() or len(value) > 200)
    return label if is_prose or _BODY_FIELD.search(key) or _ID_FIELD.search(key) else value


def _of_line(call: Call, cwd: str) -> Iterator[Move]:
    commands = calls.commands(call)
    workdir = str(call.args.get("workdir") or cwd)
    set_up = [] if workdir.rstrip("/") == cwd else [f"cd {workdir}"]
    if len(commands) > 1 and _CONTROL.search(call.command):  # its parts mean nothing alone
        programs = [command for command in commands if not command.is_an_expression]
        lead = max(programs or commands, key=activity.of_command)
        whole = [] if any(command.document for command in commands) else [call.command]
        yield from _of_pipeline([lead], set_up, call.output, whole or [f"{lead.program} {SCRIPT}"])
        return
    pipelines: list[list[Command]] = []
    for command in commands:
        if command.piped and pipelines:
            pipelines[-1].append(command)
        elif command.joint != "||":
            pipelines.append([command])
    for pipeline in pipelines:
        first = pipeline[0]
        if first.program in _SETS_UP_THE_LINE or not first.program:
            is_at_home = first.program == "cd" and unquote("".join(first.args)).rstrip("/") == cwd
            set_up += [] if is_at_home else [" ".join(first.words)]
        else:
            yield from _of_pipeline(pipeline, set_up, call.output)


def _of_pipeline(
    pipeline: list[Command], set_up: list[str], output: str, whole: list[str] | None = None
) -> Iterator[Move]:
    while len(pipeline) > 1 and pipeline[-1].program in _TRIMS:
        pipeline = pipeline[:-1]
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
    if does == activity.WAIT or activity.asks_for_help(lead) or (lead.is_incidental and not made):
        return
    texts = whole or [" | ".join(map(_text_of, pipeline))]
    move = Move(
        name, " && ".join([*set_up, *texts]), Role.ACT, False, list(filter(None, values)), made
    )
    operands = (w for before, w in itertools.pairwise(["", *lead.args]) if before[:1] != "-")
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
    is_unnamed = command.action == command.program and not command.is_incidental
    verb = [word for word in words[:1] if is_unnamed and word in _LOOKS_UP]
    return " ".join([command.action, *verb])


def _is_particular(name: str) -> bool:
    """Not setting something up, and not clicking through a page."""
    return _SETS_THINGS_UP.isdisjoint(re.split(r"[ _]", name)) and not DRIVES_A_PAGE.search(
        " ".join(name.split()[:2])
    )


def _text_of(command: Command) -> str:
    is_inline = command.is_interpreter and command.action == command.program and command.args
    if command.document or is_inline:
        return f"{command.program} {SCRIPT}"
    keeps_patterns = command.program in activity.VIEWERS
    words = command.words
    text = " ".join(
        word
        if keeps_patterns or (before == "-m" and command.is_interpreter)
        else _without_body(before, word)
        for before, word in zip(["", *words], words, strict=False)
    )
    return _HIDES_ERRORS.sub("", text)


def _without_body(before: str, word: str) -> str:
    option, equals, value = word.partition("=") if word[0] == "-" else (before, "", word)
    text = unquote(value)
    is_a_body = option[:1] == "-" and bool(_BODY_FIELD.search(option)) and bool(text)
    is_prose = " " in text or (not text.isascii() and len(text) > _SHORT_NAME)
    if not (is_a_body or (is_prose and not _IS_CODE.search(text))):
        return word
    label = (
        option.lstrip("-").lower()
        if option[:1] == "-" and len(option) > 3
        else "message"
        if is_a_body
        else "text"
    )
    return f'{option + equals if equals else ""}"<{label}>"'
