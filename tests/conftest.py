"""Every test gets a throwaway home, so that none can touch this machine's own agent folders."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from selfevod.cli.app import selfevod
from selfevod.hosts import registry
from tests.transcripts import entries, jsonl

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
SELFEVOD = str(Path(sys.executable).with_name("selfevod"))


class Home:
    """A home folder with an OpenClaw workspace in it."""

    def __init__(self, path):
        self.path = path
        self.state = path / "selfevod"
        self.workspace = path / ".openclaw" / "workspace"
        self.sessions = path / ".openclaw" / "agents" / "main" / "sessions"
        self._count = 0

    def session(self, steps, day=None, name=None):
        """Write one transcript, by default a day after the last."""
        self._count += 1
        name = name or f"session-{self._count}"
        self.sessions.mkdir(parents=True, exist_ok=True)
        self.workspace.mkdir(exist_ok=True)
        rows = entries(name, steps, self._count if day is None else day, str(self.workspace))
        path = self.sessions / f"{name}.jsonl"
        path.write_bytes(jsonl(rows))
        return path

    def configure(self, text):
        self.state.mkdir(exist_ok=True)
        (self.state / "config.toml").write_text(text, encoding="utf-8")

    def run(self, *arguments, stdin=None):
        """A command's stdout, run in this process. A wrong call raises UserError."""
        result = CliRunner().invoke(
            selfevod, list(map(str, arguments)), stdin, catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def spawn(self, *arguments, stdin=b"", **options):
        """A command as a real process."""
        command = [SELFEVOD, *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)

    def lessons(self, containing=""):
        return [x for x in self.json("list") if containing in f"{x['key']} {x['summary']}"]

    def lesson(self, containing):
        (lesson,) = self.lessons(containing)
        return lesson

    def skills(self):
        return sorted(self.workspace.glob("skills/auto-generated/*/SKILL.md"))

    def told(self):
        """All that the agent would find in its skills and instruction files."""
        paths = [*self.skills(), *self.workspace.glob("*.md")]
        return "\n".join(path.read_text("utf-8") for path in paths)

    def files(self, folder=None):
        folder = folder or self.workspace
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    path = tmp_path.resolve() / "home"
    path.mkdir()
    hosts_variables = [name for host in registry.every_host() for name in host.variables]
    for name in (*hosts_variables, "SELFEVOD_CONFIG", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(path))
    monkeypatch.setenv("SELFEVOD_HOME", str(path / "selfevod"))
    monkeypatch.setenv("LANGUAGE", "C")  # it comes before every other variable of the locale
    monkeypatch.chdir(path)
    return Home(path)


@pytest.fixture
def hook(home):
    """Runs the hook as a host does, and gives its stdout. It must never fail or complain."""

    def call(payload, host="claude-code"):
        raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        done = home.spawn("hook", host, stdin=raw)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    return call


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("it needs the labelled cases and recordings in ../shared")
    return SHARED


posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


def wait_for(condition, seconds=30):
    """Poll until `condition()` is true. The limit is generous: it is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
