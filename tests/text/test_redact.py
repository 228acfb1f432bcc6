import re
import tomllib
from pathlib import Path

import opencc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfevod.calls.fingerprint import fingerprint
from selfevod.calls.hazards import hazard
from selfevod.calls.masking import masked_call, masked_error
from selfevod.calls.shell import parse
from selfevod.detectors.invocations import of_call
from selfevod.model.task import Call, Outcome
from selfevod.text.personal import impersonal
from selfevod.text.redact import MASK, redact, redact_message, secrets_given, strike_out
from selfevod.text.secret_patterns import RULES, mask_patterns

GIVEN = tomllib.loads((Path(__file__).parent / "samples/secrets.toml").read_text("utf-8"))
SECRET = "FAKE19Lq2Wm8"
# For each rule: texts with SECRET where it must mask, and a text that it must leave.
SHAPES = {
    "private-key": (["-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n{}"], "-----BEGIN CERTIFICATE-----"),
    "url-password": (["psql postgres://shop:{}@db/shop", "redis://:{}@cache", "https://u:p@{}@host/x"], "https://host:8080/a@b"),
    "connection-string": (["root:{}@tcp(db:3306)/shop"], "nginx:1.27@sha256:ab"),
    "url-token": (["git clone https://{0}{0}@git.example/a"], "ssh://git@git.example/a"),
    "webhook": (["https://open.example/bot/v2/hook/{0}-{0}"], "src/hooks/use-cart"),
    "authorization": (["-H 'Authorization: Bearer {}.x'", "Authorization: Basic {}=="], "-H 'Authorization: Bearer $TOKEN'"),
    "cookie-header": (["-H 'Cookie: a=b; s={}'"], "-H 'Cookie: $JAR'"),
    "vendor-key": (["用sk-{}就行", "sk-ab-12345678.{}", "ghp_{}", "xoxb-{}"], "pip install sk-learn-extras"),
    "jwt": (["eyJhbGciOiJI.{}.abc"], "eyJ is how they start"),
    "bot-token": (["/bot7000000001:AA{0}{0}/send"], "at 123456:AA"),
    "assignment": (["API_TOKEN={} deploy", "--password={}", "export DB_PASS='a {}'", "?key={}&q=1", '$env:OPENAI_API_KEY = "{}"'], "TOKEN=$(cat f) max_tokens=100"),
    "field": (["password: {}", "X-Api-Key: {}"], "token: expired"),
    "quoted-field": (['{{"api_key" : "{}"}}'], '{"key": "Enter"}'),
    "sql-password": (["CREATE USER a IDENTIFIED BY '{}'"], "identified by its name"),
    "flag": (["login --token {}", "--client-secret '{}'"], "--password-stdin --token $T"),
    "setting": (["npm config set //r/:_authToken {}", "openclaw config set tools.web.apiKey {}"], "git config user.name Ann"),
    "short-flag": (["mysql -u ops -p{} shop", "sshpass -p {} ssh a", "redis-cli -a {} ping"], "mysql -P 3306 -p shop"),
    "user-password": (["curl -su ann:{} https://a.example"], "docker run -u 1000:1000 app"),
    "random": (["it is {0}{0}7"], "internationalization-guidelines"),
}  # fmt: skip


def as_typed(sample):
    """The text, and each word of its secrets."""
    words = [word for secret in re.findall("«(.*?)»", sample) for word in secret.split()]
    return re.sub("[«»]", "", sample), words


def survivors(masked, words):
    return [
        word for word in words if re.search(rf"(?<![a-oq-z]){re.escape(word)}(?![a-z])", masked)
    ]


@pytest.mark.parametrize("sample", GIVEN["said"])
def test_a_secret_given_in_chat_is_masked(sample):
    text, words = as_typed(sample)
    masked = redact_message(text)
    assert survivors(masked, words) == []
    assert redact_message(masked) == masked


@pytest.mark.parametrize(
    "retyped",
    [
        opencc.OpenCC("s2tw").convert,
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(" ", "\u3000"),
        lambda text: text.replace(" ", "  "),
    ],
    ids=["traditional", "hard spaces", "wide spaces", "double spaces"],
)
def test_it_is_masked_however_it_is_typed(retyped):
    given = (as_typed(retyped(sample)) for sample in GIVEN["said"])
    assert [text for text, words in given if survivors(redact_message(text), words)] == []


@pytest.mark.parametrize("sample", GIVEN["typed"])
def test_a_secret_in_a_call_is_masked_and_the_program_stays(sample):
    text, words = as_typed(sample)
    masked = masked_call(text)
    assert survivors(masked, words) == []
    assert masked.startswith(re.match(r"[^\s=]+", text)[0])
    assert masked_call(masked) == masked


@pytest.mark.parametrize("text", GIVEN["plain_sentences"])
def test_a_sentence_that_gives_no_secret_is_left_whole(text):
    assert redact_message(text) == text


@pytest.mark.parametrize("text", GIVEN["plain_errors"])
def test_an_error_keeps_its_own_words(text):
    assert masked_error(text, {}) == text


@pytest.mark.parametrize("text", GIVEN["plain_calls"])
def test_subcommands_options_and_plain_values_stay(text):
    assert masked_call(text) == redact(text) == text


def test_only_the_secret_is_taken_from_its_sentence():
    said = "From now on use the backup bucket, the password is let me in and the user is ops."
    assert redact(said.replace("let me in", "tulip marmot")) == said.replace("let me in", MASK)


def test_a_bare_answer_to_a_question_for_the_password_is_a_secret():
    assert secrets_given("marigold", "What is the password?") == {"marigold"}
    assert secrets_given("No, it's marigold. Remember that.", "Is the password tulip?") == {"marigold"}  # fmt: skip
    assert secrets_given("marigold", "Which flower?") == set()


@pytest.mark.parametrize("name", [name for name in RULES if name != "card-or-identity-number"])
def test_every_pattern_masks_its_samples_and_leaves_its_counterexample(name):
    secrets, harmless = SHAPES[name]
    for text in (sample.format(SECRET) for sample in secrets):
        assert RULES[name].search(text), text
        assert SECRET not in mask_patterns(text)
        assert redact(redact(text)) == redact(text)
    assert mask_patterns(harmless) == harmless


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mail kim@example.org or 123456@qq.com", "mail <email> or <email>"),
        ("cal/kim%40mail.com/events, pkg/pad@next.beta", "cal/<email>/events, pkg/pad@next.beta"),
        ("sky?latitude=51.50735&lon=-0.12776", "sky?latitude=<number>&lon=<number>"),
        ("call +44 20 7946 0958, (415) 555-0132 or 13812345678", "call <number>, <number> or <number>"),
        ("rsync a deploy@web1:/srv; ssh pi@192.168.1.4", "rsync a <account>:/srv; ssh <account>"),
        ("see https://wiki.corp.example/x and http://10.0.0.2:8080/a.", "see <url> and <url>."),
        ("https://docs.example.com/d/1aB2c3D4e5_x-9/edit", "https://docs.example.com/d/<id>/edit"),
        (r"/home/ana/x, /Users/ana and C:\Users\Ana Lima\x", r"~/x, ~ and ~\x"),
        ("寄到台北市信義區松仁路二段100號5樓", "寄到<address>"),
        ("ship to 12 Elm Street, 寄到上海市南京路100号", "ship to <address>, 寄到<address>"),
        ("react@18.2.0 on 2026-06-09 at http://127.0.0.1:80, 1000000000 rows", None),
    ],
)  # fmt: skip
def test_personal_details_become_parameters(text, shown):
    assert impersonal(text) == (shown or text)


def test_half_an_emoji_can_be_stored():
    assert redact("好\ud83d").encode() == "好?".encode()


PIECES = [*"'\"`$=:-/@<>|&;#(){}[]\\ \n", "-p", "--password", "password", "密码", "is", "curl", "rm", "a1", "''"]  # fmt: skip


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_breaks_masking_or_holding(text):
    for line in (text, f"mysql {text}", f'tool {{"a": {text}'):
        assert isinstance(masked_call(line) + redact_message(line, "Password?") + hazard(line), str)
        assert fingerprint("shell", {"command": line}, text).key
        assert len(of_call(Call("", "shell", {"command": line}, Outcome.OK), "")) == len(
            parse(line)
        )


def test_a_secret_with_an_odd_space_is_struck_out_where_it_is_repeated():
    given = secrets_given('密码是"芝麻\u3000开门"')
    assert strike_out("已用 芝麻\u3000开门 登录", given) == f"已用 {MASK} 登录"
