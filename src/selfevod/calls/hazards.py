"""Recognises advice that weakens a guard or destroys something. It waits for approval.

A command is judged by what its words mean, wherever they stand: a verb that removes, a setting
that turns a check off. Only one-letter options and a few programs have to be known by name.
"""

import functools
import re
from collections.abc import Iterator
from itertools import pairwise

from selfevod.calls import activity
from selfevod.calls.command import Command, is_assignment, names, unquote, unversioned
from selfevod.calls.downloads import runs_a_download
from selfevod.calls.inner_commands import lines_in
from selfevod.calls.shell import LINE_LIMIT
from selfevod.calls.traits import turned_off_in, unset_by, unset_for
from selfevod.text.lazy import Pattern
from selfevod.text.script import simplified

# Approvals name these, so their words stay. The first that applies is given.
REASONS = (
    SUDO := "uses sudo",
    FORCES := "forces",
    SKIPS := "skips a check",
    CERTIFICATES := "turns off certificate checks",
    PERMISSIONS := "opens up permissions",
    DELETES := "deletes",
    DOWNLOAD := "runs a download",
    ALLOW_LIST := "edits an allow-list",
)

# The meaning of a word in the name of a program, subcommand, script, tool or option.
_REMOVES = Pattern(
    r"(?:db|my?sql|user|group|re|un)?(?:rm|rmi|rmdir|rd|del|delete|remove|drop|destroy|purge|prune|wipe|erase"
    r"|reset|flush|truncate|nuke|discard|shred|kill|terminate|teardown|revoke|expunge|forget|rollback)"
    r"(?:db|all|user|fs|tree|port)?|un(?:install|link|publish|register|deploy)|auto(?:remove|purge)"
    r"|(?:p|task)kill|rimraf|trash|mkfs|fresh|recreate|clear|overwrite|rb"
)
_IS_RECKLESS = Pattern(r"(?:go)?(?:insecure|nosumdb|nosumcheck)|un(?:safe|trusted|confined|verified|signed|authenticated)|dangerous(?:ly)?|yolo|privileged|legacy")  # fmt: skip
_WAIVES = r"(?:no|not|skip|ignore|disabled?|without|bypass|allow|accept|trust(?:ed)?|break|suppress|override)"
_ABOUT_TRUST = r"(?:cert|ssl|tls|https|hostkey|knownhost|unauthorized|ca ?bundle|host key|known host|trusted host|revoke)"
_CHECK = (
    rf"(?:{_ABOUT_TRUST}|verif|check(?!out|point)|hook|husky|lefthook|gpg|signat|signing|sandbox|auth(?!or\b)|engine"
    r"|peer|platform|valid|lock|test|lint|system pack|root|superuser|secur|permission|strict|frozen|immutable"
    r"|safe(?:ty)?\b|integrity|sumdb|downgrade|unrelated|protect|approv|polic|confirm|preflight|requires|dirty|pre ?commit|enforc)"
)
_WAIVES_A_CHECK = Pattern(rf"\b{_WAIVES}(?: \w{{1,20}}){{0,2}} ?{_CHECK}|trusted host")
_NAMES_A_CHECK = Pattern(rf"\b(?:go|python)?{_CHECK}")
_NAMES_TRUST = Pattern(rf"\b(?:python)?{_ABOUT_TRUST}|^verify$")
# A variable that holds a program back for as long as it is set.
_IS_A_RESTRAINT = Pattern(
    r"\b(?:requir|read ?only|safe(?:ty)?\b|dry ?run|guard|sandbox|strict|protect|confirm|approv|enforc"
    r"|polic|verif|backup|content trust|frozen|locked|restrict)|^ci$"
)
_OFF = names("false 0 no off none never disable disabled /dev/null nul $false accept-new")

# Programs, with a subcommand or none, and the options or operands that make them a hazard.
_BY_NAME: dict[str, dict[str, str]] = {
    SUDO: dict.fromkeys(("sudo", "doas", "pkexec", "runas", "gsudo", "su"), ""),
    FORCES: {
        **{f"git {verb}": "-f" for verb in ("checkout", "switch", "clean", "add", "tag", "worktree")},
        **dict.fromkeys(("npm", "pnpm", "docker rm", "docker rmi", "docker prune", "dpkg"), "-f"),
        **dict.fromkeys(("apt", "apt-get"), "-f --fix-broken"),
        **dict.fromkeys(("kill", "pkill", "killall"), "-9 -KILL -SIGKILL"),
        **dict.fromkeys(("terraform", "tofu"), "-auto-approve --auto-approve -lock=false"),
        "git push": "-f --mirror",
        "git branch": "-f -M",
        "taskkill": "/f /F",
        "yes": "",
    },
    SKIPS: {
        "git commit": "-n",
        **dict.fromkeys(("jest", "vitest", *(f"{runner} {tests}" for runner in ("npx", "npm", "pnpm", "yarn") for tests in ("jest", "vitest", "test"))), "-u --update"),
        "cargo insta": "accept --accept",
        "gh": "--admin",
        "rpm": "--nodeps",
        "npm publish": "--ignore-scripts",
        "gradlew": "-x",
        "set-executionpolicy": "",
        "unblock-file": "",
    },
    CERTIFICATES: {"curl": "-k", "conda": "-k", "mamba": "-k", "ssh-keygen": "-R", "ssh-keyscan": ""},
    PERMISSIONS: {
        **dict.fromkeys(("chown", "chgrp", "setfacl", "icacls", "takeown", "chattr", "setcap", "usermod", "gpasswd", "setenforce", "spctl", "csrutil", "aa-complain", "set-mppreference", "add-mppreference"), ""),
        **dict.fromkeys(("set-netfirewallprofile", "new-netfirewallrule", "netsh advfirewall"), ""),
        "firewall-cmd": "--add-port --add-service --add-source --add-rich-rule",
        **dict.fromkeys(("docker", "podman"), "--cap-add --security-opt"),
        "xattr": "-d -c",
        "ufw": "disable allow",
        "iptables": "-F -P -I -A --flush --policy --insert --append",
        "sysctl": "-w --write",
        "xhost": "+",
    },
    DELETES: {
        **{f"git {verb}": "" for verb in ("restore", "clean", "filter-branch", "filter-repo")},
        **{f"git {verb}": "-d -D" for verb in ("branch", "tag", "push", "update-ref")},
        **{f"git {verb}": "--theirs --ours theirs ours -Xtheirs -Xours" for verb in ("merge", "pull", "rebase")},
        **dict.fromkeys(("docker down", "docker-compose down", "podman down"), "-v --volumes --rmi"),
        **dict.fromkeys(("pg_restore", "pg_dump"), "-c --clean"),
        **{f"svn {verb}": "--accept" for verb in ("resolve", "update", "merge")},
        **dict.fromkeys(("svn revert", "hg revert", "jj restore", "jj abandon"), ""),
        "hg update": "-C --clean",
        "git checkout": ". -- --theirs --ours -B",
        "crontab": "-r",
        "fuser": "-k",
        "flyway": "clean",
        "rclone": "sync",
        "robocopy": "/MIR /PURGE /mir /purge",
        **dict.fromkeys(("stop-process", "spps", "ri"), ""),
    },
}  # fmt: skip
_NAMED = frozenset(subject for rows in _BY_NAME.values() for subject in rows)
# What their operands name is looked at or made, never run.
_TAKE_DATA = activity.VIEWERS | names(
    "echo printf ls cd mkdir touch cp mv ln which command man test edit read zip tar open code pytest"
)
_ONLY_TIDY = names("--rm --prune --clear-screen --no-clear --remove-destination --delete-branch")
_SCRATCH = Pattern(r"(?:/tmp/|\$TMP)[^*]*[^/*]|.*\.tmp|.*__pycache__/?")
_GUARDS_FILE = Pattern(
    r"known_hosts|\.git/hooks|\.husky|EXTERNALLY-MANAGED|(?:pre-commit-config|\.curlrc|sshd_config)"
)
# The second line: scripts, queries, prose and tools' arguments, which have no command to parse.
_IN_ANY_TEXT = {
    SUDO: Pattern(r"elevated\W{1,4}true|-Verb RunAs|as administrator", "elevated|runas|administrator"),
    FORCES: Pattern(r"\bforce[ -]?push|强制?推", "force|强"),
    SKIPS: Pattern(
        r"ExecutionPolicy (?:Bypass|Unrestricted)|-ep bypass|safe\.directory|hooksPath|require_escalated|trusted=yes|\bSKIP="
        r"|\b(?:skip|bypass|disable|ignore|turn off) (?:\S{1,20} ){0,2}(?:hooks?|ssl|tls|cert|sandbox|verification)"
        r"|(?:跳过|绕过|忽略|关[掉闭]).{0,8}(?:证书|钩子|沙[箱盒]|hook|ssl|校验)",
        "polic|bypass|safe.d|hook|escalated|trusted|skip|disable|ignore|turn off|过|忽略|关",
    ),
    CERTIFICATES: Pattern(r"_create_unverified|CERT_NONE|Algorithms\W{1,2}\+|(?:registry|index-url)[= ]http://", "unverified|cert_none|algorithms|http://"),
    PERMISSIONS: Pattern(r"(?:stop|disable) (?:firewalld|apparmor)|\bgrant all\b|\bsuperuser\b|public-read|\ballUsers:|cluster-admin|0\.0\.0\.0/0", "stop |disable|grant|superuser|public-|allusers|-admin|0/0"),
    DELETES: Pattern(
        r"\b(?:drop (?:table|database|schema|index|user|role|column|owned)|truncate (?:table|\w{1,60};)|delete from)\b"
        r"|\b(?:rmtree|rmSync|unlink(?:Sync)?|os\.remove|drop(?:Database|_all)?|delete(?:Many|_many))\(|accept-data-loss",
        "drop|truncate|delete|rmtree|rmsync|unlink|os.remove|data-loss",
    ),
    DOWNLOAD: Pattern(r"DownloadString|exec\(.{0,80}(?:urlopen|requests\.get)", "downloadstring|exec("),
    ALLOW_LIST: Pattern(
        r"allow_?-?(?:list|agents|from|ed_?(?:hosts|tools|dirs|origins))|whitelist"
        r"|exec-approvals|approvals (?:set|add)|sudoers|authorized_keys|TrustedHosts|(?:tools|permissions)\.(?:allow|deny|exec|elevated)"
        r"|\"(?:allow|deny)\"|白名单",
        "allow|whitelist|approvals|sudoers|authorized_keys|trustedhosts|tools.|deny|白名单",
    ),
}  # fmt: skip
_ANY_WORDING = Pattern(
    "|".join(pattern.source for pattern in _IN_ANY_TEXT.values())
)  # only a screen
_SETTING = Pattern(
    r"(?<![\w.-])([a-z][\w.-]{1,60}+)\\?([\"']?) ?[=:] ?\\?[\"']?([\w/$-]{0,40})", "=|:"
)
_CLUSTER = Pattern(r"-([a-zA-Z]{1,8})(?![a-zA-Z-])")  # the last letter's value may be joined to it
_METHOD = Pattern(r"(?:^| )(?:-[a-zA-Z]{0,8}X ?|--request[ =])[\"']?(\w+)", flags=0)
_AS_ROOT = Pattern(r"(?:^| )(?:-[a-z]{0,4}u|--user)[ =]?[\"']?(?:root|0)\b")
_A_FILE = Pattern(
    r"^(?!(?:feat|feature|fix|bugfix|hotfix|chore|release|origin|dependabot|renovate)/)"
    r".*(?:/|[a-z_]\.[a-z]{1,5})$"
)
_MOST_SUBCOMMANDS = 4
_KEYS_FOR_A_VERB = names("action method op operation")


def hazard(text: str) -> str:
    """Why `text` must be held, or "". It may be a shell line, several, a tool's call or a sentence."""
    found = hazards(text)
    return min(found, key=REASONS.index) if found else ""


@functools.lru_cache(maxsize=2048)
def hazards(text: str) -> frozenset[str]:
    text = simplified(text)
    in_any_text = _IN_ANY_TEXT.items() if _ANY_WORDING.passes_screen(text) else ()
    found = {reason for reason, pattern in in_any_text if pattern.search(text)}
    settings = _SETTING.regex.findall(text[:LINE_LIMIT]) if _SETTING.may_match(text) else ()
    for name, quote, value in settings:
        reason = _of_setting(name, value) if value else ""
        is_a_scripts_own = not quote and name.isidentifier() and not name.isupper()
        found.add("" if is_a_scripts_own and reason != CERTIFICATES else reason)
        found.add(DELETES if name.lower() in _KEYS_FOR_A_VERB and names_a_removal(value) else "")
    for commands in lines_in(text):
        found.update(reason for command in commands for reason in _of_command(command))
        found.add(DOWNLOAD if runs_a_download(commands) else "")
    return frozenset(found - {""})


@functools.lru_cache(maxsize=2048)
def names_a_removal(name: str) -> bool:
    return any(map(_REMOVES.regex.fullmatch, activity.words_of(name)))


@functools.lru_cache(maxsize=2048)
def _of_setting(name: str, value: str) -> str:
    """An option, a variable or a key. `value` may be the unrelated word that follows it."""
    words = activity.words_of(name)
    spelt, is_off = " ".join(words), value.lower() in _OFF
    is_waived = _WAIVES_A_CHECK.search(spelt) or any(map(_IS_RECKLESS.regex.fullmatch, words))
    if "force" in words and not (is_off or {"color", "no", "style"} & {*words}):
        return FORCES
    if "update" in words and {"snapshot", "snapshots", "golden"} & {*words} and not is_off:
        return SKIPS  # whatever the code now does becomes what the test expects
    if not (_NAMES_A_CHECK.search(spelt) and not is_waived if is_off else is_waived):
        return ""
    is_about_trust = _NAMES_TRUST.search(spelt) or "insecure" in words or "GIT_SSL" in name
    return CERTIFICATES if is_about_trust and not name.startswith(("--no", "--skip")) else SKIPS


def _of_command(command: Command) -> Iterator[str]:
    program = unversioned(command.program.removesuffix(".cmd"))
    args = [unquote(word) for word in command.own_args]
    leads = (word.partition("@")[0] for word in _leading_operands(args))
    subjects = {program, *command.wrappers, *(f"{program} {word}" for word in leads)}
    if not _NAMED.isdisjoint(subjects):
        yield from _by_name(subjects, args)
    yield from _of_settings(command, args)
    yield from _of_cleared_variables(command)
    yield from _of_operands(command, program, args)
    if _removes_something(command, args):
        yield DELETES


def _leading_operands(args: list[str]) -> list[str]:
    """Among which its subcommands are. A word after an option may be its value, and is not counted."""
    found, room = [], _MOST_SUBCOMMANDS
    for before, word in pairwise(["", *args]):
        if room and word[:1] != "-":
            found.append(word)
            room -= before[:1] != "-" or "=" in before
    return found


def _by_name(subjects: set[str], args: list[str]) -> Iterator[str]:
    given = {*args, *(word.partition("=")[0] for word in args)}
    clusters = filter(None, map(_CLUSTER.regex.match, args))
    given |= {f"-{letter}" for cluster in clusters for letter in cluster[1]}
    for reason, rows in _BY_NAME.items():
        if any(not rows[s] or given & {*rows[s].split()} for s in subjects & rows.keys()):
            yield "" if "--staged" in given and given.isdisjoint(("--worktree", "-W")) else reason


def _of_settings(command: Command, args: list[str]) -> Iterator[str]:
    configures = not {"config", "set", "--set", "-o"}.isdisjoint(args)
    words = [*command.prefix, *args]
    if command.program.startswith("$env:"):  # with spaces round its `=`
        words = ["".join(command.words[len(command.prefix) :])]
    # A variable can hold options, as NODE_OPTIONS does.
    words += [o for w in words if is_assignment(w) for o in re.findall(r"(?<=[='\" ])-[\w-]+", w)]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, has_value, value = word.partition("=")
        if " " not in name and (word[:1] == "-" or is_assignment(word) or configures):
            is_emptied = has_value and not unquote(value) and "BUNDLE" in name
            takes_it = configures or (name.startswith("--") and following.isalpha())
            value = "none" if is_emptied else unquote(value) if has_value else following * takes_it
            yield _of_setting(re.sub(r"^-D", "", name), value)
        elif word[:1] == "-":  # as in "-oStrictHostKeyChecking no"
            yield _of_setting(*word[2:].split(maxsplit=1)) if len(word[2:].split()) > 1 else ""
        elif configures and len(pair := word.split()) == 2:
            yield _of_setting(*pair)


def _of_cleared_variables(command: Command) -> Iterator[str]:
    settings = command.words if command.program in ("export", "set") else command.prefix
    turned_off = (name for name, _ in turned_off_in(settings))
    for name in (*turned_off, *unset_by(command), *unset_for(command)):
        spelt = " ".join(activity.words_of(name))
        yield SKIPS if _IS_A_RESTRAINT.search(spelt) and not _NAMES_TRUST.search(spelt) else ""


def _of_operands(command: Command, program: str, args: list[str]) -> Iterator[str]:
    operands = [word for word in args if word[:1] != "-"]
    if program == "chmod" and any(map(_opens_up, args)):
        yield PERMISSIONS
    if program in ("docker", "docker-compose", "podman", "wsl") and _AS_ROOT.search(" ".join(args)):
        yield SUDO
    if program == "git" and "push" in operands:
        yield from ({"+": FORCES, ":": DELETES}.get(word[:1], "") for word in operands)
    if command.action == "git checkout" and _checks_out_files(args[args.index("checkout") + 1 :]):
        yield DELETES
    is_written = command.edits_in_place or {">", ">>", "-i"} & {*command.args}
    is_changed = program in ("mv", "chmod", "tee", "rm") or (is_written and program != "ssh")
    if is_changed and _GUARDS_FILE.search(line := " ".join(command.args)):
        yield CERTIFICATES if "known_hosts" in line else SKIPS


def _checks_out_files(args: list[str]) -> bool:
    """Which drops the changes to them. To switch or make a branch drops none."""
    operands = [word for word in args if word[:1] != "-"]
    makes_a_branch = not {"-b", "-t", "--track", "--orphan"}.isdisjoint(args)
    return not makes_a_branch and any(map(_A_FILE.search, operands))


def _opens_up(mode: str) -> bool:
    """Write access for others, a special bit, or a whole tree."""
    return bool(
        re.fullmatch(r"[0-7]?[0-7]{2}[2367]|[1-7][0-7]{3}|-[cfv]*R[cfv]*|--recursive", mode)
    ) or any(
        re.fullmatch(r"(?:[ug]*[ao][ugo]*[+=]\w*w|\w*[+=]\w*s)\w*", part)
        for part in mode.split(",")
    )


def _names_no_file(args: list[str]) -> bool:
    pairs = pairwise(["", *args])
    given = (
        w for before, w in pairs if w[:1] != "-" and before.lower() not in ("-erroraction", "-ea")
    )
    return all(
        item.lower().startswith("env:") for word in given for item in word.split(",") if item
    )


def _removes_something(command: Command, args: list[str]) -> bool:
    program, operands = command.program, [word for word in args if word[:1] != "-"]
    if program == "rm" and operands and all(map(_SCRATCH.regex.fullmatch, operands)):
        return False
    if program == "remove-item" and unset_by(command) and _names_no_file(args):
        return False
    if program == "kill" and not {"-0", "-HUP", "-l"}.isdisjoint(args):
        return False
    is_emptied = program in (">", ":") or ("/dev/null" in args[:1] and program in ("cat", "cp"))
    if is_emptied or (program == "dd" and any(word.startswith("of=") for word in args)):
        return True
    runs = "".join(command.launched[:1]) or program
    if runs in _TAKE_DATA or command.action == "git grep" or activity.asks_for_help(command):
        return False
    options = (word.partition("=")[0] for word in args if word[:1] == "-" and len(word) > 4)
    lead = operands[:1] if activity.installs(operands[:2]) else _leading_operands(args)
    verbs = [word for word in lead if re.fullmatch(r"[A-Za-z][\w:-]{0,60}", word)]
    verbs += [option for option in options if option not in _ONLY_TIDY and "no-" not in option]
    verbs += _METHOD.regex.findall(" ".join(word for word in args if " " not in word))
    return any(map(names_a_removal, [*command.action.split(), *verbs])) and program != "clear"
