"""Tells what only equips a job from what may change it: a proxy is a means, and an account is not.

Nobody can list the options of a team's own program, so only what is known to be harmless is listed.
"""

from selfevod.calls import activity
from selfevod.calls.command import Command, is_a_well_known_program, names
from selfevod.model.episode import Invocation
from selfevod.text.lazy import Pattern

_A_WAY_TO_THE_SAME_THING = Pattern(
    r"proxy|mirror|registry|\bindex url|\bhf endpoint|\bdocker (?:host|context)|\benv file"
)
_HOW_A_PROGRAM_RUNS = Pattern(
    # Where its parts are. Some names run their words together, as `PYTHONPATH` does.
    r"(?:path|home|prefix|t(?:e)?mpdir|flags|opts|options|encoding|mplbackend|toolchain|cache|threads)\b"
    r"|\b(?:goroot|te?mp|lib|library|executable|bin|binary|config|conf|manifest|settings|rc|schema|shell|features?|extras?"
    # The machine.
    r"|ld|dyld|lc|lang|language|locale|charset|enc|utf|fonts?|cjk|display|headless|offscreen|tty|term"
    r"|ci|interactive|no input|pager|platform|arch|cpus?|gpus?|cuda|mps|devices?|fp|precision|dtype|mem|memory|heap|stack|shm"
    r"|jobs|workers|concurrency|parallel|serial|band|chunk|batch|buffer|stream(?:ing)?|poll(?:ing)?"
    r"|port|baud|socket|ipv|http|dns|offline|protocol|transport|passive"
    # Formats and the programs that read them.
    r"|format|fmt|codec|delimiter|separator|sep|engine|loader|parser|driver|renderer|runtime|compiler?|linker|std"
    # Runtimes, whose variables start with their names.
    r"|cc|cxx|cgo|cmake|java|jdk|jvm|sdk|node|npm|python\w{0,20}|pip|uv|conda|cargo|rust|openssl|qt|sdl|gtk|libgl"
    r"|omp|kmp|mkl|nccl|objc|(?:py)?torch|keras|nltk|tokenizers|playwright|puppeteer|electron|buildkit)\b"
)
_OF_A_TIME_ZONE = Pattern(r"\bUTC\b|time ?zone|时区")
# These run a command on this machine, with its project's packages or variables, a display or a proxy.
_RUNNER = Pattern(
    r"(?:bundle|direnv|mise|asdf|fnm|rbenv|pyenv|pnpm) exec|(?:uv|poetry|pipenv|pdm|hatch|pixi|conda|mamba|op|doppler) run"
    r"|(?:npx )?(?:dotenvx?|env-cmd)|xvfb-run|proxychains|winpty|nix develop"
)
# Their errors are about the job and the machine, as those of the common programs are.
_PUBLIC = names(
    "psql pg_dump mysql mysqldump redis-cli mongosh bq gsutil tar cmake ninja gcc g++ clang javac rustc swift "
    "xcodebuild latexmk pdflatex xelatex gs convert soffice wkhtmltopdf iconv sftp"
)
_RUN_A_PROJECTS_CODE = names("make npm pnpm yarn bun pytest jest mocha gradle mvn bundle")


def is_a_means(name: str, error: str) -> bool:
    """Of an option or a variable, or of several."""
    words = " ".join(activity.words_of(name))
    if words == "tz":  # another zone is also another hour, to a rule that goes by the clock
        return bool(_OF_A_TIME_ZONE.search(error))
    return bool(_HOW_A_PROGRAM_RUNS.search(words) or _A_WAY_TO_THE_SAME_THING.search(words))


def leads_to_the_same_thing(name: str) -> bool:
    """Though it gives another address."""
    return bool(_A_WAY_TO_THE_SAME_THING.search(" ".join(activity.words_of(name))))


def starts_with_a_runner(line: str) -> bool:
    return bool(_RUNNER.regex.match(line))


def may_be_a_teams_own(call: Invocation) -> bool:
    """Its errors and options may then mean anything."""
    if call.is_tool or activity.installs(call.action[:1]):
        return False
    runs_code = Command([call.program]).is_interpreter or call.program in _RUN_A_PROJECTS_CODE
    is_a_runner = is_a_well_known_program(call.program) and call.action[:1] == ("run",)
    is_known = activity.is_a_common_program(call.program) or call.program in _PUBLIC
    return runs_code or is_a_runner or not is_known
