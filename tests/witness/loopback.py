"""A model on loopback whose every answer the test decides."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from click.testing import CliRunner

from selfevod.cli.app import selfevod
from tests.transcripts import say, user

# No rule takes this for a correction: it has no cue, and the agent concedes nothing.
UNCUED = "the finance people open these in Numbers"
RULE = "Make exports that open in Numbers."


def exchange(message):
    return [user("Export the table."), say("Here it is."), user(message), say("Here is another.")]


def subjects_in(prompt):
    return [json.loads(line) for line in prompt.splitlines() if line.startswith('{"id"')]


def text_of(packet):
    """What a test knows a packet by."""
    error = packet["examples"][0]["error"] if "examples" in packet else None
    return packet.get("message") or packet.get("request") or error or packet.get("told")


def completion(text, finish_reason="stop", tokens=None):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice], "usage": {"total_tokens": tokens}}).encode()


class Model(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.home, self.requests, self.closing = home, [], threading.Event()
        self.verdicts = {UNCUED: {"kind": "correction", "lasting": True, "rule": RULE}}
        self.tokens = 100  # that it says each answer used
        self.fault = None  # a function of the handler, in place of a good answer
        self.configure()

    def configure(self, lines="", above=""):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.home.configure(f'{above}\n[model]\nurl = "{url}"\nname = "small"\n{lines}')

    @property
    def prompts(self):
        return [request["body"]["messages"][0]["content"] for request in self.requests]

    @property
    def packets(self):
        return [packet for prompt in self.prompts for packet in subjects_in(prompt)]

    @property
    def messages(self):
        return [x.get("message") for prompt in self.prompts for x in subjects_in(prompt)]

    def answer(self, prompt):
        answers = []
        for subject in subjects_in(prompt):
            text = text_of(subject)
            answers.append({"id": subject["id"], "kind": "none", **self.verdicts.get(text, {})})
        return completion(json.dumps(answers), tokens=self.tokens)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        if self.server.fault:
            self.server.fault(self)
        else:
            self.reply(200, self.server.answer(body["messages"][0]["content"]))

    def reply(self, code, body=b"", headers=None):
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Kept out of the tests' output."""


def model_status(home):
    """Not through `home.run`, as `status` exits 3 while the daemon is stopped."""
    return json.loads(CliRunner().invoke(selfevod, ["status", "--json"]).stdout)["model"]
