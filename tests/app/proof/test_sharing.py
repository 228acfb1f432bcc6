import json

import pytest

from selfevod.errors import UserError
from tests.app.proof.histories import MISTAKE, OLD_WAY_WORKS, UNFIXED, live_through, not_found
from tests.conftest import Home
from tests.recall.test_fit import REFUSED, SERVICE, learn
from tests.transcripts import missing, say, sh, user

ORDER = [user("From now on, always call me Captain Aubergine."), say("Understood, I will.")]
ROUTE = [
    user("Ship the aubergine release, please."),
    sh("bumpver update --patch", "ok"),
    sh("git-cliff -o CHANGELOG.md", "ok"),
    sh("docker build -t shop .", "ok"),
    sh("docker push shop", "ok"),
    sh("helm upgrade shop chart", "ok"),
    say("Shipped."),
]


class Machine(Home):
    """A home of its own, whose commands run in its workspace."""

    def __init__(self, path, monkeypatch):
        super().__init__(path)
        self.workspace.mkdir(parents=True)
        self.sessions.mkdir(parents=True)
        self._monkeypatch = monkeypatch

    def run(self, *arguments, stdin=None):
        for name in ("HOME", "USERPROFILE"):
            self._monkeypatch.setenv(name, str(self.path))
        self._monkeypatch.setenv("SELFEVOD_HOME", str(self.state))
        self._monkeypatch.chdir(self.workspace)
        return super().run(*arguments, stdin=stdin)

    def export(self):
        self.run("export", "--out", self.path / "lessons.json")
        return self.path / "lessons.json"

    def recalled(self):
        call = json.dumps({"command": "python a.py"})
        return self.run("recall", "--tool=exec", f"--input={call}", "--error", not_found("python"))


@pytest.fixture
def there(home, monkeypatch):
    machine = Machine(home.path / "there", monkeypatch)
    live_through(machine, MISTAKE, MISTAKE)
    return machine


@pytest.fixture
def here(home, monkeypatch):
    return Machine(home.path / "here", monkeypatch)


def changed(path, change):
    exported = json.loads(path.read_text("utf-8"))
    change(exported["lessons"][0])
    path.write_text(json.dumps(exported), "utf-8")
    return path


def test_an_export_is_stable_and_quotes_nobody(there):
    live_through(there, ORDER, ROUTE, ROUTE)
    text = there.run("export")
    assert [lesson["kind"] for lesson in json.loads(text)["lessons"]] == [
        "complex_task",
        "recovery",
    ]
    for private in ("ubergine", "/bin/bash", "Run report", str(there.path), "session-1"):
        assert private not in text
    there.run("scan")
    assert there.export().read_text("utf-8") == text


def test_a_preference_goes_only_once_it_is_reworded(there, here):
    live_through(there, ORDER)
    there.run("edit", there.lesson("Aubergine")["id"], "Address the owner by rank.")
    assert "ubergine" not in there.export().read_text("utf-8")
    here.run("import", there.export())
    assert here.lesson("by rank")["state"] == "review"


def test_held_and_rejected_lessons_are_not_exported(there):
    live_through(there, missing("pip", "sudo pip3", "install rich"))
    there.run("reject", there.lesson("python3")["id"])
    assert json.loads(there.run("export"))["lessons"] == []


def test_an_import_waits_for_approval_and_is_then_told_as_another_machines(there, here):
    here.run("import", there.export())
    lesson = here.lesson("python3")
    assert lesson["state"] == "review"
    assert here.told() + here.recalled().strip() == ""

    here.run("approve", lesson["id"])
    assert "another machine" in here.told().lower()
    assert "On another machine" in here.recalled()
    assert not here.json("show", lesson["id"])["travels"]


def test_an_imported_route_becomes_a_skill(there, here):
    live_through(there, ROUTE, ROUTE)
    here.run("import", there.export())
    here.run("approve", here.lesson("bumpver")["id"])
    assert "helm upgrade shop chart" in here.told()


def test_importing_twice_and_both_ways_counts_nothing_twice(there, here):
    live_through(here, missing("rg", "grep", "total notes.txt"))
    news = []
    for _ in range(2):
        for source, target in ((there, here), (here, there), (here, here)):
            news.append(target.json("import", source.export())["new"])
            for lesson in target.lessons():
                target.run("approve", lesson["id"])
    assert news == [1, 1, 0, 0, 0, 0]
    for machine in (here, there):
        assert sorted(lesson["occurrences"] for lesson in machine.lessons()) == [1, 2]


def test_a_newer_export_updates_the_counts_and_an_older_one_does_not(there, here):
    older = there.export().rename(there.path / "older.json")
    here.run("import", older)
    here.run("approve", here.lesson("python3")["id"])
    live_through(there, MISTAKE)
    here.run("import", there.export())
    here.run("import", older)
    assert (here.lesson("python3")["occurrences"], here.lesson("python3")["state"]) == (3, "live")


def test_a_changed_command_needs_a_new_approval(there, here):
    here.run("import", there.export())
    here.run("approve", here.lesson("python3")["id"])
    here.run("import", changed(there.export(), lambda x: x["fix"].update(steps=["pypy <file>"])))
    assert here.lesson("pypy")["state"] == "review"
    assert "pypy" not in here.told() + here.recalled()


def test_this_machines_own_fix_wins_and_a_rejected_import_does_not_touch_it(there, here):
    here.run("import", there.export())
    here.run("reject", here.lesson("python3")["id"])
    live_through(here, missing("python", "py"))
    lesson = here.lesson("command-not-found")
    assert (lesson["state"], lesson["occurrences"]) == ("live", 1)
    assert "python3" not in here.recalled()


def test_an_import_can_answer_a_failure_that_has_no_fix_here(there, here):
    live_through(here, UNFIXED, UNFIXED)
    here.run("import", there.export())
    here.run("approve", here.lesson("python3")["id"])
    assert "python3" in here.recalled()


def test_an_import_that_is_untrue_here_retires(there, here):
    here.run("import", there.export())
    here.run("approve", here.lesson("python3")["id"])
    for day in (18000, 18001):  # later than the import, whenever this test is run
        here.session(OLD_WAY_WORKS, day=day)
    here.run("scan")
    assert here.lesson("python3")["state"] == "retired"


def test_a_risky_import_is_held_and_its_secret_is_masked(there, here):
    secret = "ghp_" + "a1B2" * 9
    step = f"sudo python3 <file> --token {secret}"
    here.run("import", changed(there.export(), lambda x: x["fix"].update(steps=[step])))
    assert here.lesson("python3")["state"] == "held"
    assert not any(secret.encode() in data for data in here.files(here.path).values())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.pop("failure"), "incomplete"),
        (lambda x: x["fix"].update(steps=[]), "incomplete"),
        (lambda x: x.update(occurrences="many"), "occurrences"),
        (lambda x: x.update(sessions=-1), "no occurrence"),
        (lambda x: x.update(first_seen="yesterday"), "yesterday"),
        (lambda x: x.update(key="two\nlines"), "one short line"),
    ],
)
def test_a_damaged_lesson_is_refused_with_its_cause(there, here, change, cause):
    with pytest.raises(UserError, match=cause):
        here.run("import", changed(there.export(), change))
    assert here.lessons() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "not a selfevod export"),
        (b"\xff\x00", "not a selfevod export"),
        (b'{"selfevod_export": 99}', "newer selfevod"),
    ],
)
def test_a_file_that_is_no_export_is_refused_with_its_cause(home, content, cause):
    if content is not None:
        (home.path / "file").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        home.run("import", "file")


def test_an_export_redirected_by_powershell_is_read(there, here):
    (here.path / "wide.json").write_bytes(b"\xff\xfe" + there.run("export").encode("utf-16-le"))
    assert here.json("import", here.path / "wide.json") == {"new": 1}


def test_an_approval_outlives_another_example_of_the_same_fix(there, here):
    here.run("import", there.export())
    here.run("approve", here.lesson("python3")["id"])
    live_through(there, missing("python", "python3", "-m http.server"))
    here.run("import", there.export())
    assert [here.lesson("python3")[name] for name in ("state", "occurrences")] == ["live", 3]


def test_importing_again_moves_a_lesson_to_a_project_with_its_name(there, here):
    file = changed(there.export(), lambda lesson: lesson.update(project="shop"))
    here.run("import", file)
    shop = here.path / "shop"
    (shop / ".git").mkdir(parents=True)
    assert here.spawn("import", file, cwd=shop).returncode == 0
    here.run("import", file)
    assert here.lesson("python3")["project"] == str(shop)


def test_an_imported_fix_answers_only_the_failure_that_it_fits(there, here):
    def answer(port):
        call = json.dumps({"command": "pytest"})
        return here.run("recall", "--tool=exec", f"--input={call}", "--error", REFUSED(port))

    learn(there, SERVICE)
    older = json.loads(there.run("export"))
    for lesson in older["lessons"]:
        lesson.pop("fit", None)
    (here.path / "older.json").write_text(json.dumps(older))
    here.run("import", here.path / "older.json")
    here.run("approve", here.lesson("redis")["id"])
    assert "redis" in answer(5432)
    here.run("import", there.export())
    assert "redis" in answer(6379)
    assert "redis" not in answer(5432)
