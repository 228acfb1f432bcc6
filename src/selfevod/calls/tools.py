"""The host-neutral names of the tools that every host has."""

SHELL = "shell"  # args: command, workdir, env, background, and host and node for another machine
READ = "read"  # args: path
EDIT = "edit"  # args: path, text
SKILL = "skill"  # args: name
POLL = "poll"  # args: job
KILL = "kill"  # args: job
IMAGE = "image"  # not every host has this one, which has a model look at a picture
# Programs that print what a site answers, and may exit 0 whatever that is.
FETCHERS = frozenset("curl wget http iwr irm invoke-webrequest invoke-restmethod".split())


def may_run(program: str, tool: str, args: dict[str, object]) -> bool:
    """Whether a call so much as names a program or tool, which takes no parsing."""
    text = str(args.get("command")) if tool == SHELL else tool
    return program.lower() in text.lower()
