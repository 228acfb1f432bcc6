"""What is said and run in a generated history.

The mix of tools, programs and speakers follows 44 real OpenClaw homes. Names and values are drawn
afresh each time, so that a cache helps about as much as it would on a real history.
"""

import itertools
import json
import random
import re
from dataclasses import dataclass, field

FAILING = 0.14

_WORDS = """account agent alert archive backup batch billing browser budget build cache calendar
channel chart client cluster config contact daily dashboard deploy digest draft error event export
feed filter gateway group handler image import index invoice issue job layout ledger market memory
message metric model monitor news note order parser photo plan plugin price profile project queue
record release report review route schedule search server service session sheet stock storage
summary sync table task team template ticket token travel upload user video voice weather
worker""".split()
_FILLER = """the a of to and in is it that for on with this we you can will now then but not should
have from when after each new first all one still only""".split()
_HANZI = "的一是在了有和这中为个我要时来用们到作于出就分对成会可发动能下过说面后多定行学法得经部度理起小现实加都"

_COMMANDS = {
    "git status": 3, "git log --oneline -{n}": 2, "git diff {file}": 2,
    'cd {dir} && git add -A && git commit -m "{prose}" && git push': 5,
    "ls -la {dir}": 8, "ls {dir}/ 2>/dev/null | head -{n}": 3,
    "node {script}.js --{word} {n}": 5,
    "node -e \"const d = require('./{name}.json'); console.log(d.{word}.length)\"": 2,
    'grep -rn "{name}" {dir} | head -{n}': 7, "python3 {script}.py --{word} {name}": 4,
    "python3 << 'END'\nimport json\nrows = json.load(open('{file}'))\nfor row in rows[:{n}]:\n"
    "    print(row['{word}'], row.get('{name}'))  # {prose}\nEND": 2,
    'curl -s "https://api.{word}.example/v1/{name}?limit={n}" | jq ".{word}"': 4,
    "curl -s -X POST http://localhost:{port}/{word} -H 'Authorization: Bearer {hex}' -d '{json}'": 1,
    "cat {file}": 5, "openclaw {word} status": 2, "openclaw config get {word}.{name}": 2,
    "find {dir} -name '*.{ext}' -mtime -{n} | head": 4, "tail -{n} {script}.log": 4,
    "sed -n '{n},{port}p' {file}": 3, "mkdir -p {dir} && cp {file} {dir}/": 4,
    "cd {dir} && npm run {word} 2>&1 | tail -{n}": 4, "ps aux | grep {word} | grep -v grep": 3,
    "docker logs {name} --tail {n}": 2, "systemctl --user restart {word}.service": 1,
    'for f in {dir}/*.{ext}; do echo "== $f"; wc -l "$f"; done': 2, "date": 2,
    'echo "{prose}" >> memory/{name}.md': 3, "sleep {n} && cat /tmp/{name}.log": 3,
    "gh issue list --repo {word}/{name} --limit {n}": 2, "bash {script}.sh": 4,
    "ssh {word}-host 'df -h; uptime; tail -{n} /var/log/{name}.log'": 2,
    "cd {dir} && python3 -m pytest tests/test_{name}.py -q": 2,
}  # fmt: skip
_TOOLS = {
    "exec": 45.3, "read": 17.7, "edit": 8.1, "process": 6.9, "write": 6.0, "browser": 6.5,
    "web_fetch": 3.8, "message": 2.7, "web_search": 2.0, "sessions_spawn": 1.0,
}  # fmt: skip
# What failed, its output, its exit code, and what worked next if anything did.
_SHELL_FAILURES = [
    ("python {script}.py", "/bin/bash: line 1: python: command not found", 127, "python3 {script}.py"),
    ("pip install {word}", "error: externally-managed-environment\n\n{prose}", 1, ".venv/bin/pip install {word}"),
    ("{word}ctl list --json", "error: unknown option '--json'", 2, "{word}ctl list --format json"),
    ("cat {file}", "cat: {file}: No such file or directory", 1, ""),
    ("ls {dir}", "ls: cannot access '{dir}': No such file or directory", 2, ""),
    ("grep -n {name} {file}", "", 1, ""),
    ("which {word}", "", 1, ""),
    ("python3 {script}.py --{word} {n}", "{log}\nTraceback (most recent call last):\n  File \"{script}.py\", line {n}, in <module>\n    main()\nKeyError: '{name}'", 1, ""),
    ("node {script}.js", "{script}.js:{n}\nTypeError: Cannot read properties of undefined (reading '{word}')\n    at main ({script}.js:{n}:9)", 1, ""),
    ("cd {dir} && git push", " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs", 1, "cd {dir} && git pull --rebase && git push"),
    ("curl -f https://{word}.example/{name}", "curl: (28) Failed to connect to {word}.example port 443: Connection timed out", 28, ""),
    ("cd {dir} && npm run build", "{log}\nsrc/{name}.ts({n},5): error TS2304: Cannot find name '{word}'.", 2, ""),
]  # fmt: skip
_TOOL_ERRORS = {
    "read": "ENOENT: no such file or directory, access '{file}'",
    "edit": "Could not find the exact text in {file}. The old text must match exactly.",
    "process": "No session found for {name}",
    "write": "EACCES: permission denied, open '{file}'",
    "browser": 'Can\'t reach the browser control service (Error: Element "e{n}" not found)',
    "web_fetch": "Web fetch failed (403): {prose}",
    "message": 'Unknown target "{name}" for Telegram.',
    "web_search": "missing_brave_api_key",
    "sessions_spawn": "gateway timeout after {port}ms",
}
_CORRECTIONS = [
    "No, that's wrong. The {word} is in {file}.",
    "不对，应该是 {name}，再看一下",
    "From now on, always put the {word} before the {name}.",
    "以后{word}都用 {name}，不要用别的",
]
_ENVELOPE = (
    'Conversation info (untrusted metadata):\n```json\n{{"message_id": "{n}", "sender_id": "71"}}\n```\n\n'
    'Sender (untrusted metadata):\n```json\n{{"label": "Sam (71)", "id": "71"}}\n```\n\n{text}'
)
_HEARTBEAT = "Read HEARTBEAT.md if it exists. If nothing needs attention, reply HEARTBEAT_OK."
_BLANK = re.compile(r"\{(\w+)\}")


@dataclass
class Call:
    tool: str
    args: dict[str, object]
    output: str
    failed: bool = False
    exit_code: int = 0


@dataclass
class Task:
    request: str
    answer: str
    calls: list[Call] = field(default_factory=list)


class Author:
    """Makes up tasks. The same seed gives the same ones."""

    def __init__(self, seed: int, failing: float = FAILING) -> None:
        self.random, self._failing = random.Random(seed), failing
        self._ranks = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
        self._pages = "\n".join(self._page_line() for _ in range(30_000))

    def task(self, enveloped: bool) -> Task:
        chance = self.random.random()
        if chance < 0.23:
            return Task(_HEARTBEAT, "HEARTBEAT_OK", self._calls(self.random.choice((0, 0, 1, 2))))
        if chance < 0.44:
            request = self._fill("[cron:{hex} {name}] {prose} {prose} {prose}")
        else:
            is_correction = self.random.random() < 0.04
            request = (
                self._fill(self.random.choice(_CORRECTIONS)) if is_correction else self.prose()
            )
            if enveloped:
                request = _ENVELOPE.format(n=self.random.randrange(10**6), text=request)
        count = min(int(self.random.lognormvariate(0.62, 1.22)), 150)
        answer = "\n".join(self.prose() for _ in range(self.random.randint(1, 12)))
        return Task(request, answer, self._calls(count))

    def prose(self) -> str:
        draw, length = self.random, int(self.random.lognormvariate(2.4, 0.7)) + 1
        if draw.random() < 0.45:
            return "".join(draw.choices(_HANZI, k=length * 2)) + f" {self._word()}。"
        return " ".join(draw.choices(_FILLER * 3 + _WORDS, k=length)).capitalize() + "."

    def page(self, median: int) -> str:
        """A tool's output. Sizes have a long tail, cut where hosts cut theirs."""
        size = min(int(median * self.random.lognormvariate(0, 1.4)), 200_000)
        start = self.random.randrange(len(self._pages) - size)
        return self._pages[start : start + size]

    def _calls(self, count: int) -> list[Call]:
        calls: list[Call] = []
        while len(calls) < count:
            (tool,) = self.random.choices(list(_TOOLS), list(_TOOLS.values()))
            if self.random.random() >= self._failing:
                calls.append(Call(tool, self._arguments(tool, {}), self._output(tool)))
            elif tool == "exec":
                calls += self._failed_command()
            else:
                values: dict[str, str] = {}
                error = self._fill(_TOOL_ERRORS[tool], values)
                calls.append(Call(tool, self._arguments(tool, values), error, failed=True))
        return calls[:count]

    def _failed_command(self) -> list[Call]:
        command, error, code, fix = self.random.choice(_SHELL_FAILURES)
        values: dict[str, str] = {}
        args: dict[str, object] = {"command": self._fill(command, values)}
        calls = [Call("exec", args, self._fill(error, values), True, code)]
        if fix and self.random.random() < 0.7:
            calls.append(Call("exec", {"command": self._fill(fix, values)}, self.page(300)))
        return calls

    def _output(self, tool: str) -> str:
        median = {"exec": 1100, "read": 7600, "browser": 5000, "web_fetch": 7000, "process": 900}
        return self.page(median[tool]) if tool in median else self._fill("Done: {file}")

    def _arguments(self, tool: str, values: dict[str, str]) -> dict[str, object]:
        def fill(template: str) -> str:
            return self._fill(template, values)

        match tool:
            case "exec":
                (command,) = self.random.choices(list(_COMMANDS), list(_COMMANDS.values()))
                return {"command": fill(command)}
            case "read":
                return {"path": fill("{file}")}
            case "edit":
                return {
                    "path": fill("{file}"),
                    "oldText": self.page(200),
                    "newText": self.page(300),
                }
            case "write":
                return {"path": fill("{file}"), "content": self.page(1500)}
            case "process":
                return {"action": "poll", "sessionId": fill("{name}")}
            case "browser":
                request = {"kind": "click", "ref": fill("e{n}")}
                return {"action": "act", "targetId": fill("{hex}"), "request": request}
            case "web_fetch":
                return {"url": fill("https://{word}.example/{name}"), "maxChars": 8000}
            case "message":
                return {"action": "send", "target": fill("{name}"), "message": self.prose()}
            case "web_search":
                return {"query": self.prose()}
        return {"task": self.prose(), "label": fill("{name}")}

    def _word(self) -> str:
        return self.random.choices(_WORDS, cum_weights=self._ranks)[0]

    def _fill(self, template: str, values: dict[str, str] | None = None) -> str:
        """Templates that share `values` get the same text for the same blank."""
        if values is None:
            return _BLANK.sub(lambda blank: self._value(blank[1]), template)
        return _BLANK.sub(
            lambda blank: values.setdefault(blank[1], self._value(blank[1])), template
        )

    def _value(self, blank: str) -> str:
        draw = self.random
        match blank:
            case "word":
                return self._word()
            case "n":
                return str(draw.choice((5, 10, 20, 30, 50, draw.randrange(1, 400))))
            case "port":
                return str(draw.randrange(3000, 9000))
            case "hex":
                return f"{draw.getrandbits(128):032x}"
            case "ext":
                return draw.choice(("py", "ts", "md", "json"))
            case "prose":
                return self.prose()
            case "log":
                return self.page(300)
            case "json":
                return json.dumps({self._word(): draw.randrange(99)})
        composed = {
            "name": "{word}_{word}",
            "dir": "/home/sam/projects/{word}/{word}",
            "script": "scripts/{name}",
            "file": "{dir}/{name}.{ext}",
        }
        return self._fill(composed[blank])

    def _page_line(self) -> str:
        shapes = (
            "    const {name} = await {word}.get(\"{word}\", {n});",
            "-rw-r--r-- 1 sam sam {port} Mar 12 09:14 {name}.{ext}",
            "2026-03-12T09:14:07Z INFO {word}: {name} took {n} ms",
            '  "{name}": {json},',
            "- {prose}",
        )  # fmt: skip
        return self._fill(self.random.choice(shapes))
