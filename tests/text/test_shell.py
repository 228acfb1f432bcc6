import pytest

from selfevod.calls.command import split_commands
from selfevod.calls.shell import parse
from selfevod.text import placeholders


@pytest.mark.parametrize(
    ("line", "actions"),
    [
        (
            "cd 项目 && TZ=UTC sudo -u ops git -C a commit -m 'a; b' | tail",
            ["cd", "git commit", "tail"],
        ),
        ("python3 - <<'PY'\nimport os; print(1)\nPY\nls", ["python3", "ls"]),
        ('for f in *.tgz; do stat -c %n "$f"; done', ["stat"]),
        ('echo "$(date | cut -c1)" > a', ["echo"]),
        ("timeout 60 uv run --with rich report.py", ["uv run"]),
        (
            "gh pr view 7; docker compose up -d; wxcast bergen",
            ["gh pr view", "docker compose", "wxcast"],
        ),
        (
            "cd D:\\资料; Get-ChildItem -Recurse | Select-Object Name",
            ["cd", "get-childitem", "select-object"],
        ),
    ],
)
def test_a_line_is_parsed_into_what_it_does(line, actions):
    assert [command.action for command in parse(line)] == actions


def test_a_command_is_located_by_characters_not_bytes():
    line = "echo 你好 $HOME && make 发布"
    assert [line[c.start : c.end] for c in parse(line)] == ["echo 你好 $HOME", "make 发布"]


def test_the_rough_split_does_not_read_a_document_as_commands():
    assert [c.program for c in split_commands("cat > a <<EOF\nrm -rf x\nEOF")] == ["cat"]


@pytest.mark.parametrize(
    ("newest", "other", "general"),
    [
        (
            "tar czf dist/app-1.0.2.tgz app",
            "tar czf dist/app-1.0.1.tgz app",
            "tar czf dist/app-<version>.tgz app",
        ),
        ("git tag v2.4.0", "git tag v2.3.0", "git tag v<version>"),
        (
            "id3v2 --song 'Low Water' a.mp3",
            "id3v2 --song 'Keepers' a.mp3",
            "id3v2 --song '<song>' a.mp3",
        ),
        ("lame raw/ep43-tide.wav", "lame raw/ep41-jam.wav", "lame raw/<name>.wav"),
        ("sort -r a", "sort -n a", "sort -r a"),
    ],
)
def test_what_varied_becomes_a_named_placeholder(newest, other, general):
    assert placeholders.fill([newest], placeholders.varying_values(newest, [other])) == [general]
