import threading
import time

import pytest

from tests.witness.loopback import Model


@pytest.fixture
def model(home):
    with Model(home) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def later(monkeypatch):
    """Moves the wall clock on, by the seconds that it is given."""

    def move(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return move
