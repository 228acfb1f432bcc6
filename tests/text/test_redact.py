import pytest

from selfevod.text.redact import MASK, RULES, redact, redact_value

SECRET = "FAKEx9Lq2Wm8"
# For each rule: texts with SECRET where it must mask, and a text that it must leave.
SAMPLES = {
    "login-pair": (["log in with admin / {}", "账号是 root/{}"], "login src/pages2/index"),
    "mixed-word": (["ldapsearch -w {} -D cn=a", "ossutil ls -k '{}'"], "pytest -k TestParser"),
    "positional-password": (["smbclient //nas/a -U bob%{}", "sqlplus scott/{}@orcl", "htpasswd -bc .ht bob {}"], "sqlite3 data/app.db"),
    "private-key": (["-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n{}"], "-----BEGIN CERTIFICATE-----"),
    "url-password": (["psql postgres://shop:{}@db/shop", "redis://:{}@cache", "https://u:p@{}@host/x"], "https://host:8080/a@b"),
    "url-token": (["git clone https://{0}{0}@git.example/a"], "ssh://git@git.example/a"),
    "webhook": (["https://open.example/bot/v2/hook/{0}-{0}"], "src/hooks/use-cart"),
    "authorization": (["-H 'Authorization: Bearer {}.x'", "Authorization: Basic {}=="], "-H 'Authorization: Bearer $TOKEN'"),
    "cookie-header": (["-H 'Cookie: a=b; s={}'"], "-H 'Cookie: $JAR'"),
    "vendor-key": (["用sk-{}就行", "sk-ab-12345678.{}", "ghp_{}", "xoxb-{}"], "pip install sk-learn-extras"),
    "jwt": (["eyJhbGciOiJI.{}.abc"], "eyJ is how they start"),
    "bot-token": (["/bot7000000001:AA{0}{0}/send"], "at 123456:AA"),
    "assignment": (["API_TOKEN={} deploy", "--password={}", "export DB_PASS='a {}'", "?key={}&q=1", '$env:OPENAI_API_KEY = "{}"'], "TOKEN=$(cat f) max_tokens=100"),
    "field": (['{{"api_key": "{}"}}', "password: {}", "X-Api-Key: {}"], "token: expired"),
    "flag": (["login --token {}", "--client-secret '{}'"], "--password-stdin --token $T"),
    "setting": (["npm config set //r/:_authToken {}", "openclaw config set tools.web.apiKey {}"], "git config user.name Ann"),
    "short-flag": (["mysql -u ops -p{} shop", "sshpass -p {} ssh a", "redis-cli -a {} ping"], "mysql -P 3306 -p shop"),
    "user-password": (["curl -u ann:{} https://a.example"], "docker run -u 1000:1000 app"),
    "piped-password": (["echo {} | sudo -S ls", "echo '{}' | docker login -u a --password-stdin"], "echo hi | sudo tee a"),
    "said-in-chinese": (["密码是{}", "密钥用{}就行", "token 是 {}", "数据库密码：{}"], "密码不要写进日志"),
    "said-in-english": (["the password is {}", "my api key for staging is {}"], "the password is required"),
    "random": (["it is {0}{0}7"], "internationalization-guidelines"),
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("card 4111 1111 1111 1111, cvv 123", "card <secret>, cvv <secret>"),
        ("身份证号是11010119900307775X", "身份证号是<secret>"),
        ("密码我已经改成了 Xy_2026ok", "密码我已经改成了 <secret>"),
        ("the pw's Blu3Heron", "the pw's <secret>"),
        ("move card 12 to Done", "move card 12 to Done"),
    ],
)
def test_what_people_say_in_chat_is_masked(text, masked):
    assert redact(text) == masked


@pytest.mark.parametrize("name", [name for name in RULES if name != "card-or-identity-number"])
def test_every_rule_masks_its_samples_and_leaves_its_counterexample(name):
    secrets, harmless = SAMPLES[name]
    for text in (sample.format(SECRET) for sample in secrets):
        assert RULES[name].search(text), text
        assert SECRET not in redact(text)
    assert redact(harmless) == harmless


@pytest.mark.parametrize(
    "text", [s.format(SECRET) for secrets, _ in SAMPLES.values() for s in secrets]
)
def test_masking_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


def test_a_fields_name_gives_its_value_away():
    masked = redact_value({"to": "ann", "auth": {"password": "hunter"}, "keys": [1]})
    assert masked == {"to": "ann", "auth": {"password": MASK}, "keys": [1]}


def test_half_an_emoji_can_be_stored():
    assert redact("好\ud83d").encode() == "好?".encode()
