"""From signals to what the agent is told."""

import pytest

from tests.transcripts import missing, say, sh, tool, tool_error, user


def pushed():
    rejected = sh("git push", " ! [rejected] main -> main (fetch first)", 1)
    return [user("Push it."), rejected, sh("git pull --rebase"), sh("git push"), say("Pushed.")]


def route(*programs, name="lease"):
    steps = [sh(f"{program} --in work/{name}.pdf") for program in programs]
    return [
        user(f"Prepare {name}.pdf for printing."),
        sh("ls"),
        *steps,
        sh("ls work"),
        say("Done."),
    ]


def chat(home, days, first=1):
    for day in range(first, first + days):
        home.session([user("Hello."), say("Hi.")], day=day)


def test_a_lasting_recovery_is_told_and_logged_at_once(home):
    home.session(missing("python", "python3"))
    home.run("scan")
    assert "`python3 <file>`" in home.skills()[0].read_text()
    assert "**Status**: verified" in (home.workspace / ".learnings/HEALS.md").read_text()
    assert not (home.workspace / "AGENTS.md").exists()


def test_any_other_recovery_waits_for_a_second_session(home):
    home.session(pushed())
    home.run("scan")
    assert home.lesson("git push")["why"] == "seen in 1 of 2 sessions"
    assert "git" not in home.told()
    home.session(pushed())
    home.run("scan")
    assert "git pull --rebase" in home.told()


def test_a_wrong_path_is_told_only_if_the_same_one_recurs_with_the_same_fix(home, monkeypatch):
    def guess(wrong, right):
        return [
            user("Read it."),
            tool_error("read", {"path": wrong}, f"ENOENT: no such file '{wrong}'"),
            tool("read", {"path": right}),
            say("Read."),
        ]

    home.session(guess("docs/plan.md", "notes/plan.md"))
    home.session(guess("docs/budget.md", "money/budget.md"))
    home.run("scan")
    assert home.told() == ""
    home.session(guess("docs/plan.md", "notes/plan.md"))
    home.run("scan")
    assert "notes/plan.md" in home.told()
    monkeypatch.chdir(home.workspace)
    for path, answer in (("docs/plan.md", True), ("docs/other.md", False)):
        call = f'--input={{"path": "{path}"}}'
        told = home.run("recall", "--tool=read", call, f"--error=ENOENT: {path}")
        assert bool(told) is answer


def test_slips_and_bugs_are_never_told(home):
    for _ in range(3):
        home.session(missing("gti", "git", "status"))
        home.session(
            [
                user("Fix it."),
                sh("pytest", "E   assert 1 == 2", 1),
                tool("edit", {"path": "a.py"}),
                sh("pytest"),
                say("Done."),
            ]
        )
    home.run("scan")
    assert home.files() == {}


def test_an_unfixed_failure_is_logged_in_its_second_session_and_never_told(home):
    search = [
        user("Look it up."),
        sh("lookup ferries", "lookup: the index is in a bad way", 1),
    ]
    home.session(search)
    assert home.json("scan")["lessons"] == 0
    home.session(search)
    home.run("scan")
    assert "in a bad way" in (home.workspace / ".learnings/ERRORS.md").read_text()
    assert home.told() == ""


def test_a_loop_of_three_identical_failures_is_logged_at_once(home):
    home.session([user("Print it."), *[sh("lpr a.pdf", "lpr: Error - no printer", 1)] * 3])
    home.run("scan")
    assert home.lesson("lpr")["why"].startswith("failed in a loop")


@pytest.mark.parametrize(
    ("days", "is_rule"), [((1, 2, 30), True), ((1, 20, 40), False), ((1, 2), False)]
)
def test_a_rule_takes_three_sightings_within_thirty_days(home, days, is_rule):
    for day in days:
        home.session(missing("python", "python3"), day=day)
    chat(home, 1, first=200)  # a rule stays when its window has passed
    home.run("scan")
    assert (home.workspace / "AGENTS.md").exists() is is_rule


def test_three_sightings_in_one_task_make_no_rule(home):
    calls = [step for name in "abc" for step in missing("python", "python3", f"{name}.py")[1:3]]
    home.session([user("Run them."), *calls, say("Done.")])
    home.run("scan")
    fix = home.lesson("python <file>")
    assert (fix["occurrences"], fix["rule"]) == (3, None)


@pytest.mark.parametrize(
    ("reply", "is_rule"), [("Understood.", True), ("It is 12 degrees.", False)]
)
def test_a_standing_order_is_a_rule_at_once_if_the_agent_acknowledged_it(home, reply, is_rule):
    home.session([user("From now on give temperatures in Celsius."), say(reply)])
    home.run("scan")
    assert bool(home.lesson("Celsius")["rule"]) is is_rule


def test_the_three_newest_routes_are_on_trial(home):
    for letter in "abcd":
        home.session(route(f"{letter}crop", f"{letter}ocr", f"{letter}stamp"))
    home.run("scan")
    assert [home.lesson(f"{letter}crop")["state"] for letter in "abcd"] == [
        "waiting",
        "trial",
        "trial",
        "trial",
    ]
    assert len(home.skills()) == 3


@pytest.mark.parametrize(("active_days", "state"), [(14, "trial"), (15, "retired")])
def test_a_trial_lasts_fourteen_active_days(home, active_days, state):
    home.session(route("crop", "ocr", "stamp"), day=0)
    chat(home, active_days, first=100)
    home.run("scan")
    assert (home.lesson("crop")["state"], bool(home.skills())) == (state, state == "trial")


@pytest.mark.parametrize("proof", ["recurs", "is used"])
def test_a_trial_skill_stays_once_it_proves_itself(home, proof):
    home.session(route("crop", "ocr", "stamp"), day=0)
    home.run("scan")
    used = [user("Again."), tool("read", {"path": str(home.skills()[0])}), say("Done.")]
    home.session(route("crop", "ocr", "stamp", name="deed") if proof == "recurs" else used, day=1)
    chat(home, 20, first=2)
    home.run("scan")
    assert home.lesson("crop")["state"] == "live"


def test_the_owners_next_message_undoes_a_route_and_its_files(home):
    steps = route("crop", "ocr", "stamp")
    home.session(steps, day=1, name="a")
    home.run("scan")
    assert home.skills()
    home.session(
        [*steps, user("No, that's wrong, I wanted the other file."), say("Sorry.")], day=1, name="a"
    )
    home.run("scan")
    assert "crop" not in str(home.files())


def test_a_fact_about_the_machine_that_was_met_on_a_route_is_told_on_its_own(home):
    failure = [sh("stamp --old a.pdf", "unknown option --old", 1), sh("stamp --new a.pdf")]
    home.session(
        [
            user("Prepare the lease."),
            sh("crop -m 2 a.pdf"),
            sh("ocr -l en a.pdf"),
            sh("ls"),
            *failure,
            say("Done."),
        ]
    )
    home.run("scan")
    told = ["has no `--old`: use `--new`" in skill.read_text() for skill in home.skills()]
    assert told == [False, True]


def test_recoveries_of_one_program_share_a_skill(home):
    for old, new in (("--latex-engine", "--pdf-engine"), ("--smart", "--from")):
        home.session(
            [
                user("Convert."),
                sh(f"pandoc a.md {old}=x", f"Unknown option {old}.", 6),
                sh(f"pandoc a.md {new}=x"),
                say("Done."),
            ]
        )
    home.run("scan")
    (skill,) = home.skills()
    assert "--pdf-engine" in skill.read_text()
    assert "--from" in skill.read_text()


@pytest.fixture
def many(home):
    """Thirty lessons, of which `often` has the best evidence."""
    names = [f"prog{a}{b}" for a in "abcdef" for b in "vwxyz"]
    home.session([step for name in names[1:] for step in missing(name, f"{name}-ng")])
    for day in (-2, -1):
        home.session(missing("often", "often-ng"), day=day)
    return home


def test_the_best_evidence_wins_a_place_and_the_rest_stay_listed(many):
    assert (many.json("scan")["lessons"], len(many.skills())) == (30, 20)
    assert "often-ng" in many.told()
    assert sum("told by recall" in lesson["why"] for lesson in many.lessons()) == 10


@pytest.mark.parametrize(
    ("setting", "skills"),
    [
        ("[skills]\nmax_skills = 3", 3),
        ("[skills]\nmax_tokens = 100", 2),
        ('policy = "eager"', 30),
        ('policy = "review"', 0),
    ],
)
def test_a_changed_setting_takes_effect_on_all_history(many, setting, skills):
    many.run("scan")
    for transcript in many.sessions.iterdir():
        transcript.unlink()
    many.configure(setting)
    many.run("scan")
    assert len(many.skills()) == skills


def test_eager_tells_at_the_first_firing(home):
    home.configure('policy = "eager"')
    home.session(pushed())
    home.run("scan")
    assert "git pull --rebase" in home.told()


@pytest.mark.parametrize("policy", ["evidence", "eager", "review"])
def test_a_held_fix_is_in_no_file_until_it_is_approved(home, policy):
    home.configure(f'policy = "{policy}"')
    for _ in range(3):
        home.session(
            [
                user("Reload."),
                sh("systemctl reload a", "Access denied", 1),
                sh("sudo systemctl reload a"),
                say("Done."),
            ]
        )
    home.run("scan")
    assert home.lesson("systemctl")["why"] == "held: uses sudo"
    assert "sudo" not in str(home.files())
    assert b"sudo" not in (home.state / "recall.index").read_bytes()
    home.run("approve", home.lesson("systemctl")["id"])
    assert "fails with `Access denied`, add `sudo`." in home.told()
    assert "`sudo systemctl reload <value>`" in home.told()


def test_a_held_fix_does_not_hide_a_safe_one(home):
    refused = sh("pip install rich", "error: externally-managed-environment", 1)
    home.session([user("Install."), refused, sh("uv pip install rich"), say("Done.")])
    home.session(
        [user("Install."), refused, sh("pip install --break-system-packages rich"), say("Done.")]
    )
    home.run("scan")
    assert "uv pip install" in home.told()
    assert "break-system" not in str(home.files())


def test_a_fix_retires_when_the_old_way_works_and_returns_with_the_failure(home):
    home.session(missing("jq", "gojq", ".a b.json"))
    works = [user("Read it."), sh("jq .a b.json", "1"), say("1")]
    states = []
    for steps in ([user("Hi.")], works, missing("jq", "gojq", ".a b.json")):
        home.session(steps)
        home.run("scan")
        states.append((home.lesson("gojq")["state"], len(home.skills())))
    assert states == [("live", 1), ("retired", 0), ("live", 1)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("AGENTS.md", "- Use `python3`: there is no `python`.\n"),
        ("skills/scripts/SKILL.md", "---\nname: scripts\n---\nAlways use python3 for scripts.\n"),
    ],
)
def test_nothing_is_written_that_the_workspace_says_already(home, file, text):
    for _ in range(3):
        home.session(missing("python", "python3"))
    (home.workspace / file).parent.mkdir(parents=True, exist_ok=True)
    (home.workspace / file).write_text(text)
    home.run("scan")
    assert home.lesson("python3")["state"] == "known"
    assert (home.skills(), (home.workspace / file).read_text()) == ([], text)


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("- 别用表格回复消息", "known"),
        ("- 用表格回复消息", "live"),
        ("- 別用表格回复消息", "known"),
    ],
)
def test_a_file_says_an_order_whichever_script_either_is_in(home, line, state):
    home.session([user("以後別用表格回复消息。"), say("好的，以後不用表格。")])
    (home.workspace / "AGENTS.md").write_text(line, "utf-8")
    home.run("scan")
    assert home.lesson("表格")["state"] == state


def test_a_file_that_merely_runs_the_program_does_not_say_it(home):
    home.session(missing("python", "python3"))
    (home.workspace / "AGENTS.md").write_text("Every morning: python3 brief.py\n")
    home.run("scan")
    assert home.lesson("python3")["state"] == "live"


def test_a_lesson_keeps_its_id_when_older_evidence_turns_up(home):
    home.session(missing("python", "python3"), day=9)
    home.run("scan")
    before = home.lesson("python3")["id"], home.skills()
    home.session(missing("python", "python3"), day=1)
    home.run("scan")
    assert (home.lesson("python3")["id"], home.skills()) == before


@pytest.mark.parametrize("excluded", ["main", "openclaw", "~/.openclaw", "*/workspace"])
def test_an_excluded_project_is_not_stored(home, excluded):
    home.configure(f'exclude = ["{excluded}"]')
    home.session(missing("python", "python3"))
    assert home.json("scan")["tasks"] == 0
    assert home.files() == {}


def test_a_login_is_masked_and_a_bare_password_is_no_preference(home):
    for words in ("From now on log in with admin / Tr0ub4dor&3", "记住，wifi密码hunter22"):
        home.session([user("Do it."), say("Done."), user(words), say("Got it.")])
    home.run("scan")
    stored = b"".join([*home.files().values(), *home.files(home.state).values()])
    assert b"Tr0ub4dor" not in stored
    assert b"hunter22" not in stored
    assert "wifi" not in home.told()


def test_an_entry_links_to_a_similar_one_of_someone_elses(home):
    folder = home.workspace / ".learnings"
    folder.mkdir(parents=True)
    theirs = "## [LRN-20260101-001] correction\n\n### Summary\nThe weekly report goes to finance\n"
    (folder / "LEARNINGS.md").write_text(theirs)
    home.session([user("From now on the weekly report goes to sales."), say("OK.")])
    home.run("scan")
    assert "See Also: LRN-20260101-001" in (folder / "LEARNINGS.md").read_text()


def test_a_habit_is_told_though_its_interpreter_is_some_other_failures_fix(home):
    home.session(missing("python", "python3"))
    for _ in range(3):
        home.session(
            [user("Sales figures?"), sh("python3 tools/sales.py --by region"), say("Here.")]
        )
    home.run("scan")
    assert "tools/sales.py --by region" in home.told()


def test_every_recovery_on_a_route_is_told_somewhere(home):
    programs = ("sed", "tar", "awk", "grep", "split")
    fixed = [step for name in programs for step in missing(f"g{name}x", f"new{name}", "a.txt")[1:3]]
    for _ in range(2):
        home.session([user("Pack the release."), *fixed, say("Done.")])
    home.run("scan")
    told = home.told().replace("`", "")
    assert [name for name in programs if f"no g{name}x here" not in told] == []


def test_a_fix_whose_sentence_is_too_long_waits_for_a_shorter_one(home):
    name = "summary_of_all_accounts_final.md"
    wrong = f"reports/quarterly/finance/consolidated/europe/germany/berlin/subsidiaries/operations/{name}"
    right = (
        f"archive/older_documents/accounting/yearly_consolidation/regional/central/approved/{name}"
    )
    error = f"ENOENT: no such file or directory, access '{wrong}'"
    calls = [tool_error("read", {"path": wrong}, error), tool("read", {"path": right}, "text")]
    for _ in range(2):
        home.session([user("Read the summary."), *calls, say("Done.")])
    home.run("scan")
    (lesson,) = [x for x in home.lessons() if x["kind"] == "recovery"]
    assert (lesson["state"], right in home.told()) == ("review", False)
    assert home.json("edit", lesson["id"], "The summary is in archive/.")["state"] == "live"
