"""Tool arguments: what is clear is accepted, and the rest is refused with the nearest valid form."""

import json
import re
import types
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from jade_mcp.errors import BadArgument, did_you_mean
from jade_mcp.workspace.text import printable

# Gemini CLI adds this to every schema.
_ADDED_BY_HOSTS = frozenset({"waitforprevious"})
_SHOWN_VALUE = 60
_HUGE_NUMBER = re.compile(r"\s*-?\d{19}")


class Arguments(BaseModel):
    """Fields are snake_case here and camelCase on the wire. `synonyms` maps further wire names to listed ones."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True)
    synonyms: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadArgument("; ".join(_explain(problem) for problem in error.errors()[:3])) from None

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        kinds = {field.alias or name: bare_type(field.annotation) for name, field in cls.model_fields.items()}
        names = {spelling(name): name for name in kinds} | {spelling(old): new for old, new in cls.synonyms.items()}
        accepted: dict[str, Any] = {}
        for key, value in given.items():
            if value is None or spelling(key) in _ADDED_BY_HOSTS:
                continue
            name = names.get(spelling(key))
            if name is None:
                raise ValueError(_unknown(key, kinds))
            value = _coerce(name, value, kinds[name])
            if accepted.setdefault(name, value) != value:
                raise ValueError(f"{name} is given twice, the second time as {key}")
        return accepted


class SharedArguments(Arguments):
    """The arguments that the dispatcher handles for every tool."""

    root: str = ""
    budget: int | None = None
    handle: str = ""
    synonyms: ClassVar[Mapping[str, str]] = {"continue": "handle"}


class SymbolArguments(Arguments):
    """Names one declaration."""

    symbol_id: str = Field("", description="path::Name; or path and symbolName")
    path: str = ""
    symbol_name: str = ""

    @property
    def target(self) -> tuple[str, str]:
        """The file, and the name in it."""
        from jade_mcp.index.symbols import split_id

        given, path = self.symbol_id or self.symbol_name, self.path
        if given and path and not given.startswith(f"{path}::") and "::" not in self.symbol_id:
            return path, given
        if "::" in given:
            return split_id(given)
        raise BadArgument("name the symbol with symbolId (path::Name), or with path and symbolName")


def spelling(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def bare_type(annotation: Any) -> Any:
    """The annotation without `| None` and `Annotated`."""
    if get_origin(annotation) in (Union, types.UnionType, Annotated):
        return bare_type(next(part for part in get_args(annotation) if part is not type(None)))
    return annotation


def _unknown(key: str, valid: Iterable[str]) -> str:
    names = list(valid)
    hint = did_you_mean(key, names) or (f" (valid: {', '.join(names)})" if names else " (this tool takes none)")
    return f"unknown argument {key[:_SHOWN_VALUE]}{hint}"


def _coerce(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) in (list, tuple):
        return [_coerce(name, item, bare_type(get_args(kind)[0])) for item in _as_list(value)]
    if get_origin(kind) is Literal and isinstance(value, str):
        return next((choice for choice in get_args(kind) if spelling(choice) == spelling(value.strip())), value)
    if kind is str and type(value) is int:
        return str(value)
    if kind is str and isinstance(value, str) and name != "path" and printable(value) != value:
        raise ValueError(f"{name} holds half of a surrogate pair, which is not text")
    if kind is int and _HUGE_NUMBER.match(str(value)):
        raise ValueError(f"{name} is too large a number")
    if kind in (int, float) and isinstance(value, bool):
        raise ValueError(f"{name} must be a number, not {json.dumps(value)}")
    is_object = get_origin(kind) is dict or (isinstance(kind, type) and issubclass(kind, Arguments))
    if is_object and isinstance(value, str):
        return _from_json(value)
    return value


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        parsed = _from_json(value)
        # `[1]` and `[]` are more likely text to search for than lists.
        if isinstance(parsed, list) and parsed and all(isinstance(item, str | dict) for item in parsed):
            return parsed
    return list(value) if isinstance(value, list | tuple) else [value]


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(f"[{part}]" if isinstance(part, int) else part for part in problem["loc"]).replace(".[", "[")
    context = problem.get("ctx", {})
    given = json.dumps(problem["input"], default=str)[:_SHOWN_VALUE]
    match problem["type"]:
        case "missing":
            return f"{place} is required"
        case "value_error":
            return f"{place}: {context['error']}" if place else str(context["error"])
        case "too_long":
            return f"{place} holds {context['actual_length']:,} items; the limit is {context['max_length']:,}"
        case "too_short" | "string_too_short":
            return f"{place} must not be empty"
        case "model_type":
            return f"{place} must be an object, not {given}"
    rule = problem["msg"].replace("Input should", "must").replace("String should", "must").partition(", unable")[0]
    return f"{place} {rule}, not {given}"
