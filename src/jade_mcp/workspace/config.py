"""`.jade/project.json`."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from jade_mcp.errors import BadConfig, did_you_mean
from jade_mcp.platform.paths import is_absolute
from jade_mcp.workspace import jsonc, jsonc_edit
from jade_mcp.workspace.positions import line_number

PROJECT_FILE = ".jade/project.json"


def _inside_root(path: str) -> str:
    clean = posixpath.normpath(path.replace("\\", "/"))
    if is_absolute(clean) or clean.split("/")[0] == ".." or "\0" in clean:
        raise ValueError(f"{path} is outside the root")
    return clean


def _pattern_inside_root(pattern: str) -> str:
    _inside_root(pattern.lstrip("/"))
    return pattern.removeprefix("./")


class _UnknownKey(ValueError):
    def __init__(self, key: str, valid: Sequence[str]) -> None:
        super().__init__(f"unknown key{did_you_mean(key, valid) or ' (valid: ' + ', '.join(valid) + ')'}")
        self.key = key


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("must be an object")
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in valid and key != "$schema":
                raise _UnknownKey(key, valid)
        return {key: value for key, value in given.items() if value is not None}


class Area(_Section):
    """A folder with commands of its own. `path` is `.` for the root."""

    path: Annotated[str, AfterValidator(_inside_root)]
    language: str = ""
    build: str = ""
    typecheck: str = ""
    test: str = ""
    test_file: str = ""
    test_name: str = ""


class EnvironmentConfig(_Section):
    """The interpreter and the variables that the project's commands get."""

    python: Annotated[str, AfterValidator(_inside_root)] = ""
    vars: Mapping[str, str] = {}


class ProjectConfig(_Section):
    """What a project says about itself, where discovery would guess wrong."""

    areas: tuple[Area, ...] = ()
    env: EnvironmentConfig = EnvironmentConfig.model_construct()
    generated: tuple[Annotated[str, AfterValidator(_pattern_inside_root)], ...] = ()
    notes: str = ""
    servers: Mapping[str, str] = {}


def parse_json(name: str, data: bytes, if_blank: str = "{}") -> Any:
    try:
        return jsonc.loads(data, if_blank, object_pairs_hook=lambda pairs: _without_repeats(name, data, pairs))
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 1]
        hint = f' (found {found}; JSON needs a plain ")' if found and found in "'“”‘’" else ""
        hint = " (remove the code fence)" if found == "`" else hint
        raise BadConfig(f"{name}:{error.lineno}: {error.msg}{hint}", "Mend the file.") from None


def invalid_field(name: str, data: bytes, place: Sequence[str | int], message: str) -> BadConfig:
    """An error that names a field of a config file, and its line."""
    field = ".".join(f"[{part}]" if isinstance(part, int) else part for part in place).replace(".[", "[")
    text = jsonc.as_text(data)
    line = line_number(text, jsonc_edit.offset_of(text, place))
    return BadConfig(f"{name}:{line}: {field + ': ' if field else ''}{message}", "Mend the file.")


@lru_cache(maxsize=8)
def parse_project(data: bytes) -> ProjectConfig:
    try:
        return ProjectConfig.model_validate(parse_json(PROJECT_FILE, data))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        place = [*problem["loc"], cause.key] if isinstance(cause, _UnknownKey) else problem["loc"]
        message = problem["msg"].replace("Input should be a valid", "must be a").replace("tuple", "list")
        raise invalid_field(PROJECT_FILE, data, place, str(cause or message)) from None


def _without_repeats(name: str, data: bytes, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value:
            text = jsonc.as_text(data)
            line = line_number(text, max(text.rfind(json.dumps(key, ensure_ascii=False)), 0))
            raise BadConfig(f"{name}:{line}: {key} is given twice", "Mend the file.")
    return merged
