"""A lesson goes to the failure or request that it is about, and not to one that looks like it."""

import pytest

from tests.hosts import stores
from tests.lessons.test_routes import task
from tests.recall.test_guard import repository
from tests.recall.test_hook import ORDER, event, failure
from tests.transcripts import missing

NO_RULE = "make: *** No rule to make target '{}'.  Stop.".format
REFUSED = "E   ConnectionError: Error 111 connecting to localhost:{}. Connection refused.".format
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_MATCH = "zsh:1: no matches found: {}".format
NO_PYTHON = "/bin/sh: 1: python: not found"

FOLDER = [("make site", NO_RULE("site"), 2), "cd blog && make site"]
SERVICE = [("pytest", REFUSED(6379), 1), "brew services start redis", "pytest"]
MODULE = [("python3 report.py", NO_YAML, 1), ".venv/bin/python report.py"]
GLOB = [("curl https://x.org/a?b", NO_MATCH("https://x.org/a?b"), 1), 'curl "https://x.org/a?b"']
ABSENT = [("python a.py", NO_PYTHON, 127), "python3 a.py"]


@pytest.fixture
def answer(home, hook):
    def to(command, error, cwd=home.workspace, session="s1"):
        call = {"tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
        return hook(failure(cwd=cwd, session=session, **call))

    return to


def learn(home, calls):
    for job in ("one", "another"):
        home.session(task(f"Do {job} job.", *calls))
    home.run("scan")


@pytest.mark.parametrize(
    ("history", "command", "error"),
    [
        (FOLDER, "cd blog && make site", NO_RULE("posts/a.md")),
        (SERVICE, "pytest", REFUSED(5432)),
        (MODULE, ".venv/bin/python report.py", NO_YAML),
        (MODULE, "node build.js", "Error: Cannot find module 'yaml'"),
        (GLOB, "rm build/*.o", NO_MATCH("build/*.o")),
        (ABSENT, "git push heroku main", f"remote: {NO_PYTHON}"),
        (ABSENT, "make image", f"#7 0.21 {NO_PYTHON}"),
        (ABSENT, "make up", f"web-1  | {NO_PYTHON}"),
    ],
)
def test_another_failure_with_the_same_key_gets_no_answer(home, answer, history, command, error):
    learn(home, history)
    assert answer(command, error) == ""
    assert "Known failure" in answer(*history[0][:2])


@pytest.mark.parametrize("command", ["uv run pytest", "python3 -m pytest", "pytest && git push"])
def test_the_same_failure_is_answered_however_it_was_launched(home, answer, command):
    learn(home, SERVICE)
    assert "start redis" in answer(command, REFUSED(6379))


def session_in(home, folder, day, steps):
    stores.claude_code(home.path / ".claude", f"s{day}", steps, day, folder)


def test_a_remedy_from_another_project_comes_before_a_bare_fact(home, hook, answer):
    shop, blog, wiki = (repository(home, name) for name in ("shop", "blog", "wiki"))
    error = "bash: fd: command not found"
    session_in(home, blog, 1, missing("fd", "fdfind", "notes"))
    for day in (2, 3):
        session_in(home, shop, day, task(f"Find {day}.", ("fd notes", error, 127)))
    home.run("scan")
    assert "fdfind" in answer("fd x", error, shop)
    assert "fdfind" in hook(event("SessionStart", wiki, "s2", source="startup"))


def test_a_program_is_not_called_absent_where_it_has_since_run(home, hook):
    shop, blog, wiki = (repository(home, name) for name in ("shop", "blog", "wiki"))
    session_in(home, shop, 1, missing("python", "python3"))
    session_in(home, blog, 2, task("Run it.", "python build.py"))
    home.run("scan")
    assert hook(event("SessionStart", blog, "s1", source="startup")) == ""
    assert "python3" in hook(event("SessionStart", wiki, "s2", source="startup"))
    session_in(home, shop, 3, missing("python", "python3"))
    home.run("scan")
    assert "python3" in hook(event("SessionStart", blog, "s3", source="startup"))


def test_a_search_finds_what_holds_on_the_whole_machine(home, monkeypatch):
    session_in(home, repository(home, "shop"), 1, missing("python", "python3"))
    home.run("scan")
    monkeypatch.chdir(repository(home, "blog"))
    assert "python3" in home.run("recall", "run a python script")


def test_a_resumed_session_gets_the_orders_given_meanwhile(home, hook):
    shop = repository(home, "shop")
    session_in(home, shop, 1, missing("python", "python3"))
    home.run("scan")
    assert "python3" in hook(event("SessionStart", shop, source="startup"))
    session_in(home, shop, 2, ORDER)
    home.run("scan")
    resumed = hook(event("SessionStart", shop, source="resume"))
    assert "finance key" in resumed
    assert "python3" not in resumed
    assert hook(event("SessionStart", shop, source="resume")) == ""


@pytest.mark.parametrize(
    ("job", "asks_for_it", "others"),
    [
        (
            "Deploy the site to staging",
            ["Please deploy to staging", "a log " * 600 + "\nDeploy the site to staging"],
            ["Deploy the site to production", "Don't deploy to staging", "Undo the staging site deploy"],
        ),
        (
            "备份生产数据库并上传到网盘",
            ["备份一下生产数据库"],
            ["删除生产数据库", "先不要备份生产数据库", "把照片上传到网盘", "从网盘的备份恢复生产数据库"],
        ),
        ("備份正式資料庫", ["備份一下正式資料庫"], ["刪除正式資料庫的備份", "先別備份正式資料庫"]),
    ],
)  # fmt: skip
def test_a_route_is_given_only_for_its_own_job(home, hook, job, asks_for_it, others):
    for _ in range(2):
        home.session(task(job, "./bin/pack.sh --all", "shelver add out/a.gz"))
    home.run("scan")
    given = [
        prompt
        for at, prompt in enumerate([*asks_for_it, *others])
        if hook(event("UserPromptSubmit", home.workspace, f"s{at}", prompt=prompt))
    ]
    assert given == asks_for_it


def test_an_error_on_another_of_the_owners_machines_teaches_nothing(home):
    steps = missing("python", "python3")
    for step in steps:
        step.get("args", {}).update(host="node", node="mini")
    home.session(steps)
    home.run("scan")
    assert home.lessons() == []


def test_a_folder_with_its_repositorys_name_is_not_taken_for_the_top(home, answer):
    shop = repository(home, "shop")
    for day in (1, 2):
        session_in(home, shop, day, task(f"Build {day}.", FOLDER[0], "cd shop && make site"))
    home.run("scan")
    assert "Known failure" in answer("make site", NO_RULE("site"), shop)


def test_a_folder_that_is_given_in_full_is_not_put_below_the_last_one(home):
    learn(home, [FOLDER[0], f"cd docs && cd {home.workspace}/blog && make site"])
    assert home.lesson("make")["told"].startswith("Run `make site` in `blog`")


def test_the_folder_where_the_real_remedy_ran_is_no_remedy(home):
    failed = ("reportctl build", "Error: cache not found", 1)
    learn(home, [failed, "cd tools && cachectl warm", "cd tools && reportctl build"])
    assert "not in the working directory" not in home.told()
