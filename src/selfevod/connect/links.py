"""Keeps a connected host's skill links and user-level rules in step with the lessons.

At the user's level goes what holds in every project. A project's own skills are linked inside that
project, and only after `init` there.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.connect import folder_links, git_exclude, record
from selfevod.connect.record import Connection
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.messages import msg
from selfevod.skillgen import reconcile, rules_block, written
from selfevod.skillgen.observe import observe
from selfevod.skillgen.project import PRIVATE, SKILLS, Project
from selfevod.skillgen.rule_places import rule_line
from selfevod.skillgen.travelling import Projects, Traveller
from selfevod.skillgen.written import Piece, Sort, Written
from selfevod.text.encodings import Saved
from selfevod.text.personal import is_personal


def refresh(
    state: Path, settings: Settings, known: Projects, repositories: list[Project]
) -> list[str]:
    """`repositories` are those with `init`. Gives a message for each fault."""
    connections, faults = record.connected(state), []
    records = [written.load(state, p.root, p.path) for p in repositories if connections]
    travelling = {card.skill for project in known.known.values() for card in project.cards}
    for connection in connections:
        host = registry.named(connection.host)
        travellers = [one for one in known.travellers(host.name) if not one.has_worked_since]
        wanted = dict(_at_the_users_level(host, travellers, settings.skills.max_skills))
        hidden: dict[str, list[Path]] = {}
        for project, own in zip(repositories, records, strict=True):
            skills = (folder for folder in _skills_in(own) if str(folder) not in travelling)
            inside = dict(in_repository(host, project, skills))
            wanted |= inside
            hidden |= {project.path: list(inside)} if project.sharing == PRIVATE else {}
        try:
            git_exclude.hide(connection, hidden)
            set_links(connection, wanted)
            faults += set_rules(state, connection, _rules(travellers, settings.rules.max_lines))
        except OSError as error:
            faults.append(
                msg("{host}: its skills could not be linked: {error}", host=host.title, error=error)
            )
        record.save(state, connection)
    return faults


def in_repository(
    host: Host, project: Project, skills: Iterable[Path]
) -> Iterator[tuple[Path, Path]]:
    """Each link with its target. In a shared repository it is relative, and so fit to commit."""
    folder = host.skill_folder(Path(project.path)) if host.follows_links else None
    if folder is None:
        return
    for skill in skills:
        target = Path(os.path.relpath(skill, folder)) if project.is_repository else skill
        yield folder / skill.name, target


def given_by_files(state: Path, host: Host, travellers: list[Traveller]) -> set[str]:
    """The ids of those that the host has in its prompt, or that the user has taken out of it."""
    connection = record.load(state, host.name)
    if connection is None:
        return set()
    own = written.load(state, Path(connection.rule_file).parent, rule_owner(connection))
    rules = {piece.name for piece in own.pieces if piece.settled} if connection.rule_file else ()
    linked = {os.path.realpath(link) for link in connection.links}
    return {
        card.id
        for one in travellers
        if one.best.key in rules
        or any(
            0 < c.described <= host.description_limit and os.path.realpath(c.skill) in linked
            for c in one.cards
        )
        for card in one.cards
    }


def _at_the_users_level(
    host: Host, travellers: list[Traveller], most: int
) -> Iterator[tuple[Path, Path]]:
    """One skill on each subject, from the project that knows it best."""
    folder = host.skill_folder(None) if host.follows_links else None
    skills: dict[str, Path] = {}
    for card in (card for one in travellers for card in one.cards if card.skill):
        if Path(card.skill, "SKILL.md").is_file():
            skills.setdefault(card.group, Path(card.skill))
    if folder:
        yield from ((folder / skill.name, skill) for skill in list(skills.values())[:most])


def _skills_in(own: Written) -> Iterator[Path]:
    for piece in own.pieces:
        path = Path(own.root, piece.path)
        if (
            piece.name in own.skills
            and SKILLS.parent in Path(piece.path).parents
            and path.is_file()
        ):
            yield path.parent


def _rules(travellers: list[Traveller], most: int) -> dict[str, str]:
    """A user's own settings are often kept in git too, so the hook tells what is personal."""
    earned = (one.best for one in travellers if any(card.is_rule for card in one.cards))
    lines = [(card.key, rule_line(card.text)) for card in earned if not is_personal(card.text)]
    return dict([(key, line) for key, line in lines if line][:most])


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


def has_lost_its_rules(state: Path, connection: Connection) -> bool:
    """With their block, as when the file is replaced. A line that has gone alone was taken out."""
    if not connection.rule_file:
        return False
    file = Path(connection.rule_file)
    has_a_block = rules_block.BEGIN in Saved(files.read(file) or b"").view
    pieces = written.load(state, file.parent, rule_owner(connection)).pieces
    return not has_a_block and not all(piece.is_carried for piece in pieces)


def forget_rules(state: Path, connection: Connection) -> None:
    for found in written.load_all(state):
        if found.project == rule_owner(connection):
            written.forget(state, found)
    connection.rule_file = ""


def _move_rules(state: Path, connection: Connection, file: Path) -> list[str]:
    """Takes them out of the old file. What the user had removed or edited stays theirs."""
    owner, is_lost = rule_owner(connection), has_lost_its_rules(state, connection)
    if faults := set_rules(state, connection, {}):
        return faults
    theirs = written.load(state, Path(connection.rule_file).parent, owner).pieces
    forget_rules(state, connection)
    pieces = [piece.carried_to(file.name) for piece in theirs if piece.is_carried or not is_lost]
    written.save(state, Written(str(file.parent), owner, pieces=pieces))
    connection.rule_file = str(file)
    return []


def set_rules(state: Path, connection: Connection, rules: dict[str, str]) -> list[str]:
    host = registry.named(connection.host)
    now = host.user_instruction_file()
    # As after a change of profile. Outside its folder, only this process's variables may differ.
    was = Path(connection.rule_file)
    is_elsewhere = rules and now and now != was and was.is_relative_to(host.home())
    if now and is_elsewhere and (faults := _move_rules(state, connection, now)):
        return faults
    file = Path(connection.rule_file) if connection.rule_file else host.user_instruction_file()
    if file is None or not (rules or connection.rule_file):
        return []
    connection.rule_file = str(file)
    record.note_new_folders(connection, file)
    place = Project("", file.parent)
    before = written.load(state, place.root, rule_owner(connection))
    seen = observe(place, before)
    wanted = [
        (Piece(Sort.RULE, file.name, key, (), (line,)), line)
        for key, line in rules.items()
        if not host.refused_in(f"{line}\n")  # the hook tells it
    ]
    changes = reconcile.plan(place, before, seen, wanted, "en")
    return seen.faults + (reconcile.apply(state, place, before, changes)[1] if changes else [])
