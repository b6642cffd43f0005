"""What is worth saying about a stop, taken while the program is still there."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp.runtime.debuggers.interface import Debugger, Frame, Rejected, Variable
from jade_mcp.runtime.inspection import Halt, Inspection
from jade_mcp.workspace.positions import split_lines

_MEMBERS_SHOWN = 12


@dataclass(frozen=True)
class Snapshot:
    """The place, the stack and the values at one stop."""

    path: str
    line: int
    source: str
    exception: str
    stack: list[str]
    locals: dict[str, str]
    values: dict[str, str]


def take(inspection: Inspection, halt: Halt, expressions: Sequence[str]) -> Snapshot:
    frame = halt.frame or next(iter(halt.frames), None)
    if not frame:
        return Snapshot("", 0, "", halt.stop.exception, [], {}, {})
    path, debugger = inspection.own_path(frame), inspection.debugger
    source = inspection.workspace.peek(path) if path else None
    text = "".join(split_lines(source.text)[frame.line - 1 : frame.line]).strip() if source else ""
    variables = local_values(debugger, frame)
    values = {expression: evaluated(debugger, frame, expression) for expression in expressions}
    if halt.condition_error and halt.point:
        values[halt.point.condition] = f"error in the condition: {halt.condition_error}"
    stack = stack_lines(inspection, halt.frames)
    return Snapshot(path or frame.path or frame.name, frame.line, text, halt.stop.exception, stack, variables, values)


def local_values(debugger: Debugger, frame: Frame) -> dict[str, str]:
    try:
        variables = debugger.locals(frame)
    except Rejected as rejected:
        return {"locals": f"error: {rejected.cause}"}
    return {each.name: summary(debugger, each) for each in variables}


def member_values(debugger: Debugger, frame: Frame, expressions: Sequence[str]) -> dict[str, str]:
    values = {}
    for expression in expressions:
        value = debugger.evaluate(frame, expression)
        for member in debugger.members(value) or [value]:
            values[f"{expression} {member.name}" if len(expressions) > 1 else member.name] = summary(debugger, member)
    return values


def evaluated(debugger: Debugger, frame: Frame, expression: str) -> str:
    try:
        return summary(debugger, debugger.evaluate(frame, expression))
    except Rejected as rejected:
        return f"error: {rejected.cause}"


def summary(debugger: Debugger, variable: Variable, depth: int = 2) -> str:
    if not (variable.reference and (opaque := re.fullmatch(debugger.opaque_values, variable.value))):
        return variable.value
    try:
        members = debugger.members(variable) if depth else []
    except Rejected:
        members = []
    if not members:
        return variable.value or "{…}"
    indexed = all(re.fullmatch(r"\[?\d+\]?", each.name) for each in members)
    shown = [(each.name, summary(debugger, each, depth - 1)) for each in members[:_MEMBERS_SHOWN]]
    parts = [value if indexed else f"{name}={value}" for name, value in shown]
    if len(members) > _MEMBERS_SHOWN:
        parts.append(f"… {len(members)} in all")
    inside, kind = ", ".join(parts), opaque.groupdict().get("kind") or ""
    return f"[{inside}]" if indexed else f"{kind}{{{inside}}}"


def stack_lines(inspection: Inspection, frames: Sequence[Frame], numbered: bool = False) -> list[str]:
    """The project's frames by name and place; a run of library frames, or of one recursive call, as a count."""
    lines = []

    def label(entry: tuple[int, Frame]) -> str:
        path = inspection.own_path(entry[1])
        return path and f"{entry[1].name.rpartition('/')[2]} {path}:{entry[1].line}"

    for text, group in itertools.groupby(enumerate(frames), label):
        numbers = [number for number, _ in group]
        if not text:
            lines.append(f"{len(numbers)} library frames" if len(numbers) > 1 else "1 library frame")
            continue
        text = f"#{numbers[0]} {text}" if numbered else text
        lines.append(f"{text} ×{len(numbers)}" if len(numbers) > 1 else text)
    return lines
