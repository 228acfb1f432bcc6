"""What a model proposes for a failure or a draft, and what it may veto or merge."""

import pytest

from tests.hosts import stores
from tests.transcripts import entries, say, sh, user
from tests.witness.histories import DRAFT_STEPS, STALE, books, forced, reaction, stale_glyphs
from tests.witness.loopback import RULE, UNCUED, exchange, text_of

REBUILD = {"kind": "fix", "how": "first", "use": "fontpack rebuild --all"}
FRESH = {"kind": "fix", "how": "instead", "use": "render --fresh"}
BOOKS = {"keep": True, "name": "Close the books", "description": "Closing the monthly books"}
ORDER = "From now on, always answer with stickers."


@pytest.fixture
def model(model):
    model.configure("send_calls = true")
    return model


def meet_it_twice(home):
    home.session(stale_glyphs("poster", mended=False))
    home.session(stale_glyphs("flyer"))
    home.run("scan")


def test_a_remedy_that_worked_is_told_at_the_next_failure_and_show_names_the_model(
    home, model, monkeypatch
):
    model.verdicts[STALE] = REBUILD | {"cause": "the glyph cache is stale"}
    meet_it_twice(home)
    lesson = home.lesson("fontpack")
    assert lesson["told"] == (
        f"When `render` fails with `{STALE}` (the glyph cache is stale),"
        " run `fontpack rebuild --all` first."
    )
    assert lesson["told"] in home.told()
    monkeypatch.chdir(home.workspace)
    failure = ("--tool=exec", '--input={"command": "render a.svg"}', f"--error={STALE}")
    assert "fontpack" in home.run("recall", *failure)
    shown = home.json("show", lesson["id"])
    assert (shown["worded_by"], len(shown["evidence"])) == ("small", 2)
    assert "Worded by: a model (small)" in home.run("show", lesson["id"])


def test_the_owners_own_wording_is_not_put_down_to_the_model(home, model):
    home.session(exchange(UNCUED))
    home.run("scan")
    id_ = home.lesson(RULE)["id"]
    assert home.json("show", id_)["owners_words"] == UNCUED
    home.run("edit", id_, "Export for Numbers.")
    assert home.json("show", id_)["worded_by"] is None


def test_a_failure_seen_in_one_session_is_not_sent(home, model):
    home.session(stale_glyphs("flyer"))
    home.run("scan")
    assert STALE not in map(text_of, model.packets)


@pytest.mark.parametrize(
    "claim",
    [
        {"use": "render-doctor --repair"},
        {"use": "fontpack rebuild --all --deep"},
        {"use": "fontpack --all rebuild"},
        {"use": "font"},
        {"how": "instead"},
        {"lines": [1]},
        {"use": "", "cause": "the glyph table is stale"},
        {"use": "", "cause": f"{STALE} at loadGlyphCache"},
        {"use": "", "cause": "the glyph cache needs libglyph2"},
        {"use": "", "cause": "a cosmic ray has probably flipped some glyph"},
        {"use": "", "cause": "always rebuild the glyph cache"},
    ],
    ids=str,
)
def test_a_claim_that_the_calls_do_not_bear_out_is_not_told(home, model, claim):
    model.verdicts[STALE] = REBUILD | claim
    meet_it_twice(home)
    assert STALE in map(text_of, model.packets)
    assert home.told() == ""


def test_a_models_remedy_is_held_for_what_it_leaves_out_of_the_call(home, model):
    model.verdicts[STALE] = FRESH
    home.session(forced("poster"))
    home.session(forced("flyer"))
    home.run("scan")
    assert (home.lesson("--fresh")["state"], home.told()) == ("held", "")
    home.run("approve", home.lesson("--fresh")["id"])
    assert "use `render --fresh` instead" in home.told()


def test_a_models_remedy_retires_when_it_stops_working(home, model):
    model.verdicts[STALE] = REBUILD
    meet_it_twice(home)
    for _ in range(2):
        calls = [sh("fontpack rebuild --all", "ok"), sh("render card.svg", STALE, 1)]
        home.session([user("Render the card."), *calls, say("It failed.")])
    home.run("scan")
    assert home.lesson("fontpack")["state"] == "retired"
    assert list(map(text_of, model.packets)).count(STALE) == 1


def lacks_a_module(*then):
    error = "ModuleNotFoundError: No module named 'shapely'"
    return error, [user("Map it."), sh("python3 -c 'import shapely'", error, 1), *then, say("So.")]


@pytest.mark.parametrize("is_installed", [False, True])
def test_it_can_second_a_fact_that_waits_for_more_sessions_but_not_a_repair(
    home, model, is_installed
):
    error, session = lacks_a_module()
    model.verdicts[error] = {"kind": "fix", "keep": True}
    home.session(session)
    home.session(lacks_a_module(sh("pip install shapely", "ok"))[1] if is_installed else session)
    home.run("scan")
    assert ("no module `shapely`" in home.told()) != is_installed


@pytest.mark.parametrize("keep", [True, False])
def test_a_draft_that_it_vouches_for_goes_on_trial_with_its_recorded_steps(home, model, keep):
    model.verdicts["close"] = BOOKS | {"keep": keep}
    home.session(books())
    home.run("scan")
    assert home.lesson("ledgerctl")["state"] == ("trial" if keep else "waiting")
    assert all(x in home.told() for x in (DRAFT_STEPS[0], "Closing the monthly books")) == keep
    assert len([packet for packet in model.packets if "steps" in packet]) == 1


def test_a_veto_takes_a_route_to_review_and_the_owner_has_the_last_word(home, model):
    model.verdicts["close monthly books"] = {"veto": "failed"}
    home.session(books())
    home.session([*books(), user("ok, I will do them by hand"), say("As you like.")])
    home.run("scan")
    route = home.lesson("ledgerctl")
    assert (route["state"], home.told()) == ("review", "")
    assert "a model doubts it (failed)" in route["why"]
    home.run("approve", route["id"])
    assert "ledgerctl" in home.told()


def test_a_route_is_not_vetoed_as_failed_with_no_sign_of_a_failure(home, model):
    model.verdicts["close monthly books"] = {"veto": "failed"}
    home.session(books())
    home.session(books())
    home.run("scan")
    assert "close monthly books" in map(text_of, model.packets)
    assert home.lesson("ledgerctl")["state"] == "live"


@pytest.mark.parametrize("later", ["those little pictures are getting old", None])
def test_an_outright_order_is_vetoed_only_if_the_owner_has_spoken_since(home, model, later):
    model.verdicts[ORDER] = {"veto": "withdrawn"}
    steps = [user(ORDER), say("Understood, I will.")]
    home.session(steps + ([user(later), say("Fair.")] if later else []))
    home.run("scan")
    assert ("stickers" in home.told()) == (later is None)


def test_a_later_message_can_take_an_order_back_in_other_words(home, model):
    home.session([user(ORDER), say("Understood, I will.")])
    home.run("scan")
    later = "those little pictures are getting old"
    model.verdicts[later] = {"kind": "correction", "replaces": "L1"}
    home.session(reaction("Hello.", "Hello!", later, "Fair."))
    home.run("scan")
    assert home.lesson("stickers")["state"] == "retired"


def wrong_path(wrong, right):
    failed = sh(f"cat {wrong}", f"cat: {wrong}: No such file or directory", 1)
    return [user("Read it."), failed, sh(f"cat {right}", "text"), say("Done.")]


def test_a_failure_that_goes_on_outweighs_a_veto(home, model):
    model.verdicts["There is no `Rota.md`: the file is `rota.md`."] = {"veto": "one-off"}
    states = []
    for sessions in (2, 3):
        for _ in range(sessions):
            home.session(wrong_path("Rota.md", "rota.md"))
        home.run("scan")
        states.append(home.lesson("rota")["state"])
    assert states == ["review", "live"]


def test_it_cannot_merge_a_fix_into_one_that_says_something_else(home, model):
    model.verdicts["There is no `Rota.md`: the file is `rota.md`."] = {"restates": "L1"}
    for pair in [("Rota.md", "rota.md")] * 2 + [("Menu.md", "menu.md")] * 2:
        home.session(wrong_path(*pair))
    home.run("scan")
    assert [lesson["state"] for lesson in home.lessons()] == ["live", "live"]


def test_it_merges_a_route_into_one_that_has_its_steps(home, model):
    short = [
        user("Tally the accounts."),
        *(sh(step, "ok") for step in DRAFT_STEPS[1:3]),
        say("Ok."),
    ]
    model.verdicts["tally accounts"] = {"restates": "L1"}
    for steps in (short, short, books(), books()):
        home.session(steps)
    home.run("scan")
    assert sorted(lesson["state"] for lesson in home.lessons("fxrates")) == ["known", "live"]
    assert len(home.skills()) == 1


def test_the_costliest_go_first_and_plain_messages_last(home, model):
    home.session(books())
    meet_it_twice(home)
    order = [next(k for k in ("examples", "steps", "message") if k in x) for x in model.packets]
    assert order == ["examples", "steps", "message", "message", "message"]
    assert model.packets[2]["message"] == "Render the flyer."


def test_a_packet_is_made_from_the_ledger_when_its_transcript_is_gone(home, model):
    model.configure("send_calls = true\ndaily_tokens = 0")
    model.verdicts[STALE] = REBUILD
    home.session(exchange(UNCUED))
    meet_it_twice(home)
    for path in home.sessions.iterdir():
        path.unlink()
    model.configure("send_calls = true")
    home.run("scan")
    assert RULE in home.told()
    assert "fontpack" in home.told()


def test_purge_forgets_a_projects_verdicts(home, model):
    model.verdicts[STALE] = REBUILD
    meet_it_twice(home)
    home.run("purge", home.workspace, "--yes")
    assert not any(
        b"fontpack" in data for p, data in home.files(home.state).items() if "ledger" in p.name
    )


@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes", "openclaw"])
def test_a_packet_has_the_next_message_from_each_hosts_own_store(home, model, host):
    steps = [*exchange(UNCUED), user("lovely"), say("Good.")]
    if host == "openclaw":
        home.workspace.mkdir(parents=True)
        rows = entries("s", steps, 0, str(home.workspace))
        stores.openclaw_database(home.sessions.parent, "s", rows)
    else:
        folder = home.path / f".{host.removesuffix('-code')}"
        getattr(stores, host.replace("-", "_"))(folder, "s", steps)
    home.run("scan")
    (packet,) = (packet for packet in model.packets if packet["message"] == UNCUED)
    assert (packet["asked_before"], packet["next_message"]) == ("Export the table.", "lovely")


def test_a_lesson_that_the_owner_has_reworded_is_not_put_to_the_model(home, model):
    config = home.state / "config.toml"
    with_a_model = config.read_text()
    config.write_text("")
    for _ in range(2):
        home.session(wrong_path("Rota.md", "rota.md"))
    home.run("scan")
    home.run("edit", home.lesson("rota")["id"], "The rota is in `rota.md`.")
    model.verdicts["There is no `Rota.md`: the file is `rota.md`."] = {"veto": "one-off"}
    config.write_text(with_a_model)
    home.run("scan")
    assert home.lesson("rota")["state"] == "live"
