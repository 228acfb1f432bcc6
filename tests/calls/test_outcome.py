import pytest

from selfevod.calls import exits, outcome
from selfevod.calls.outcome import judge

RULES = outcome.RULES | exits.RULES
RULE_SAMPLES = {
    "refused": ("exec denied: user denied the approval request", "Permission denied"),
    "cancelled": ("Command aborted by user", "Command aborted by signal SIGKILL"),
    "answered-no": ("nothing to commit, working tree clean", "error: cannot commit"),
    "optional-file": ("/w/memory/2026-06-01.md", "/w/skills/a/SKILL.md"),
    "error-line": ("fatal: not a git repository", "no fatal errors"),
    "cannot": ("Unable to locate credentials", "Errors to date: 0"),
    "error-response": ('{"error": "unauthorized"}', '{"error": null, "items": []}'),
}


@pytest.mark.parametrize("name", RULES)
def test_every_rule_has_samples_of_both_kinds(name):
    match, no_match = RULE_SAMPLES[name]
    assert RULES[name].search(match)
    assert not RULES[name].search(no_match)


@pytest.mark.parametrize(
    ("command", "output", "code", "real"),
    [
        ("make", "make: *** [all] Error 1", 2, "failed"),
        ("python a.py | tail -1", "bash: python: command not found", 0, "failed"),
        ("git pull 2>&1 || true", "fatal: not a git repository", 0, "failed"),
        ("cat a | grep -oP x | sort", "grep: invalid option -- P", 0, "failed"),
        ("curl -s https://a.example", '{"error":"Internal Server Error"}', 0, "failed"),
        ("irm https://a.example", '{"error":"Internal Server Error"}', 0, "failed"),
        ("iwr https://a.example", '{"ok": false}', 0, "failed"),
        (
            "pip install rich 2>&1 | tail -1",
            "hint: See PEP 668 for the detailed specification.",
            0,
            "failed",
        ),
        (
            "git merge dev | tail -2",
            "CONFLICT (content): in a.py\nAutomatic merge failed; fix conflicts.",
            0,
            "failed",
        ),
        ("pip show pip; cat NOTES", "note: this Python is externally managed", 0, "ok"),
        ("make docs | tail -1", "note: wrote the page on externally-managed environments", 0, "ok"),
        ("python3 post.py 2>&1 | tail", "post.py: error: unrecognized arguments: -x", 0, "failed"),
        ("python3 post.py 2>&1 | tail", "post.py: 3 sent", 0, "ok"),
        ("gh pr list --all 2>&1 | head", "unknown flag: --all", 0, "failed"),
        ("docker ps 2>&1 | head", "Cannot connect to the Docker daemon at unix:///a", 0, "failed"),
        ("rg x 2>&1 | head", "bash: rg：指令找不到", 0, "failed"),
        ("git pull 2>&1 | tail", "致命錯誤：不是一個 git 版本庫", 0, "failed"),
        (
            "go get a.example/b | tail -1",
            "go: module b: dial tcp 1.1.1.1:443: i/o timeout",
            0,
            "failed",
        ),
        ("aws s3 ls 2>&1 | head", "Unable to locate credentials", 0, "failed"),
        ("aws s3 ls 2>&1 | head", "Error when retrieving token from sso", 0, "failed"),
        ("systemctl --user status a", "Failed to connect to bus: No medium found", 1, "failed"),
        ("systemctl status a", "× a.service\nJun 1 09:00 h a[7]: Failed to open a.db", 3, "probe"),
        ("./sync 2>&1 | tail", "Failed to load the cache\n3 files copied", 0, "ok"),
        ("./sync 2>&1 | tail", "Could not open the cache, falling back to the source", 0, "ok"),
        ("ls; tail -1 sync.txt", "sync.txt\nFailed to load the cache", 0, "ok"),
        (
            "gh pr view 2 --json a,merged | head -2",
            'Unknown JSON field: "merged"\nAvailable',
            0,
            "failed",
        ),
        ("gh issue view 2 | head -1", 'Unknown JSON field: "merged"', 0, "ok"),
        ("git log | grep merged", 'Unknown JSON field: "merged"', 0, "ok"),
        (
            "kubectl get po | tail -1",
            "The connection to the server a:8080 was refused",
            0,
            "failed",
        ),
        ("python3 load.py", "Could not parse 2 rows", 0, "ok"),
        ("./deploy.sh | tail -1", "Could not send the notice, continuing", 0, "ok"),
        ("git log -1 && ./cli export --json", "1a2b3c4 Fix unknown option --json", 0, "ok"),
        ("git log --all | head", "1a2b3c4 Fix unknown option --all", 0, "ok"),
        ("free -h", "zsh:1: command not found: free", 127, "failed"),
        ("zig -h", "zsh:1: command not found: zig", 127, "probe"),
        ("python3 send.py", "Error: the mailbox is full", 0, "failed"),
        ("grep x missing.txt", "grep: missing.txt: No such file or directory", 2, "failed"),
        ("rg x src", "bash: rg: command not found", 127, "failed"),
        ("grep -rn FIXME src", "", 1, "probe"),
        ("ps aux | grep -i bot | grep -v grep", "", 1, "probe"),
        ("which zig", "", 1, "probe"),
        ("zig --version", "bash: zig: command not found", 127, "probe"),
        ("helm install web --version 1.2", "bash: helm: command not found", 127, "failed"),
        ("diff a b", "4c4\n< error: a\n> b", 1, "probe"),
        ("ls ~/.zshrc", "ls: cannot access '.zshrc': No such file or directory", 2, "probe"),
        ("uname -a; cat /etc/a 2>/dev/null", "Linux", 1, "probe"),
        ("systemctl is-active cups", "inactive", 3, "probe"),
        ("gh auth status", "You are not logged into any GitHub hosts.", 1, "probe"),
        ("gh pr list", "HTTP 401: Bad credentials", 1, "failed"),
        ("timeout 4 node server.js", "listening on 3300", 124, "probe"),
        ("curl -sf localhost:5173", "", 7, "probe"),
        ("sleep 100", "^C", 130, "cancelled"),
        ("git show a", "Cancelled: parallel tool call errored", 1, "cancelled"),
        ("tail -n 6 app.log", "ERROR: destination not mounted", 0, "ok"),
        ("journalctl -u a | tail", "bash: python: command not found", 0, "ok"),
        ("gh run view 9 --log-failed | tail", "Error: Cannot find module 'sharp'", 0, "ok"),
        ("make 2>&1 | tail", "0 errors, 2 warnings", 0, "ok"),
    ],
)
def test_a_shell_call_gets_its_real_outcome(command, output, code, real):
    assert judge("shell", {"command": command}, output, code != 0, code) == real


def test_with_no_exit_code_the_text_decides():
    assert (
        judge("shell", {"command": "python a"}, "bash: python: command not found", None, None)
        == "failed"
    )
    assert judge("shell", {"command": "python a"}, "42", None, None) == "ok"


@pytest.mark.parametrize(
    ("tool", "output", "real"),
    [
        ("mcp__notes__search", '{"error": "token expired"}', "failed"),
        ("mcp__notes__search", "Error executing tool search: no index", "failed"),
        ("mcp__notes__search", "错误：未配置密钥", "failed"),
        ("mcp__notes__search", '{"error": null, "notes": []}', "ok"),
        ("mcp__logs__tail", "Error: disk full\nError: disk full", "ok"),
        ("mcp__notes__read", "Error: a note on error messages. " * 20, "ok"),
        ("chrome__get_console_logs", "Error: the API key is missing", "ok"),
        ("tracker__get_event", "Error: the API key is missing\nSeen 3 times", "ok"),
        ("read", "Error: disk full", "ok"),
    ],
)
def test_a_plugin_that_answers_with_only_an_error_has_failed(tool, output, real):
    assert judge(tool, {}, output, False, None) == real
