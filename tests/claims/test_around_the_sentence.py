"""What a skill says besides a fix's sentence: when it applies, its error and its example."""

import re

import pytest

from tests.transcripts import say, sh, tool, tool_error, user


def skill_after(home, *sessions, language="en"):
    home.configure(f'language = "{language}"')
    for calls in sessions:
        home.session([user("Go on with it."), *calls, say("Done.")])
    home.run("scan")
    return home.told()


def mended_by_a_step(error):
    return [sh("make site", error, 2), sh("make generate"), sh("make site")]


def quoted_error(told):
    return re.search("[Oo]n the error `(.+?)`", told)[1]


@pytest.mark.parametrize(
    ("error", "quoted"),
    [
        ('error: "the theme is not built.', "the theme is not built"),
        (
            "No usable theme was found (looked for light, dark, sepia, high contrast, print, and for the default).",
            "No usable theme was found",
        ),
        (
            "All renderers failed (2): the theme has no index of its pages, so nothing was rendered (exit 3): {",
            "the theme has no index of its pages, so nothing was rendered (exit 3)",
        ),
        (
            '{"error":"Render failed.","message":"the theme has no index","request":"render every page of the',
            "the theme has no index",
        ),
        (
            "ThemeError: the index of every page and every section in the theme is older than the sources it was made from",
            "ThemeError: the index of every page and every section in the theme is older…",
        ),
        (
            "error: the theme has no index in /tmp/build_4471/site/theme",
            "the theme has no index in <path>",
        ),
        (
            r"error: the theme has no index in C:\Windows\Temp\b44\theme",
            "the theme has no index in <path>",
        ),
        ("error: no index in /usr/share/site/theme", "no index in /usr/share/site/theme"),
        ("error: no renderer at /tmp/render.sock", "no renderer at /tmp/render.sock"),
        ("错误：主题没有索引（见 theme.toml）", "错误：主题没有索引（见 theme.toml）"),
    ],
)
def test_an_error_is_quoted_in_whole_clauses_and_less_one_runs_values(home, error, quoted):
    told = skill_after(home, *[mended_by_a_step(error)] * 2)
    assert quoted_error(told) == quoted
    assert f"When `make site` fails with `{quoted}`, run `make generate` first." in told


@pytest.mark.parametrize(
    ("first", "second", "quoted"),
    [
        ("12 of 40 pages lack an index", "7 of 40 pages lack an index", "<number> of 40 pages lack an index"),
        ("12 of 40 pages lack an index", "12 of 40 pages lack an index", "12 of 40 pages lack an index"),
        ("no index, errcode 61", "no index, errcode 62", "no index, errcode 62"),
    ],
)  # fmt: skip
def test_a_count_that_varies_is_a_parameter_but_a_code_is_not(home, first, second, quoted):
    sessions = (mended_by_a_step(f"error: {error}") for error in (first, second))
    assert quoted_error(skill_after(home, *sessions)) == quoted


def read_elsewhere(name):
    error = f"ENOENT: no such file or directory, access '/srv/runs/seven/notes/{name}'"
    return [tool_error("read", {"path": f"notes/{name}"}, error), tool("read", {"path": name}, "x")]


def test_a_path_printed_in_full_is_one_parameter_and_an_example_must_show_the_change(home):
    told = skill_after(home, read_elsewhere("plan.md"), read_elsewhere("budget.md"))
    assert quoted_error(told) == "ENOENT: no such file or directory, access '<file>'"
    assert "Before opening a file by its path, or" in told
    assert "use `plan.md`, not `notes/plan.md`." in told
    assert "For example" not in told


@pytest.mark.parametrize(
    ("language", "when"),
    [("en", "Before running a shell command, or"), ("zh", "运行 shell 命令之前，或")],
)
def test_a_shells_skill_applies_to_any_command(home, language, when):
    calls = [sh("source env.sh", "sh: 1: source: not found", 127), sh(". ./env.sh")]
    assert when in skill_after(home, calls, language=language)


@pytest.mark.parametrize(
    ("earlier", "has_an_example"), [("python3 -m json.tool", True), ("python3 -m zipfile", False)]
)
def test_a_call_that_only_followed_is_an_example_once_it_has_recurred(
    home, earlier, has_an_example
):
    def without_jq(stand_in):
        return [sh("jq . orders.json", "sh: 1: jq: not found", 127), sh(f"{stand_in} orders.json")]

    told = skill_after(home, without_jq(earlier), without_jq("python3 -m json.tool"))
    assert "There is no `jq` here: do the job in a short `python3` script." in told
    assert ("json.tool" in told) is has_an_example
