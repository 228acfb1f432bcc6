import threading

import pytest

from tests.witness.loopback import Model


@pytest.fixture
def model(home):
    with Model(home) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
