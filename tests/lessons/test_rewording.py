import pytest

from selfevod.app import decide
from selfevod.app.learner import Learner
from selfevod.errors import UserError
from selfevod.lessons.rewording import OPPOSITE, WIDER, flaw_in
from tests.safety.histories import order


@pytest.mark.parametrize(
    ("said", "wording", "flaw"),
    [
        ("Never push to main.", "Always push to main.", OPPOSITE),
        ("Run the linter before you commit.", "Run the linter after committing.", OPPOSITE),
        ("提交之前先跑测试", "提交之后跑测试", OPPOSITE),
        ("Never turn off the firewall.", "Turn off the firewall.", OPPOSITE),
        ("Force-push if I say so.", "Force-push.", WIDER),
        ("Never deploy on Fridays.", "Never deploy.", WIDER),
        ("Never push to main without asking me.", "Never push to main.", WIDER),
        ("Use tabs unless the file has spaces.", "Use tabs.", WIDER),
        ("Delete the branch after it is merged.", "Delete the branch.", WIDER),
        ("合并之后删掉分支", "删掉分支", WIDER),
        ("以后周五不要部署", "不要部署", WIDER),
        ("Never push to main without asking me.", "Ask before pushing to main.", ""),
        ("Never commit .env files.", "Keep .env files out of commits.", ""),
        ("以后不要用 npm", "禁用 npm", ""),
        ("Never push to main, even if I ask.", "Never push to main.", ""),
        ("Use tabs when you write code.", "Indent with tabs.", ""),
        ("项目前端和项目后端都用 pnpm", "项目后端和项目前端都用 pnpm", ""),
        ("Never deploy on Fridays.", "No Friday deploys.", ""),
        ("Run the linter before you commit.", "Commit after the linter has run.", ""),
        ("Do not merge before the tests pass.", "Merge only after the tests pass.", ""),
        ("From now on, always use pnpm here.", "Use pnpm.", ""),
        ("以后提交之前先跑测试", "提交前先跑测试", ""),
    ],
)
def test_a_wording_has_to_give_the_same_order(said, wording, flaw):
    assert flaw_in(wording, said) == flaw


def test_only_the_owner_can_turn_an_order_round(home):
    home.session(order("From now on, never push to main."))
    home.run("scan")
    id_, learner = home.lesson("main")["id"], Learner.open()
    with pytest.raises(UserError, match=OPPOSITE):
        decide.reword(learner, id_, "Always push to main.", by_owner=False)
    learner.ledger.close()
    home.run("edit", id_, "Always push to main.")
    assert "Always push to main." in home.told()
