"""Homes that differ from the developer's: other encodings, folders and platforms."""

import json
import os
import subprocess
import sys
import threading

from watchdog.observers.polling import PollingObserver

from selfevod.daemon import watch
from selfevod.hosts import registry
from tests.conftest import posix_only, wait_for
from tests.daemon.support import write_claude_session
from tests.transcripts import missing

PYTHON = missing("python", "python3")
BEFORE_MAIN = "import sys; {}; from selfevod.__main__ import main; main()"


def test_a_windows_path_in_cyrillic_works_under_a_western_code_page(home):
    write_claude_session(home.path / ".claude", "D:\\Мои проекты\\a")
    western = os.environ | {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    scanned = home.spawn("scan", env=western | {"PYTHONCOERCECLOCALE": "0"})
    assert (scanned.returncode, scanned.stderr) == (0, b"")
    (lesson,) = json.loads(home.spawn("list", "--json", env=western).stdout)
    assert lesson["project"] == "D:\\Мои проекты\\a"


def test_an_instruction_file_with_a_bom_crlf_and_curly_quotes_keeps_its_bytes(home):
    for _ in range(3):
        home.session(PYTHON)
    original = "\ufeff# Rules\r\n\r\nSay “hello”, don’t shout.\r\n".encode()
    (home.workspace / "AGENTS.md").write_bytes(original)
    home.run("scan")
    written = (home.workspace / "AGENTS.md").read_bytes()
    assert written.startswith(original)
    assert b"python3" in written
    assert written.count(b"\n") == written.count(b"\r\n")


def test_claude_config_dir_is_where_it_reads_and_writes(home, monkeypatch):
    moved = home.path / "elsewhere"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(moved))
    write_claude_session(moved, str(home.path / "app"))
    assert home.json("scan")["calls"] == 2
    home.run("connect", "claude-code")
    assert "selfevod" in (moved / "settings.json").read_text()
    assert not (home.path / ".claude").exists()


def test_by_default_it_touches_no_socket(home):
    home.session(PYTHON)
    guard = "sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event))"
    subprocess.run([sys.executable, "-c", BEFORE_MAIN.format(guard), "scan"], check=True)
    assert "python3" in home.told()


def test_nothing_that_only_posix_has_is_imported_at_start_up():
    hidden = "sys.modules.update(dict.fromkeys(['pwd', 'grp', 'resource', 'termios', 'fcntl']))"
    program = BEFORE_MAIN.format(f"{hidden}; import selfevod.daemon.loop")
    done = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True)
    assert done.returncode == 0, done.stderr


@posix_only
def test_a_transcript_keeps_its_name_where_events_have_links_resolved(home, monkeypatch):
    class LikeMacOS(PollingObserver):
        def __init__(self, timeout):
            super().__init__(timeout=0.02)

        def schedule(self, handler, path, **options):
            return super().schedule(handler, os.path.realpath(path), **options)

    monkeypatch.setattr(watch, "Observer", LikeMacOS)
    (home.path / "dotfiles" / "projects").mkdir(parents=True)
    (home.path / ".claude").symlink_to(home.path / "dotfiles")
    watcher, transcript = watch.Watcher(threading.Event()), home.path / ".claude/projects/a.jsonl"
    watcher.watch([registry.named("claude-code")])
    transcript.touch()
    changed = wait_for(lambda: watcher.take()[0])
    watcher.stop()
    assert {path for _, path in changed} == {str(transcript)}
