"""The settings. `config.example.toml` explains each one."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator
from pydantic_core import ErrorDetails

from selfevod.errors import UserError
from selfevod.messages import as_message, message_of, msg, series

OFF = "off"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Triggers(_Section):
    complex_task_calls: int = Field(default=5, ge=1)
    route_steps: int = Field(default=3, ge=1)
    repetitions: int = Field(default=3, ge=2)
    failure_loop: int = Field(default=3, ge=2)
    sessions: int = Field(default=2, ge=1)


class Skills(_Section):
    max_skills: int = Field(default=20, ge=0)
    max_tokens: int = Field(default=1000, ge=0)
    trial_skills: int = Field(default=3, ge=0)
    trial_days: int = Field(default=14, ge=0)


class Rules(_Section):
    enabled: bool = True
    occurrences: int = Field(default=3, ge=1)
    tasks: int = Field(default=2, ge=1)
    window_days: int = Field(default=30, ge=1)
    max_lines: int = Field(default=15, ge=0)


class Retirement(_Section):
    contradictions: int = Field(default=1, ge=1)
    min_uses: int = Field(default=5, ge=1)
    min_success: float = Field(default=0.3, ge=0, le=1)
    idle_days: int = Field(default=90, ge=1)


class Upkeep(_Section):
    others_entries: bool = False
    max_pending: int = Field(default=50, ge=1)
    archive_days: int = Field(default=30, ge=0)
    stale_days: int = Field(default=60, ge=0)
    neglected_days: int = Field(default=90, ge=0)


class Daemon(_Section):
    poll_seconds: float = Field(default=1.0, ge=0.05, le=3600)


class Model(_Section):
    use: str = ""  # a host's name, or OFF
    send_calls: bool = False
    url: str = ""
    name: str = ""
    key_variable: str = ""
    extra_body: dict[str, JsonValue] = {}
    command: list[str] = []
    path: list[str] = []
    daily_tokens: int = Field(default=50_000, ge=0)
    batch: int = Field(default=8, ge=1, le=100)
    timeout_seconds: float = Field(default=60.0, gt=0)

    @property
    def is_set(self) -> bool:
        return self.use != OFF and bool(self.use or self.url or self.command)

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if self.url and self.command:
            raise ValueError(msg("set either url or command, not both"))
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError(msg("url should start with http:// or https://"))
        if self.url and not self.name:
            raise ValueError(msg("url needs the model's name beside it"))
        if self.key_variable and not self.key_variable.isidentifier():
            raise ValueError(
                msg("key_variable is the name of an environment variable, not the key")
            )
        return self


class Settings(_Section):
    policy: Literal["evidence", "eager", "review"] = "evidence"
    language: Literal["auto", "en", "zh"] = "auto"
    exclude: list[str] = []
    owners: list[str] = []
    cue_files: list[str] = []
    holdout: float = Field(default=0.0, ge=0, le=1)
    triggers: Triggers = Triggers()
    skills: Skills = Skills()
    rules: Rules = Rules()
    retirement: Retirement = Retirement()
    upkeep: Upkeep = Upkeep()
    daemon: Daemon = Daemon()
    model: Model = Model()


def config_file(state: Path) -> Path:
    chosen = os.environ.get("SELFEVOD_CONFIG")
    return Path(chosen).expanduser().absolute() if chosen else state / "config.toml"


def load_settings(path: Path) -> Settings:
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return Settings.model_validate(tomllib.loads(raw.decode(encoding)))
    except FileNotFoundError:
        if os.environ.get("SELFEVOD_CONFIG"):
            raise UserError(msg("{path}: there is no such config file.", path=path)) from None
        return Settings()
    except UnicodeError:
        raise UserError(msg("{path}: save the file as UTF-8.", path=path)) from None
    except OSError as error:
        raise UserError(msg("{path}: {error}", path=path, error=error)) from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(msg("{path}: {not_toml}", path=path, not_toml=error)) from None
    except ValidationError as error:
        faults = (msg("{path}: {error}", path=path, error=_describe(x)) for x in error.errors())
        raise UserError(series(faults, as_message("\n"))) from None


def _describe(fault: ErrorDetails) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return msg("{name}: {fault}", name=name, fault=_wanted(fault))
    known = [
        f"{section}.{key}" if isinstance(values, dict) else section
        for section, values in Settings().model_dump().items()
        for key in (values if isinstance(values, dict) else [""])
    ]
    close = difflib.get_close_matches(name, known, n=1)
    if close:
        return msg("unknown setting {name} (did you mean {close}?)", name=name, close=close[0])
    return msg("unknown setting {name}", name=name)


def _wanted(fault: ErrorDetails) -> str:
    """pydantic's own words, as a message."""
    match fault.get("ctx"):
        case {"error": error}:
            return message_of(error)
        case {"expected": choices}:
            return msg(
                "Input should be {choices}", choices=series(choices.split(" or "), msg(" or "))
            )
        case {"ge": least}:
            return msg("Input should be greater than or equal to {least:g}", least=least)
        case {"gt": least}:
            return msg("Input should be greater than {least:g}", least=least)
        case {"le": most}:
            return msg("Input should be less than or equal to {most:g}", most=most)
        case {"class_name": section}:
            return msg(
                "Input should be a valid dictionary or instance of {section}", section=section
            )
    return as_message(fault["msg"])
