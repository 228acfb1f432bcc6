import json
import subprocess

import pytest

from tests.app.proof.chromium import CHROMIUM, OFFLINE
from tests.conftest import SELFEVOD


@pytest.fixture
def server(home):
    """`report --serve` as a real process, with its link as `url`."""
    command = [SELFEVOD, "report", "--serve", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.url = json.loads(process.stdout.readline())["url"]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("it needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="it needs playwright, of the dev extra")
    api.expect.set_options(timeout=30_000)  # generous: it is no measure of speed
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
