import errno
import json
import pickle

import pytest
from rich.cells import cell_len

from selfevod.errors import UserError
from selfevod.messages import Trouble, message_of, msg, packed, plural, series, unpacked
from selfevod.text.translation import translate
from selfevod.text.wrapping import rows

FULL = OSError(errno.ENOSPC, "No space left on device")


def test_a_message_is_its_english():
    assert plural(1, "{count} entry", "{count} entries") == "1 entry"
    assert json.dumps(plural(2, "{count} entry", "{count} entries")) == '"2 entries"'
    assert translate(plural(1, "{count} entry", "{count} entries"), "zh") == "1 个条目"


@pytest.mark.parametrize("typed", ["{text} {0} {", "Stopped.", "keep"])
def test_a_users_text_is_neither_formatted_nor_translated(typed):
    assert translate(typed, "zh") == typed
    assert translate(series([typed, typed]), "zh") == f"{typed}、{typed}"
    assert f"“{typed}”" in translate(msg("No lesson has “{text}”.", text=typed), "zh")


def test_an_error_inside_a_message_is_translated_with_it():
    inner = UserError(msg("There is nothing to undo."))
    assert translate(msg("Fault: {fault}", fault=inner), "zh") == "故障：没有可撤销的操作。"
    assert message_of(FULL) == str(FULL)
    assert translate(message_of(FULL), "zh").endswith("磁盘空间不足")


@pytest.mark.parametrize(
    "carry",
    [
        lambda m: unpacked(json.loads(json.dumps(packed(m)))),
        lambda m: pickle.loads(pickle.dumps(m)),
    ],
)
def test_a_message_reaches_another_process_with_its_values_and_its_root_trouble(carry):
    message = msg("learning is stuck: {error}", error=FULL).about(Trouble.STUCK)
    arrived = carry(message)
    assert (arrived, arrived.trouble) == (message, Trouble.DISK_FULL)
    assert translate(arrived, "zh") == translate(message, "zh") != message


@pytest.mark.parametrize("room", range(20, 30))
def test_chinese_wraps_by_cells_and_keeps_its_marks_and_paths(room):
    text = "已写入/tmp/项目/a.md，请检查（或者稍后再看）。" * 4
    wrapped = rows(text, room)
    assert "".join(wrapped) == text
    assert max(map(cell_len, wrapped)) <= room
    assert not [row for row in wrapped if row[0] in "，。）" or row[-1] == "（"]
    assert sum(row.count("/tmp/项目/a.md") for row in wrapped) == 4
