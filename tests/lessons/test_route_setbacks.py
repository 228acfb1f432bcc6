"""A route is no longer told once something has spoken against it, until it works again."""

import sqlite3
from contextlib import closing

import pytest

from tests.lessons.test_routes import routes, task
from tests.transcripts import say, tool, user

MAKE, SEND = "mkreport --weekly -o out/r.pdf", "./bin/mailq.sh send --list team --attach out/r.pdf"
REPORT = task("Send the weekly report", MAKE, SEND)


def failing(error, code=1):
    return task("Send the weekly report", MAKE, (SEND, error, code), answer="I could not send it.")


def order(words):
    return [user(words), say("Understood.")]


@pytest.mark.parametrize(
    "later",
    [
        [failing("Error: list 'team' has been removed")] * 2,
        [failing("bash: ./bin/mailq.sh: No such file or directory", 127)],
        [order("Never use mailq again.")],
        [order("以后不要用 mailq")],
        [order("Nobody reads it. Stop sending the weekly report for good.")],
        [order("We no longer need the weekly report.")],
        [order("I don't need the weekly report any more")],
        [order("以后 mailq 就别跑了")],
        [order("Reports go through the portal, so no more mailq.sh send by hand.")],
        [order("以后别直接mailq.sh send 传到门户上")],
        [order("We've switched to postq, so from now on don't call mailq directly.")],
        [REPORT + order("No, that's wrong. The figures are last year's.")] * 2,
    ],
)
def test_it_is_retired_and_returns_with_a_clean_run(home, later):
    assert len(routes(home, REPORT, REPORT)) == 1
    assert routes(home, *later) == []
    assert len(routes(home, states=["retired"])) == 1
    assert len(routes(home, REPORT)) == 1


@pytest.mark.parametrize(
    "later",
    [
        [failing("Error: list 'team' has been removed")],
        [failing("Error: connection timed out")] * 2,
        [order("Never run mailq on Fridays.")],
        [order("I don't want emoji in the weekly report any more.")],
        [order("Stop sending the weekly report, the figures are off.")],
        [order("Cancel the weekly report.")],
        [order("No more mailq.sh send on Fridays.")],
        [order("No more mailq.sh send if the figures are late.")],
        [order("以后测试环境别直接mailq.sh send")],
        [order("On Fridays, never use mailq.")],
        [order("From now on never use mailq, unless I ask for it.")],
        [order("From now on always take the addresses from mailq.")],
        [task("Look", ("./bin/mailq.sh send --list board", "Error: no such list", 1))] * 2,
        [
            task(
                "Look",
                (f"cd web && {SEND}", "bash: ./bin/mailq.sh: No such file or directory", 127),
            )
        ],
        [order("以后不要在周五用 mailq")],
        [order("Always use mailq, never sendmail.")],
        [REPORT + order("No, that's wrong. The figures are last year's.")],
    ],
)
def test_it_outlasts_what_may_pass_or_is_about_something_else(home, later):
    assert len(routes(home, REPORT, REPORT, *later)) == 1


def test_an_approved_habit_stays_when_it_turns_out_to_be_a_fix(home):
    render = "renderx --cpu art/in.svg"
    (habit,) = routes(home, *[task("Render", render)] * 3)
    home.run("approve", home.lesson("renderx")["id"])
    mended = task("Render", ("renderx art/in.svg", "Error: no device, see --cpu", 1), render)
    assert routes(home, mended, mended) == [habit]


@pytest.mark.parametrize(
    ("words", "stays"),
    [
        ("周报不用再发了", False),
        ("周报那个别再搞了 老板说没人看", False),
        ("以后不用发周报了", False),
        ("周报不用再加图表了", True),
        ("周报不用发了，我已经发过了", True),
        ("这周的周报不用发了", True),
        ("不用加图表了，以后发周报", True),
        ("日报不用再发了", True),
    ],
)
def test_a_job_is_called_off_in_the_words_that_asked_for_it(home, words, stays):
    report = task("把周报发一下", MAKE, SEND)
    assert len(routes(home, report, report, order(words))) == stays


BACKUP = task(
    "Back up the notes",
    "cd 笔记 && python3 tools/dump.py --all",
    "restic -r /mnt/usb backup export",
    "./bin/notify.sh --to ops",
)


def chore(*calls):
    return task("Tidy up", *calls)


@pytest.mark.parametrize(
    "calls",
    [
        ["rm bin/notify.sh"],
        ["git mv bin scripts"],
        ["cd bin && trash notify.sh old.sh"],
        ["rm bin/{old,notify}.sh 2>/dev/null; ls bin"],
        ["mv bin/*.sh attic/"],
        ["mkdir -p 项目 && mv 笔记 项目/", "cd 项目/笔记 && python3 tools/dump.py --all"],
        ["git -C 笔记 rm -r tools"],
        ["Move-Item -Path .\\bin -Destination D:\\bin"],
        [("git pull", "Fast-forward\n delete mode 100755 bin/notify.sh")],
        ["sudo apt-get purge -y restic | tail -1"],
    ],
)
def test_it_is_retired_when_a_script_or_program_of_its_own_is_taken_away(home, calls):
    assert len(routes(home, BACKUP, BACKUP)) == 1
    assert routes(home, chore(*calls)) == []
    assert len(routes(home, BACKUP)) == 1


@pytest.mark.parametrize(
    "calls",
    [
        ["cp bin/notify.sh attic/"],
        ["rm tools/dump.py notify.sh bin/notify.sh.bak"],
        ["cd /tmp/copy && rm -r bin"],
        ["ssh nas rm bin/notify.sh"],
        ["rm bin/notify.sh", "git restore ."],
        ["rm -r bin && tar xzf bin.tgz"],
        ["git rm --cached bin/notify.sh"],
        [("rm bin/notify.sh", "rm: bin/notify.sh: Permission denied", 1)],
        ["rm bin/notify.sh", "git checkout -- bin/notify.sh"],
        ["mv bin/notify.sh old.sh", tool("write", {"path": "bin/notify.sh", "content": "x"}, "ok")],
        ["git rm bin/notify.sh && git commit -qm try", "git switch main"],
        [("git log --summary", " delete mode 100755 bin/notify.sh")],
        ["brew uninstall restic", "go install example.org/restic/cmd/restic@latest"],
        ["npm uninstall restic && cargo remove restic && brew uninstall restic@0.9"],
    ],
)
def test_it_stays_when_they_are_still_there(home, calls):
    assert len(routes(home, BACKUP, BACKUP, chore(*calls))) == 1


@pytest.mark.parametrize(
    ("removal", "restoring"),
    [
        ("brew uninstall restic", "restic snapshots"),
        ("apt remove restic", "snap install restic"),
        ("git rm bin/notify.sh", "git restore --staged --worktree bin/notify.sh"),
        ("mv bin/notify.sh attic/", "mv attic/notify.sh bin/"),
    ],
)
def test_a_later_task_brings_it_back_until_the_next_removal(home, removal, restoring):
    assert routes(home, BACKUP, BACKUP, chore(removal)) == []
    assert len(routes(home, chore(restoring))) == 1
    assert routes(home, BACKUP, chore(removal)) == []


def test_a_folder_that_a_build_makes_anew_is_not_gone(home):
    run = task("Migrate the shop", "shopkit compile --all", "node dist/migrate.js --to latest")
    assert len(routes(home, run, run, chore("rm -r dist"))) == 1


def test_what_each_run_makes_and_removes_is_not_gone(home):
    run = task(
        "Send the stock list", "kit unpack --to work", "./work/send.sh --all", "mv work attic"
    )
    assert len(routes(home, run, run, run)) == 1


def test_the_names_of_removed_documents_are_not_stored(home):
    routes(home, chore("rm -r offer-letter.pdf *offer* ~/Documents/offers oldtools"))
    with closing(sqlite3.connect(home.state / "ledger.sqlite")) as ledger:
        stored = str(ledger.execute("SELECT program FROM uses").fetchall())
    assert "oldtools" in stored
    assert "offer" not in stored


def test_it_gives_way_when_two_sessions_answer_its_request_another_way(home):
    other = task("Please send the weekly report", "postq submit --template weekly")
    assert len(routes(home, REPORT, REPORT, other)) == 1
    assert routes(home, other) == []
    assert len(routes(home, REPORT)) == 1


@pytest.mark.parametrize(
    "sessions",
    [
        [REPORT, REPORT, *[task("Send the monthly report", "postq submit --monthly")] * 2],
        [REPORT, REPORT, *[task("Send the weekly report", SEND)] * 2],
        [*[task("Send a.csv", MAKE, SEND)] * 2, *[task("Send b.pdf", "postq submit")] * 2],
        [
            task("Fix the problem", "fsckit --deep"),
            *[task("Fix the problem", MAKE, SEND)] * 2,
            *[task("Fix the problem", "postq flush")] * 2,
        ],
    ],
)
def test_another_job_a_part_of_it_or_a_request_for_any_job_does_not_replace_it(home, sessions):
    assert any("mkreport" in route[0] for route in routes(home, *sessions))


@pytest.mark.parametrize(
    ("calls", "told"),
    [
        (["rm yarn.lock", "pnpm install"], 0),
        (["pnpm import", ("git commit -am pnpm", " delete mode 100644 yarn.lock")], 0),
        (["rm yarn.lock", "yarn install"], 1),
        (["rm package-lock.json", "pnpm install"], 1),
        (["rm yarn.lock"], 1),
    ],
)
def test_it_is_retired_when_the_project_leaves_its_package_manager(home, calls, told):
    run = task("Refresh the catalogue", "yarn run catalogue:pull", "./bin/push.sh --all")
    assert len(routes(home, run, run, chore(*calls))) == told
