"""Whatever happens to the stores between two polls, the ledger is that of one clean scan."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import zstandard
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from selfevod.app.learner import Learner
from selfevod.reading import discovery
from selfevod.reading.tasks import CONTEXT_TASKS
from tests.daemon.support import SLOW, HostDatabase, append, query
from tests.transcripts import entries, jsonl, missing, say, sh, user

RELEASE = [
    user("Release 1.2.0."),
    sh("npm version 1.2.0 --no-git-tag-version", "v1.2.0"),
    sh("npm run build", "built"),
    sh("git commit -am 'Release 1.2.0'", "1 file changed"),
    sh("git tag v1.2.0"),
    sh("gh release create v1.2.0 --notes-file NOTES.md", "created"),
    say("Released."),
]
ORDER = [user("不对，以后都用 pnpm，不要用 npm。"), say("好的，记住了，以后都用 pnpm。")]
CHAT = [user("Thanks.\u2028How are you?"), say("Fine.")]
SCRIPTS = {
    "a": [*missing("python", "python3"), *ORDER, *CHAT, *CHAT, *missing("pip", "pip3", "list")],
    "b": [
        *RELEASE,
        *missing("python", "python3"),
        user("Save this as a skill."),
        say("Saved."),
        *CHAT,
        *CHAT,
    ],
    "c": [*CHAT * 4, *missing("python", "python3"), *RELEASE, *ORDER],
}
ROWS = {name: entries(name, steps, day) for day, (name, steps) in enumerate(SCRIPTS.items())}
CONTENT = {name: jsonl(rows) for name, rows in ROWS.items()}
TABLES = (
    "SELECT id, project, session, time, origin, size, language, outcome FROM tasks",
    "SELECT * FROM calls",
    "SELECT task, id, session, kind, key, time, lasting, count FROM signals",
    "SELECT task, session, program, body, time, failure_key FROM uses",
)

names = st.sampled_from(sorted(SCRIPTS))
picks = st.integers(0, 99)


class Stores(RuleBasedStateMachine):
    """Each store holds part of a session. `seen` is how many of its rows a poll could have met."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=Path.home()))
        self.folder = self.root / ".openclaw/agents/main/sessions"
        self.folder.mkdir(parents=True)
        os.environ["OPENCLAW_HOME"] = str(self.root)
        self.database = HostDatabase(self.root).create_tables()
        self.learner = Learner.open(self.root / "lived")
        self.files = {}  # path: its session, and how many of that session's bytes it holds
        self.stored = dict.fromkeys(SCRIPTS, 0)  # rows that have been put in the database
        self.seen = dict.fromkeys(SCRIPTS, 0)
        self.ticks = itertools.count(1)

    def pick(self, number):
        return list(self.files)[number % len(self.files)]

    def put(self, path, name, size):
        path.write_bytes(CONTENT[name][:size])
        # A file system's clock is too coarse to tell two such quick writes apart.
        os.utime(path, (next(self.ticks),) * 2)
        self.files[path] = name, min(size, len(CONTENT[name]))

    @rule(name=names, size=st.integers(0, 4000))
    def create(self, name, size):
        self.put(self.folder / f"{name}.jsonl", name, size)

    @precondition(lambda self: self.files)
    @rule(number=picks, more=st.integers(1, 1500), torn=st.booleans(), poll=st.booleans())
    def grow(self, number, more, torn, poll):
        path = self.pick(number)
        name, size = self.files[path]
        content = CONTENT[name]
        end = size + more if torn else content.find(b"\n", size + more) + 1 or len(content)
        append(path, content[size:end])
        self.files[path] = name, min(end, len(content))
        if poll:
            self.poll()

    @precondition(lambda self: self.files)
    @rule(number=picks, ending=st.sampled_from(["reset", "deleted", "bak"]))
    def rename(self, number, ending):
        path = self.pick(number)
        renamed = self.folder / f"{self.files[path][0]}.jsonl.{ending}.1"
        self.files[path.replace(renamed)] = self.files.pop(path)

    @precondition(lambda self: self.files)
    @rule(number=picks)
    def copy(self, number):
        name, size = self.files[self.pick(number)]
        self.put(self.folder / f"{name}.checkpoint.{next(self.ticks)}.jsonl", name, size)

    @precondition(lambda self: self.files)
    @rule(number=picks, name=names, size=st.integers(0, 9000))
    def rewrite_in_place(self, number, name, size):
        self.put(self.pick(number), name, size)

    @precondition(lambda self: self.files)
    @rule(number=picks)
    def delete(self, number):
        path = self.pick(number)
        path.unlink()
        del self.files[path]

    @precondition(lambda self: self.files)
    @rule(number=picks)
    def archive(self, number):
        path = self.pick(number)
        packed = zstandard.compress(path.read_bytes())
        path.with_name(f"{next(self.ticks)}.jsonl.deleted.zst").write_bytes(packed)
        self.note_as_seen(*self.files.pop(path))  # archives stay, so a poll is sure to meet it
        path.unlink()

    @rule(name=names, more=st.integers(1, 9), poll=st.booleans())
    def add_rows(self, name, more, poll):
        rows = ROWS[name][self.stored[name] :][:more]
        self.database.add(name, rows)
        self.stored[name] += len(rows)
        if poll:
            self.poll()

    @rule(name=names, number=picks, before=st.integers(8, 12), after=st.integers(0, 20))
    def trim_old_tasks(self, name, number, before, after):
        """The session can outgrow its old length before the next poll."""
        self.add_rows(name, before, poll=True)
        rows = ROWS[name][: self.stored[name]]
        starts = [at for at, row in enumerate(rows) if row.get("message", {}).get("role") == "user"]
        # A task that is still growing needs the ones before it, to be judged as in a clean scan.
        starts = starts[:-CONTEXT_TASKS] or starts[:1]
        self.database.rewrite(name, [rows[0], *rows[starts[-1 - number % len(starts)] :]])
        self.add_rows(name, after, poll=False)

    @rule()
    def restart(self):
        self.learner.ledger.close()
        self.learner = Learner.open(self.root / "lived")

    @rule()
    def poll_from_another_process(self):
        self.read(other := Learner.open(self.root / "lived"))
        other.ledger.close()

    @rule()
    def poll(self):
        self.read(self.learner)

    def read(self, learner):
        learner.read(discovery.in_hosts([]).stores)
        for name, size in self.files.values():
            self.note_as_seen(name, size)
        self.seen = {name: max(count, self.stored[name]) for name, count in self.seen.items()}

    def note_as_seen(self, name, size):
        # A line that lacks only its newline is whole.
        self.seen[name] = max(self.seen[name], CONTENT[name][: size + 1].count(b"\n"))

    def teardown(self):
        try:
            self.poll()
            assert not [c for c in self.learner.ledger.cursors() if c.skipped or c.fault]
            self.database.close()
            shutil.rmtree(self.root / ".openclaw/agents")
            self.folder.mkdir(parents=True)
            for name, count in self.seen.items():
                (self.folder / f"{name}.jsonl").write_bytes(jsonl(ROWS[name][:count]))
            clean = Learner.open(self.root / "clean")
            clean.read(discovery.in_hosts([]).stores)
            assert contents(self.learner) == contents(clean)
        finally:
            del os.environ["OPENCLAW_HOME"]


def contents(learner):
    rows = [sorted(query(learner.state, table)) for table in TABLES]
    lessons = [
        (lesson.key, lesson.state, lesson.occurrences, lesson.sessions)
        for survey in learner.surveys()
        for lesson in survey.lessons
    ]
    learner.ledger.close()
    return rows, sorted(lessons)


TestStores = Stores.TestCase
TestStores.settings = settings(max_examples=400 if SLOW else 25, stateful_step_count=40)
