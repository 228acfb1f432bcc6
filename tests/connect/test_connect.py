import json
import re
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pyjson5
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from skills_ref import validate

from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.hosts.hooks_json import hooks_edit
from tests.conftest import posix_only
from tests.hosts import stores
from tests.recall.test_hook import FAILURES, ORDER
from tests.transcripts import missing

pytestmark = posix_only

THEIR_HOOK = '{"hooks": [{"type": "command", "command": "notify"}]}'
THEIRS = {
    "claude-code": (
        ".claude/settings.json",
        f'{{\r\n\t// mine\r\n\t"model": "a", "hooks": {{"SessionStart": [{THEIR_HOOK}]}}\r\n}}',
    ),
    "codex": (".codex/hooks.json", f'{{"hooks": {{"Stop": [{THEIR_HOOK}]}}}} // mine\n'),
    "copilot": (".copilot/copilot-instructions.md", "Be brief. <!-- mine -->"),
    "hermes": (".hermes/config.yaml", "model: a  # mine\nplugins:\n  enabled: [other]\n"),
}
every_host = pytest.mark.parametrize("host", THEIRS)


@pytest.fixture
def learned(home):
    for _ in range(3):
        home.session(missing("python", "python3"))
    home.session(ORDER)
    home.run("scan")


def plant(home, host):
    name, text = THEIRS[host]
    path = home.path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def outside_state(home):
    paths = (path for path in home.path.rglob("*") if home.state not in (path, *path.parents))
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


@every_host
@pytest.mark.parametrize("has_settings", [True, False])
def test_twice_changes_nothing_and_disconnect_restores_all(home, learned, host, has_settings):
    theirs = plant(home, host) if has_settings else None
    before = outside_state(home)
    assert "will:" in home.run("connect", host, "--dry-run")
    assert outside_state(home) == before
    home.run("connect", host)
    connected = outside_state(home)
    assert theirs is None or b"mine" in connected[theirs]
    assert theirs is None or connected[theirs] != before[theirs]
    assert "connected already" in home.run("connect", host)
    assert outside_state(home) == connected
    home.run("disconnect", host)
    assert outside_state(home) == before
    assert "not connected" in home.run("disconnect", host)


@every_host
def test_what_the_user_changed_meanwhile_survives_disconnect(home, learned, host):
    path = plant(home, host)
    home.run("connect", host)
    path.write_bytes(path.read_bytes().replace(b"mine", b"edited"))
    home.run("disconnect", host)
    assert path.read_bytes() == THEIRS[host][1].replace("mine", "edited").encode()


@every_host
def test_the_machines_skills_and_the_bundled_one_are_where_the_host_looks(home, learned, host):
    home.run("connect", host)
    folder = registry.named(host).skill_folder(None)
    python, bundled = sorted(folder.iterdir())
    assert "python3" in (python / "SKILL.md").read_text("utf-8")
    assert validate(python) == validate(bundled) == []
    home.run("reject", home.lesson("python3")["id"])
    assert list(folder.iterdir()) == [bundled]


@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot"])
def test_only_the_machines_rules_go_to_the_users_instruction_file(home, learned, host):
    home.run("connect", host)
    rules = registry.named(host).user_instruction_file().read_text("utf-8")
    assert "python3" in rules
    assert "finance" not in rules


def test_the_bundled_skills_commands_work(home):
    home.run("connect", "codex")
    text = (home.path / ".codex/skills/selfevod/SKILL.md").read_text("utf-8")
    assert len(text.splitlines()) < 150
    lines = re.findall(r"(?m)^    (.+)", text)
    assert len(lines) == 4
    for line in lines:
        subprocess.run(line, shell=True, check=True, capture_output=True, input=b'[{"id": "M1"}]')
    assert home.json("learnings", "list")


def test_the_installed_command_answers_without_the_users_variables(home, learned):
    home.run("connect", "claude-code")
    hooks = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
    command = hooks["PostToolUseFailure"][0]["hooks"][0]["command"]
    payload = json.dumps(FAILURES["claude-code"]).encode()
    bare = {"HOME": str(home.path)}
    assert b"python3" in subprocess.check_output(command, shell=True, input=payload, env=bare)


def test_a_repository_gets_links_and_rules_and_never_a_claude_md(home, monkeypatch):
    repository = home.path / "app"
    (repository / ".git").mkdir(parents=True)
    (repository / "AGENTS.md").write_text("# Ours\n")
    stores.claude_code(home.path / ".claude", "one", ORDER, cwd=repository)
    home.run("connect", "claude-code")
    home.run("scan")
    assert {path.name for path in repository.iterdir()} == {".git", "AGENTS.md"}
    monkeypatch.chdir(repository)
    home.run("init")
    (link,) = (repository / ".claude" / "skills").iterdir()
    assert not link.readlink().is_absolute()
    assert "finance key" in (link / "SKILL.md").read_text("utf-8")
    assert "finance key" in (repository / "AGENTS.md").read_text("utf-8")
    assert not list(home.path.rglob("CLAUDE*.md"))


def test_claude_codes_variable_moves_what_is_written(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.path / "moved"))
    home.run("connect", "claude-code")
    assert (home.path / "moved" / "settings.json").exists()
    assert not (home.path / ".claude").exists()


def test_approving_codexs_hooks_is_left_to_the_user(home):
    assert "approve" in home.run("connect", "codex")
    assert not (home.path / ".codex" / "config.toml").exists()
    assert b"not approved" in home.spawn("doctor").stdout


@pytest.mark.parametrize(
    ("host", "text"),
    [("claude-code", '{"a": '), ("codex", '{"hooks": []}'), ("hermes", "plugins: [a")],
)
def test_a_broken_config_is_named_and_nothing_is_changed(home, host, text):
    path = plant(home, host)
    path.write_text(text)
    before = outside_state(home)
    with pytest.raises(UserError, match=path.name):
        home.run("connect", host)
    assert outside_state(home) == before


@given(
    settings=st.dictionaries(st.text(max_size=4), st.text() | st.lists(st.integers()), max_size=3),
    events=st.lists(st.sampled_from(["Stop", "SessionStart"]), unique=True),
    gap=st.sampled_from(["\n", " // a, }\n", " /* ] , */ "]),
)
def test_hooks_go_in_and_out_of_any_settings_with_comments_kept(settings, events, gap):
    if events:
        settings["hooks"] = {name: [json.loads(THEIR_HOOK)] for name in events}
    text = json.dumps(settings, indent=1).replace("\n", gap)
    edit = hooks_edit(None, ["/a b/selfevod", "hook", "codex"], {"SessionStart": "", "X": "Bash"})
    added = edit.add(text)
    assert "selfevod" in str(pyjson5.loads(added)["hooks"]["SessionStart"][-1])
    assert edit.add(added) == added
    assert pyjson5.loads(edit.remove(added)) == settings
    assert edit.remove(added).count(gap.strip() or "notify") == text.count(gap.strip() or "notify")


def test_a_comment_before_our_hook_leaves_no_stray_comma():
    ours = THEIR_HOOK.replace("notify", "selfevod hook codex")
    text = f'{{"hooks": {{"Stop": [{THEIR_HOOK}, // a, b\n{ours}]}}}}'
    removed = hooks_edit(None, [], {}).remove(text)
    assert removed == f'{{"hooks": {{"Stop": [{THEIR_HOOK} // a, b\n]}}}}'


def test_the_hermes_plugin_adds_the_fix_to_a_result_again_after_compaction(home, learned):
    home.run("connect", "hermes")
    config = YAML().load(home.path / ".hermes/config.yaml")
    assert config["plugins"]["enabled"] == ["selfevod"]
    hooks = {}
    plugin = runpy.run_path(str(home.path / ".hermes/plugins/selfevod/__init__.py"))
    plugin["register"](SimpleNamespace(register_hook=hooks.__setitem__))
    payload = FAILURES["hermes"]
    call = {"tool_name": "terminal", "args": payload["tool_input"], "session_id": "s1"}
    result = payload["extra"]["result"]
    told = hooks["transform_tool_result"](result=result, **call)
    assert told.startswith(result)
    assert "python3" in told
    assert hooks["transform_tool_result"](result=result, **call) is None
    history = [{"role": "user", "content": "[CONTEXT COMPACTION] So far."}]
    hooks["pre_llm_call"](session_id="s1", user_message="Go on.", conversation_history=history)
    assert hooks["transform_tool_result"](result=result, **call) == told


OPENCLAW = """
import json, pathlib, sys
config = pathlib.Path.home() / ".openclaw/openclaw.json"
action = sys.argv[1:3]
if action == ["--version"]:
    sys.exit(print("OpenClaw {version}"))
if (config.parent / "broken").exists():
    sys.exit("it broke")
settings = json.loads(config.read_text())
if config.with_suffix(".json.bak").exists():
    config.with_suffix(".json.bak").replace(config.with_suffix(".json.bak.1"))
config.with_suffix(".json.bak").write_text(config.read_text())
settings["plugins"] = {{"entries": {{}} if "uninstall" in action else {{"selfevod": {{}}}}}}
config.write_text(json.dumps(settings))
"""


def install_openclaw(home, monkeypatch, version="2026.9.6"):
    """A stand-in that rewrites its config as the real one does. tests/live runs the real one."""
    program = home.path / "bin" / "openclaw"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}{OPENCLAW.format(version=version)}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    config = home.path / ".openclaw" / "openclaw.json"
    config.parent.mkdir()
    config.write_text('{ "theme":   "dark" }')
    return config


@pytest.mark.parametrize(("version", "consents"), [("2026.6.35", False), ("2026.10.1", True)])
def test_openclaw_is_connected_through_its_own_commands(home, monkeypatch, version, consents):
    config = install_openclaw(home, monkeypatch, version)
    before = outside_state(home)
    assert ("--accept-capabilities" in home.run("connect", "openclaw")) == consents
    assert "selfevod" in config.read_text()
    assert "connected already" in home.run("connect", "openclaw")
    home.run("disconnect", "openclaw")
    assert outside_state(home) == before


def test_the_plugin_stays_while_openclaw_cannot_be_made_to_forget_it(home, monkeypatch):
    config = install_openclaw(home, monkeypatch)
    home.run("connect", "openclaw")
    config.write_text(config.read_text().replace("dark", "light"))
    (config.parent / "broken").touch()
    with pytest.raises(UserError, match="it broke"):
        home.run("disconnect", "openclaw")
    assert list(home.state.rglob("index.js"))
    (config.parent / "broken").unlink()
    home.run("disconnect", "openclaw")
    assert json.loads(config.read_text()) == {"theme": "light", "plugins": {"entries": {}}}


def test_without_the_openclaw_command_only_a_dry_run_works(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home.path))
    assert "plugins install" in home.run("connect", "openclaw", "--dry-run")
    with pytest.raises(UserError, match="not on PATH"):
        home.run("connect", "openclaw")
    assert outside_state(home) == {}
