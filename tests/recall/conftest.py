import json

import pytest


@pytest.fixture
def hook(home):
    """Runs the hook as a host does, and gives its stdout. It must never fail or complain."""

    def call(payload, host="claude-code"):
        raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        done = home.spawn("hook", host, stdin=raw)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    return call
