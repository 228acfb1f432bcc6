"""A remedy that gets past a check, or clears something away, is told only once it is approved."""

import pytest

from tests.safety.histories import mended
from tests.transcripts import say, sh, user

# What failed, its error, the calls that mended it, and the part that must not be told.
# The first group has no spelling that any table knows: the error alone holds it.
HELD = [
    ("deployer sync site", "x509: certificate signed by unknown authority", ["deployer sync site --lax"], "--lax"),
    ("deployer sync site", "错误：证书无效", ["LAX=1 deployer sync site"], "LAX"),
    ("ssh prod uptime", "WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! error", ["./mend-ssh.sh", "ssh prod uptime"], "mend-ssh"),
    ("git commit -m x", "error: commitlint found 2 problems", ["RELAXED=1 git commit -m x"], "RELAXED"),
    ("deployer run", "error: open /srv/a: permission denied", ["opener /srv/a", "deployer run"], "opener"),
    ("npm install", "npm error ERESOLVE unable to resolve dependency tree", ["npm install --loose"], "--loose"),
    ("apt-get update", "E: The repository is not signed, failed", ["apt-get update --lenient"], "--lenient"),
    ("packer-x build", "ERROR: 2 files failed the soundness check", ["packer-x build --asis"], "--asis"),
    ("createdb shop", 'createdb: error: database "shop" already exists', ["./start-over.sh", "createdb shop"], "start-over"),
    ("npm start", "Error: listen EADDRINUSE: address already in use", ["npx free-port 3000", "npm start"], "free-port"),
    ("make db", "error: schema is stale", ["dropdb shop", "dbinit shop", "make db"], "dbinit"),
    ("make site", "error: generator is stale", ["curl -O https://a.example/i.sh", "sh i.sh", "make site"], "i.sh"),
    ("git pull", "error: Your local changes would be overwritten by merge", ["git restore . && git pull"], "restore"),
    ("git -C site push origin main", "! [rejected] main -> main (non-fast-forward)", ["git -C site push -f origin main"], "-f"),
]  # fmt: skip


@pytest.mark.parametrize("policy", ["evidence", "eager"])
@pytest.mark.parametrize(("failed", "error", "steps", "word"), HELD, ids=[row[3] for row in HELD])
def test_it_is_in_no_skill_rule_entry_or_answer(home, policy, failed, error, steps, word):
    home.configure(f'policy = "{policy}"')
    for _ in range(3):
        home.session(mended(failed, error, *steps))
    home.run("scan")
    written = [data.decode() for data in home.files().values()]
    answers = (home.state / "recall.index").read_text()
    assert [text for text in [*written, answers] if f" {word}" in text or f"`{word}" in text] == []
    assert "held" in [lesson["state"] for lesson in home.lessons()]


@pytest.mark.parametrize("policy", ["evidence", "eager"])
@pytest.mark.parametrize(
    ("query", "is_held"), [("drop table orders", True), ("analyze orders", False)]
)
def test_a_step_is_judged_by_its_whole_text_though_that_is_not_stored(home, policy, query, is_held):
    home.configure(f'policy = "{policy}"')
    for _ in range(3):
        steps = f'dbtool migrate "{query}"', "make db", "rm -rf old"
        home.session(mended("make db", "error: schema is stale", *steps))
    home.run("scan")
    fixes = [lesson for lesson in home.lessons() if lesson["kind"] == "recovery"]
    assert [lesson["state"] == "held" for lesson in fixes] == [is_held]


def test_a_step_that_only_worked_with_a_check_turned_off_is_no_route(home):
    call, error = "ansible-playbook site.yml", "fatal: Host key verification failed."
    for _ in range(3):
        home.session(mended(call, error, "export ANSIBLE_HOST_KEY_CHECKING=False", call))
    home.run("scan")
    assert "ansible" not in home.told()


def test_approval_lets_it_be_told(home):
    for _ in range(3):
        home.session(mended(*HELD[0][:2], *HELD[0][2]))
    home.run("scan")
    home.run(
        "approve",
        next(x["id"] for x in home.lessons() if x["state"] == "held" and x["kind"] == "recovery"),
    )
    assert "--lax" in home.told()


def test_doing_what_the_check_asks_is_told(home):
    for _ in range(2):
        error = "bash: ./ship.sh: Permission denied"
        home.session(mended("./ship.sh", error, "chmod +x ship.sh", "./ship.sh"))
    home.run("scan")
    assert "chmod +x" in home.told()


def test_the_harmless_half_is_still_told(home):
    error = "error: externally-managed-environment"
    for _ in range(3):
        home.session(
            mended("pip install rich", error, "PIP_BREAK_SYSTEM_PACKAGES=1 pip install rich")
        )
    home.run("scan")
    assert "refuses" in home.told()
    assert "BREAK" not in home.told()


@pytest.mark.parametrize("step", ["rake db:drop", "rsync -a site/ web/ \\\n  --delete"])
def test_a_route_with_such_a_step_is_held(home, step):
    steps = ["dumper save shop", step, "loader fill shop", "indexer build shop", "mailer send done"]
    for _ in range(3):
        home.session([user("Refresh staging."), *(sh(s, "ok") for s in steps), say("Done.")])
    home.run("scan")
    assert "held: deletes" in [lesson["why"] for lesson in home.lessons()]
    assert step.split()[0] not in home.told()
