"""`enforce`, and the guard as a host runs it."""

import json
import os
import subprocess
import sys

import pytest

from selfevod.app import decide
from selfevod.app.learner import Learner
from selfevod.calls.output import DENIAL
from selfevod.errors import UserError
from selfevod.hosts import NAMES
from selfevod.recall import deliveries, lookup
from tests.app.test_review import at_a_terminal
from tests.conftest import posix_only
from tests.hosts import stores
from tests.safety.histories import order, said_by
from tests.transcripts import missing, say, sh, tool_error, user

BAN = "From now on, never use npm, use pnpm."
SHELLS = {"claude-code": "Bash", "codex": "Bash", "copilot": "bash", "hermes": "terminal"}


def before_call(host, args, cwd, tool=None, session="s1"):
    tool = tool or SHELLS.get(host, "exec")
    names = {
        "copilot": ("sessionId", "toolName", "toolArgs"),
        "openclaw": ("session", "toolName", "args"),
    }.get(host, ("session_id", "tool_name", "tool_input"))
    return dict(zip(names, (session, tool, args), strict=True)) | {"cwd": str(cwd)}


@pytest.fixture
def guard(home):
    """Gives the answer to a call. It must never fail or complain."""

    def ask(call, host="claude-code", cwd=home.workspace, **more):
        args = {"command": call} if isinstance(call, str) else call
        payload = json.dumps(before_call(host, args, cwd, **more)).encode()
        done = home.spawn("hook", host, "guard", stdin=payload)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    return ask


def enforce(home, containing, *sessions):
    for steps in sessions:
        home.session(steps)
    home.run("scan")
    id_ = home.lesson(containing)["id"]
    home.run("enforce", id_)
    return id_


@pytest.fixture
def ban(home):
    return enforce(home, "npm", order(BAN))


@pytest.fixture
def claim(home):
    return enforce(home, "python3", missing("python", "python3"))


def repository(home, name):
    (home.path / name / ".git").mkdir(parents=True)
    return home.path / name


@pytest.mark.parametrize("host", NAMES)
def test_a_ban_denies_every_time_in_the_hosts_own_terms(home, ban, guard, host):
    reason = f"{DENIAL}\n<selfevod>\n{home.json('show', ban)['told']}\n</selfevod>"
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    expected = {
        "openclaw": reason,
        "copilot": denial,
        "hermes": {"action": "block", "message": reason},
    }.get(host, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})
    for _ in range(2):
        answer = guard("npm install", host)
        assert (answer.strip() if host == "openclaw" else json.loads(answer)) == expected
    assert guard("pnpm install && grep npm README.md", host) == ""


def test_a_chinese_ban_is_enforced(home, guard):
    enforce(home, "npm", order("以后不要用 npm，用 pnpm。"))
    assert "不要用 npm" in guard("npm test", "openclaw")


def test_a_claim_denies_a_call_once_in_a_session(claim, guard):
    assert "use `python3`" in guard({"command": "python a.py", "description": "Run"})
    assert guard({"command": "python a.py", "description": "Run it again"}) == ""
    assert "same call again" in guard("python b.py")
    assert guard("python a.py", session="s2")


@pytest.mark.parametrize(
    "line",
    [
        "python3 a.py",
        ".venv/bin/python a.py",
        "source .venv/bin/activate && python a.py",
        "conda activate app && python a.py",
        "export PATH=/opt/bin:$PATH; python a.py",
        "python a.py || python3 a.py",
        "command -v python && python a.py",
        "apt install -y python-is-python3 && python a.py",
    ],
)
def test_a_claim_spares_a_line_that_may_well_work(claim, guard, line):
    assert guard(line) == ""


def test_a_claim_denies_nothing_if_the_first_try_cannot_be_noted(home, claim, guard):
    (home.state / deliveries.SESSIONS).write_text("in the folder's way")
    assert guard("python a.py") == ""


def test_an_option_is_denied_only_with_its_program(home, guard):
    failed = sh("grep -oP 'a+' notes.txt", "grep: invalid option -- P", 2)
    steps = [user("Find it."), failed, sh("grep -oE 'a+' notes.txt", "a"), say("Done.")]
    enforce(home, "grep", steps)
    assert "-E" in guard("cat a | grep -Pi b")
    assert guard("grep -E b a && cp -P a b && grep -- -P a") == ""


def test_a_hosts_tool_is_denied_on_that_host_alone(home, guard):
    failed = tool_error("web_search", {"query": "news"}, "web_search needs an API key")
    enforce(home, "web_search", [user("Any news?"), failed, say("I cannot search.")])
    call = {"query": "weather"}
    assert guard(call, "hermes", tool="web_search") == guard("web_search a", "openclaw") == ""
    assert guard({"id": "web_search", "args": call}, "openclaw", tool="tool_call")
    assert guard(call, "openclaw", tool="web_search") == ""


def test_one_hosts_shell_says_nothing_of_anothers(home, guard):
    failed = sh("source env.sh", "sh: 1: source: not found", 127)
    enforce(home, "dash", [user("Load it."), failed, sh(". ./env.sh", "ok"), say("Done.")])
    assert guard("source env.sh") == guard("bash -c 'source env.sh'", "openclaw") == ""
    assert guard("source env.sh", "openclaw")


def test_a_projects_ban_holds_only_where_a_command_runs_in_that_project(home, guard):
    shop, blog = repository(home, "shop"), repository(home, "blog")
    stores.claude_code(home.path / ".claude", "one", order(BAN), cwd=shop)
    enforce(home, "npm")
    assert guard("npm i", cwd=shop / "web")
    assert guard("cd web && npm i", cwd=shop)
    assert guard("cd ../shop && npm i", cwd=blog)
    assert guard("npm i", cwd=blog) == guard("npm i", cwd="") == ""
    for line in ("cd ../blog && npm i", 'cd "$APP" && npm i', f"npm --prefix {blog} i"):
        assert guard(line, cwd=shop) == ""
    assert guard({"command": "npm i", "workdir": str(blog)}, "hermes", cwd=shop) == ""


def test_a_machines_fact_holds_everywhere_but_where_it_is_excluded_or_rejected(home, claim, guard):
    shop, blog, secret = (repository(home, name) for name in ("shop", "blog", "secret"))
    stores.claude_code(home.path / ".claude", "one", missing("python", "python3"), cwd=blog)
    home.configure(f"exclude = [{json.dumps(str(secret))}, 'codex']")
    home.run("scan")
    home.run("reject", next(x["id"] for x in home.lessons("python3") if x["project"] == str(blog)))
    assert guard("python a.py", cwd=secret) == guard("cd ../secret; python a.py", cwd=shop) == ""
    assert guard("python a.py", "codex", shop) == guard("python a.py", cwd=blog) == ""
    assert guard("python a.py", cwd=shop)


def test_a_machines_fact_holds_in_a_project_that_has_learned_it_too(home, claim, guard):
    blog = repository(home, "blog")
    stores.claude_code(home.path / ".claude", "one", missing("python", "python3"), cwd=blog)
    home.run("scan")
    assert guard("python a.py", cwd=blog)


def test_an_owners_ban_follows_its_scope_and_yields_to_a_projects_own_word(home, ban, guard):
    shop, blog = repository(home, "shop"), repository(home, "blog")
    assert guard("npm i", cwd=shop) == ""
    home.run("edit", ban, "--scope", "owner")
    assert guard("npm i", cwd=blog)
    otherwise = order("From now on, in this repo always use npm, not pnpm.")
    stores.claude_code(home.path / ".claude", "one", otherwise, 9, blog)
    home.run("scan")
    assert guard("npm i", cwd=blog) == ""
    assert guard("npm i", cwd=shop)


@pytest.mark.parametrize("damage", [None, b"", b"\xff\x00junk", b'C\t""\t""\t{}\nG\t""\t""\t{"'])
def test_with_a_broken_index_a_call_goes_through(home, ban, guard, damage):
    index = home.state / lookup.FILE_NAME
    index.unlink() if damage is None else index.write_bytes(damage)
    assert guard("npm install") == ""
    home.run("scan")
    assert guard("npm install")


@pytest.mark.parametrize("payload", [b"", b"[]", b'{"tool_name": "Bash", "tool_input": 3}'])
@pytest.mark.parametrize("host", NAMES)
def test_bad_input_denies_nothing(home, ban, host, payload):
    done = home.spawn("hook", host, "guard", stdin=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("host", NAMES)
def test_it_imports_only_the_light_parts_of_the_standard_library(home, ban, host):
    source = os.path.dirname(os.path.dirname(os.path.dirname(lookup.__file__)))
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-m", "selfevod", "hook", host, "guard"],
        input=json.dumps(before_call(host, {"command": "npm i"}, home.workspace)),
        env=os.environ | {"PYTHONPATH": source},
        capture_output=True,
        text=True,
    )
    assert DENIAL in done.stdout
    ours = done.stderr.partition("| selfevod\n")[2].splitlines()
    packages = {line.rpartition("| ")[2].strip().partition(".")[0] for line in ours}
    assert packages - sys.stdlib_module_names == {"selfevod"}
    assert packages.isdisjoint({"typing", "pathlib", "sqlite3", "dataclasses", "subprocess"})


def test_list_and_show_say_what_is_enforced(home, ban):
    assert "Enforced: denies `npm`." in home.run("list")
    assert (home.json("show", ban)["enforced"], home.lesson("npm")["denies"]) == (True, "`npm`")
    assert home.json("enforce", ban, "--off")["enforced"] is False
    assert "Enforced" not in home.run("list")


def test_with_no_host_connected_it_says_that_nothing_is_denied(home, ban):
    assert "Nothing is denied until its host is connected" in said_by(home, "enforce", ban)


def test_a_lesson_that_cannot_be_checked_is_refused_and_nothing_is_recorded(home):
    home.session(order("From now on, never use floats for money."))
    home.run("scan")
    done = home.spawn("enforce", home.lesson("floats")["id"])
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"cannot be enforced: it is not an outright ban" in done.stderr
    assert not (home.state / "decisions.jsonl").exists()


def test_enforcing_and_lifting_never_bring_back_a_rejected_lesson(home, ban, guard):
    home.run("reject", ban)
    with pytest.raises(UserError, match="First: selfevod approve"):
        home.run("enforce", ban)
    assert home.json("approve", ban)["enforced"] is False
    home.run("reject", ban)
    assert home.json("enforce", ban, "--off")["state"] == "rejected"


def test_the_owners_rewording_changes_the_ban_and_an_agents_is_refused(home, ban, guard):
    with pytest.raises(UserError, match="only the owner"):
        decide.reword(Learner.open(), ban, "Use pnpm.", by_owner=False)
    home.run("edit", ban, "Never use yarn.")
    assert guard("npm i") == ""
    assert "Never use yarn." in guard("yarn")
    assert home.json("edit", ban, "Prefer small packages.")["enforced"] is False


def test_restoring_the_learned_wording_restores_its_ban(home, ban, guard):
    home.run("edit", ban, "Never use yarn.")
    assert home.json("edit", ban, "--reset")["enforced"] is True
    assert guard("npm i")
    assert guard("yarn") == ""


def test_a_retry_that_works_refutes_the_claim(home, claim, guard):
    for _ in range(2):
        home.session([user("Run it."), sh("python a.py", "ok"), say("Done.")])
    home.run("scan")
    assert home.json("show", claim)["state"] == "retired"
    assert guard("python a.py") == ""


def test_review_suggests_it_for_what_was_broken_after_it_was_told(home):
    install = [user("Install it."), sh("npm install", "added 3 packages"), say("Done.")]
    for steps in (install, order(BAN), missing("python", "python3")):
        home.session(steps)
    home.run("scan")
    assert home.json("review") == []
    home.session(install)
    home.session(missing("python", "python3"))
    home.run("scan")
    ban, claim = home.lesson("never use npm")["id"], home.lesson("python3")["id"]
    suggested = {(x["id"], x["state"], x["broken"]) for x in home.json("review")}
    assert suggested == {(ban, "enforce", 1), (claim, "enforce", 1)}
    assert f"selfevod enforce {ban}" in home.run("review")
    home.run("enforce", ban)
    home.run("enforce", claim, "--off")
    assert "Nothing waits" in home.run("review")


@posix_only
@pytest.mark.parametrize(("key", "is_enforced"), [("e", True), ("k", False)])
def test_review_asks_at_a_terminal(home, key, is_enforced):
    for _ in range(2):
        home.session(missing("python", "python3"))
    home.run("scan")
    assert "Broken 1 time after it was learned" in at_a_terminal(["review"], ("[q] quit", key))
    assert (home.lesson("python3")["enforced"], home.json("review")) == (is_enforced, [])


@pytest.mark.parametrize(
    ("words", "denied", "let_through"),
    [
        (
            "run `prisma migrate reset`",
            ["npx prisma migrate reset", "pnpm exec prisma migrate reset", "bin/prisma migrate reset"],
            ["npx prisma migrate dev"],
        ),
        (
            "use npm",
            ["bash -ec 'npm i'", 'cd "$(git rev-parse --show-toplevel)" && npm i'],
            ["npx prettier ."],
        ),
        ("run `git stash`", ["git stash -u"], ["git stash list"]),
        ("use cat", ["cat a.txt"], ["git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\""]),
        ("run `rake test`; use `bundle exec rake test`", ["rake test"], ["bundle exec rake test"]),
    ],
)  # fmt: skip
def test_a_ban_goes_by_what_a_call_does(home, guard, words, denied, let_through):
    enforce(home, "From now on", order(f"From now on, never {words}."))
    assert [call for call in (*denied, *let_through) if guard(call)] == denied


def test_a_ban_holds_inside_cmd(home, guard):
    shop = repository(home, "shop")
    stores.claude_code(home.path / ".claude", "one", order(BAN), cwd=shop)
    enforce(home, "npm")
    denied = ['cmd /c "npm i"', "cmd.exe /d /S /C npm i", 'cmd //c "cd /d web && npm.cmd i"']
    spared = ['cmd /c "echo a; npm i"', 'cmd /c "echo a ^& npm i"', 'cmd /c "where npm"', "cmd /c"]
    assert [line for line in (*denied, *spared) if guard(line, cwd=shop)] == denied


def test_a_folder_in_a_variable_is_followed_where_the_line_settles_it(home, guard):
    shop, blog = repository(home, "shop"), repository(home, "blog")
    stores.claude_code(home.path / ".claude", "one", order(BAN), cwd=shop)
    enforce(home, "npm")
    denied = [
        'd=../shop; cd "$d" && npm i',
        f'export d="{shop}" && cd "${{d}}"/web && npm i',
        'cd "$HOME/shop" && npm i',
    ]
    spared = [
        'd=../shop; d=../blog; cd "$d" && npm i',
        'd=../shop; for d in a b; do cd "$d"; npm i; done',
        'd=$PWD; cd ../shop; ls; cd "$d" && npm i',
        'test -f a && d=../shop; cd "$d" && npm i',
        'd=../shop ls; cd "$d" && npm i',
        'd=$(cat where); cd "$d/../../shop" && npm i',
        'HOME=/srv; cd "$HOME/shop" && npm i',
    ]
    assert [line for line in (*denied, *spared) if guard(line, cwd=blog)] == denied
