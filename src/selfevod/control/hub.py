"""Acquires skills: from ClawHub through OpenClaw's own command, or from a folder or a git URL."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from selfevod.errors import UserError
from selfevod.hosts.openclaw import clawhub
from selfevod.model.lesson import Lesson, State
from selfevod.model.signal import Kind
from selfevod.text.words import one_line

_NAME = re.compile(r"[a-z0-9]{1,64}(?:-[a-z0-9]{1,64}){0,32}")
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://|git@")
_SUGGESTIONS = 8
_SIZE_LIMIT = 20 * 2**20

search = clawhub.search


def suggested_queries(lessons: list[Lesson]) -> list[str]:
    """From wishes and unfixed failures. Nothing is sent until the user picks one."""
    open_ = sorted((x for x in lessons if x.state is State.LOGGED), key=lambda x: -x.occurrences)
    queries = (
        (x.failure.subject or x.failure.action).replace("_", " ")
        if x.failure
        else one_line(x.wording or x.words, 60)
        for x in open_
        if x.kind in (Kind.FAILURE, Kind.FEATURE_REQUEST) or x.source.startswith("FEAT")
    )
    return list(dict.fromkeys(filter(None, queries)))[:_SUGGESTIONS]


def install(source: str, skills_folder: Path) -> str:
    """Gives a line that says what was installed, and where."""
    if _GIT_URL.match(url := source.removeprefix("git+")):
        with tempfile.TemporaryDirectory() as scratch:
            clone = Path(scratch, "skill")
            done = subprocess.run(
                ["git", "clone", "--quiet", "--depth=1", "--", url, str(clone)],
                capture_output=True,
                timeout=300,
                stdin=subprocess.DEVNULL,
            )
            if done.returncode:
                raise UserError(
                    f"git could not clone it: {done.stderr.decode(errors='replace').strip()[-300:]}"
                )
            return _copy(clone, skills_folder, validate(clone, any_folder_name=True))
    if (folder := Path(source).expanduser()).is_dir():
        return _copy(folder, skills_folder, validate(folder.resolve()))
    return clawhub.install(source)


def validate(folder: Path, any_folder_name: bool = False) -> str:
    """The skill's name, if the folder follows the Agent Skills format."""
    file = folder / "SKILL.md"
    try:
        parts = re.split(r"(?m)^---[ \t]*$", file.read_text("utf-8-sig"), maxsplit=2)
        front = (
            YAML(typ="safe", pure=True).load(parts[1])
            if len(parts) == 3 and not parts[0].strip()
            else None
        )
    except (OSError, UnicodeError, YAMLError) as error:
        raise UserError(f"{file} cannot be read as a skill: {one_line(str(error), 150)}") from None
    if not isinstance(front, dict):
        raise UserError(f"{file} does not start with YAML front matter.")
    name, description = front.get("name"), front.get("description")
    if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name) > 64:
        raise UserError(
            f"{file}: the name {json.dumps(str(name))} should be lower-case letters, digits and hyphens."
        )
    if not isinstance(description, str) or not 0 < len(description.strip()) <= 1024:
        raise UserError(f"{file}: it needs a description of at most 1,024 characters.")
    if name != folder.name and not any_folder_name:
        raise UserError(f"{file}: the name {name} should be that of its folder.")
    inside = [path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts]
    if link := next((path for path in inside if path.is_symlink()), None):
        raise UserError(f"{link} is a symbolic link, which could point anywhere on this machine.")
    if sum(path.stat().st_size for path in inside) > _SIZE_LIMIT:
        raise UserError(f"{folder} is over {_SIZE_LIMIT // 2**20} MB, which is no skill.")
    return name


def _copy(folder: Path, skills_folder: Path, name: str) -> str:
    if (target := skills_folder / name).exists():
        raise UserError(f"{target} exists already, and was left as it is.")
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns(".git"))
    return f"Installed {target}"
