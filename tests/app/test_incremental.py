"""A learner that stays running, and redoes only what has changed, against one that starts afresh."""

import contextlib
import random
import re
import shutil

import pytest

from selfevod.app import decide, projects, scan
from selfevod.app.learner import Learner
from selfevod.errors import UserError
from selfevod.learnings import logbook
from selfevod.learnings.folder import Folder
from selfevod.ledger import verdicts
from selfevod.lessons import effect, fold, table
from selfevod.model.signal import Scope
from selfevod.model.verdict import Topic, Verdict
from selfevod.skillgen.housekeeping import own_reflection
from tests.transcripts import entries, jsonl, missing, say, sh, tool_error, user

STEPS = 40
# Low limits, so that lessons crowd each other out, lapse and retire within a few steps.
SETTINGS = """
[skills]
max_skills = 4
max_tokens = 210
trial_skills = 1
trial_days = 2
[rules]
max_lines = 2
occurrences = 2
[retirement]
idle_days = 6
[upkeep]
archive_days = 3
stale_days = 2
"""
PROGRAMS = {"python": "python3", "pip": "pip3", "lua": "lua5", "guile": "guile3"}
ORDERS = (
    "From now on, always use pnpm for installs.",
    "From now on, always use yarn for installs.",
    "From now on, never put emoji in commit messages.",
    "Forget the rule about emoji.",
    "In every project, always write dates as ISO 8601.",
    "No, that's wrong, the other one.",
    "I wish you could export charts as SVG.",
    "Save this as a skill.",
)
ROUTES = (
    ["npm ci", "npm run build", "git tag v1.2", "gh release create v1.2", "docker push site"],
    ["pg_dump shop -f d.sql", "gzip d.sql", "gpg -c d.sql.gz", "rclone copy d.sql.gz.gpg r:", "rm d.sql.gz"],
    ["hugo --minify", "htmltest public", "tar cf s.tar public", "scp s.tar web:", "ssh web unpack s.tar"],
    ["weatherctl --city Oslo --units metric"],
    ["python3 report.py --weekly"],
)  # fmt: skip

CHANGES = (
    "brew uninstall hugo lua5",
    "brew install lua guile",
    "hugo version",
    "mv report.py old/",
)


class World:
    def __init__(self, home, seed):
        self.home, self.chance = home, random.Random(seed)
        self.day, self.sessions = 0, {}
        self.repository = home.path / "shop"
        (self.repository / ".git").mkdir(parents=True)
        home.configure(SETTINGS)
        home.session([user("Hello."), say("Hello.")], day=0)
        self.learner = Learner.open()

    def task(self):
        chance = self.chance
        wrong, right = chance.choice(list(PROGRAMS.items()))
        route = [sh(command, "done") for command in chance.choice(ROUTES)]
        chart = sh("helm package app", "Error: found in Chart.yaml, but missing in charts/ directory: db", 1)  # fmt: skip
        mended = [chart, sh("helm dependency build app", "ok"), sh("helm package app", "ok")]
        no_key = tool_error("web_search", {"query": "news"}, "missing_brave_api_key")
        return chance.choice(
            [
                missing(wrong, right),
                missing(wrong, right),
                [*missing(wrong, right)[:2], say("It is not there.")],
                [user("Run it."), sh(f"{wrong} report.py", "ok"), say("Done.")],
                [user(chance.choice(ORDERS)), say("Got it, I will.")],
                [user(chance.choice(ORDERS)), say("Got it, I will.")],
                [user("Ship the weekly build."), *route, say("Done.")],
                [user("Ship the weekly build."), *route, say("Done.")],
                [
                    user("Ship the chart."),
                    *mended,
                    *[sh(c, "done") for c in ROUTES[0]],
                    say("Done."),
                ],
                [user("Any news?"), no_key, say("I cannot search.")],
                [user("Tidy up."), sh(chance.choice(CHANGES), "ok"), say("Done.")],
            ]
        )

    def new_session(self):
        self.day += self.chance.choice([0, 1, 1])
        day = self.day - self.chance.choice([0, 0, 0, 4.5])  # some transcripts come late
        cwd = self.chance.choice([self.home.workspace] * 3 + [self.repository])
        self.sessions[f"s{len(self.sessions)}"] = [self.task(), day, str(cwd)]
        self.write(list(self.sessions)[-1], cut=self.chance.choice([None, None, 3]))

    def session_grows(self):
        if self.sessions:
            name = self.chance.choice(list(self.sessions)[-4:])
            self.sessions[name][0] += self.task()
            self.write(name)

    def write(self, name, cut=None):
        steps, day, cwd = self.sessions[name]
        rows = entries(name, steps[:cut], day, cwd)
        (self.home.sessions / f"{name}.jsonl").write_bytes(jsonl(rows))

    def decision(self):
        """In this process or in another, as the report and the commands make them."""
        learner = self.chance.choice([self.learner, Learner.open()])
        ids = [lesson.id for found in learner.surveys() for lesson in found.lessons]
        action, *more = self.chance.choice(
            [
                (decide.approve,),
                (decide.reject,),
                (decide.promote,),
                (decide.move, self.chance.choice([Scope.OWNER, Scope.PROJECT])),
                (decide.reword, "Check the handbook first."),
            ]
        )
        with contextlib.suppress(UserError):
            action(learner, self.chance.choice(ids or ["none"]), *more)

    def model_answers(self):
        ledger, project = self.learner.ledger, str(self.home.workspace)
        lessons = [x for x in self.learner.survey(project).lessons if x.evidence and not x.source]
        for lesson in self.chance.sample(lessons, min(1, len(lessons))):
            other, task = self.chance.choice(lessons).key, lesson.evidence[-1].task
            said = Verdict("m", kind="correction", lasting=True, words=ORDERS[2], replaces=other)
            holder, subject, verdict = self.chance.choice(
                [
                    ("", task, said),
                    (
                        project,
                        Topic.FIX.subject(lesson.key),
                        Verdict("m", veto="a slip", sessions=9),
                    ),
                    (project, Topic.FAILURE.subject(lesson.key), Verdict("m", rule="It is gone.")),
                ]
            )
            verdicts.put(ledger, holder, subject, verdict)

    def other_project_is_purged(self):
        with contextlib.suppress(UserError):
            projects.purge_project(Learner.open(), str(self.repository))

    def entry_is_edited(self):
        for path in self.some(".learnings/*.md"):
            parts = re.split(r"(?m)^(?=## \[)", path.read_text("utf-8"))
            at = self.chance.randrange(len(parts))
            status = self.chance.choice(["wont_fix", "promoted", "resolved"])
            restated = re.sub(r"(?<=\*\*Status\*\*: )\w+", status, parts[at])
            parts[at] = self.chance.choice(["", restated, parts[at] * 2, f"{parts[at]}A remark.\n"])
            path.write_text("".join(parts), "utf-8")

    def entry_is_added(self):
        wrong, right = self.chance.choice(list(PROGRAMS.items()))
        summary = self.chance.choice([f"{wrong} is missing, so use {right}", *ORDERS[:3]])
        key = self.chance.choice(["", f"shell.command-not-found.{wrong}"])
        note = logbook.NewEntry("best_practice", summary, pattern_key=key)
        logbook.add(Folder(self.home.workspace / ".learnings"), note, 1_780_000_000 + self.day)

    def skill_is_edited(self):
        for path in self.some("skills/auto-generated/*/SKILL.md"):
            if self.chance.random() < 0.5:
                shutil.rmtree(path.parent)
            else:
                path.write_bytes(path.read_bytes() + b"Mine.\n")

    def instructions_are_edited(self):
        path = self.home.workspace / "AGENTS.md"
        lines = path.read_text("utf-8").splitlines(keepends=True) if path.exists() else []
        rules = [line for line in lines if line.startswith("- ")]
        if rules and self.chance.random() < 0.5:
            lines.remove(self.chance.choice(rules))
        else:
            lines.insert(
                0, "- Use {1}, not {0}.\n".format(*self.chance.choice([*PROGRAMS.items()]))
            )
        path.write_text("".join(lines), "utf-8")

    def some(self, pattern):
        paths = sorted(self.home.workspace.glob(pattern))
        return self.chance.sample(paths, min(1, len(paths)))

    def step(self):
        changes = {
            self.new_session: 9,
            self.session_grows: 4,
            self.decision: 2,
            self.model_answers: 0.4,
            self.other_project_is_purged: 0.2,
            self.entry_is_edited: 1,
            self.entry_is_added: 1,
            self.skill_is_edited: 0.5,
            self.instructions_are_edited: 0.5,
        }
        for change in self.chance.choices(list(changes), list(changes.values()), k=2):
            change()
        self.learner.read(scan.find(self.learner, ()).stores)

    def files(self):
        state = self.home.state
        kept = [state / "recall.index", state / "travelling.json", *state.glob("written/*")]
        own = {path: path.read_bytes() for path in kept}
        return self.home.files() | self.home.files(state / "projects") | own


def laid_out(learner):
    return [
        (s.lessons, s.wanted, s.skill_paths, s.kept_out, s.notes, own_reflection(s))
        for s in learner.surveys()
    ]


def planned(learner):
    return "".join(
        change.diff() for found in learner.surveys() for change in learner.changes(found)
    )


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_it_gives_what_a_fresh_derivation_gives(home, seed, monkeypatch):
    # So that a small history takes the ways that a large one does.
    monkeypatch.setattr(effect, "_FEW_USES", 1)
    monkeypatch.setattr(fold, "_REVERSIBLE", 4)
    monkeypatch.setattr(table, "_SORTED_ANEW", 1)
    world, states = World(home, seed), set()
    for number in range(STEPS):
        world.step()
        fresh = Learner.open()
        assert laid_out(world.learner) == laid_out(fresh)
        assert planned(world.learner) == planned(fresh)
        synced = world.learner.sync()
        assert not synced.all_faults
        states |= {lesson.state for found in synced.surveys for lesson in found.lessons}
        if number % 5 == 4:  # not each time, or it would never build on an index of its own
            for _ in range(3):  # what one pass writes can give the next something to do
                world.learner.sync()
            settled = world.files()
            Learner.open().sync()
            assert world.files() == settled
    assert len(states) > 3


def test_an_install_is_news_for_a_lesson_that_is_in_memory(home):
    home.session(missing("lua", "lua5"))
    learner = Learner.open()
    scan.scan(learner, (), False, False, None)
    assert "lua5" in home.told()
    home.session([user("Install it."), sh("brew install lua", "ok"), say("Done.")])
    scan.scan(learner, (), False, False, None)
    assert "lua5" not in home.told()


def test_a_removal_and_a_return_are_news_for_a_route_that_is_in_memory(home):
    steps = [sh("mkreport --weekly -o r.pdf"), sh("./bin/mailq.sh send r.pdf")]
    for _ in range(2):
        home.session([user("Send the report."), *steps, say("Done.")])
    learner = Learner.open()
    for command, is_told in [
        ("ls", True), ("brew uninstall mkreport", False), ("mkreport --list", True), ("mv bin tools", False)
    ]:  # fmt: skip
        home.session([user("Next."), sh(command, "ok"), say("Done.")])
        scan.scan(learner, (), False, False, None)
        assert ("mailq.sh" in home.told()) == is_told, command
