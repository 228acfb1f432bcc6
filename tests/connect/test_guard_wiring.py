"""The hook before a call is in a host's files just while a lesson is enforced."""

import json
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pyjson5
import pytest

from selfevod.hosts import NAMES, commands, registry
from selfevod.hosts.hooks_json import hooks_edit
from tests.conftest import SELFEVOD, posix_only
from tests.connect.test_connect import THEIR_HOOK, install_openclaw, outside_state, plant
from tests.recall.test_guard import BAN, before_call
from tests.safety.histories import order, said_by

pytestmark = posix_only


@pytest.fixture
def ban(home, monkeypatch):
    install_openclaw(home, monkeypatch)
    home.session(order(BAN))
    home.run("scan")
    return home.lesson("npm")["id"]


@pytest.fixture(params=NAMES)
def host(request, home, ban):
    if request.param != "openclaw":
        plant(home, request.param)
    return request.param


def hosts_files(home):
    found = outside_state(home).items()
    plugin = {path: path.read_bytes() for path in home.state.glob("connections/*/*")}
    return {
        path: data for path, data in found if not {home.workspace, home.sessions} & {*path.parents}
    } | plugin


def is_guarded(home):
    files = hosts_files(home).items()
    return any("guard" in path.name or b"PreToolUse" in (data or b"") for path, data in files)


@pytest.mark.parametrize("lifted_by", ["enforce ID --off", "undo", "undo ID", "reject ID", "words"])
def test_it_comes_with_enforce_and_goes_without_a_trace(home, ban, host, lifted_by):
    before = hosts_files(home)
    home.run("connect", host)
    connected = hosts_files(home)
    assert not is_guarded(home)
    said = said_by(home, "enforce", ban)
    assert ("not approved" if host == "codex" else "In force on") in said
    assert is_guarded(home)
    assert "connected already" in home.run("connect", host)
    if lifted_by == "words":
        home.session(order("From now on, always use npm, not pnpm."))
        home.run("scan")
    else:
        home.run(*lifted_by.replace("ID", ban).split())
    assert hosts_files(home) == connected
    home.run("disconnect", host)
    assert hosts_files(home) == before


@pytest.mark.parametrize("connects_first", [True, False])
@pytest.mark.parametrize("leaving", ["disconnect HOST", "purge --all --yes"])
def test_leaving_while_enforced_restores_every_byte(home, ban, host, connects_first, leaving):
    before = hosts_files(home)
    steps = [("connect", host), ("enforce", ban)]
    for step in steps if connects_first else reversed(steps):
        home.run(*step)
    assert is_guarded(home)
    home.run(*leaving.replace("HOST", host).split())
    assert hosts_files(home) == before


def test_undoing_off_enforces_again_and_purging_the_project_ends_it(home, ban):
    for step in (("connect", "copilot"), ("enforce", ban), ("enforce", ban, "--off"), ("undo",)):
        home.run(*step)
    assert is_guarded(home)
    home.run("purge", home.workspace, "--yes")
    assert not is_guarded(home)


def test_the_users_hooks_keep_their_places_and_their_changes(home, ban):
    path = plant(home, "codex")
    home.run("connect", "codex")
    settings = pyjson5.loads(path.read_text())
    settings["hooks"]["SessionStart"].append(json.loads(THEIR_HOOK))
    path.write_text(json.dumps(settings))
    home.run("enforce", ban)
    guarded = json.loads(path.read_text())["hooks"]
    assert guarded.pop("PreToolUse")
    assert guarded == settings["hooks"]
    home.run("disconnect", "codex")
    assert set(json.loads(path.read_text())["hooks"]) == {"Stop", "SessionStart"}
    assert "selfevod" not in path.read_text()


@pytest.mark.parametrize("name", ["claude-code", "codex", "copilot"])
def test_the_installed_command_denies_and_exits_0_when_the_program_is_broken(home, ban, name):
    home.run("connect", name)
    home.run("enforce", ban)
    (text,) = (data for data in hosts_files(home).values() if b"reToolUse" in (data or b""))
    hooks = json.loads(text)["hooks"]
    is_copilot = name == "copilot"
    line = (
        hooks["preToolUse"][0]["bash"]
        if is_copilot
        else hooks["PreToolUse"][0]["hooks"][0]["command"]
    )
    payload = json.dumps(before_call(name, {"command": "npm i"}, home.workspace)).encode()
    assert b'"deny"' in subprocess.check_output(line, shell=True, input=payload, env={})
    for broken in ("/gone/selfevod", f"{sys.executable} /gone/selfevod"):  # 127, and 2
        assert subprocess.check_output(line.replace(SELFEVOD, broken), shell=True) == b""


def test_a_guard_that_the_user_took_out_stays_out_and_doctor_says_so(home, ban):
    home.run("connect", "copilot")
    home.run("enforce", ban)
    (home.path / ".copilot/hooks/selfevod-guard.json").unlink()
    home.run("scan")
    assert not is_guarded(home)
    assert "selfevod connect copilot" in said_by(home, "doctor")
    assert "Copilot CLI denies nothing yet" in said_by(home, "enforce", ban)
    home.run("connect", "copilot")
    assert is_guarded(home)


def test_a_broken_config_is_named_and_the_guard_follows_once_it_is_mended(home, ban):
    home.run("connect", "claude-code")
    path = home.path / ".claude/settings.json"
    whole = path.read_text()
    path.write_text(whole[:-5])
    done = home.spawn("enforce", ban)
    assert (done.returncode, b"not valid JSON" in done.stderr) == (1, True)
    path.write_text(whole)
    home.run("scan")
    assert is_guarded(home)


def test_without_the_variable_that_moved_a_host_no_other_folder_is_written(home, ban, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.path / "moved"))
    home.run("connect", "claude-code")
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert "Set CLAUDE_CONFIG_DIR" in said_by(home, "enforce", ban)
    assert not (home.path / ".claude/settings.json").exists()


def test_a_running_hermes_starts_and_stops_denying_with_no_restart(home, ban, monkeypatch):
    monkeypatch.setenv("TERMINAL_CWD", str(home.workspace))
    home.run("connect", "hermes")
    hooks = {}
    plugin = runpy.run_path(str(home.path / ".hermes/plugins/selfevod/__init__.py"))
    plugin["register"](SimpleNamespace(register_hook=hooks.__setitem__))
    assert "pre_tool_call" not in hooks
    home.run("enforce", ban)
    hooks["pre_llm_call"](session_id="s1", user_message="Go on.")
    call = {"tool_name": "terminal", "args": {"command": "npm i"}, "session_id": "s1"}
    assert hooks["pre_tool_call"](**call)["action"] == "block"
    home.run("enforce", ban, "--off")
    assert hooks["pre_tool_call"](**call) is None


def test_every_hermes_profile_is_connected_and_the_active_one_gets_the_skills(home, ban):
    root = plant(home, "hermes").parent
    work, later = root / "profiles/work", root / "profiles/later"
    work.mkdir(parents=True)
    (root / "active_profile").write_text("work\n")
    before = hosts_files(home)
    home.run("connect", "hermes")
    home.run("enforce", ban)
    for profile in (root, work):
        assert "selfevod" in (profile / "config.yaml").read_text()
        assert (profile / "plugins/selfevod/guard.json").exists()
    assert (work / "skills/selfevod/SKILL.md").exists()
    later.mkdir()
    assert "the profile later has no plugin" in said_by(home, "doctor")
    home.run("connect", "hermes")
    assert (later / "plugins/selfevod/guard.json").exists()
    shutil.rmtree(later)
    home.run("connect", "hermes")
    assert "later" not in said_by(home, "doctor")
    home.run("disconnect", "hermes")
    assert hosts_files(home) == before


def test_on_windows_hermes_lives_in_the_local_application_data(home, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(home.path / "Local"))
    monkeypatch.setattr(sys, "platform", "win32")
    assert registry.named("hermes").home() == home.path / "Local" / "hermes"


@pytest.mark.parametrize("user", ["ann", "Ann O'Neil (work)", "小明"])
def test_a_windows_command_survives_git_bash_and_is_known_as_ours(user):
    words = [rf"C:\Users\{user}\.local\bin\selfevod.EXE", "hook", "claude-code"]
    line = commands.command_line(words, on_windows=True)
    heard = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True)
    assert heard.splitlines() == [word.replace("\\", "/") for word in words]
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": line}]}]}})
    assert json.loads(hooks_edit(None, [], {}).remove(settings)) == {}
