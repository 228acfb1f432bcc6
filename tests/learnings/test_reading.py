"""Every way in which real `.learnings` files depart from the templates."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.learnings.dates import date_in
from selfevod.learnings.parser import parse
from selfevod.learnings.vocabulary import status_of
from tests.learnings.deviations import DEVIATIONS, EVERY_LINE, FIRST, ONE, SECOND, listed
from tests.learnings.samples import entry, write


@pytest.mark.parametrize(("text", "expected"), DEVIATIONS.values(), ids=DEVIATIONS)
def test_a_deviation_is_read_whatever_the_line_endings(text, expected):
    assert listed(text.encode()) == expected
    assert listed(("\ufeff" + text).replace("\n", "\r\n").encode()) == expected


@pytest.mark.parametrize(
    ("codec", "summary"),
    [
        *(("gbk", text) for text in ("潮汐接口超时", "潮汐", "用pnpm别用npm", "伺服器連線逾時")),
        *(
            ("cp1252", text)
            for text in ("The café’s crème feed", "Größe ändern", "für", "ação", "5 °C", "“tabs”")
        ),
    ],
)
def test_an_entry_appended_in_another_encoding_is_read(home, learnings, codec, summary):
    data = entry(summary="菜单").encode() + entry(summary=summary).encode(codec)
    write(learnings, "ERRORS.md", data)
    assert [row["summary"] for row in home.json("learnings", "list")] == ["菜单", summary]


def test_a_utf16_file_is_read_and_other_files_are_not(home, learnings):
    write(learnings, "ERRORS.md", FIRST.encode("utf-16"))
    write(learnings, "README.md", SECOND)
    assert [row["id"] for row in home.json("learnings", "list")] == [ONE[0]]


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("fixed", "resolved"),
        ("Open", "pending"),
        ("已解决 ✅", "resolved"),
        ("in-progress", "in_progress"),
        ("won’t fix", "wont_fix"),
        ("`resolved` (2026-04-02, see #4)", "resolved"),
        ("promoted → AGENTS.md", "promoted"),
        ("promoted to AGENTS.md", "promoted"),
        ("promoted to skill", "promoted_to_skill"),
        ("pending-verify", "pending-verify"),
        ("pending | resolved", None),
        ("not fixed", None),
        ("active", None),
        ("workaround-found", None),
    ],
)
def test_plain_synonyms_are_mapped_and_unclear_statuses_are_not(written, status):
    assert status_of(written) == status


@pytest.mark.parametrize(
    "written",
    "2026-04-21T00:20:05.1234567+08:00|2026-04-21T23:30:00-0500|2026/4/21 08:15|2026年4月21日"
    "|April 21st, 2026|21 Apr 2026|21.04.2026|4/21/2026|20260421".split("|"),
)
def test_a_date_is_the_one_written(written):
    assert date_in(written) == "2026-04-21"


@pytest.mark.parametrize("written", ["01/02/2026", "2026-02-30", "ISO-8601", "last week"])
def test_an_ambiguous_or_impossible_date_is_none(written):
    assert date_in(written) is None


def test_metadata_is_read_in_all_its_spellings():
    body = (
        "### Metadata\n- **Pattern-Key**: `net.time_out`\n- Pattern-Key: api.rate-limit（可选）\n"
        "- Recurrence-Count: 2 (again on Monday)\n- First-Seen / Last-Seen: 2026-04-01 / 2026-04-09\n"
        "- See Also: ERR-20260301-001、LRN-001\n**Promoted**: AGENTS.md"
    )
    (found,) = parse(entry(body=body).encode(), "ERRORS.md")
    assert found.pattern_keys == ["net.time-out", "api.rate-limit"]
    assert (found.count, found.last_touched) == (2, "2026-04-09")
    assert found.see_also == ["ERR-20260301-001", "LRN-001"]
    assert found.value("promoted") == "AGENTS.md"


def test_a_text_after_a_label_runs_on_over_its_lines():
    text = "## [ERR-001] 菜单\n**现象**：少了一页\n**正确做法**：\n1. 核对页数\n2. 再打印\n"
    (found,) = parse(text.encode(), "ERRORS.md")
    assert (found.summary, found.text("fix")) == ("少了一页", "1. 核对页数\n2. 再打印")


def test_a_lesson_is_the_summary_unless_something_else_is():
    text = "## 2026-04-03 1:05 PM - Fares\n**Lesson:** Round up.\n### Pattern-Key\nfares.rounding\n"
    (alone,) = parse(text.encode(), "")
    (told,) = parse(f"{text}### What happened\nA cent was lost.\n".encode(), "")
    assert (alone.title, alone.summary, told.summary) == ("Fares", "Round up.", "A cent was lost.")
    assert alone.pattern_keys == ["fares.rounding"]


def test_below_the_separator_a_resolution_is_the_entrys_and_a_second_metadata_is_not():
    first = entry(metadata={"Tags": "tides"})
    (resolved,) = parse(f"{first}### Resolution\n- **Resolved**: 2026-04-09\n".encode(), "")
    (stranded,) = parse(f"{first}### Metadata\n- Pattern-Key: other.thing\n".encode(), "")
    assert resolved.last_touched == "2026-04-09"
    assert stranded.pattern_keys == []


@given(st.lists(st.sampled_from(EVERY_LINE).map(str.encode) | st.binary(max_size=6), max_size=40))
def test_any_mess_gives_entries_that_do_not_overlap(lines):
    data, at = b"".join(lines), 0
    for found in parse(data, "ERRORS.md"):
        assert at <= found.start < found.end
        assert data[found.start : found.end] == found.raw
        at = found.end


def test_the_labelled_folders_are_listed_as_expected(home, shared):
    cases = sorted((shared / "cases" / "learnings").glob("*/expect.json"))
    assert cases
    for case in cases:
        expected = json.loads(case.read_text("utf-8"))["entries"]
        rows = home.json("learnings", "list", "--dir", case.parent)
        keys = ("id", "file", "status", "priority", "logged")
        assert [{key: row[key] for key in keys} for row in rows] == expected, case.parent.name


@pytest.mark.parametrize("summary", ["The feed is slow.", "潮汐接口超时"])
def test_an_entry_that_powershell_appended_is_named(home, learnings, summary):
    home.session([])
    wide = entry("ERR-20260402-001", summary).replace("\n", "\r\n").encode("utf-16-le")
    path = write(learnings, "ERRORS.md", entry(), wide)
    named = f"{path}:{entry().count(chr(10)) + 1} has NUL bytes"
    assert named in home.spawn("learnings", "list").stderr.decode()
    assert any(named in x["fault"] for x in json.loads(home.spawn("doctor", "--json").stdout))
    write(learnings, "ERRORS.md", entry(summary=summary).encode("utf-16"))
    assert home.spawn("learnings", "list").stderr == b""
