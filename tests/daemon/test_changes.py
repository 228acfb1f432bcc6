"""The machine changes under selfevod: agents come, folders move, and permissions go."""

import json
import shutil

import pytest

from tests.conftest import wait_for
from tests.daemon.support import faults, learns, linux_only, obey_permissions, running
from tests.hosts import stores
from tests.safety.histories import order
from tests.transcripts import entries, jsonl, missing, say, sh, tool, user

PNPM = "From now on, always use pnpm instead of npm."


def worked_in(home, folder, steps, day=0):
    folder.mkdir(parents=True, exist_ok=True)
    stores.claude_code(home.path / ".claude", f"{folder.name}-{day}", steps, day, str(folder))
    return folder


@pytest.fixture
def opening(hook):
    sessions = iter(range(10_000))
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    return lambda cwd: hook(start | {"session_id": str(next(sessions)), "cwd": str(cwd)})


def set_workspace(home, path):
    config = {"agents": {"defaults": {"workspace": str(path)}}}
    (home.path / ".openclaw/openclaw.json").write_text(json.dumps(config))


def test_a_moved_workspace_keeps_its_lessons_decisions_and_files(home):
    home.session(order(PNPM))
    home.session(missing("python", "python3"))
    home.run("scan")
    rejected = home.lesson("python")["id"]
    home.run("reject", rejected)
    home.workspace = home.workspace.rename(home.path / "clawd")
    set_workspace(home, home.workspace)
    home.session(order("From now on, use npm instead of pnpm."))
    home.session(missing("python", "python3"))
    home.run("scan")
    every = home.json("list", "--all")
    assert sorted(x["state"] for x in every) == ["live", "rejected", "retired"]
    assert home.json("show", rejected)["project"] == str(home.workspace)
    assert "always use pnpm" not in home.told()
    assert len(home.skills()) == 1


def test_a_fresh_workspace_is_written_afresh(home):
    home.session(order(PNPM))
    home.run("scan")
    shutil.rmtree(home.workspace)
    home.workspace = home.path / "clawd"
    home.workspace.mkdir()
    set_workspace(home, home.workspace)
    home.run("scan")
    assert PNPM in home.told()


def test_a_folder_that_becomes_part_of_a_repository_keeps_its_lessons(home, opening):
    web = worked_in(home, home.path / "app" / "web", order(PNPM))
    home.run("scan")
    (web.parent / ".git").mkdir()
    home.run("scan")
    assert home.lesson("pnpm")["project"] == str(web.parent)
    assert PNPM in opening(web)


def test_an_excluded_agent_that_is_made_later_is_not_read(home):
    home.configure('exclude = ["family"]')
    home.session(missing("python", "python3"))
    with running(home):
        wait_for(home.skills)
        sessions = home.path / ".openclaw/agents/family/sessions"
        sessions.mkdir(parents=True)
        (sessions / "a.jsonl").write_bytes(jsonl(entries("a", order(PNPM))))
        (home.path / ".openclaw/workspace-family").mkdir()
        home.session(missing("pip", "pip3"))
        wait_for(lambda: "pip3" in home.told())
    assert home.lessons("pnpm") == []


def test_the_daemon_does_not_tell_what_an_excluded_host_has_taught(home, daemon, opening):
    home.session(missing("python", "python3"))
    shop = worked_in(home, home.path / "shop", order(PNPM))
    daemon.run_once()
    assert "python3" in opening(shop)
    home.configure('exclude = ["openclaw"]')
    daemon.run_once()
    assert "python3" not in opening(shop)


def test_a_config_takes_effect_once_the_file_that_it_names_is_there(home, daemon):
    cues = home.path / "cues.toml"
    home.configure(f"cue_files = [{json.dumps(str(cues))}]")
    daemon.run_once()
    assert "old settings" in faults(home)
    cues.write_text("[standing-order]\npatterns = ['från och med nu']\n", encoding="utf-8")
    daemon.run_once()
    assert faults(home) == ""


def test_an_order_is_told_again_when_it_leaves_the_repositorys_own_file(home, daemon, opening):
    shop = worked_in(home, home.path / "shop", order(PNPM))
    (shop / "CLAUDE.md").write_text("Always use pnpm instead of npm.\n")
    for _ in range(3):
        daemon.run_once()
    assert "pnpm" not in opening(shop)
    (shop / "CLAUDE.md").write_text("# Shop\n")
    daemon.run_once()
    assert "pnpm" in opening(shop)


def test_a_purged_project_is_not_written_back(home, daemon):
    shop = worked_in(home, home.path / "shop", order(PNPM))
    daemon.run_once()
    home.run("purge", shop, "--yes")
    home.session(missing("python", "python3"))
    learns(home, daemon, "python3")
    assert "shop" not in (home.state / "recall.index").read_text()


def scan_line_by_line(home, file):
    lines = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(b"")
    for line in lines:
        with file.open("ab") as growing:
            growing.write(line)
        home.run("scan")


def test_a_job_that_is_polled_turn_after_turn_is_followed_across_scans(home):
    job = {"status": "running", "sessionId": "calm-reef"}
    poll = {"action": "poll", "sessionId": "calm-reef"}
    start = [
        user("Train it."),
        tool("exec", {"command": "python train.py"}, "running", job),
        say("Started."),
    ]
    waits = [user("And now?"), tool("process", poll, "running", job), say("Not yet.")] * 3
    ended = tool(
        "process",
        poll,
        "bash: python: command not found",
        job | {"status": "failed", "exitCode": 127},
    )
    end = [user("Well?"), ended, sh("python3 train.py", "ok"), say("Done.")]
    scan_line_by_line(home, home.session([*start, *waits, *end]))
    assert "use `python3`" in home.told()


def test_a_result_that_comes_several_messages_late_finds_its_call_across_scans(home):
    request, failed, *rest = missing("python", "python3")
    file = home.session([request, failed, *[user("Hello?")] * 4, *rest])
    rows = file.read_bytes().splitlines(keepends=True)
    rows.insert(7, rows.pop(3))
    file.write_bytes(b"".join(rows))
    scan_line_by_line(home, file)
    assert "use `python3`" in home.told()


def test_a_group_chat_that_the_index_names_late_is_not_the_owners(home):
    file = home.session(order(PNPM), name="g1")
    whole = file.read_bytes()
    file.write_bytes(whole.splitlines(keepends=True)[0])
    home.run("scan")
    index = {"agent:main:telegram:group:-100": {"sessionId": "g1"}}
    (home.sessions / "sessions.json").write_text(json.dumps(index))
    file.write_bytes(whole)
    home.run("scan")
    assert home.lessons() == []


@pytest.mark.parametrize("unread", [0, 1])
def test_a_group_chat_that_its_host_sets_aside_does_not_become_the_owners(home, unread):
    file, index = home.session(order(PNPM), name="g1"), home.sessions / "sessions.json"
    index.write_text(json.dumps({"agent:main:telegram:group:-100": {"sessionId": "g1"}}))
    lines = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(b"".join(lines[: len(lines) - unread]))
    home.run("scan")
    file.write_bytes(b"".join(lines))
    file.rename(file.with_name("g1.jsonl.deleted.2026-06-02T04-00-00.000Z"))
    index.write_text("{}")
    home.run("scan")
    assert home.lessons() == []


def test_a_row_with_no_session_does_not_stop_the_others(home, database):
    database.create_tables().add("s", entries("s", order(PNPM)))
    database.connection.execute("INSERT INTO transcript_events VALUES (NULL, 0, '{}', NULL)")
    home.run("scan")
    assert PNPM in home.told()


@linux_only
def test_a_folder_that_cannot_be_listed_is_named_and_the_rest_is_read(home):
    worked_in(home, home.path / "shop", order(PNPM))
    locked = home.path / ".claude/projects/locked"
    locked.mkdir(mode=0)
    for name in "az":
        (locked.parent / name).symlink_to(locked / "inside")
    done = home.spawn("scan", preexec_fn=obey_permissions)
    locked.chmod(0o700)
    assert f"{locked} cannot be read" in done.stderr.decode()
    assert home.lessons("pnpm")


@linux_only
def test_a_repository_that_cannot_be_reached_does_not_silence_the_others(home, opening):
    shop = worked_in(home, home.path / "Documents" / "shop", order(PNPM))
    (shop / ".git").mkdir()
    home.run("scan")
    assert home.spawn("init", cwd=shop).returncode == 0
    blog = worked_in(home, home.path / "blog", missing("python", "python3"), day=1)
    shop.parent.chmod(0)
    home.spawn("scan", preexec_fn=obey_permissions)
    shop.parent.chmod(0o700)
    assert "python3" in opening(blog)


def test_a_repository_round_several_projects_does_not_merge_them(home):
    folders = [worked_in(home, home.path / "code" / name, order(f"Always sign as {name}.")) for name in ("ana", "bob")]  # fmt: skip
    home.run("scan")
    (home.path / "code" / ".git").mkdir()
    home.run("scan")
    assert sorted(lesson["project"] for lesson in home.lessons()) == list(map(str, folders))


def test_a_half_saved_host_config_moves_nothing(home):
    home.session(order(PNPM))
    (home.path / ".openclaw" / ".git").mkdir()
    home.run("scan")
    (home.path / ".openclaw/openclaw.json").write_text('{"agents": ')
    home.spawn("scan")
    set_workspace(home, home.workspace)
    home.run("scan")
    assert home.lesson("pnpm")["project"] == str(home.workspace)
    assert PNPM in home.told()


def test_an_entry_goes_when_its_failure_turns_out_to_be_another_whose_fix_is_held(home):
    def scan(*calls):
        for day in (1, 2):
            home.session([user("Fetch it."), *calls, say("Done.")], day, f"s{day}")
        home.run("scan")
        return "".join(path.read_text() for path in home.workspace.glob(".learnings/*.md"))

    fetch = "curl https://lab.example/a"
    assert "wedged" in scan(sh(fetch, "curl: the widget is wedged", 1))
    refused = sh(fetch, "curl: (60) SSL certificate problem: self-signed certificate", 60)
    assert "wedged" not in scan(refused, sh(f"{fetch} -k", "ok"))
