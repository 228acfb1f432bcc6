import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.calls.shell import parse
from selfevod.claims.alignment import aligned
from selfevod.model.signal import Step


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
            ["gh pr view", "docker compose up", "wxcast"],
        ),
        (
            "cd D:\\资料; Get-ChildItem -Recurse | Select-Object Name",
            ["cd", "get-childitem", "select-object"],
        ),
    ],
)
def test_a_line_is_parsed_into_what_it_does(line, actions):
    assert [command.action for command in parse(line)] == actions


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cat > a <<EOF && make\nrm -rf x\nEOF\nls", ["cat", "make", "ls"]),
        ("tasq add \\\n  --title x &&\n  tasq list", ["tasq", "tasq"]),
        (
            'git commit -m "$(cat <<\'EOF\'\nDon\'t (ever) "x"; rm\nEOF\n)" && git push',
            ["git", "git"],
        ),
        ("# a comment; with rm\nls", ["ls"]),
        ("if grep -q a b; then (cd x; make); fi", ["grep", "cd", "make"]),
        ("open https://a.example/Rust_(language) | head", ["open", "head"]),
        ("diff <(sort a) <(sort b) 2>&1; echo `date; id`", ["diff", "echo"]),
        ('cd "C:\\Users\\lin\\"; $env:A="1"; python a.py', ["cd", "", "python"]),
        ("mysql -p<secret> shop", ["mysql"]),
        ("echo 'never closed; rm x", ["echo"]),
    ],
)
def test_only_what_the_shell_would_run_is_a_command(line, programs):
    assert [command.program for command in parse(line)] == programs


@given(st.text("a \n\\'\"`$(){}<>|&;#=E", max_size=60))
def test_any_line_is_parsed(line):
    assert all(command.words for command in parse(line))


def test_nesting_without_end_is_no_fault():
    assert [command.program for command in parse("echo " + '"$(' * 5000)] == ["echo"]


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
    name = newest.split()[0]
    assert aligned([Step(name, newest)], [[Step(name, other)]], "") == [general]


def test_a_package_keeps_its_scope_and_loses_its_version():
    lines = "npx @harbour/cli@latest sync", "npx -y prettier@3 .", "node tools/sync.js"
    actions = [parse(line)[0].action for line in lines]
    assert actions == ["npx @harbour/cli", "npx prettier", "node sync.js"]
