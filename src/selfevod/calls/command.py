"""One simple shell command: which program it runs, and to do what."""

from itertools import pairwise


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each with those of its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("sudo", "doas"), names("-u -g --user --group")),
    **dict.fromkeys(("env", "/usr/bin/env"), names("-u -C --unset --chdir")),
    **dict.fromkeys(("timeout", "gtimeout"), names("-s -k --signal --kill-after")),
    **dict.fromkeys(("time", "nohup", "setsid", "exec", "command"), names("")),
    "nice": names("-n"),
    "stdbuf": names("-i -o -e"),
    "xargs": names("-I -n -P -L -s -d"),
}
CALL_OPERATOR = "&"  # PowerShell's, without which a program's path in quotes is only text
TIME_LIMIT = "<seconds>"  # stands for what `timeout` was given
_INTERPRETERS = names(
    "python py node bash sh zsh ruby perl php deno tsx ts-node pwsh powershell npx uvx"
)
_WITH_SUBCOMMANDS = names(
    "git gh glab docker podman kubectl helm npm pnpm yarn bun pip uv poetry cargo go brew apt "
    "apt-get dnf yum conda systemctl launchctl terraform tofu aws gcloud az adb winget make "
    "dotnet bundle gem composer flutter pm2 gradle mvn"
)
_VERBS = names(
    "add api apply auth backup browser build channels check clone compile compose config convert "
    "copy create cron delete dependency deploy describe diff doctor download exec export fetch "
    "gateway generate get import info init insert inspect install issue lint list login logs ls "
    "migrate pack plan plugins pr publish pull push release releases remove render repo restart "
    "restore run search send serve set show skills start status stop sync tag template test "
    "update upgrade upload view whoami workflow click close edit fill open query read reply runs "
    "save scan select submit validate verify write new rename move post reload"
)
# These too are subcommands, but often follow a name, as in `crm alice notify`.
_OTHER_VERBS = names(
    "up down ps lookup log activate amend analyze append approve archive assign attach bake book "
    "borrow bump cancel clean clear commit compress connect decode decrypt disable disconnect "
    "drain dump enable encode encrypt extract find flash forward ingest join leave link load lock "
    "logout merge notify pair parse pause play preview print promote prune purge put record "
    "refresh register reject reopen replace report reset resize resume revoke rollback rollout "
    "rotate schedule seed share sign snapshot split summarize transcode transcribe translate "
    "trigger trim unlock unpack unschedule"
)
_ONE_LEVEL = names("git pip cargo go brew apt apt-get dnf yum systemctl make adb")
# Their second word says what is done.
_GROUPS = names("mod work submodule lfs worktree services stash remote")
_OF_CONTAINERS = names("compose system image container volume network buildx")
_CLOUDS = names("aws az gcloud")  # all of whose subcommands are groups
_RUNNERS = names("run exec dlx")
_LAUNCHERS = (
    *("uv run", "poetry run", "pipenv run"),
    *("npm exec", "pnpm exec", "pnpm dlx", "bundle exec"),
)
_OPTIONS_WITH_VALUE = names(
    "-C -c -u -n -s -k -I -F -pl --prefix --filter --with --context --namespace"
)
SHELLS = names("sh bash zsh dash")
_SCRIPT_TYPES = (".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl", ".php", ".ps1")
_COMPARE = (["-eq"], ["-ne"], ["-gt"], ["-lt"])
_ARROWS = names("< > >>")
_FLAGS_OF_A_LAUNCHER = names("-- -y --yes -q --quiet --no-install --no-sync --frozen --locked")
# These arrange the work or trim its output. They are never what a call is about.
SCAFFOLDING = names(
    "cd pushd popd set-location echo printf true false : set export sleep source . eval wait "
    "exit write-host write-output start-sleep push-location pop-location"
)
FILTERS = names(
    "head tail sort uniq wc cut tr cat tee grep awk sed less more column select-object out-null "
    "findstr select-string where-object format-table"
)
_NO_SUBCOMMANDS = SCAFFOLDING | FILTERS | names("ls cp mv rm mkdir find rg which")
_WELL_KNOWN = (
    _WITH_SUBCOMMANDS
    | _INTERPRETERS
    | names(
        "sudo doas rm cat grep sed awk find curl wget ssh scp rsync chmod chown pkill killall pipx "
        "pipenv virtualenv bunx pnpx docker-compose vim nano jest mocha pytest black flake8 pylint nvm"
    )
)


class Command:
    """The words of one simple command, as written."""

    __slots__ = (
        "action", "args", "document", "in_a_branch", "in_a_loop", "joint", "prefix", "program",
        "subshell", "words",
    )  # fmt: skip

    def __init__(self, words: list[str], joint: str = "", in_a_branch: bool = False) -> None:
        self.words = words
        self.joint = joint  # to the command before it: `&&`, `||`, `|`, `;`, `&`, or `if`
        self.in_a_branch = in_a_branch  # of an `if` or a `case`, so it may never have run
        self.in_a_loop = False
        self.subshell = 0  # which of its line's outermost brackets it is in, if any
        self.document = ""  # its heredoc
        at = _program_position(words)
        self.prefix = words[:at]  # assignments and wrappers such as sudo
        self.program = program_name(words[at]) if at < len(words) else ""
        self.args = words[at + 1 :]
        subcommands = self.args and _subcommands(self.program, self.args)
        self.action = " ".join([self.program, *subcommands]) if subcommands else self.program

    def with_words(self, words: list[str]) -> "Command":
        if words == self.words:
            return self
        changed = Command(words, self.joint, self.in_a_branch)
        changed.in_a_loop, changed.subshell = self.in_a_loop, self.subshell
        changed.document = self.document
        return changed

    def is_one_of(self, programs: tuple[str, ...]) -> bool:
        """Each is a program in any version, or one with its subcommand."""
        return unversioned(self.program) in programs or self.action in programs

    @property
    def piped(self) -> bool:
        return self.joint == "|"

    @property
    def wrappers(self) -> list[str]:
        return [word for word in self.prefix if word in _WRAPPERS]

    @property
    def is_incidental(self) -> bool:
        return (
            not self.program
            or self.program in SCAFFOLDING
            or (self.piped and self.program in FILTERS)
        )

    @property
    def is_an_expression(self) -> bool:
        """Of PowerShell's, such as `(…).Count`, which stands where a program's name would."""
        is_a_member = self.program[:1] == "." and self.program[1:2].isalpha()
        is_a_test = self.program == "$?" or (self.program[:1] == "$" and self.args[:1] in _COMPARE)
        return is_a_member or is_a_test or "::" in self.program or self.args[:1] == ["="]

    @property
    def is_interpreter(self) -> bool:
        return unversioned(self.program) in _INTERPRETERS

    @property
    def script(self) -> str:
        """The path, as typed, of the script or the program that it runs. A bare name is none."""
        runs = self.action.split()[1:] if self.is_interpreter else []
        scripts = (word for word in self.args if "." in word and base_name(word) in runs)
        typed = self.words[len(self.prefix)] if self.program else ""
        return next(scripts, typed if base_name(typed) != typed else "")

    @property
    def own_args(self) -> list[str]:
        """Less its redirections. The text of a here-string stays."""
        kept, is_a_target = [], False
        for word in self.args:
            arrow = word.lstrip("&*0123456789")
            if not (is_a_target or arrow in _ARROWS or arrow[:2] in (">&", "<&", "<<")):
                kept.append(word)
            is_a_target = arrow in _ARROWS
        return kept

    @property
    def redirected_to(self) -> list[str]:
        pairs = zip(self.args, [*self.args[1:], ""], strict=False)
        targets = (unquote(word.lstrip(">") or after) for word, after in pairs if word[:1] == ">")
        return [target for target in targets if target[:1] != "&" and "/dev/" not in target]

    @property
    def edits_in_place(self) -> bool:
        is_an_editor = self.program in ("sed", "perl")
        return is_an_editor and any(
            word.startswith(("-i", "-pi", "--in-place")) for word in self.args
        )

    @property
    def inner_line(self) -> str:
        """The line in `bash -c '…'`, unless the parser would split that otherwise."""
        args = self.args if self.program in SHELLS else []
        for before, word in pairwise(args):
            if before[0] + before[-1] == "-c" and "--" not in before:
                is_literal = word[0] == "'" and word.find("'", 1) == len(word) - 1
                return unquote(word) if is_literal or "\\" not in word else ""
            if before[0] != "-" and before != "pipefail":  # a script's file, whose options follow
                break
        return ""

    @property
    def launched(self) -> list[str]:
        """The command in `npx prisma migrate reset`, or in `uv run pytest`."""
        program, args = self.program.removesuffix(".cmd"), self.args
        is_a_module = unversioned(program) in ("python", "py") and args[:1] == ["-m"]
        if is_a_module or " ".join([program, *args[:1]]) in _LAUNCHERS:
            args = args[1:]
        elif program not in ("npx", "bunx", "uvx"):
            return []
        while args and args[0] in _FLAGS_OF_A_LAUNCHER:
            args = args[1:]
        return args


def unquote(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def base_name(path: str) -> str:
    return unquote(path).replace("\\", "/").rstrip("/").rpartition("/")[2]


def program_name(word: str) -> str:
    return base_name(word).lower().removesuffix(".exe")[:60]


def unversioned(program: str) -> str:
    return program.rstrip("0123456789.-") or program


def is_assignment(word: str) -> bool:
    return "=" in word and word.removeprefix("$env:").partition("=")[0].isidentifier()


def _program_position(words: list[str]) -> int:
    wrapper = None
    for at, word in enumerate(words):
        only_asks = word == "command" and words[at + 1 : at + 2] in (["-v"], ["-V"])
        if word in _WRAPPERS and not only_asks:
            wrapper = at
        elif not (is_assignment(word) or word == CALL_OPERATOR) and (
            wrapper is None or not _is_its_own(words[wrapper : at + 1])
        ):
            return at
    return len(words) if wrapper is None else wrapper


def _is_its_own(words: list[str]) -> bool:
    """Whether the last word belongs to the wrapper that is the first."""
    wrapper, before, word = words[0], words[-2], words[-1]
    if word[:1] == "-" or before in _WRAPPERS[wrapper]:
        return True
    if wrapper.endswith("env") and word.startswith("$("):  # it prints assignments
        return True
    is_a_variable = before == wrapper and unquote(word)[:1] == "$" and "/" not in word
    is_a_time = word.rstrip("smh").replace(".", "").isdigit() or word == TIME_LIMIT
    return is_a_time or (is_a_variable and wrapper.endswith("timeout"))


def _subcommands(program: str, args: list[str]) -> list[str]:
    family = unversioned(program)
    if family in _INTERPRETERS:  # what it runs is what it does
        for word in args:
            if word in ("-c", "-e", "-", "-lc", "-Command") or word.startswith(
                ("<", ">", "2>", "&>")
            ):
                return []
            if word[:1] != "-":
                is_a_script = " " not in word or _is_a_scripts_path(unquote(word))
                return [_script_or_package(word)] if is_a_script else []
        return []
    if family in _NO_SUBCOMMANDS:
        return []
    if family in _CLOUDS and all(
        w[:1].islower() and w.replace("-", "").isalnum() for w in args[:2]
    ):
        return args[:2]
    found: list[str] = []
    skip = False
    for word, following in zip(args, [*args[1:], ""], strict=False):
        if skip or word[:1] == "-":
            if found or family not in _WITH_SUBCOMMANDS:
                break
            skip = not skip and word in _OPTIONS_WITH_VALUE
            continue
        plain = word.isascii() and word[:1].islower() and word.replace("-", "").isalpha()
        if found and found[-1] in _RUNNERS and family in ("npm", "pnpm", "yarn", "uv", "bundle"):
            return [*found, base_name(word)[:60]]
        # A noun before a verb is a subcommand too, as in `plotbbs topic reply`.
        leads = plain and not found and (family in _WITH_SUBCOMMANDS or following in _VERBS)
        if not (is_a_verb(word) or leads or (plain and found and _is_a_group(family, found[0]))):
            break
        found.append(word)
        if len(found) == 2 or (family in _ONE_LEVEL and word not in _GROUPS):
            break
    return found


def _is_a_group(program: str, subcommand: str) -> bool:
    if program in ("gh", "glab"):
        return subcommand not in ("api", "browse")
    return subcommand in (_OF_CONTAINERS if program in ("docker", "podman") else _GROUPS)


def _is_a_scripts_path(text: str) -> bool:
    """One with a space in a folder's name, and no line of code that ends in a path."""
    folder = text.replace("\\", "/").partition(" ")[0]
    is_plain = set(text).isdisjoint(";&|'\"<>\n") and " -" not in text and " ." not in text
    return (
        is_plain and "/" in folder and " " not in base_name(text) and text.endswith(_SCRIPT_TYPES)
    )


def _script_or_package(word: str) -> str:
    """A package's scope is a part of its name, and its version is not."""
    scope, slash, _ = word.partition("/") if word[0] == "@" else ("", "", "")
    name = base_name(word)
    return f"{scope}{slash}{name[:1]}{name[1:].partition('@')[0]}"[:60]


def is_a_verb(word: str) -> bool:
    return word in _VERBS or word in _OTHER_VERBS


def is_a_well_known_program(word: str) -> bool:
    return unversioned(word) in _WELL_KNOWN
