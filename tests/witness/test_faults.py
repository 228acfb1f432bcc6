import email.utils
import time
from datetime import datetime

import pytest

from selfevod.witness.questions import answers_in
from tests.transcripts import say, user
from tests.witness.loopback import RULE, UNCUED, completion, exchange, model_status, subjects_in

ORDER = [user("From now on, always use pnpm."), say("Understood, I will always use pnpm.")]


def replying(*reply):
    return lambda handler: handler.reply(*reply)


def never_answering(handler):
    handler.server.closing.wait()


FAULTS = {
    "timeout": (never_answering, "timed out"),
    "429": (replying(429), "answered 429"),
    "500": (replying(500), "answered 500"),
    "503": (replying(503, b"<html>"), "answered 503"),
    "redirect": (replying(302, b"", {"Location": "/elsewhere"}), "answered 302"),
    "hang-up": (lambda handler: None, "cannot be reached"),
    "cut off by the model": (replying(200, completion('[{"id": "M1"', "length")), "cut off"),
    "cut off on the wire": (replying(200, b'{"choi', {"Content-Length": 99}), "malformed"),
    "no completion": (replying(200, b'{"choices": []}'), "malformed"),
    "prose": (replying(200, completion("It is a correction.")), "malformed"),
    "no content": (replying(200, completion(None)), "malformed"),
    "wrong fields": (replying(200, completion('[{"id": "M1", "kind": 3}]')), "malformed"),
}


def pause_of(home):
    return datetime.fromisoformat(model_status(home)["retry_at"]).timestamp() - time.time()


@pytest.mark.parametrize(("fault", "said"), FAULTS.values(), ids=FAULTS)
def test_after_a_fault_it_keeps_the_rules_result_says_so_and_backs_off(home, model, fault, said):
    model.configure(f"timeout_seconds = {0.5 if fault is never_answering else 30}")
    model.fault = fault
    home.session(ORDER)
    home.session(exchange(UNCUED))
    home.run("scan")
    home.run("scan")
    assert "pnpm" in home.told()
    assert said in model_status(home)["fault"]
    assert model_status(home)["waiting"] == 3
    assert len(model.requests) == 1


def test_the_pause_doubles_and_a_good_answer_ends_it(home, model, later):
    model.fault = replying(500)
    home.session(exchange(UNCUED))
    for pause in (30, 60, 120):
        home.run("scan")
        assert pause / 2 < pause_of(home) <= pause
        later(pause)
    model.fault = None
    home.run("scan")
    assert RULE in home.told()
    assert (model_status(home)["fault"], model_status(home)["tokens_today"]) == ("", 100)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(home, model, later, as_date):
    value = email.utils.formatdate(time.time() + 7200, usegmt=True) if as_date else 7200
    model.fault = replying(429, b"", {"Retry-After": value})
    home.session(exchange(UNCUED))
    asked = []
    for seconds in (0, 7000, 300):
        later(seconds)
        home.run("scan")
        asked.append(len(model.requests))
    assert asked == [1, 1, 2]


def test_mended_settings_are_tried_at_once(home, model):
    model.configure('key_variable = "A_VARIABLE_THAT_IS_NOT_SET"')
    home.session(exchange(UNCUED))
    home.run("scan")
    assert "A_VARIABLE_THAT_IS_NOT_SET is not set" in model_status(home)["fault"]
    model.configure()
    home.run("scan")
    assert RULE in home.told()


def test_batches_shrink_and_a_message_that_always_breaks_the_model_is_left_behind(
    home, model, later
):
    def chokes_on_one(handler):
        prompt = model.prompts[-1]
        chokes = any(packet["message"] == "poison" for packet in subjects_in(prompt))
        handler.reply(200, completion("?") if chokes else model.answer(prompt))

    model.fault = chokes_on_one
    home.session(exchange(UNCUED))
    home.session(exchange("poison"))
    for _ in range(6):
        home.run("scan")
        later(600)
    assert RULE in home.told()
    assert model_status(home)["waiting"] == 0


def test_messages_that_an_answer_skips_are_asked_again_in_smaller_batches(home, model):
    model.fault = replying(200, completion('[{"id": "M1", "kind": "none"}]'))
    home.session(exchange("one") + exchange("two"))
    home.run("scan")
    assert [len(subjects_in(prompt)) for prompt in model.prompts] == [4, 2, 1, 1]
    assert (model_status(home)["waiting"], model_status(home)["fault"]) == (0, "")


def test_the_days_tokens_go_to_the_newest_messages_and_the_rest_wait_a_day(home, model, later):
    model.configure("batch = 1\ndaily_tokens = 1000")
    model.tokens = 400
    for number in range(4):
        home.session([user(f"message {number}"), say("Yes.")])
    home.run("scan")
    home.run("scan")
    assert model.messages == ["message 3", "message 2"]
    assert (model_status(home)["tokens_today"], model_status(home)["waiting"]) == (800, 2)
    later(86400)
    home.run("scan")
    assert model.messages[2:] == ["message 1", "message 0"]


@pytest.mark.parametrize("reported", [None, -5, 5000])
def test_the_cap_holds_whatever_the_endpoint_reports(home, model, reported):
    model.configure("batch = 1\ndaily_tokens = 1000")
    model.tokens = reported
    for number in range(6):
        home.session([user(f"message {number}"), say("Yes.")])
    for _ in range(3):
        home.run("scan")
    assert 1 <= len(model.requests) <= (1 if reported == 5000 else 3)


def test_a_cap_of_nothing_sends_nothing(home, model):
    model.configure("daily_tokens = 0")
    home.session(exchange(UNCUED))
    home.run("scan")
    assert model.requests == []


@pytest.mark.parametrize(
    "text",
    [
        'Thinking of [{"id": "M9"}], and done.\n[{"id": "M1"}, {"id": "M2"}]',
        '[{"id": "M1"}, {"id": "M2"}] and no more: {"skipped": []}',
        '{"id": "M1"}\n{"id": "M2"}',
        '```json\n{"answers": [{"id": "M1"}, {"id": "M2"}]}\n```\nAsk {me} again.',
    ],
)
def test_the_answer_is_found_among_whatever_else_a_model_prints(text):
    assert answers_in(text) == [{"id": "M1"}, {"id": "M2"}]


def test_asking_a_model_that_fails_exits_1_until_it_answers(home, model):
    model.fault = replying(500)
    home.session(exchange(UNCUED))
    done = home.spawn("model", "--json")
    assert (done.returncode, b"answered 500" in done.stdout) == (1, True)
    assert home.spawn("model", "--dry-run").returncode == 0
    model.fault = None
    model.configure("timeout_seconds = 31")  # which ends the pause
    assert home.spawn("model").returncode == 0
