import pytest


@pytest.fixture
def learnings(home, monkeypatch):
    """The `.learnings` folder of an OpenClaw workspace, which is the current folder."""
    folder = home.workspace / ".learnings"
    folder.mkdir(parents=True)
    home.sessions.mkdir(parents=True)
    monkeypatch.chdir(home.workspace)
    return folder
