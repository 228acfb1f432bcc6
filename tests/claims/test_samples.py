"""From a transcript to the exact sentence that the agent is told, or to silence.

A sample's `calls` make one session, lived through `sessions` times. `earlier` and `later` are
one more each.
A call `fails` with that error, or `prints` that and succeeds. With no `en` and `zh`, it is silent.
"""

import string
import tomllib
from pathlib import Path

import pytest

from selfevod.claims.fix import LONGEST
from selfevod.claims.kinds import KINDS
from selfevod.text import phrases
from tests.transcripts import say, sh, tool, tool_error, user

SAMPLES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted(Path(__file__).with_name("samples").glob("*.toml"))
}
EVERY = {f"{kind}: {name}": one for kind, its in SAMPLES.items() for name, one in its.items()}


def step(call):
    error = call.get("fails")
    if "run" in call:
        code = call.get("code", 1) if error else 0
        return sh(call["run"], error or call.get("prints", "ok"), code)
    if error:
        return tool_error(call["tool"], call["args"], error)
    return tool(call["tool"], call["args"], call.get("prints", "ok"))


def told_fixes(home, sample, language):
    home.configure(f'language = "{language}"')
    usual = [sample["calls"]] * sample.get("sessions", 1)
    for calls in filter(None, [sample.get("earlier"), *usual, sample.get("later")]):
        home.session([user("Go on with it."), *map(step, calls), say("Done.")])
    home.run("scan")
    fixes = (x for x in home.lessons() if x["kind"] in ("recovery", "failure"))
    return [lesson for lesson in fixes if lesson["state"] == "live"]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", [name for name, sample in EVERY.items() if "en" in sample])
def test_what_is_told(home, name, language):
    sample = EVERY[name]
    (lesson,) = told_fixes(home, sample, language)
    assert (lesson["told"], lesson["scope"]) == (sample[language], sample["scope"])
    assert len(lesson["told"]) <= LONGEST
    assert lesson["told"] in home.told()


@pytest.mark.parametrize("name", [name for name, sample in EVERY.items() if "en" not in sample])
def test_what_is_met_with_silence(home, name):
    assert told_fixes(home, EVERY[name], "en") == []


def test_an_example_keeps_what_the_remedy_adds_and_not_what_the_task_brought(home):
    query = "query={viewer{starredRepositories{totalCount}}}"
    calls = [
        {"run": "gh repo view --repo shopfront --json starCount", "fails": 'Unknown JSON field: "starCount"'},
        {"run": f"gh api graphql --repo shopfront -f '{query}' --jq .starCount"},
    ]  # fmt: skip
    told_fixes(home, {"calls": calls, "sessions": 2}, "en")
    assert "starredRepositories" in home.told()
    assert "shopfront" not in home.told()


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_kind_has_samples_of_both_sorts(kind):
    assert {"en" in sample for sample in SAMPLES[kind.name].values()} == {True, False}


def test_both_catalogues_have_the_same_phrases_with_the_same_blanks():
    def blanks(language):
        tables = tomllib.loads(
            Path(phrases.__file__).with_name(f"{language}.toml").read_text("utf-8")
        )
        return {
            (table, name): {field for _, field, _, _ in string.Formatter().parse(text) if field}
            for table, texts in tables.items()
            for name, text in texts.items()
        }

    assert blanks("en") == blanks("zh")


def test_one_program_may_need_two_folders(home):
    calls = [
        call
        for script, folder in (("test", "web"), ("run build", "api"))
        for call in ({"run": f"npm {script}", "fails": "no package.json"}, {"run": f"cd {folder} && npm {script}"})
    ]  # fmt: skip
    assert sorted(x["told"] for x in told_fixes(home, {"calls": calls, "sessions": 2}, "en")) == [
        "Run `npm run build` in `api`, not in the working directory.",
        "Run `npm test` in `web`, not in the working directory.",
    ]


def test_one_folder_of_a_home_has_moved_and_not_all(home):
    calls = [
        call
        for name in ("todo.txt", "budget.csv")
        for call in (
            {"run": f"cat ~/Desktop/{name}", "fails": f"cat: ~/Desktop/{name}: No such file or directory"},
            {"run": f"cat ~/Cloud/Desktop/{name}"},
        )
    ]  # fmt: skip
    (lesson,) = told_fixes(home, {"calls": calls, "sessions": 2}, "en")
    assert "under `~/Desktop/` are under `~/Cloud/Desktop/`" in lesson["told"]
