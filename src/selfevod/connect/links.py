"""Keeps a connected host's skill links and user-level rules in step with the lessons.

At the user's level go only facts about the machine. A project's other skills are linked inside
that project, and only after `init` there.
"""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.connect import folder_links, record
from selfevod.connect.record import Connection
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.skillgen import reconcile, written
from selfevod.skillgen.observe import observe
from selfevod.skillgen.project import SKILLS, Project
from selfevod.skillgen.written import Piece, Sort, Written


def refresh(state: Path, settings: Settings, repositories: set[str]) -> list[str]:
    """`repositories` are those with `init`. Gives a message for each fault."""
    connections = record.connected(state)
    records = written.load_all(state) if connections else []
    every_rule = {key: line for found in records for key, line in found.travelling_rules.items()}
    rules = dict(itertools.islice(every_rule.items(), settings.rules.max_lines))
    faults = []
    for connection in connections:
        host = registry.named(connection.host)
        wanted = dict(wanted_links(host, records, repositories, settings.skills.max_skills))
        try:
            set_links(connection, wanted)
            faults += set_rules(state, connection, rules)
        except OSError as error:
            faults.append(f"{host.title}: its skills could not be linked: {error}")
        record.save(state, connection)
    return faults


def wanted_links(
    host: Host, records: list[Written], repositories: set[str], most: int
) -> Iterator[tuple[Path, Path]]:
    """Each link with its target."""
    if not host.follows_links:
        return
    linked: set[str] = set()
    for found in records:
        local = host.skill_folder(Path(found.root)) if found.root in repositories else None
        for piece in found.pieces:
            target = (Path(found.root) / piece.path).parent
            if piece.name not in found.skills or not (target / "SKILL.md").is_file():
                continue
            everywhere = host.skill_folder(None) if piece.name in found.travelling_skills else None
            if everywhere and piece.name not in linked and len(linked) < most:
                linked.add(piece.name)
                yield everywhere / target.name, target
            elif local and not everywhere and SKILLS.parent in Path(piece.path).parents:
                yield local / target.name, Path(os.path.relpath(target, local))  # fit to commit


def set_links(connection: Connection, wanted: dict[Path, Path]) -> None:
    for link in map(Path, list(connection.links)):
        if link not in wanted or folder_links.points_elsewhere(link, wanted[link]):
            connection.links.remove(str(link))
            if folder_links.is_link(link):
                link.unlink()
    for link, target in wanted.items():  # one that the user has removed is not made again
        if str(link) not in connection.links and not os.path.lexists(link):
            record.note_new_folders(connection, link)
            files.make_folder(link.parent)
            folder_links.make(link, target)
            connection.links.append(str(link))


def rule_owner(connection: Connection) -> str:
    """Stands for a project in the record of a host's user-level rules."""
    return f"host:{connection.host}"


def set_rules(state: Path, connection: Connection, rules: dict[str, str]) -> list[str]:
    host = registry.named(connection.host)
    file = Path(connection.rule_file) if connection.rule_file else host.user_instruction_file()
    if file is None or not (rules or connection.rule_file):
        return []
    connection.rule_file = str(file)
    record.note_new_folders(connection, file)
    place = Project("", file.parent)
    before = written.load(state, place.root, rule_owner(connection))
    seen = observe(place, before)
    wanted = [
        (Piece(Sort.RULE, file.name, key, [], [line]), line)
        for key, line in rules.items()
        if not host.refused_in(f"{line}\n")  # the hook tells it when the call fails
    ]
    changes = reconcile.plan(place, before, seen, wanted, "en")
    return seen.faults + (reconcile.apply(state, place, before, changes)[1] if changes else [])
