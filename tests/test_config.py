import dataclasses
import re
import tomllib
from pathlib import Path

import pytest

from selfevod.config import Settings, load_settings
from selfevod.errors import UserError

EXAMPLE = Path(__file__).parent.parent / "config.example.toml"


def test_the_example_has_every_setting_at_its_default():
    assert tomllib.loads(EXAMPLE.read_text("utf-8")) == dataclasses.asdict(Settings())


def test_the_example_explains_every_setting():
    lines = EXAMPLE.read_text("utf-8").splitlines()
    settings = [at for at, line in enumerate(lines) if re.match(r"\w+ = ", line)]
    assert [lines[at] for at in settings if not lines[at - 1].startswith("# ")] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[model]\nexclude = ["a"]', "exclude is in no table: move it above the first one"),
        ('polcy = "eager"', r"unknown setting polcy \(did you mean policy\?\)"),
        ("[skills]\nmax_skills = -1", "skills.max_skills: .* greater than or equal to 0"),
        ('policy = "keen"', "policy: .*'evidence'"),
        ('exclude = "~/a"', "exclude: .* list"),
        ("policy = ", "line 1|end of document"),
        ('[model]\nurl = "http://a"', "model: url needs the model's name"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(home, text, message):
    home.configure(text)
    with pytest.raises(UserError, match=f"config.toml: .*({message})"):
        load_settings(home.state / "config.toml")


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_saved_on_windows_is_read(tmp_path, codec):
    (tmp_path / "c.toml").write_bytes('owners = ["小禾"]\r\n'.encode(codec))
    assert load_settings(tmp_path / "c.toml").owners == ["小禾"]


def test_a_bad_config_exits_2_with_no_traceback(home):
    home.configure("nonsense = 1")
    done = home.spawn("scan")
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.decode().strip().endswith("config.toml: unknown setting nonsense")
