"""Tells the 以后 that means "from now on" from the one that means "after", in mid-clause.

Chinese puts the topic first: 注释以后都写中文 is an order about comments, and 部署以后先看日志 one for
after a deployment. Things are an open class, so it is events and times that are recognised.
"""

import re

# What an agent is told to do in a certain way.
DO = "用按写放走存带加换改标给发先留跑查列排做说答回复连设算记附备提生输保"

# No list has every event, and most 以后 in mid-clause mean "after". So what follows must be a habit.
_BEFORE_A_HABIT = re.compile(
    r"(?<=[^\W_我他她它们咱])[以今往]后"
    r"(?=(?:都|一律)?(?:别|不要|不[许准]|尽量|优先)"
    rf"|(?:都|全部?|统一|一律|一概|默认|只|单独)(?:[要得]?把|给我|[{DO}])(?![^，。,]{{0,30}}了))"
)
_AN_EVENT_OR_A_TIME = re.compile(
    # A result or a direction closes a verb.
    r"(?:[完好了过到掉开上下来去出入起进回满束毕]|成功|失败|完成"
    r"|升级|更新|重启|启动|安装|部署|发布|上线|合并|提交|推送|保存|删除|刷新|登录|登陆|注册|点击|切换|迁移"
    r"|上传|下载|加载|编译|打包|运行|执行|超时|过期|断网|连接|修改|改版|重构|确认|付款|支付|下单|下班|毕业|搬家"
    r"|merge|rebase|push|build|deploy|release"
    r"|[\d零一二两三四五六七八九十半几][个多]?(?:[点天日号周月年次秒岁页行条章]|分钟?|小时|星期)?半?"
    r"|[今明后][天年]|(?:周|星期)[日天末]|[年月][初底]|[这那从自]?此|版本?)$"
)


def set_off(text: str) -> str:
    """With a space after a topic, so that its "from now on" reads as if it opened the clause."""
    if "后" not in text:
        return text
    return _BEFORE_A_HABIT.sub(_unless_it_means_after, text)


def _unless_it_means_after(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - 8) : found.start()]
    means_after = found[0][0] == "以" and _AN_EVENT_OR_A_TIME.search(before)
    return found[0] if means_after else f" {found[0]}"
