import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from selfevod.errors import UserError
from tests.conftest import posix_only
from tests.hosts import stores
from tests.transcripts import missing, say, sh, user

pytestmark = posix_only

SKILL = "---\nname: pdf-tools\ndescription: Split and merge PDF files.\n---\nUse qpdf.\n"
RESULTS = [{"slug": "pdf", "installRef": "@ana/pdf", "summary": "PDFs"}, {"slug": "old-pdf"}]
# A stand-in for the command, which passes its arguments on. tests/live runs the real one.
OPENCLAW = """
import os, sys, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
answer = opener.open(os.environ["CLAWHUB_URL"], " ".join(sys.argv[1:]).encode())
print("[plugins] loaded {1}", answer.read().decode(), sep="\\n")
"""


@pytest.fixture(autouse=True)
def sent(home, monkeypatch):
    """What reached a ClawHub on the loopback interface."""
    requests = []

    class ClawHub(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": RESULTS}).encode())

    program = home.path / "bin" / "openclaw"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}{OPENCLAW}")
    program.chmod(0o755)
    home.workspace.mkdir(parents=True)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    with HTTPServer(("127.0.0.1", 0), ClawHub) as server:
        monkeypatch.setenv("CLAWHUB_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield requests
        server.shutdown()


def skill_folder(home, text=SKILL, name="pdf-tools"):
    folder = home.path / "downloads" / name
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(text)
    return folder


def test_search_and_install_go_through_openclaw(home, sent):
    results = home.json("hub", "search", "merge", "pdf")["results"]
    assert [result["ref"] for result in results] == ["@ana/pdf", "old-pdf"]
    home.run("hub", "install", "@ana/pdf")
    assert sent == ["skills search --limit 10 --json -- merge pdf", "skills install -- @ana/pdf"]


def test_a_skill_that_clawhub_has_not_scanned_is_marked(home, monkeypatch):
    monkeypatch.setitem(RESULTS[1], "installRef", "skills-sh:bo/tools/pdf")
    monkeypatch.setitem(RESULTS[1], "trustState", "not-scanned-by-clawhub")
    scanned, _, unscanned = home.run("hub", "search", "pdf").partition("skills-sh:bo/tools/pdf")
    assert "not scanned" in unscanned
    assert "not scanned" not in scanned
    results = home.json("hub", "search", "pdf")["results"]
    assert [bool(result["warning"]) for result in results] == [False, True]


def test_with_no_words_it_suggests_and_sends_nothing(home, sent):
    failed = sh("ffmpeg -i a.mov a.mp4", "bash: ffmpeg: command not found", 127)
    for _ in range(2):
        home.session([user("Convert the clip."), failed, say("I could not.")])
    home.session([user("I wish you could transcribe voice notes."), say("I cannot do that yet.")])
    home.session(missing("python", "python3"))
    home.run("scan")
    failure, wish = home.json("hub", "search")["suggestions"]
    assert failure == "ffmpeg"
    assert "voice notes" in wish
    assert "Nothing was sent" in home.run("hub", "search")
    assert sent == []


def test_a_folder_is_installed_and_never_over_another(home):
    folder = skill_folder(home)
    home.run("hub", "install", folder)
    (folder / "SKILL.md").write_text(SKILL + "More.\n")
    with pytest.raises(UserError, match="exists already"):
        home.run("hub", "install", folder)
    assert (home.workspace / "skills/pdf-tools/SKILL.md").read_text() == SKILL


def test_outside_a_workspace_a_skill_goes_where_the_projects_host_looks(home, monkeypatch):
    project = home.path / "app"
    project.mkdir()
    stores.claude_code(home.path / ".claude", "one", missing("python", "python3"), cwd=project)
    home.run("scan")
    monkeypatch.chdir(project)
    home.run("hub", "install", skill_folder(home))
    assert (home.path / ".claude/skills/pdf-tools/SKILL.md").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
def test_a_git_url_is_installed_without_its_history(home):
    folder = skill_folder(home, name="any-name")
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for action in (["init"], ["add", "."], ["commit", "-m", "x"]):
        subprocess.run([*git, *action], check=True, capture_output=True)
    home.run("hub", "install", folder.as_uri())
    assert [path.name for path in (home.workspace / "skills/pdf-tools").iterdir()] == ["SKILL.md"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Use qpdf.", "front matter"),
        ("---\nname: [\n---\n", "cannot be read"),
        (SKILL.replace("pdf-tools", "../up"), "lower-case"),
        (SKILL.replace("pdf-tools", "other"), "that of its folder"),
        (SKILL.replace("description", "about"), "description"),
    ],
)
def test_an_invalid_skill_is_refused_with_the_cause(home, text, cause):
    with pytest.raises(UserError, match=cause):
        home.run("hub", "install", skill_folder(home, text))
    assert home.files() == {}


def test_a_skill_that_holds_a_link_is_refused(home):
    folder = skill_folder(home)
    (folder / "notes").symlink_to(home.workspace)
    with pytest.raises(UserError, match="symbolic link"):
        home.run("hub", "install", folder)


def test_a_mistyped_path_is_not_sent_to_clawhub(home, sent):
    with pytest.raises(UserError, match="not a folder"):
        home.run("hub", "install", "./private/skill")
    assert sent == []
