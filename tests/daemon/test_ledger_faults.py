"""A ledger that is damaged, or not this release's."""

import json

import pytest

from selfevod.errors import UserError
from tests.daemon.support import learns, query
from tests.transcripts import missing

PYTHON, PIP = missing("python", "python3"), missing("pip", "pip3", "list")


def overwrite(state, start, length):
    query(state, "PRAGMA wal_checkpoint(TRUNCATE)")
    with (state / "ledger.sqlite").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * length)


def spoil_table(state, name):
    ((page,),) = query(state, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    overwrite(state, (page - 1) * 4096, 4096)


DAMAGE = {
    "header": lambda state: overwrite(state, 0, 100),
    "a page in use": lambda state: spoil_table(state, "signals"),
    "a page that is seldom read": lambda state: spoil_table(state, "uses_by_task"),
    "a value": lambda state: query(state, "UPDATE signals SET body = x'ffff'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_ledger_is_set_aside_and_the_owners_decisions_survive(home, damage):
    home.session([*PYTHON, *PIP])
    home.spawn("scan")
    home.spawn("reject", json.loads(home.spawn("list", "--json").stdout)[0]["id"])
    before = home.files()
    DAMAGE[damage](home.state)
    assert b"The ledger was corrupt" in home.spawn("scan").stderr
    assert list(home.state.glob("ledger.sqlite.corrupt-*"))
    assert sorted(lesson["state"] for lesson in home.lessons()) == ["live", "rejected"]
    assert home.files() == before


def test_a_rebuild_keeps_the_skill_whose_transcript_is_gone(home):
    path = home.session(PYTHON)
    home.spawn("scan")
    path.unlink()
    DAMAGE["header"](home.state)
    home.run("scan")
    assert "python3" in home.told()


def test_a_running_daemon_rebuilds_it_and_logs_that(home, daemon):
    home.session(PIP)
    daemon.run_once()
    query(home.state, "UPDATE cursors SET body = x'ffff', stamp = ''")
    home.configure("")
    home.session(PYTHON)
    learns(home, daemon, "python3")
    assert "the ledger was corrupt" in home.run("logs")
    assert len(home.lessons()) == 2


def test_doctor_names_a_corrupt_ledger_and_leaves_it_alone(home):
    home.session(PYTHON)
    home.spawn("scan")
    DAMAGE["header"](home.state)
    findings = json.loads(home.spawn("doctor", "--json").stdout)
    assert [x["mend"] for x in findings if "corrupt" in x["fault"]] == ["selfevod scan"]
    assert not list(home.state.glob("*corrupt*"))


@pytest.mark.parametrize("command", ["scan", "start", "status"])
def test_a_ledger_from_a_newer_release_is_refused_and_kept(home, command):
    home.run("scan")
    query(home.state, "PRAGMA user_version = 999")
    with pytest.raises(UserError, match=r"written by a newer selfevod.*Upgrade"):
        home.run(command)
    assert query(home.state, "PRAGMA user_version") == [(999,)]
