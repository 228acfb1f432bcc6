"""A lesson goes to the failure or request that it is about, and not to one that looks like it."""

import pytest

from selfevod.recall.ask import recall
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

NO_GIT = "fatal: not a git repository (or any of the parent directories): .git"
NO_SCRIPT = 'npm error Missing script: "test"'
NO_FILE = "cat: {}: No such file or directory".format
NO_CMDLET = "{0} : The term '{0}' is not recognized as the name of a cmdlet".format
NOT_IN_CMD = "'{}' 不是内部或外部命令，也不是可运行的程序".format
NOT_IN_BASH = "bash: line 1: {}: command not found".format
NO_SERVER = "psql: error: port {} failed: Connection {}".format
NO_CODEC = "Unicode{}Error: 'gbk' codec can't {} it".format
NO_DATABASE = "psycopg.OperationalError: connection failed: Connection refused"

ENCODING = [("python a.py", NO_CODEC("Encode", "encode"), 1), "PYTHONIOENCODING=utf-8 python a.py"]
SED = [
    ("sed -i s/a/b/ n.txt", 'sed: 1: "n.txt": invalid command code n', 1),
    "sed -i '' s/a/b/ n.txt",
]
DATABASE = [("pytest", NO_DATABASE, 1), "docker compose up -d db", "pytest"]
PORT = [("psql shop", NO_SERVER(5432, "refused"), 2), "docker compose up -d db", "psql shop"]
SCRIPT = [
    ("python3 build.py", "python3: can't open file '/srv/build.py': [Errno 2] No such file", 2),
    "cd tools && python3 build.py",
]
PATH = [("cat config/a.yaml", NO_FILE("config/a.yaml"), 1), "cat backend/config/a.yaml"]
CMD = [("grep a b", NOT_IN_CMD("grep"), 1)]
POWERSHELL = [("head a", NO_CMDLET("head"), 1)]
OLD_BASH = [("mapfile -t r < a", NOT_IN_BASH("mapfile"), 127)]
PITFALL = [("path=up; curl x.org/$path", "zsh:1: command not found: curl", 127)]
NO_REPOSITORY_HERE = [("git status", NO_GIT, 128)]
NO_REPOSITORY_THERE = [("cd /tmp/x && git status", NO_GIT, 128)]
NO_SCRIPT_THERE = [("cd docs && npm test", NO_SCRIPT, 1)]
PIP = [("pip list", NOT_IN_BASH("pip"), 127), "pip3 list"]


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
        (ENCODING, "python read.py", NO_CODEC("Decode", "decode")),
        (ENCODING, "export PYTHONIOENCODING=utf-8; python b.py", NO_CODEC("Encode", "encode")),
        (SED, "sed s/a/b/c/ n.txt", 'sed: 1: "s/a/b/c/": bad flag in substitute command'),
        (SED, "sed -i '' s/a/b n.txt", 'sed: 1: "s/a/b": unterminated substitute'),
        (DATABASE, "pytest", REFUSED(6379)),
        (DATABASE, "pytest", "curl: (6) Could not resolve host: api.example"),
        (PORT, "psql -p 54322 shop", NO_SERVER(54322, "refused")),
        (PORT, "psql -h db.example shop", NO_SERVER(5432, "timed out")),
        (SCRIPT, "python3 tools/build.py in.csv", "OSError: No such file or directory: 'in.csv'"),
        (FOLDER, "make -C blog site", NO_RULE("posts/a.md")),
        (PATH, "cat web/config/a.yaml", NO_FILE("web/config/a.yaml")),
        (PATH, "cat config/a.yaml.bak", NO_FILE("config/a.yaml.bak")),
        (CMD, "grep a b", NO_CMDLET("grep")),
        (POWERSHELL, "head a", NOT_IN_CMD("head")),
        (POWERSHELL, "head a", "(eval):1: command not found: head"),
        (OLD_BASH, "mapfile -t r < a", "(eval):1: command not found: mapfile"),
        (PITFALL, "curl x.org", "zsh:1: command not found: curl"),
        (PITFALL, "path=up; curl x.org/$path", NOT_IN_BASH("curl")),
        (NO_REPOSITORY_HERE, "git -C /srv/y log", NO_GIT),
        (NO_REPOSITORY_THERE, "cd /tmp/xy && git status", NO_GIT),
        (NO_REPOSITORY_THERE, "git status", NO_GIT),
        (NO_SCRIPT_THERE, "cd web && npm test", NO_SCRIPT),
        (MODULE, ".venv/bin/pytest", NO_YAML),
        (MODULE, '.venv/bin/python -c "import yaml; print(1)"', NO_YAML),
        (MODULE, "uv run report.py", NO_YAML),
        (MODULE, "source .venv/bin/activate && python report.py", NO_YAML),
        (PIP, ".venv/bin/pip list", "sh: 1: .venv/bin/pip: not found"),
        (PIP, "source .venv/bin/activate && pip list", NOT_IN_BASH("pip")),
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


@pytest.mark.parametrize(
    ("history", "command", "error"),
    [
        (PATH, "cat ./config/a.yaml", NO_FILE("./config/a.yaml")),
        (PATH, "cat /config/a.yaml", NO_FILE("/config/a.yaml")),
        (PATH, "cat {}/config/a.yaml", NO_FILE("{}/config/a.yaml")),
        (DATABASE, "pytest", f"E   {NO_DATABASE} on port 5432"),
        (MODULE, ".venv/bin/pip install pyyaml && python3 report.py", NO_YAML),
        (NO_REPOSITORY_HERE, "cd {}/notes && git add .", NO_GIT),
        (NO_REPOSITORY_THERE, "git -C /tmp/x/ log", NO_GIT),
        (NO_SCRIPT_THERE, "cd web && cd ../docs && npm test", NO_SCRIPT),
        (NO_SCRIPT_THERE, "npm test -w docs", NO_SCRIPT),
        *(
            ([(f"cd {folder} && git status", NO_GIT, 128)], f"cd {folder} && git log", NO_GIT)
            for folder in ("~", "$HOME/notes", "/d/code/shop", "/mnt/c/Users/ann/notes")
        ),
        (NO_SCRIPT_THERE, "cd /d D:\\copy\\docs && npm test", NO_SCRIPT),
        (NO_REPOSITORY_HERE, "(cd /tmp && ls); git status", NO_GIT),
        (NO_REPOSITORY_HERE, "cd /tmp && ls && cd - && git status", NO_GIT),
        (PATH, "cd web && cat ../config/a.yaml", NO_FILE("../config/a.yaml")),
        (PATH, "cat /srv/copy/config/a.yaml", NO_FILE("/srv/copy/config/a.yaml")),
        (SED, "sed -i'' s/a/b/ n.txt", 'sed: 1: "n.txt": invalid command code n'),
    ],
)
def test_the_same_failure_is_answered_however_it_was_written(home, answer, history, command, error):
    learn(home, history)
    assert "Known failure" in answer(command.format(home.workspace), error.format(home.workspace))


def test_a_session_that_has_moved_to_the_folder_is_answered(home, answer):
    learn(home, NO_SCRIPT_THERE)
    assert "`docs`" in answer("npm test", NO_SCRIPT, home.workspace / "docs")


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


@pytest.mark.parametrize("history", [SED, NO_REPOSITORY_THERE])
def test_an_error_that_comes_without_its_call_is_still_answered(home, history):
    learn(home, history)
    assert recall(home.state, str(home.workspace), error=history[0][1])
