"""Checks a config file's values with pydantic, and says what is wrong with them."""

import dataclasses
import difflib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic_core import ErrorDetails

from selfevod.errors import UserError
from selfevod.messages import as_message, message_of, msg, series

Section = TypeVar("Section")
_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def checked(section: type[Section], given: dict[str, Any], path: Path) -> Section:
    """`section` is a dataclass in which every field has a default."""
    try:
        return TypeAdapter[Section](_schema(section)).validate_python(given)
    except ValidationError as error:
        described = (_describe(fault, section()) for fault in error.errors())
        faults = (msg("{path}: {error}", path=path, error=fault) for fault in described)
        raise UserError(series(faults, as_message("\n"))) from None


def _schema(kind: Any) -> Any:
    if kind == dict[str, Any]:  # TOML has dates, which could not be sent on as JSON
        return dict[str, JsonValue]
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        return kind
    defaults = kind()
    fields: dict[str, Any] = {
        x.name: (_schema(x.type), Field(getattr(defaults, x.name), **x.metadata))
        for x in dataclasses.fields(kind)
    }
    model = create_model(kind.__name__, __config__=_STRICT, **fields)
    return Annotated[model, AfterValidator(lambda valid: kind(**dict(valid)))]


def _describe(fault: ErrorDetails, defaults: Any) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return msg("{name}: {fault}", name=name, fault=_wanted(fault))
    known = [
        f"{section}.{key}" if isinstance(values, dict) else section
        for section, values in dataclasses.asdict(defaults).items()
        for key in (values if isinstance(values, dict) else [""])
    ]
    if (key := str(fault["loc"][-1])) in known:
        return msg("{name} is in no table: move it above the first one", name=key)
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
