"""Adding to and editing files that people and agents keep."""

import difflib
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfevod.errors import UserError
from selfevod.learnings import editing, logbook
from selfevod.learnings.folder import EntryChangedError, Folder
from selfevod.learnings.parser import parse
from selfevod.learnings.vocabulary import FILES, KINDS
from tests.conftest import posix_only, wait_for
from tests.learnings.deviations import DEVIATIONS, EVERY_LINE, listed
from tests.learnings.samples import days_ago, entry, write

NOW = 1_780_000_000  # 2026-05-28
ID = "ERR-20260401-001"
NEW = entry("ERR-20260528-A3F", logged="2026-05-28", body="1.\n    ```\n    ls\n    ```").encode()
OPENERS = ["```\n", "````\n", "```md\n", "<!--\n", "## [ERR-001] x\n"]
NEW_LISTED = ("ERR-20260528-A3F", "pending", "high", "2026-05-28")


def changed_lines(before, after):
    lines = difflib.diff_bytes(difflib.unified_diff, before.split(b"\n"), after.split(b"\n"), n=0)
    return [line for line in list(lines)[2:] if line[:1] in b"+-"]


def only_entry(folder):
    (found,) = Folder(folder).entries()
    return found


@pytest.mark.parametrize(("text", "expected"), DEVIATIONS.values(), ids=DEVIATIONS)
def test_an_entry_appended_to_any_deviation_is_read_and_hides_none(text, expected):
    for data in (text.encode(), text.rstrip().replace("\n", "\r\n").encode()):
        assert listed(data + editing.appendix(data, "ERR", [NEW])) == [*expected, NEW_LISTED]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(EVERY_LINE) | st.sampled_from(OPENERS), max_size=25),
    st.integers(0, 12),
)
def test_an_entry_appended_to_any_mess_cut_anywhere_is_read(lines, cut):
    data = "".join(lines).encode()
    data = data[: max(0, len(data) - cut)]
    assert listed(data + editing.appendix(data, "ERR", [NEW]))[-1] == NEW_LISTED


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_add_keeps_every_old_byte_and_the_line_endings(home, learnings, codec):
    old = entry(summary="潮汐", body="```\ncut off").rstrip("-\n").replace("\n", "\r\n")
    path = write(learnings, "ERRORS.md", old.encode(codec))
    home.run("learnings", "add", "Fares are blank", "--kind", "error")
    assert path.read_bytes().startswith(old.encode(codec))
    assert "\n" not in path.read_bytes().decode(codec).replace("\r\n", "")
    assert [e["summary"] for e in home.json("learnings", "list")] == ["潮汐", "Fares are blank"]


MARKUP = [
    *("\n", "\r", " ", "```", "~~~", "---", "<!--", "-->", "\\", "`", "*", "**", "__", "|", "- "),
    *("## [ERR-20260101-001] x", "### Metadata", "**Status**: resolved", "Status: resolved"),
    *("**Logged**: 2020-01-01", "Pattern-Key: a.b", "- Recurrence-Count: 9", "=======", "状态："),
    *("__Recurrence-Count:__ 9", "✅ **Recurrence-Count** : 9", "YYYY", "2020-01-01", "\u2028"),
]
ANY_TEXT = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=5).map("".join)
FREE_FIELDS = "details action error command area tags files related_features".split()


@settings(max_examples=120)
@given(
    st.sampled_from(sorted(KINDS)),
    ANY_TEXT,
    st.fixed_dictionaries(dict.fromkeys(FREE_FIELDS, ANY_TEXT)),
    ANY_TEXT,
)
def test_any_text_in_any_field_reads_back_as_one_entry(
    tmp_path_factory, kind, summary, fields, remark
):
    folder = Folder(tmp_path_factory.mktemp("entries"))
    note = logbook.NewEntry(kind, f"{summary}x", priority="low", **fields)
    id_, _ = logbook.add(folder, note, NOW)
    found = only_entry(folder.path)
    raw = editing.with_field(editing.with_field(found.raw, "Area", remark), "Tags", remark)
    for again in (found, *parse(raw, found.file)):
        assert (again.id, again.file, again.logged) == (id_, FILES[KINDS[kind]], "2026-05-28")
        assert (again.status[:7], again.priority) == ("pending", "low")
        assert (again.count, again.pattern_keys) == (1, [])


def test_add_fills_each_template(home, learnings):
    home.run(
        *("learnings", "add", "Docker build runs out of disk", "--kind", "error"),
        *("--error", "no space left", "--command", "docker build .", "--action", "Prune first."),
        *("--files", "Dockerfile", "--tags", "ci", "--reproducible", "yes"),
    )
    home.run(
        *("learnings", "add", "Export to PDF", "--kind", "feature_request"),
        *("--details", "For printing.", "--complexity", "simple", "--related-features", "export"),
    )
    home.run("learnings", "add", "The script leaked the API key", "--kind", "correction")
    error, wish, correction = Folder(learnings).entries()
    assert (error.priority, error.value("area"), error.logged) == ("high", "infra", days_ago(0))
    assert (error.text("error"), error.text("fix")) == ("`no space left`", "Prune first.")
    assert b"- Reproducible: yes\n- Related Files: Dockerfile\n- Tags: ci\n" in error.raw
    assert b"### Complexity Estimate\nsimple\n" in wish.raw
    assert b"- Frequency: first_time\n- Related Features: export\n" in wish.raw
    assert b"Area" not in wish.raw
    assert (correction.title, correction.priority) == ("correction", "critical")


def test_what_is_logged_again_is_counted_and_raised_in_priority(home, learnings):
    old = entry(priority="low", status="stale", metadata={"Pattern-Key": "net.time_out"})
    write(learnings, "ERRORS.md", old)
    for summary in ("Slow tides", "The tide feed timed out."):
        key = ["--pattern-key", "net.time-out"] if summary == "Slow tides" else []
        logged = home.json("learnings", "add", summary, "--kind", "error", *key)
        assert logged == {"id": ID, "new": False}
    found = only_entry(learnings)
    assert (found.count, found.priority, found.status) == (3, "high", "pending")
    assert (found.value("first_seen"), found.value("last_seen")) == ("2026-04-01", days_ago(0))


def test_a_resolved_error_that_comes_back_is_pending_again(home, learnings):
    write(learnings, "ERRORS.md", entry(status="fixed"))
    home.run("learnings", "add", "The tide feed timed out.", "--kind", "error")
    assert only_entry(learnings).status == "pending"


def test_a_wish_made_again_is_recurring(home, learnings):
    for _ in range(2):
        home.run("learnings", "add", "Export to PDF", "--kind", "feature_request")
    assert only_entry(learnings).value("frequency") == "recurring"


def test_a_similar_entry_is_linked_and_an_unclassified_key_is_no_match(home, learnings):
    write(learnings, "ERRORS.md", entry(metadata={"Pattern-Key": "runtime.error"}))
    home.run(
        *("learnings", "add", "The tide feed timed out at night", "--kind", "error"),
        *("--pattern-key", "runtime.error"),
    )
    assert Folder(learnings).entries()[1].see_also == [ID]


def test_a_secret_is_masked_before_it_is_logged(home, learnings):
    token = "ghp_" + "a1B2c3D4e5" * 4
    home.run("learnings", "add", f"Use {token}", "--details", token, "--tags", token)
    assert token.encode() not in only_entry(learnings).raw


def test_an_empty_summary_is_refused(home, learnings):
    with pytest.raises(UserError, match="summary is empty"):
        home.run("learnings", "add", " \n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"**Status**: pending", b"**Status**: in_progress"),
        (b"- **Status:** open  ", b"- **Status:** in_progress  "),
        (b"**Status**:", b"**Status**: in_progress"),
        (
            b"**Status**: open | **Area**: open data",
            b"**Status**: in_progress | **Area**: open data",
        ),
        (
            b"**Area**: open data | **Status**: open",
            b"**Area**: open data | **Status**: in_progress",
        ),
        ("**状态**：待处理".encode("gbk"), "**状态**：in_progress".encode("gbk")),
    ],
)
def test_set_changes_one_value_and_no_other_byte(home, learnings, old, new):
    text = entry(body="### Odd\n- **Status**: pending\n- Mood: grim").encode()
    before = b"\xef\xbb\xbf" + text.replace(b"**Status**: pending", old, 1) + b"footer \x81"
    path = write(learnings, "ERRORS.md", before.replace(b"\n", b"\r\n"))
    home.run("learnings", "set", ID, "--status", "in_progress")
    assert path.read_bytes() == before.replace(old, new, 1).replace(b"\n", b"\r\n")


def test_resolving_adds_a_resolution_after_the_metadata(home, learnings):
    write(learnings, "ERRORS.md", entry(metadata={"See Also": "ERR-001"}))
    home.run(
        *("learnings", "set", ID, "--status", "resolved", "--see-also", "ERR-002"),
        *("--commit", "#42", "--notes", "Raised the timeout."),
    )
    found = only_entry(learnings)
    assert (found.status, found.last_touched) == ("resolved", days_ago(0))
    assert b"- See Also: ERR-001, ERR-002\n\n### Resolution\n- **Resolved**: " in found.raw
    assert found.raw.endswith(b"- **Commit/PR**: #42\n- **Notes**: Raised the timeout.\n\n---\n")


@pytest.mark.parametrize(("text", "expected"), DEVIATIONS.values(), ids=DEVIATIONS)
def test_any_entry_with_a_heading_can_be_resolved_and_its_neighbours_stay(text, expected):
    data = text.encode()
    for at, found in enumerate(parse(data, "ERRORS.md")):
        if not (found.is_one_line or found.has_conflict):
            raw = editing.with_field(found.raw, "Status", "wont_fix")
            raw = editing.with_section(raw, "Resolution", "- **Resolved**: 2026-05-01")
            after = editing.splice(data, [(found, raw)])
            id_, _, *rest = expected[at]
            assert listed(after) == [*expected[:at], (id_, "wont_fix", *rest), *expected[at + 1 :]]
            assert parse(after, "ERRORS.md")[at].last_touched == "2026-05-01"


def test_a_table_row_has_its_cell_changed_or_is_refused(home, learnings):
    table = b"| ID | Request | Status |\n|-|-|-|\n| FR-001 | Print | open |\n"
    path = write(learnings, "FEATURE_REQUESTS.md", table)
    home.run("learnings", "set", "FR-001", "--status", "resolved")
    with pytest.raises(UserError, match="no Priority in it"):
        home.run("learnings", "set", "FR-001", "--priority", "low")
    assert path.read_bytes() == table.replace(b"open", b"resolved")


def test_an_id_of_two_entries_is_refused_with_both_lines(home, learnings):
    before = (entry() + entry()).encode()
    path = write(learnings, "ERRORS.md", before)
    with pytest.raises(UserError, match=r"ERRORS\.md line 1 and ERRORS\.md line 13"):
        home.run("learnings", "set", ID, "--priority", "low")
    home.run("learnings", "set", "ERRORS.md:13", "--priority", "low")
    assert [e.priority for e in Folder(learnings).entries()] == ["high", "low"]
    assert changed_lines(before, path.read_bytes()) == [
        b"-**Priority**: high",
        b"+**Priority**: low",
    ]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (entry(), ("ERR-404", "--status", "resolved"), "no entry ERR-404"),
        (entry(), (ID, "--status", "wont_fix"), "needs its reason"),
        (entry(), (ID,), "Say what to change"),
        (entry(body="<<<<<<< HEAD\na\n=======\nb"), (ID, "--area", "x"), "merge markers"),
    ],
)
def test_a_wrong_set_names_the_cause_and_changes_nothing(home, learnings, text, arguments, message):
    path = write(learnings, "ERRORS.md", text)
    with pytest.raises(UserError, match=message):
        home.run("learnings", "set", *arguments)
    assert path.read_bytes() == text.encode()


def test_an_edit_follows_an_entry_that_moved_and_refuses_one_that_changed(learnings):
    write(learnings, "ERRORS.md", entry())
    folder, as_read = Folder(learnings), only_entry(learnings)
    write(learnings, "ERRORS.md", "# Errors\n", entry())
    logbook.set_fields(folder, as_read, NOW, {"Priority": "low"})
    with pytest.raises(EntryChangedError):
        logbook.set_fields(folder, as_read, NOW, {"Priority": "critical"})
    assert only_entry(learnings).priority == "low"


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        (("--status", "resolved"), ["LRN-001"]),
        (("--priority", "high"), ["ERR-001"]),
        (("--area", "INFRA", "--kind", "error"), ["ERR-001"]),
        (("--kind", "correction"), ["LRN-002"]),
        (("--kind", "lrn"), ["LRN-001", "LRN-002"]),
        (("--days", 7), ["ERR-001"]),
        (("--older-than", 30), ["LRN-002"]),
        (("--text", "round FARES"), ["LRN-001"]),
        (("--area", "docs"), []),
    ],
)
def test_list_filters(home, learnings, filters, ids):
    write(learnings, "ERRORS.md", entry("ERR-001", logged=days_ago(7)))
    write(
        learnings,
        "LEARNINGS.md",
        entry("LRN-001", "Fares round up.", "resolved", "low", days_ago(30), "best_practice"),
        entry("LRN-002", "Use port time.", "pending", "low", days_ago(31), "correction"),
    )
    assert [row["id"] for row in home.json("learnings", "list", *filters)] == ids


def test_list_counts_by_status_and_refuses_an_unknown_kind(home, learnings):
    write(learnings, "ERRORS.md", entry(), entry(status="fixed"), entry(status="odd"), entry())
    assert (
        home.run("learnings", "list", "--count")
        == "4 entries, 2 pending, 1 resolved, 1 no status\n"
    )
    with pytest.raises(UserError, match="kind should be one of"):
        home.run("learnings", "list", "--kind", "eror")


AGENT = """
import itertools, os, sys, time
path, stop = sys.argv[1:]
for number in itertools.count(1):
    with open(path, "a") as file:
        file.write(f"\\n## [ERR-20260501-{number:05}] x\\n\\n**Status**: pending\\n\\n---\\n")
    if os.path.exists(stop):
        break
    time.sleep(0.01)
print(number)
"""


@posix_only
def test_an_agent_appending_at_the_same_moment_loses_nothing(learnings, tmp_path):
    path, folder, stop = (
        write(learnings, "ERRORS.md", entry()),
        Folder(learnings),
        tmp_path / "stop",
    )
    with subprocess.Popen(
        [sys.executable, "-c", AGENT, path, stop], stdout=subprocess.PIPE
    ) as agent:
        try:
            wait_for(lambda: len(folder.entries()) > 1)
            ours = []
            for number in range(12):
                ours.append(
                    logbook.add(folder, logbook.NewEntry("error", f"Fault {number}"), NOW)[0]
                )
                logbook.set_fields(folder, folder.find(ID), NOW, {"Area": f"round-{number}"})
        finally:
            stop.touch()
        appended = int(agent.stdout.read())
    theirs = [f"ERR-20260501-{number:05}" for number in range(1, appended + 1)]
    assert sorted(e.id for e in folder.entries()) == sorted([ID, *ours, *theirs])
    assert folder.find(ID).value("area") == "round-11"


def test_new_words_under_a_known_key_are_kept_once(home, learnings):
    first = ("Never use pnpm", "--pattern-key", "js.manager", "--tags", "js")
    changed = ("use pnpm", *first[1:3], "--action", "Run corepack first.", "--tags", "ci")
    for arguments in (first, first, changed, changed):
        home.run("learnings", "add", *arguments)
    found = only_entry(learnings)
    assert (found.count, found.summary, found.value("tags")) == (4, "Never use pnpm", "js, ci")
    assert found.raw.decode().partition("### Update ")[2].splitlines()[1:4] == [
        "- **Summary**: use pnpm",
        "- **Suggested Action**: Run corepack first.",
        "",
    ]
    assert found.raw.count(b"### Update") == 1


@given(st.sampled_from(sorted(KINDS)), st.fixed_dictionaries(dict.fromkeys(FREE_FIELDS, ANY_TEXT)))
def test_any_text_is_added_to_a_known_entry_once(tmp_path_factory, kind, fields):
    folder = Folder(tmp_path_factory.mktemp("entries"))
    for summary in ("One", "Two", "Two", "One"):
        logbook.add(folder, logbook.NewEntry(kind, summary, pattern_key="a.b", **fields), NOW)
    found = only_entry(folder.path)
    assert (found.count, found.summary, found.raw.count(b"\n### Update")) == (4, "One", 1)
