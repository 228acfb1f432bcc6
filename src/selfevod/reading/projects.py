"""Finds the project that a task belongs to, from its folder."""

import os
from collections.abc import Mapping, Sequence

from selfevod import places
from selfevod.reading.worktrees import Clues, repository_of


class Projects:
    """It looks at the disk once for each folder, so it is not kept for long."""

    def __init__(self, workspaces: Sequence[str], worktrees: Mapping[str, str]) -> None:
        self._workspaces, self._known_worktrees = tuple(workspaces), worktrees
        self._found: dict[tuple[str, Clues], tuple[str, bool]] = {}

    def holding(self, cwd: str, clues: Clues) -> tuple[str, bool]:
        """The project, and whether `cwd` lies outside it, in a worktree."""
        if (cwd, clues) not in self._found:
            self._found[cwd, clues] = self._look_for(cwd, clues)
        return self._found[cwd, clues]

    def _look_for(self, cwd: str, clues: Clues) -> tuple[str, bool]:
        project = places.project_of(cwd, self._workspaces)
        if not os.path.isabs(project):
            return project, False
        if not os.path.exists(os.path.join(project, ".git")):
            project = self._known_worktrees.get(cwd, project)
        if not os.path.exists(project):
            project = repository_of(project, clues) or project
        return project, not places.is_within(os.path.realpath(cwd), project)
