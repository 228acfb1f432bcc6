"""`report --serve`, as any HTTP client meets it."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import filelock
import psutil
import pytest

from selfevod.errors import UserError
from tests.app.proof.histories import MISTAKE, live_through
from tests.conftest import posix_only
from tests.transcripts import missing


def request(server, path="/", body=None, query=None, **headers):
    """As the page's own, but for what is given. A header that is None is left out."""
    link = urlsplit(server.url)
    headers = {"Origin": f"http://{link.netloc}" if body else None} | headers
    connection = http.client.HTTPConnection(link.netloc, timeout=60)
    connection.request(
        "POST" if body else "GET",
        f"{path}?{link.query if query is None else query}",
        json.dumps(body) if isinstance(body, dict) else body,
        {name: value for name, value in headers.items() if value is not None},
    )
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_only_its_own_page_with_the_token_is_answered(home, server):
    live_through(home, MISTAKE)
    drop = {"lesson": home.lesson("python")["id"], "action": "drop"}
    port, before = urlsplit(server.url).port, home.files()
    for wrong in (
        {"query": ""},
        {"query": "token=wrong"},
        {"query": "token=%E4%B8%AD"},
        {"Origin": "https://example.org"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Host": f"example.org:{port}", "Origin": f"http://example.org:{port}"},
    ):
        for path, body in (("/", None), ("/excerpt", None), ("/decide", drop)):
            refused = request(server, path, body, **wrong)
            assert (refused.status, "python" in refused.text) == (403, False), (wrong, path)
    assert request(server, "/decide", drop, Origin=None).status == 403
    assert request(server, "/decide").status == 405
    assert home.files() == before

    policy = request(server, Host=f"localhost:{port}").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'nonce-")
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert request(server, "/decide", drop).status == 200
    assert "python3" not in home.told()


def test_a_wrong_decision_is_explained_and_changes_nothing(home, server):
    live_through(home, MISTAKE)
    name, before = home.lesson("python")["id"], home.files()
    version = re.search(r'data-version="(\w+)"', request(server).text)[1]
    for body, cause in (
        (b"{\xff", "JSON"),
        ({"lesson": name, "action": "purge"}, "action"),
        ({"lesson": name, "action": "move", "scope": "moon"}, "scope"),
        ({"lesson": name, "action": "reword", "text": " "}, "empty"),
        ({"lesson": name, "action": "undo"}, "No decision"),
        ({"lesson": "LSN-1", "action": "drop"}, "no lesson"),
    ):
        refused = request(server, "/decide", body)
        assert (refused.status, cause in refused.text) == (400, True), refused.text
    assert home.files() == before

    home.run("edit", name, "Use `uv run`.")
    unseen = request(server, "/decide", {"lesson": name, "action": "keep", "version": version})
    assert (unseen.status, "has changed" in unseen.text) == (400, True)


def test_it_holds_nothing_between_requests(home, server):
    assert "No lessons yet" in request(server).text
    assert not home.state.exists()
    live_through(home, MISTAKE)
    request(server, "/decide", {"lesson": home.lesson("python")["id"], "action": "drop"})
    with filelock.FileLock(home.state / "write.lock", timeout=0):
        assert 'data-state="rejected"' in request(server).text
    assert [f for f in psutil.Process(server.pid).open_files() if str(home.state) in f.path] == []
    live_through(home, missing("rg", "grep", "total notes.txt"))
    assert home.lesson("grep")["id"] in request(server).text


@posix_only
def test_it_listens_on_loopback_and_stops_with_the_command(server):
    assert request(server).status == 200
    process = psutil.Process(server.pid)
    listening = [tuple(c.laddr) for c in process.net_connections() if c.status == "LISTEN"]
    assert (listening, process.children()) == ([("127.0.0.1", urlsplit(server.url).port)], [])
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0


def test_a_wrong_call_is_named(home):
    for options in (["--serve", "--out", "page.html"], ["--port", "8000"]):
        with pytest.raises(UserError, match="--out to save"):
            home.run("report", *options)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="Port"):
        home.run("report", "--serve", "--port", taken.getsockname()[1])


def test_no_other_command_loads_the_server():
    code = "import sys, selfevod.cli.proof; print({'starlette', 'uvicorn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
