"""Endpoints that serve reasoning models."""

import json

from tests.witness.loopback import RULE, UNCUED, completion, exchange, model_status, subjects_in


def refusing(handler, message):
    handler.reply(400, json.dumps({"error": {"message": message}}).encode())


def test_one_that_refuses_a_temperature_and_max_tokens_is_answered(home, model):
    def strict(handler):
        if refused := {"temperature", "max_tokens"} & set(model.requests[-1]["body"]):
            return refusing(handler, f"Unsupported parameter: '{refused.pop()}'")
        return handler.reply(200, model.answer(model.prompts[-1]))

    model.fault = strict
    home.session(exchange(UNCUED))
    home.run("scan")
    assert RULE in home.told()
    assert "max_completion_tokens" in model.requests[-1]["body"]


def test_its_own_error_is_shown_less_the_key(home, model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "plain-looking-value")
    model.configure('key_variable = "MODEL_KEY"')
    model.fault = lambda handler: refusing(handler, "No model small for plain-looking-value")
    home.session(exchange(UNCUED))
    home.run("scan")
    assert "answered 400: No model small" in model_status(home)["fault"]
    assert not any(b"plain-looking" in data for data in home.files(home.path).values())


def test_extra_fields_are_sent_and_can_replace_the_limit(home, model):
    model.configure('extra_body = {reasoning_effort = "low", max_completion_tokens = 900}')
    home.session(exchange(UNCUED))
    home.run("scan")
    body = model.requests[0]["body"]
    assert (body["reasoning_effort"], body["max_completion_tokens"]) == ("low", 900)
    assert "max_tokens" not in body


def test_a_long_thinker_gets_more_room_and_no_message_is_given_up(home, model, later):
    def thinking(handler):
        has_room = len(model.requests) > 6 and model.requests[-1]["body"]["max_tokens"] > 10_000
        cut_off = completion("<think>", "length", tokens=100)
        handler.reply(200, model.answer(model.prompts[-1]) if has_room else cut_off)

    model.fault = thinking
    home.session(exchange(UNCUED))
    for _ in range(7):
        home.run("scan")
        later(3600)
    assert RULE in home.told()


def test_a_packet_whose_answer_is_always_cut_off_holds_up_no_other(home, model, later):
    def rambling(handler):
        is_endless = any(x["message"] == "endless" for x in subjects_in(model.prompts[-1]))
        cut_off = completion("and", "length", tokens=100)
        handler.reply(200, cut_off if is_endless else model.answer(model.prompts[-1]))

    model.configure("batch = 1")
    model.fault = rambling
    home.session(exchange(UNCUED))
    home.session(exchange("endless"))
    for _ in range(2):
        home.run("scan")
        later(60)
    assert (RULE in home.told(), model_status(home)["waiting"]) == (True, 1)
