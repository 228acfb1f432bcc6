"""One spelling for each path, so that what a task removes can be found in what a lesson needs."""

import posixpath
from pathlib import PurePosixPath

from selfevod.calls.command import unquote


def location_of(path: str, folder: str = "") -> str:
    """Both are as seen from the project. It always has a slash, which no program's name has."""
    parts = (unquote(part).replace("\\", "/").replace("$HOME", "~") for part in (folder, path))
    start, rest = parts
    whole = posixpath.normpath(rest if _is_absolute(rest) else posixpath.join(start, rest))
    return whole if "/" in whole else f"./{whole}"


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", "$")) or path[1:2] == ":"


def ways_to_name(location: str) -> list[str]:
    """Whatever takes it along when it goes: itself, its folders, and the usual patterns."""
    path = PurePosixPath(location)
    folders = [str(folder) for folder in path.parents if folder.name not in ("", "~")]
    patterns = [f"{folder}/*" for folder in folders]
    patterns += [f"{path.parent}/*{path.suffix}"] if path.suffix else []
    return [location_of(name) for name in (location, *folders, *patterns)]
