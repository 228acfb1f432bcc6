import functools
import shutil
import subprocess

import pytest
import zstandard

from selfevod.hosts import registry
from tests.daemon.support import query
from tests.hosts import stores
from tests.transcripts import missing, say, sh, user

ORDER = "From now on, always indent with two spaces."
CORRECTED = [user("Add a script."), say("Added."), user(ORDER), say("Understood, two spaces.")]
HOSTS = {
    "claude-code": (stores.claude_code, ".claude", "CLAUDE_CONFIG_DIR"),
    "codex code mode": (stores.codex, ".codex", "CODEX_HOME"),
    "codex direct": (functools.partial(stores.codex, dialect="direct"), ".codex", "CODEX_HOME"),
    "codex old": (functools.partial(stores.codex, dialect="old"), ".codex", "CODEX_HOME"),
    "copilot": (stores.copilot, ".copilot", "COPILOT_HOME"),
    "hermes": (stores.hermes, ".hermes", "HERMES_HOME"),
}
every_host = pytest.mark.parametrize(("write", "folder", "variable"), HOSTS.values(), ids=HOSTS)


@pytest.fixture
def claude(home):
    return functools.partial(stores.claude_code, home.path / ".claude")


@every_host
def test_a_store_is_found_with_no_config(home, write, folder, variable):
    write(home.path / folder, "one", missing("python", "python3"))
    write(home.path / folder, "two", CORRECTED, day=1)
    totals = home.json("scan")
    assert (totals["calls"], totals["failures"], totals["skipped_lines"]) == (2, 1, 0)
    assert home.lesson("python3")["project"] == stores.CWD
    assert home.lesson("two spaces")["state"] == "live"


@every_host
def test_a_hosts_variable_moves_its_store(home, monkeypatch, write, folder, variable):
    write(home.path / "elsewhere", "one", missing("python", "python3"))
    write(home.path / folder, "two", CORRECTED)
    monkeypatch.setenv(variable, str(home.path / "elsewhere"))
    assert home.json("scan")["sessions"] == 1
    assert home.lesson("python3")


@every_host
def test_a_named_files_format_is_told_by_its_content(home, write, folder, variable):
    path = write(home.path / "away", "one", missing("python", "python3"))
    assert home.json("scan", path.rename(home.path / "unnamed"))["failures"] == 1


def test_claude_code_has_a_persons_words_in_three_places(home, claude):
    queued = {"type": "queued_command", "commandMode": "prompt", "origin": {"kind": "human"}}
    queued["prompt"] = "From now on, always deploy to staging first."
    refusal = {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "x", "is_error": True}]},
        "toolDenialKind": "user-rejected",
        "userFeedback": "From now on, never put notes in the root folder.",
    }
    while_working = {"row": {"type": "attachment", "attachment": queued}}
    claude("one", [*CORRECTED, while_working, say("Will do."), {"row": refusal}, say("Noted.")])
    assert home.json("scan")["failures"] == 0
    assert all(map(home.lessons, ("two spaces", "staging first", "root folder")))


@pytest.mark.parametrize(
    "message",
    [
        user(f"<system-reminder>{ORDER}</system-reminder>"),
        user(f"<selfevod>\n{ORDER}\n</selfevod>"),
        user(f"<task-notification>{ORDER}</task-notification>"),
        user(f"<command-name>/style</command-name>\n<command-args>{ORDER}</command-args>"),
        user(f"<bash-stdout>{ORDER}</bash-stdout>"),
        user(ORDER, isMeta=True),
        user(ORDER, isCompactSummary=True),
        user(ORDER, isSidechain=True),
    ],
)
def test_what_claude_code_writes_as_the_user_teaches_nothing(home, claude, message):
    claude("one", [user("Add a script."), say("Added."), *[message, say("Understood.")] * 5])
    assert home.json("scan")["lessons"] == 0


def test_a_refusal_in_an_older_claude_code_is_no_failure(home, claude):
    result = {"type": "tool_result", "tool_use_id": "x", "is_error": True}
    result["content"] = "ls in '/srv' was blocked. For security, it may only list the project."
    claude("one", [user("List it."), {"row": {"type": "user", "message": {"content": [result]}}}])
    totals = home.json("scan")
    assert (totals["calls"], totals["failures"]) == (1, 0)


def test_a_claude_code_fork_adds_nothing(home, claude):
    steps = [*missing("python", "python3"), *CORRECTED]
    original = claude("one", steps)
    copied = [{**row, "sessionId": "fork"} for row in stores.claude_rows("one", steps)]
    stores.write(original.with_name("fork.jsonl"), copied)
    assert home.json("scan")["calls"] == 2
    assert [lesson["occurrences"] for lesson in home.lessons()] == [1, 1]


def test_a_prompt_on_the_command_line_is_the_owners(home, claude):
    claude("one", CORRECTED, entrypoint="sdk-cli")
    home.run("scan")
    assert home.lesson("two spaces")["state"] == "live"


@pytest.mark.parametrize(
    ("marks", "is_habit"),
    [({}, True), ({"entrypoint": "sdk-cli"}, False), ({"isSidechain": True}, False)],
)
def test_one_prompt_repeated_by_a_script_is_no_habit(home, claude, marks, is_habit):
    steps = [user("Sync the mirror."), sh("rsync -a site/ mirror:/srv/site", "ok"), say("Done.")]
    for day in range(6):
        claude(f"run-{day}", steps, day, **marks)
    home.run("scan")
    assert any(lesson["state"] == "live" for lesson in home.lessons()) == is_habit


def test_another_learners_sessions_are_skipped(home, claude):
    claude("one", CORRECTED, cwd=home.path / ".claude-mem" / "observer-sessions")
    assert home.json("scan")["tasks"] == 0


def test_codex_forks_that_replay_their_parent_count_once(home):
    stores.codex(home.path / ".codex", "parent", CORRECTED, dialect="old")
    for day in (1, 2, 3):
        steps = CORRECTED + (missing("python", "python3") if day == 3 else [])
        stores.codex(
            home.path / ".codex", f"fork-{day}", steps, day, "old", forked_from_id="parent"
        )
    home.run("scan")
    assert home.lesson("two spaces")["occurrences"] == home.lesson("python3")["occurrences"] == 1


def test_a_compressed_codex_rollout_is_read(home):
    plain = stores.codex(home.path / ".codex", "one", missing("python", "python3"))
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    assert home.json("scan")["failures"] == 1


def test_no_hosts_subagent_speaks_for_the_owner(home):
    stores.codex(home.path / ".codex", "one", CORRECTED, source={"subagent": {}})
    stores.copilot(home.path / ".copilot", "two", [user(ORDER, source="agent"), say("Understood.")])
    stores.hermes(home.path / ".hermes", "three", CORRECTED, day=2, source="subagent")
    assert home.json("scan")["lessons"] == 0


def test_what_hermes_repeats_after_compaction_counts_once(home):
    path = stores.hermes(home.path / ".hermes", "one", [*missing("python", "python3"), *CORRECTED])
    before = home.json("scan")
    with stores.database(path) as store:
        store.executescript(
            "UPDATE messages SET compacted = 1;"
            "INSERT INTO messages SELECT NULL, session_id, role, content, tool_calls, tool_call_id,"
            " 1790000000 + id * 1e-6, tool_name, 0 FROM messages"
        )
    assert home.json("scan") == before


@pytest.mark.parametrize(("owners", "lessons"), [("[]", 0), ('["42"]', 1), ('["7"]', 0)])
def test_in_a_hermes_group_only_a_listed_owner_is_heard(home, owners, lessons):
    home.configure(f"owners = {owners}")
    stores.hermes(home.path / ".hermes", "one", CORRECTED, 0, "telegram", "group", "42")
    assert home.json("scan")["lessons"] == lessons


@pytest.mark.parametrize(
    "folders",
    [("work/api", "play/api"), ("甲乙/app", "丙丁/app"), ("code.nosync/my_app-2", "code/my-app-2")],
)
def test_folders_with_like_names_are_separate_projects(home, claude, folders):
    paths = [home.path / folder for folder in folders]
    for day, path in enumerate(paths):
        path.mkdir(parents=True)
        claude(f"session-{day}", CORRECTED, day, path)
    home.run("scan")
    assert {lesson["project"] for lesson in home.lessons()} == set(map(str, paths))
    assert not any(list(path.iterdir()) for path in paths)


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
def test_a_repositorys_worktrees_and_folders_are_one_project(home, claude):
    main, tree = home.path / "main", home.path / "tree"
    (main / "src").mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for action in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tree]):
        subprocess.run([*git, *action], check=True, capture_output=True)
    for day, cwd in enumerate((main, main / "src", tree)):
        claude(f"session-{day}", missing("python", "python3"), day, cwd)
    home.run("scan")
    lesson = home.lesson("python3")
    assert (lesson["project"], lesson["sessions"]) == (str(main), 3)


def test_the_home_folder_is_no_project_and_gets_no_file(home, claude):
    claude("one", CORRECTED, cwd=home.path)
    claude("two", CORRECTED, 1, cwd="/tmp")
    home.run("scan")
    assert home.lesson("two spaces")["project"] == ""
    assert {path.name for path in home.path.iterdir()} == {".claude", "selfevod"}


@pytest.mark.parametrize(
    "recording",
    [
        "claude-code-2.1.150/scenarios",
        "claude-code-2.1.358/scenarios",
        "codex-0.130.0/direct",
        "codex-0.177.3/direct",
        "codex-0.177.3/code-mode",
        "copilot-1.0.102/scenarios",
        "hermes-0.19.0/scenarios",
    ],
)
def test_a_real_hosts_recording_teaches_each_lesson_once(home, shared, recording):
    shutil.copytree(shared / "recordings/other-hosts" / recording, home.path, dirs_exist_ok=True)
    assert home.json("scan")["skipped_lines"] == 0
    python = home.lesson("command-not-found.python")
    failures = 4 if recording.startswith("claude") else 3  # there, one more hides behind a pipe
    assert (python["occurrences"], python["sessions"]) == (failures, failures)
    corrections = [lesson for lesson in home.lessons() if lesson["kind"] == "correction"]
    assert sum(lesson["occurrences"] for lesson in corrections) == 2
    assert query(home.state, "SELECT id FROM signals GROUP BY id HAVING count(*) > 1") == []
    (logged,) = (path.read_text("utf-8") for path in home.state.rglob("LEARNINGS.md"))
    assert "not the full log" in logged
    assert "不要输出完整日志" in logged


@pytest.mark.parametrize("corpus", ["claude-code", "codex"])
def test_public_transcripts_are_read_without_a_skipped_line(home, shared, corpus):
    totals = home.json("scan", shared / "public" / corpus, "--out", home.path / "out")
    assert totals["calls"]
    assert totals["skipped_lines"] == 0


def test_a_fact_about_the_machine_recurs_across_repositories(home, claude):
    for day, name in enumerate(["shop", "blog"]):
        (home.path / name / ".git").mkdir(parents=True)
        steps = [user("Count them."), sh("jq length a.json", "bash: jq: command not found", 127)]
        claude(name, steps, day, cwd=home.path / name)
    home.run("scan")
    told = [lesson["told"] for lesson in home.lessons() if lesson["state"] == "live"]
    assert told == ["There is no `jq` here."]


@pytest.mark.parametrize(("name", "key"), [("TaskStop", "task_id"), ("KillShell", "shell_id")])
def test_claude_code_stops_a_job_under_either_name(name, key):
    stop = {"type": "tool_use", "id": "a", "name": name, "input": {key: "b1"}}
    parser = registry.named("claude-code").parser(None, {}, [])
    _, made = parser.parse({"type": "assistant", "message": {"content": [stop]}})
    assert (made.tool, made.args) == ("kill", {"job": "b1"})


def test_the_folder_of_a_codex_command_is_read(home):
    in_blog = sh("make site", "built")
    in_blog["args"]["workdir"] = f"{stores.CWD}/blog"
    failed = sh("make site", "make: *** No rule to make target 'site'.  Stop.", 2)
    for day in range(2):
        steps = [user("Build it."), failed, sh("git pull", "Updating"), in_blog, say("Built.")]
        stores.codex(home.path / ".codex", f"s{day}", steps, day)
    home.run("scan")
    assert "in `blog`" in home.lesson("blog")["told"]


def test_claude_codes_task_output_gives_a_background_command_its_outcome(home):
    def call(id_, name, args, details):
        made = {"type": "tool_use", "id": id_, "name": name, "input": args}
        ended = {"type": "tool_result", "tool_use_id": id_, "content": "…"}
        return [
            {"row": {"type": "assistant", "message": {"content": [made]}}},
            {"row": {"type": "user", "message": {"content": [ended]}, "toolUseResult": details}},
        ]

    def in_the_background(program, status, output):
        look = {"retrieval_status": "success", "task": {"status": status, "output": output}}
        start = call(program, "Bash", {"command": f"{program} a.py"}, {"backgroundTaskId": program})
        return start + call(f"{program}-look", "TaskOutput", {"task_id": program}, look)

    failed = in_the_background("python", "failed", "bash: python: command not found")
    steps = [user("Run it."), *failed, *in_the_background("python3", "completed", "ok")]
    stores.claude_code(home.path / ".claude", "one", [*steps, say("Done.")])
    home.run("scan")
    assert "use `python3`" in home.lesson("python")["told"]


def test_a_codex_command_that_ran_outside_the_project_is_not_blamed_on_it(home):
    failed = sh("git status", "fatal: not a git repository", 128)
    failed["args"]["workdir"] = "/srv/x"
    for day in (1, 2):
        stores.codex(home.path / ".codex", f"s{day}", [user("Go."), failed, say("No.")], day)
    home.run("scan")
    assert home.lesson("git repository")["told"].startswith("`/srv/x` is not")


def test_the_end_of_claude_codes_background_command_is_its_result(home):
    notice = (
        "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n<summary>"
        'Background command "Build" completed (exit code 0)</summary>\n</task-notification>'
    )
    build = sh("npm run bundle", "Command running in background with ID: b1")
    build["args"]["run_in_background"] = True
    steps = [user("Release it"), sh("./bin/bump.sh patch", "ok"), build, say("Building.")]
    steps += [user(notice), sh("./bin/push.sh --beta", "ok"), say("Released.")]
    for day in (1, 2):
        rows = stores.claude_rows(f"s{day}", steps, day, home.workspace)
        (started,) = (row for row in rows if "ID: b1" in str(row))
        started["toolUseResult"] = {"backgroundTaskId": "b1"}
        stores.write(home.path / f".claude/projects/app/s{day}.jsonl", rows)
    home.run("scan")
    told = home.lesson("push.sh")["told"]
    assert "`bump.sh` → `npm run bundle` → `push.sh`" in told
    assert "bundle &" not in str(home.json("show", home.lesson("push.sh")["id"]))
