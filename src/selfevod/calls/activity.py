"""What kind of thing a command or a tool call does."""

import functools

from selfevod.calls import tools
from selfevod.calls.command import Command, is_a_well_known_program, names, unversioned
from selfevod.text.lazy import Pattern

# In rising order of how much there is to remember about it.
WAIT, LOOK, TEST, EDIT, EVERYDAY, NOTABLE = range(6)

SEARCHERS = names("grep egrep fgrep rg ag ack findstr select-string")
VIEWERS = SEARCHERS | names(
    "cat bat head tail less more sed awk nl jq yq diff journalctl dmesg get-content type strings"
)
_LOOKERS = VIEWERS | names(
    "ls ll dir tree find fd fdfind locate which where whereis command pwd wc du df stat file cmp "
    "readlink realpath basename dirname date uname hostname whoami id env printenv uptime free ps "
    "pgrep pidof top lsof ss netstat ping dig nslookup host nc ip ifconfig mount lsblk sort uniq "
    "cut tr xxd od test [ [[ man tasklist sw_vers nproc lscpu lpstat ffprobe soxi identify pdfinfo "
    "nvidia-smi apt-cache dpkg mdfind fuser ldd otool getent lsusb lspci vmstat iostat traceroute"
)
_LOOKING_VERBS = names(
    "status log logs show list ls get view describe diff info inspect whoami version help ps top "
    "search find grep glob read fetch snapshot screenshot tabs profiles history blame rev-parse "
    "ls-files ls-remote reflog remote branch outdated is-active is-enabled images doctor query "
    "devices logcat runs "
    "todo todos plan think recall check checks stats count measure select test lookup image"
)
_RUNNERS = names("uv poetry bundle pipenv")
_WORD = Pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", flags=0)  # of snake_case or CamelCase
_MAKING_VERBS = names("create add insert upload delete publish")
_WAITING_VERBS = names("sleep wait watch poll yield process output kill")
_TESTERS = names(
    "pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest ruff mypy pyright flake8 "
    "pylint eslint tsc tsgo biome prettier black shellcheck test tests check lint typecheck vet "
    "clippy fmt format py_compile playwright"
)
_EVERYDAY = names(
    "mkdir cp mv rm rmdir touch ln chmod chown kill pkill killall open code tee curl wget ssh tmux "
    "git npm pnpm yarn bun pip uv make cargo go apt apt-get brew new-item copy-item move-item "
    "remove-item start-process stop-process invoke-webrequest invoke-restmethod selfevod"
)
_PACKAGE_MANAGERS = names("pipx conda mamba poetry gem bundle composer dnf yum winget choco scoop")
_EVERYDAY_TOOLS = names("browser message send spawn agent task delegate question tts subagents")
_NOTABLE_ACTIONS = frozenset(
    ("git tag", "git cherry-pick", "npm publish", "pnpm publish", "cargo publish")
)
RUN_SCRIPTS = names("npm pnpm yarn bun")  # those of package.json
_SET_A_VERSION = names("npm pnpm yarn poetry uv hatch")
_SCRIPT_NAMES_EVERYONE_KNOWS = names("build dev start install clean all")
_ASKS_FOR_HELP = names("--help --version -version /?")
_REHEARSES = names("--dry-run --dryrun --dry-run=client --dry-run=server --simulate --noop -WhatIf")
_SIZES = names("free df du ls")  # whose `-h` is for "human-readable"
HOUSEKEEPING = names("chmod chown cp mv rm mkdir touch ln kill pkill git xattr")
_ONLY_WRITE = names("set-content add-content out-file apply_patch patch")
_INSTALLS = names("install add i ci reinstall upgrade sync")
# Programs that can stand in for one another although they share no option.
_SAME_JOB = (
    SEARCHERS | names("sls"),
    names("ls ll dir tree find fd fdfind get-childitem gci locate mdfind"),
    names("cat bat head tail less sed awk jq yq type get-content gc read"),
    names("netstat ss lsof get-nettcpconnection"),
    names("ps pgrep top htop tasklist get-process"),
    names("ip ifconfig ipconfig"),
    names("dig nslookup host getent"),
    tools.FETCHERS,
    names("ruff flake8 pylint pyflakes"),
    names("mypy pyright"),
    names("md5sum md5 sha1sum sha256sum shasum openssl get-filehash"),
)
_CONVERTERS = names("ffmpeg pandoc pdftotext magick tesseract libreoffice yt-dlp zip unzip sqlite3")
_COMMON = (_LOOKERS, _EVERYDAY, _PACKAGE_MANAGERS, _CONVERTERS, *_SAME_JOB)
_CHANGE_A_SETTING = names("--unset --unset-all --remove-section --edit -e")
_SHORT_DRY_RUN = Pattern(r"-[a-zA-Z]{0,9}n[a-zA-Z]{0,9}", flags=0)


def asks_for_help(command: Command) -> bool:
    """It shows what would happen, or how to call the program, and does nothing."""
    return (
        (not _ASKS_FOR_HELP.isdisjoint(command.args) and not _only_names_a_version(command.args))
        or command.args[:1] == ["help"]
        or (words := command.own_args) in (["-V"], ["-v"])
        or (words[len(command.action.split()) - 1 :] == ["-h"] and command.program not in _SIZES)
        or (command.program in ("bash", "sh", "zsh") and "-n" in command.args[:1])
        or (command.program == "node" and "--check" in command.args)
        or rehearses(command)
    )


def rehearses(command: Command) -> bool:
    return (
        not _REHEARSES.isdisjoint(command.args)
        or (command.is_one_of(("make", "git push", "git clean")) and "-n" in command.args)
        or (command.program == "rsync" and any(map(_SHORT_DRY_RUN.regex.fullmatch, command.args)))
        or (command.program == "ansible-playbook" and "--check" in command.args)
    )


def _only_names_a_version(args: list[str]) -> bool:
    """As `helm install --version 1.2` does."""
    if _ASKS_FOR_HELP.intersection(args) != {"--version"}:
        return False
    following = args[args.index("--version") + 1 :]
    return bool(following) and following[0][:1] != "-" and ">" not in following[0]


def do_the_same_job(one: str, other: str) -> bool:
    return any(one in job and other in job for job in _SAME_JOB)


def is_a_common_program(name: str) -> bool:
    return is_a_well_known_program(name) or any(name in known for known in _COMMON)


def changes_a_config(action: str) -> bool:
    """As `config set` and `config.patch` do."""
    words = words_of(action) if "config" in action else []
    return "config" in words and any(verb in words for verb in ("set", "patch", "apply"))


def installs(words: "tuple[str, ...] | list[str]") -> bool:
    return not _INSTALLS.isdisjoint(words[:3])


@functools.lru_cache(maxsize=256)
def of_command(command: Command) -> int:
    program = unversioned(command.program)
    action = command.action.split()[1:]
    if program in _RUNNERS and action[:1] in (["run"], ["exec"]) and len(action) > 1:
        inner = next((at for at, word in enumerate(command.args) if at and action[1] in word), -1)
        return of_command(Command(command.args[inner:]))
    if _writes_a_file(command):
        return EDIT
    if program in ("sleep", "wait", "watch", "start-sleep"):
        return WAIT
    if program in RUN_SCRIPTS and command.args == ["run"]:
        return LOOK  # it lists the scripts
    if program == "mount" and any(word[0] == "/" for word in command.args):
        return EVERYDAY
    if command.is_incidental or program in _LOOKERS or asks_for_help(command):
        return LOOK
    if program in _SET_A_VERSION and _sets_a_version(command.own_args):
        return NOTABLE
    if program == "git" and _only_lists(command):
        return LOOK
    has_packages = program in _EVERYDAY or program in _PACKAGE_MANAGERS or command.is_interpreter
    if has_packages and "install" in command.args[:2]:
        return EVERYDAY
    if program in _TESTERS or any(names_a_test(word) for word in (command.program, *action)):
        return TEST
    if program.partition("-")[0] in ("get", "measure", "select", "where", "format", "resolve"):
        return LOOK
    if not _LOOKING_VERBS.isdisjoint(action) and "plan" not in action:
        return LOOK
    if command.is_interpreter:  # a script with a name may be worth knowing; a throwaway is not
        throwaway = not action or any("/tmp/" in word for word in command.args[:2])
        return EVERYDAY if throwaway else NOTABLE
    named_script = action[-1:] if action[:1] == ["run"] or program == "make" else []
    if named_script and named_script[0] not in _SCRIPT_NAMES_EVERYONE_KNOWS:
        return NOTABLE
    return EVERYDAY if program in _EVERYDAY and command.action not in _NOTABLE_ACTIONS else NOTABLE


def of_tool(tool: str, args: "dict[str, object]") -> int:
    if tool in (tools.READ, tools.SKILL):
        return LOOK
    if tool == tools.EDIT:
        return EDIT
    return _of_action(f"{tool} {args.get('action') or ''}"[:200])


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.regex.findall(name[:200])]


@functools.lru_cache(maxsize=256)
def _of_action(name: str) -> int:
    words = set(words_of(name))
    if words & _MAKING_VERBS and not words & _EVERYDAY_TOOLS and "todo" not in words:
        return NOTABLE
    if words & _WAITING_VERBS:
        return WAIT
    if words & _LOOKING_VERBS:
        return LOOK
    return EVERYDAY if words & _EVERYDAY_TOOLS else NOTABLE


def _sets_a_version(args: list[str]) -> bool:
    return args[:1] == ["version"] and not {"-s", "--short", "--json"}.issuperset(args[1:])


def _only_lists(git: Command) -> bool:
    """Its subcommand changes things when it is given more, or other words."""
    verb = "".join(git.action.split()[1:2])
    args = git.own_args
    rest = args[args.index(verb) + 1 :] if verb in args else []
    if verb == "config":
        return sum(word[0] != "-" for word in rest) < 2 and not _CHANGE_A_SETTING.intersection(rest)
    return verb == "tag" and rest[:1] in ([], ["-l"], ["--list"])


def names_a_test(word: str) -> bool:
    parts = word.replace("_", ".").replace("-", ".").replace(":", ".").split(".")
    return not _TESTERS.isdisjoint(parts)


def _writes_a_file(command: Command) -> bool:
    if command.program in ("cat", "echo", "printf"):
        return bool(command.redirected_to)
    return command.program in _ONLY_WRITE or command.edits_in_place
