"""The programs that a command installs for the whole machine, or takes off it."""

import re

from selfevod.calls import activity
from selfevod.calls.command import SHELLS, Command, base_name, names, unquote

_MANAGERS = names("apt apt-get dnf yum zypper apk brew port winget choco scoop snap pipx")
_ALSO_OF_A_PROJECT = ("cargo", "go", "gem")  # whose `add` and `remove` change only its list
_ANY_MANAGER = {*_MANAGERS, *_ALSO_OF_A_PROJECT, *activity.RUN_SCRIPTS, "uv"}
_ONLY_REHEARSE = names("--dry-run --simulate --download-only --print-uris")
BY_LOCK_FILE = {
    "package-lock.json": "npm", "yarn.lock": "yarn", "pnpm-lock.yaml": "pnpm", "bun.lock": "bun",
    "poetry.lock": "poetry", "Pipfile.lock": "pipenv", "uv.lock": "uv",
}  # fmt: skip
_UNINSTALLS = names("uninstall remove purge rm del erase")
_FOR_EVERYONE = names("-g --global global")
_PACKAGE = re.compile(r"[a-z][\w.+-]{0,40}")
_VERSION = re.compile(r"(?<=.)[@=\[].*")
# What apt, Homebrew and Cargo print, whichever script has called them.
_REPORTED = re.compile(
    r"^(?:Setting up (?!lib)(?=\S{1,60} \(\d)|🍺  /\S{1,40}/Cellar/| +Installing /\S{1,80}/bin/)([a-z][\w.+-]{0,40})",
    re.MULTILINE,
)
_MOST_REPORTED = 40
# Most packages bring one program of their own name, and are not listed.
_PROGRAMS = {
    package: names(programs)
    for packages, programs in {
        "ripgrep": "rg",
        "fd-find": "fdfind",
        "poppler poppler-utils": "pdftotext pdfinfo pdftoppm pdfimages",
        "imagemagick": "magick convert identify",
        "ffmpeg": "ffprobe",
        "tesseract-ocr": "tesseract",
        "libreoffice": "soffice",
        "fontconfig": "fc-list",
        "graphviz": "dot",
        "ghostscript": "gs",
        "texlive texlive-full texlive-latex-base texlive-xetex mactex basictex": "pdflatex xelatex",
        "coreutils": "gtimeout gdate",
        "gnu-sed": "gsed",
        "p7zip p7zip-full": "7z",
        "dnsutils bind-utils": "dig nslookup host",
        "net-tools": "netstat ifconfig",
        "iproute2": "ip ss",
        "iputils-ping": "ping",
        "netcat netcat-openbsd": "nc",
        "procps": "ps pgrep pkill free top",
        "build-essential": "gcc g++ make",
        "python-is-python3": "python",
        "python3-pip": "pip pip3",
        "node nodejs": "node npm npx",
        "typescript": "tsc",
        "postgresql postgresql-client libpq": "psql pg_dump",
        "redis redis-tools": "redis-cli",
        "sqlite": "sqlite3",
        "awscli": "aws",
        "docker-ce docker-ce-cli docker.io docker-compose-plugin docker-compose-v2": "docker",
    }.items()
    for package in packages.split()
}


def programs_in(package: str) -> list[str]:
    return sorted({package, *_PROGRAMS.get(package, ())})


def installed_by(command: Command) -> list[str]:
    if command.action == "corepack enable":
        return _operands(command)[1:] or ["pnpm", "yarn"]
    words = _verb_and_packages(command)
    named = (base_name(_VERSION.sub("", word)) for word in words[1:])
    packages = filter(_PACKAGE.fullmatch, named) if activity.installs(words[:1]) else ()
    return [program for package in packages for program in programs_in(package)]


def uninstalled_by(command: Command) -> list[str]:
    """Without `node@18` there may well be another `node`."""
    words = _verb_and_packages(command)
    packages = filter(_PACKAGE.fullmatch, words[1:]) if words and words[0] in _UNINSTALLS else ()
    return [program for package in packages for program in programs_in(package)]


def reported_as_installed(output: str) -> list[str]:
    if not any(mark in output for mark in ("Setting up ", "/Cellar/", "  Installing /")):
        return []
    packages = _REPORTED.findall(output)[-_MOST_REPORTED:]
    return [program for package in packages for program in programs_in(package)]


def may_install(command: Command) -> bool:
    """Its output is then its own work, and no log of another machine's."""
    is_a_script = command.action.endswith(".sh") or command.program in SHELLS
    return is_a_script or command.program in (*_MANAGERS, "dpkg", "cargo")


def _verb_and_packages(command: Command) -> list[str]:
    """Nothing unless it manages the machine's packages, as opposed to a project's."""
    program, args = command.program, command.args
    if program not in _ANY_MANAGER or not _ONLY_REHEARSE.isdisjoint(args):
        return []
    words = _operands(command)
    if program in _ALSO_OF_A_PROJECT:
        return words if args[:1] in (["install"], ["uninstall"]) else []
    if program in activity.RUN_SCRIPTS:
        return [] if _FOR_EVERYONE.isdisjoint(args) else [w for w in words if w != "global"]
    if program == "uv":
        return words[1:] if args[:1] == ["tool"] else []
    return words


def _operands(command: Command) -> list[str]:
    return [unquote(word) for word in command.own_args if word[0] not in "->" and ">" not in word]
