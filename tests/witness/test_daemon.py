import subprocess
import threading

from tests.conftest import SELFEVOD, wait_for
from tests.transcripts import missing
from tests.witness.loopback import RULE, UNCUED, exchange


def test_a_slow_model_does_not_hold_up_the_daemon_and_its_verdict_is_written(home, model):
    may_answer = threading.Event()

    def slowly(handler):
        may_answer.wait(120)
        handler.reply(200, model.answer(model.prompts[-1]))

    model.fault = slowly
    home.session(exchange(UNCUED))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SELFEVOD, "run"], **quiet) as daemon:
        try:
            wait_for(lambda: model.requests)
            home.session(missing("python", "python3"))
            wait_for(lambda: "python3" in home.told())
            assert RULE not in home.told()
            may_answer.set()
            wait_for(lambda: RULE in home.told())
        finally:
            may_answer.set()
            daemon.terminate()
    assert model.messages.count(UNCUED) == 1
