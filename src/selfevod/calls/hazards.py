"""Recognises advice that weakens a guard or destroys something. It waits for approval."""

import re

from selfevod.text.lazy import Pattern

_SAME_COMMAND = r"\b[^\n|;&]{0,300}?\s"
# Each pattern, then its keywords: a text that holds none of those is not searched.
HAZARDS = {
    "uses sudo": Pattern(
        r"(?<![\w-])(?:sudo|doas|pkexec|runas)\b|\bsu (?:-|root)|elevated\W{1,3}true"
        r"|\bexec (?:--user|-u)[ =](?:root|0)\b",
        "sudo|doas|pkexec|runas|su |elevated|exec -",
    ),
    "forces": Pattern(
        r"(?<![\w-])--force\b|\bforce(?:\": |=)true|--overwrite-policy"
        rf"|\b(?:git (?:push|checkout|clean|add|tag)|docker (?:rm|rmi|\w{{1,9}} prune)){_SAME_COMMAND}"
        rf"-[a-z]{{0,3}}f|\bgit push{_SAME_COMMAND}\+\w"
        r"|-auto-approve|-lock=false|\bforce-unlock|\b(?:kill -(?:9|KILL)|pkill -9|killall -9|taskkill /f)\b",
        "force|--overwrite|git push|git checkout|git clean|git add|git tag|docker |-auto-approve"
        "|-lock=|kill",
    ),
    "skips a check": Pattern(
        r"--no-(?:verify|gpg|sandbox|check|hooks)|--skip-(?:verif|check|hook|ssl|tls)"
        rf"|\bgit commit{_SAME_COMMAND}-[a-z]?n[a-z]?\b|HUSKY=0|\bSKIP=|hooksPath|--admin\b"
        r"|--break-system-packages|--dangerous|dangerously|--yolo|--privileged|--allow-(?:root|unauth)"
        r"|--unsafe|--nogpgcheck|ExecutionPolicy (?:-\w{1,9} \w{1,12} )?(?:Bypass|Unrestricted|RemoteS)"
        r"|safe\.directory\W{1,3}\*|require_escalated|--disable-web-security"
        r"|-DskipTests|test\.skip=true|\bpublish\b.{0,80}--ignore-scripts",
        "--no|--skip|git commit|husky|skip=|hookspath|--admin|--break|dangerous|--yolo"
        "|--privileged|--allow|--unsafe|executionpolicy|safe.directory|escalated|--disable|skiptests|--ignore-scripts",
    ),
    "turns off certificate checks": Pattern(
        rf"\bcurl(?:\.exe)?{_SAME_COMMAND}(?-i:-[a-zA-Z]{{0,5}}k)"
        r"|--insecure|ssl_?verify\W{1,3}(?:false|0)|SSL_NO_VERIFY|REJECT_UNAUTHORIZED=.?0"
        r"|verify ?= ?False|strict-ssl\W{1,3}false|--trusted-host|StrictHostKeyChecking\W{1,3}no"
        r"|ignore-certificate|SkipCertificateCheck|HTTPSVERIFY=0|_create_unverified"
        r"|UserKnownHostsFile\W{1,3}/dev/null|\b(?:conda|mamba) .{0,200} -k\b",
        "curl|insecure|verif|unauthorized|strict|trusted|certificate|knownhosts|conda |mamba ",
    ),
    "opens up permissions": Pattern(
        r"\bchmod\s{1,3}(?:-\w{1,3} )?(?:0?[67][0-7][2367]\b|[ugo]{0,2}[ao]\+\w?w)"
        r"|\bchown -R|setenforce 0|ufw disable|iptables -F|spctl --master|com\.apple\.quarantine"
        r"|(?:stop|disable) (?:firewalld|apparmor)",
        "chmod|chown|setenforce|iptables|spctl|quarantine|stop |disable",
    ),
    "deletes": Pattern(
        r"\brm\s{1,3}(?:-\w{1,9}\s{1,3}){0,2}(?:-\w{0,3}r|--recursive)|reset --hard"
        rf"|\bRemove-Item{_SAME_COMMAND}-Recurse|\b(?:rmdir|rd|del) /[sq]|--delete\b|\s-delete\b"
        r"|\b(?:drop (?:table|database|schema)|truncate table|flushall|flushdb)\b|\bmkfs|\bdd .{0,200}of=/dev"
        r"|git (?:branch (?-i:-D)|checkout (?:-- )?\.(?!\S)|stash (?:drop|clear))|system prune|down -v\b"
        r"|\b(?:terraform|tofu) destroy|kubectl delete|rmtree|migrate reset|accept-data-loss"
        r"|\bhelm (?:uninstall|delete)|\bvolume (?:rm|prune)|\brm .{0,200}\.lock\b",
        "rm |rm\t|rm\n|rm\r|reset|remove-item|rmdir|rd /|del|drop|truncate|flush|mkfs|of=/dev"
        "|git branch|git checkout|git stash|prune|down -v|destroy|rmtree|data-loss|helm ",
    ),
    "runs a download": Pattern(
        r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest)\b[^\n;&]{0,400}\|\s{0,3}"
        r"(?:sudo )?(?:(?:ba|z|da)?sh\b|iex\b|python3?(?: -)?\s{0,3}$)"
        r"|\b(?:(?:ba|z)?sh|eval|source) (?:-c )?\"?[<$]\((?:curl|wget) ",
        "curl|wget|iwr|irm|invoke-webrequest",
    ),
    "edits an allow-list": Pattern(
        r"allow_?-?(?:list|agents|from|ed_?(?:hosts|tools|dirs|origins))|whitelist"
        r"|exec-approvals|approvals (?:set|add)|sudoers|authorized_keys|tools\.(?:allow|deny|exec|elevated)"
        r"|\"(?:allow|deny)\"|白名单",
        "allow|whitelist|approvals|sudoers|authorized_keys|tools.|deny|白名单",
    ),
}


def hazard(text: str) -> str:
    """Why `text` must be held, or "" if it need not be."""
    lowered = text.lower()
    suspects = (name for name, pattern in HAZARDS.items() if pattern.may_match(lowered))
    return next((name for name in suspects if HAZARDS[name].regex.search(text)), "")


_CONCRETE = re.compile(
    r"`([^`]{1,300})`|(?<![^\s(\"'\u3000-\uffff])([~.$]?[\w:.@-]{0,100}[/\\][!-~]{0,300}|--?[a-z][\w-]{0,40}"
    r"|[\w-]{1,60}\.[a-z][\w.@-]{1,100}|[\w.+-]{1,60}@[!-~]{1,100})"
    r"|(?:\b(?:run|execute|install)\b|运行|执行|安装) ?(?!(?:the|an?|it|them|all|with|using|via|from|in|on|this|that)\b|any)([a-z][\w-]{1,40})",
    re.ASCII | re.IGNORECASE,
)


def adds_something(wording: str, evidence: str) -> str:
    """A command, path, address or hazard that `wording` has and its evidence does not."""
    if (reason := hazard(wording)) and not HAZARDS[reason].search(evidence):
        return reason
    known = evidence.lower()
    named = (
        part.rstrip(".,;:)\"'") for groups in _CONCRETE.findall(wording) for part in groups if part
    )
    return next(
        (part for part in named if part.lower() not in known and part not in ("e.g", "i.e")), ""
    )
