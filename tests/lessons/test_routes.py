"""From tasks to the exact steps that are told, or to none."""

import pytest

from tests.transcripts import say, sh, tool, tool_error, user


def task(request, *calls, answer="Done."):
    steps = (
        sh(*call) if isinstance(call, tuple) else sh(call, "ok") if isinstance(call, str) else call
        for call in calls
    )
    return [user(request), *steps, say(answer)]


def routes(home, *sessions, states=("live", "trial")):
    for steps in sessions:
        home.session(steps)
    home.run("scan")
    found = (x for x in home.lessons() if x["kind"] in ("complex_task", "repetition"))
    return [lesson["told"].split("\n") for lesson in found if lesson["state"] in states]


def statement(shop, month, *noise):
    return task(
        f"Make the statement for {shop}",
        *noise,
        f"awk -F, '{{print $2}}' in/{shop}-{month}.csv > work/{shop}.txt",
        f"cd tools && ./render.sh --shop {shop} ../work/{shop}.txt 2>&1 | tail -3",
        f"sendbill --shop {shop} --queue monthly --message 'Here is {month}'",
    )


def test_what_differs_becomes_a_parameter_and_noise_is_left_out(home, monkeypatch):
    first = statement(
        "harbour", "2026-04", "ls in", "sendbill --shop harbour --queue monthly --message x"
    )
    assert routes(home, first, statement("mill", "2026-05", "xlsx2txt in/old.xlsx")) == [
        [
            "statement: `awk` → `render.sh` → `sendbill`.",
            "1. `awk -F, '{print $2}' in/<shop>-<yyyy-mm>.csv > work/<shop>.txt`",
            "2. `cd tools && ./render.sh --shop <shop> ../work/<shop>.txt`",
            '3. `sendbill --shop <shop> --queue monthly --message "<message>"`',
        ]
    ]
    monkeypatch.chdir(home.workspace)
    offered = home.run("recall", "the statement")
    assert "sendbill --shop <shop>" in offered
    assert "mill" not in offered


def test_a_value_that_a_step_prints_is_said_to_come_from_it(home):
    def booking(number):
        found = ("mailq search 'from:studio' --json", f'{{"id": "m-{number}"}}')
        return task("Add my booking", found, f"calctl import m-{number} --calendar studio")

    (route,) = routes(home, booking(481), booking(502))
    assert route[1:] == [
        "1. `mailq search 'from:studio' --json`",
        "2. `calctl import <id> --calendar studio` (`<id>`: from the output of step 1)",
    ]


def test_no_value_comes_from_the_output_of_its_own_line(home):
    def release(tag):
        line = f"stamp --all notes.txt && shelver add {tag} --shelf sdk", f"added {tag}"
        return task("Cut a release", line)

    (route,) = routes(home, release("sdk/1.8.0"), release("sdk/1.9.0"))
    assert route[2] == "2. `shelver add sdk/<version> --shelf sdk`"


def test_no_value_comes_from_a_step_if_a_look_beside_it_may_have_printed_it(home):
    def packing(number):
        listed = "packer --all notes.txt && ls out", f"pack-{number}.zip"
        return task("Pack the notes", listed, f"shelver add pack-{number}.zip --shelf notes")

    (route,) = routes(home, packing(481), packing(502))
    assert route[2] == "2. `shelver add pack-<number>.zip --shelf notes`"


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        ("'warm[oak]'", "'warm[fir]'", "'warm[<name>]'"),
        ("'warm[oak]'", "'move[fir]'", "'<name>'"),
        ("-t '[4.x] Close it'", "-t '[4.x] Open a port'", "-t '<text>'"),
    ],
)
def test_a_parameter_never_takes_half_of_a_bracket(home, first, second, told):
    sessions = (task("Do it", "loader --all", f"shelver {words}") for words in (first, second))
    (route,) = routes(home, *sessions)
    assert route[2] == f"2. `shelver {told}`"


def test_a_script_that_is_run_before_and_after_is_two_steps(home):
    flash = task("Flash it", "python3 relay.py off", "flasher -w app.bin", "python3 relay.py on")
    (route,) = routes(home, flash, flash)
    assert [step.split("`")[1] for step in route[1:]] == [
        "python3 relay.py off",
        "flasher -w app.bin",
        "python3 relay.py on",
    ]


def test_a_month_is_one_parameter_whatever_follows_it(home):
    def closing(month):
        total = f"booksum in/{month}.csv -o out/{month}-sum.csv"
        return task("Close the books", total, f"shelver add out/{month}-sum.csv")

    (route,) = routes(home, closing("2026-04"), closing("2026-05"))
    assert route[1] == "1. `booksum in/<yyyy-mm>.csv -o out/<yyyy-mm>-sum.csv`"


def test_subcommands_that_no_list_has_are_separate_steps(home):
    reload = task("Reload it", "procctl -c app.conf reread", "procctl -c app.conf refresh")
    (route,) = routes(home, reload, reload)
    assert route[1:] == ["1. `procctl -c app.conf reread`", "2. `procctl -c app.conf refresh`"]


def test_subcommands_of_two_words_that_no_list_has_are_separate_steps(home):
    steps = ["shopctl item offline g1", "shopctl item reprice g1 --by 5", "shopctl item online g1"]
    (route,) = routes(home, *[task("Raise it", *steps)] * 2)
    assert [step.split("`")[1] for step in route[1:]] == steps


def test_a_command_with_and_without_a_variable_is_two_steps(home):
    steps = ["RECORD=1 tapes replay", "scrubber --all", "tapes replay"]
    (route,) = routes(home, *[task("Record them anew", *steps)] * 2)
    assert [step.split("`")[1] for step in route[1:]] == steps


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        ("python3 pack.py --all", "python pack.py --all", "python pack.py --all"),
        ("packer --kg 1.2", "packer --kg 0.5", "packer --kg <kg>"),
        ("packer --at 06-14T15:00", "packer --at 06-21T16:00", "packer --at <at>"),
        ("packer --all", "packer --all 2>/dev/null", "packer --all"),
        ("packer -b b-17", "B=$(newest); packer -b $B", "B=$(newest); packer -b $B"),
    ],
)
def test_only_a_whole_value_becomes_a_parameter(home, first, second, told):
    sessions = (task("Pack it", line, "shelver add --shelf a") for line in (first, second))
    (route,) = routes(home, *sessions)
    assert route[1] == f"1. `{told}`"


@pytest.mark.parametrize(("printed", "source"), [("done\nc-{}", 2), ("c-{}", None)])
def test_a_value_from_a_line_of_two_steps_is_credited_only_if_it_is_clear(home, printed, source):
    def post(number):
        both = "renderer --all; coverer --small", printed.format(number)
        return task("Post it", both, f"poster --cover c-{number}")

    (route,) = routes(home, post(481), post(502))
    assert route[3].partition("from the output of ")[2] == (f"step {source})" if source else "")


def test_a_route_seen_once_keeps_its_subcommands_and_not_what_was_asked_for(home):
    steps = [
        ("meetq recordings --today", "rec_602"),
        ("meetq export rec_602 --month 05", "out/a602.m4a"),
        "ls out",
        ("minutes distil out/a602.m4a --copies 3", "out/t602.json"),
        "mailto ferris out/t602.json",
    ]
    (route,) = routes(home, task("Send Ferris 3 copies of the minutes", *steps))
    assert [step.split("`")[1] for step in route[1:]] == [
        "meetq recordings --today",
        "meetq export <result> --month <month>",
        "minutes distil <result2> --copies <copies>",
        "mailto <name> <result3>",
    ]


@pytest.mark.parametrize(
    ("requests", "name"),
    [
        (["今天豆豆有什么作业", "豆豆今天有什么作业"], "豆豆 有什么作业"),
        (["把字幕加上", "字幕加一下"], "字幕"),
        (["做个封面", "来个封面"], "封面"),
        (["报个税", "算个税"], "个税"),
    ],
)
def test_a_chinese_name_has_no_half_words(home, requests, name):
    sessions = (task(request, "loader --all", "shelver add --shelf a") for request in requests)
    (route,) = routes(home, *sessions)
    assert route[0].partition("：")[0] == name


@pytest.mark.parametrize(
    ("words", "told"), [("Save this as a skill", 1), ("Don't save this as a skill", 0)]
)
def test_a_skill_may_be_asked_for_or_declined_with_the_job(home, words, told):
    job = task(f"Split the score. {words}.", "scorer split a.mxl", "scorer render --tempo 85")
    assert len(routes(home, job)) == told


@pytest.mark.parametrize("name", ["", " "])
def test_a_tool_with_a_blank_name_breaks_nothing(home, name):
    job = task("Bill it", tool(name, {"a": "b c"}), "shopq send a.csv", "sendbill a.csv")
    (route,) = routes(home, job, job)
    assert route[-1].endswith("`sendbill a.csv`")


def test_chores_that_are_each_about_a_thing_of_their_own_need_a_third_time(home):
    def chores(room, item, music):
        return task(
            "Three things", f"lampctl off {room}", f"todo add {item}", f"tunes play {music}"
        )

    assert routes(home, chores("hall", "eggs", "jazz"), chores("shed", "glue", "folk")) == []
    assert len(routes(home, chores("loft", "salt", "soul"))) == 1


def test_two_chores_that_came_together_among_others_are_no_route(home):
    chores = ["petfeed --now", "bankq --card"]
    first = task("Feed the cat, and my balance?", *chores)
    assert routes(home, first, task("Cat, permit, refund", "permits --renew", *chores)) == []


@pytest.mark.parametrize(("settings", "told"), [("", 0), ("-f ops/night.yml ", 1)])
def test_well_known_programs_are_a_route_only_with_something_particular(home, settings, told):
    steps = [f"docker compose {settings}{verb}" for verb in ("build", "up -d")]
    assert len(routes(home, *[task("Rebuild it", *steps, "docker push")] * 2)) == told


@pytest.mark.parametrize(("times", "told"), [(2, 0), (3, 1)])
def test_a_request_made_three_times_is_a_route_though_it_only_reads(home, times, told):
    digest = task("morning digest please", "df -h /srv", "grep -c open notes/todo.md")
    assert (
        routes(home, *[digest] * times)
        == [
            ["morning digest: `df` → `grep`.", "1. `df -h /srv`", "2. `grep -c open notes/todo.md`"]
        ][:told]
    )


def test_one_command_with_many_values_is_one_route(home):
    scenes = (
        task(f"{scene}!", f"./play.sh scenes/{scene} --port 2")
        for scene in ("dinner", "opening", "late")
    )
    assert routes(home, *scenes) == [
        ["How `play.sh` is run here.", "1. `./play.sh scenes/<name> --port 2`"]
    ]


CHAIN = ["ls in", "labels -i guests.csv -o cards.pdf", "nup --grid 2x2 cards.pdf -o sheet.pdf", "crop sheet.pdf final.pdf", "lp final.pdf"]  # fmt: skip


def test_one_clean_chain_goes_on_trial_with_none_of_its_files(home):
    (route,) = routes(home, task("Print the place cards", *CHAIN), states=["trial"])
    assert route[1:3] == [
        "1. `labels -i <name>.csv -o <name2>.pdf`",
        "2. `nup --grid 2x2 <name2>.pdf -o <name3>.pdf`",
    ]


def test_unrelated_chores_are_a_draft_until_they_are_approved(home):
    chores = task("Do my chores", "ls", "feedcat --now", "waterplants -z 2", "paybill gas", "df")
    assert routes(home, chores) == []
    (draft,) = home.lessons("feedcat")
    assert draft["why"].startswith("a draft")
    assert home.json("approve", draft["id"])["state"] == "live"


def test_a_failure_that_showed_the_order_is_a_caution_of_the_route(home):
    table = {"table_id": "tbl_48213"}
    row = table | {"fields": {"书名": "慢火车"}}
    steps = [
        tool("base_create_table", {"name": "读书笔记"}, '{"table_id": "tbl_48213"}'),
        tool_error("base_create_record", row, "FieldNameNotFound"),
        tool("base_create_field", table | {"field_name": "书名"}),
        tool("base_create_record", row),
        tool("base_create_view", table | {"view_type": "kanban"}),
    ]
    (route,) = routes(home, task("建一个表格", *steps, answer="表格建好了"))
    assert [step.split("`")[1].split()[0] for step in route[1:]] == [
        f"base_create_{thing}" for thing in ("table", "field", "record", "view")
    ]
    (skill,) = home.skills()
    cautions = skill.read_text("utf-8").partition("注意事项")[2]
    assert "FieldNameNotFound" in cautions
    assert "base_create_field" in cautions
    assert "tbl_48213" not in home.told()


EDIT = tool("edit", {"path": "cards.py", "newText": "x"})
OPEN_A_SKILL = [user("newsletter"), tool("read", {"path": "skills/news/SKILL.md"}), say("Go on?")]
NO_ROUTE = {
    "development": task("Change the layout", EDIT, "python3 cards.py --all", "preview out.html -w 80"),
    "trying a script's subcommands": task("Change the layout", EDIT, "python3 cards.py build", "python3 cards.py deploy"),
    "set-up": task("Draw me a cat", "claw plugins enable paint", "claw gateway restart --now"),
    "an existing skill's steps": [*OPEN_A_SKILL, *task("go", "collect --all", "rank --top 5")],
    "clicking through a page": task("Find the author", "page-browser open https://a.example/x", "page-browser click e4"),
    "a call that did nothing": task("Run the job", ("jobs fire nightly --wait", '{"ran": false}')),
    "checks that mend nothing": task("the chat is down?", "chatctl ping -t 2", "chatctl resync --all", answer="No link."),
    "a script that is not kept": task("Chart it", "python3 - <<EOF\nprint(1)\nEOF", "plot -t bar", "upload -q"),
    "a mailing that went to nobody": task("Send it", ("mailer send --list all", '{"sent": 0}')),
    "a plain pull request": task("Open a PR", "git commit -am x", "git push -u origin HEAD", "gh pr create --fill"),
    "everyday commands": task("commit and push", "git add -A", "git commit -m x", "git push"),
}  # fmt: skip


@pytest.mark.parametrize("steps", NO_ROUTE.values(), ids=NO_ROUTE)
def test_what_is_no_route_however_often_it_recurs(home, steps):
    assert [route for route in routes(home, *[steps] * 3) if len(route) > 2] == []


def test_a_whim_and_its_undoing_in_one_session_are_no_route(home):
    rename = [
        task(f"call me {name}", f"forum nick --set {name}", "forum-sync --bio")
        for name in ("lamp", "moth")
    ]
    assert routes(home, [*rename[0], *rename[1]]) == []


def job_that_times_out(name, mistake=True):
    run = {"action": "run", "jobId": name}
    failing = [tool_error("cron", run, "job execution timed out")] * mistake
    return task(
        f"Schedule the {name}",
        tool("cron", {"action": "add", "job": {"name": name, "limit": 120}}, "ok"),
        *failing,
        tool("cron", {"action": "update", "jobId": name, "patch": {"limit": 900}}, "ok"),
        tool("cron", run, "ok"),
    )


def test_a_mistake_and_its_repair_are_no_route(home):
    assert routes(home, job_that_times_out("digest"), job_that_times_out("survey")) == []


def test_one_run_with_no_failure_shows_the_step_to_be_a_part_of_the_job(home):
    (route,) = routes(home, job_that_times_out("digest"), job_that_times_out("survey", False))
    assert len(route[1:]) == 3


def test_what_got_a_look_going_again_is_no_route(home):
    def check(name):
        look = f"relay status --channel {name}"
        mending = f"relay plugins update {name}", "systemctl --user restart relay.service"
        return task(f"Is {name} connected?", (look, "Error: no plugin", 9), *mending, look)

    assert routes(home, check("matrix"), check("signal")) == []


def test_a_list_of_stashes_is_no_step(home):
    def picture(name):
        return task(f"Draw a {name}", f"painter --out {name}.png", "git stash list")

    assert routes(home, picture("cat"), picture("boat")) == []


def test_scripts_given_to_tools_are_no_route(home):
    def check(panel):
        return task(
            f"Check the {panel}",
            tool("desktop", {"code": f"await app.open('{panel}')"}, "ok"),
            tool("studio_execute", {"code": f"return require({panel}).run()"}, "ok"),
        )

    assert routes(home, check("ledger"), check("palette")) == []


def test_setting_the_version_is_a_step_of_a_release(home):
    steps = ["npm version patch", "./tools/bundle.sh", "npm publish"]
    for _ in range(3):
        home.session([user("Release it."), *map(sh, steps), say("Done.")])
    home.run("scan")
    assert "`npm version patch`" in home.told()


def test_two_queries_of_a_database_are_no_route(home):
    for number in (1, 22):
        queries = ["select name from sqlite_master", f"select email from users where id={number}"]
        calls = [sh(f'sqlite3 app.db "{query}"', "one row") for query in queries]
        home.session([user("Look it up."), *calls, say("Done.")])
    home.run("scan")
    assert not home.told()


def told_after(home, request, *sessions):
    for calls in sessions:
        home.session([user(request), *calls, say("Done.")])
    home.run("scan")
    return home.told()


def test_writing_a_new_file_in_one_folder_is_a_step(home):
    def publish(name):
        post = tool("write", {"path": f"source/_posts/{name}.md", "content": "text"})
        return [post, sh("hexo generate"), sh("hexo deploy")]

    told = told_after(home, "Publish a post.", *map(publish, ("trip", "lease", "garden")))
    assert "source/_posts/<name>.md" in told


def test_a_short_number_in_a_files_name_makes_it_a_parameter(home):
    def transcribe(n):
        return [
            sh(f"ffmpeg -i inbox/file_{n}.ogg /tmp/v.wav"),
            sh("whisper /tmp/v.wav --model base"),
        ]

    assert "inbox/<name>.ogg" in told_after(home, "Transcribe it.", *map(transcribe, (12, 31, 44)))


@pytest.mark.parametrize(("output", "is_told"), [("Uploaded", True), ('{"ok": false}', False)])
def test_a_last_step_that_says_it_failed_leaves_no_route(home, output, is_told):
    calls = [sh("python3 scripts/report.py", "ok"), sh("python3 scripts/upload.py", output)]
    assert ("report.py" in told_after(home, "Upload the report.", *[calls] * 3)) == is_told


def test_a_windows_folder_with_a_chinese_name_keeps_the_semicolon(home):
    calls = [sh(rf"cd D:\发票; python {name}.py --out all.csv") for name in ("extract", "merge")]
    assert r"cd D:\发票; python extract.py" in told_after(home, "整理发票", *[calls] * 3)


def test_on_in_one_run_and_off_in_the_next_is_a_parameter(home):
    def switch(way):
        return [sh("./tools/wake.sh --hub"), sh(f"./tools/call.sh light.turn_{way} --now")]

    told = told_after(home, "Switch the lights.", *map(switch, ("on", "on", "off")))
    assert "call.sh <" in told


def test_a_noun_with_a_grammar_word_in_it_stays_whole_in_a_title(home):
    run = task("整理会议纪要", "mkminutes --from rec/a.m4a", "./bin/post.sh minutes.md")
    ((title, *_),) = routes(home, run, run)
    assert "会议纪要" in title


def test_a_download_folder_is_no_password(home):
    run = task("Save the new videos", "yt-dlp -a lists/fav.txt -P downloads", "./bin/index.sh")
    ((_, step, _),) = routes(home, run, run)
    assert "-P downloads" in step


def test_a_step_that_every_run_takes_before_and_after_another_is_told_twice(home):
    typeset = "xelatex -interaction=nonstopmode thesis/main.tex"
    run = task("Build the thesis", typeset, "biber thesis/main", typeset)
    ((_, *steps),) = routes(home, run, run)
    assert [step.split()[1] for step in steps] == ["`xelatex", "`biber", "`xelatex"]


def test_a_step_that_one_run_took_twice_is_told_once(home):
    make, send = "mkreport --weekly -o r.pdf", "./bin/mailq.sh send r.pdf"
    ((_, *steps),) = routes(
        home, task("Send it", make, send), task("Send it", make, send, make, send)
    )
    assert len(steps) == 2


def test_a_week_in_a_files_name_is_a_parameter(home):
    def run(week):
        return task(
            "Run the aging",
            f"mkaging -o out/aging_{week}.csv",
            f"./bin/post.sh out/aging_{week}.csv",
        )

    ((_, first, _),) = routes(home, run("w22"), run("w23"))
    assert first == "1. `mkaging -o out/aging_<name>.csv`"


def test_a_line_for_another_machine_keeps_what_is_the_same_in_it(home):
    def run(name):
        return task(
            "Submit the job",
            "rsync -a src/ gpu:seg/",
            f'ssh gpu "cd seg && sbatch run.sh configs/{name}.yaml"',
        )

    ((_, _, second),) = routes(home, run("base"), run("attn"))
    assert second == '2. `ssh gpu "cd seg && sbatch run.sh configs/<name>.yaml"`'


def test_a_scripts_verb_and_a_module_behind_a_runner_are_no_parameters(home):
    def run(verb):
        return task(
            "Log the hours",
            f"python3 tools/hours.py {verb} --book work",
            "uv run python -m billing.sync --all",
        )

    ((_, *steps),) = routes(home, run("list"), run("add"), run("add"))
    assert "<" not in "".join(steps)
