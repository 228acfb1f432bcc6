import contextlib

import pytest

from selfevod.app.learner import Learner
from selfevod.daemon.loop import Daemon
from tests.daemon.support import HostDatabase


@pytest.fixture
def daemon(home):
    """One in this process, whose passes the test runs itself."""
    with contextlib.closing(Daemon(Learner.open(), echo=False)) as daemon:
        yield daemon


@pytest.fixture
def database(home):
    with contextlib.closing(HostDatabase(home.path)) as database:
        yield database
