"""The host-neutral names of the tools that every host has."""

SHELL = "shell"  # args: command, workdir
READ = "read"  # args: path
EDIT = "edit"  # args: path, text
SKILL = "skill"  # args: name
POLL = "poll"  # args: job
KILL = "kill"  # args: job
