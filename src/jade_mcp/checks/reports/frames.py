"""The user's own frames in a stack trace, innermost first."""

import re

from jade_mcp.checks.places import Locator, Place

_PYTHON = re.compile(r'^\s*File "([^"\n]+)", line (\d+)', re.MULTILINE)
_JAVASCRIPT = re.compile(
    r"^[ \t]*(?:(?:at|❯|›) (?:async )?)?(?:[^\n()]{0,200} \()?"
    r"(file:[^\n]+?|[^\s:][^:\n]{0,500}?):(\d+)(?::\d+)?\)?(?: \{)?$",
    re.MULTILINE,
)
_JVM = re.compile(r"^\s*at (?:\S*/)?([\w$.]+)\.[^.(\n]+\(([\w$-]+\.\w+):(\d+)\)", re.MULTILINE)
_RUBY = re.compile(r"(?:^\s*(?:# |from )?|\[)([^\s:\[][^:\[\n]{0,500}\.rb):(\d+)", re.MULTILINE)
_JVM_SUFFIXES = (".java", ".kt", ".scala", ".groovy")
_TRACE_CHARACTERS = 40_000


def python_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(reversed(_PYTHON.findall(trace[-_TRACE_CHARACTERS:])))


def javascript_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(_JAVASCRIPT.findall(trace[:_TRACE_CHARACTERS]))


def ruby_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(_RUBY.findall(trace[:_TRACE_CHARACTERS]))


def jvm_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    """A frame names only its file, so the class's package gives the folders."""
    places = []
    for qualified, file, line in _JVM.findall(trace[:_TRACE_CHARACTERS]):
        if path := _jvm_file(qualified.split(".")[:-1], file, locator):
            places.append(Place(path, int(line)))
    return tuple(dict.fromkeys(places))


def jvm_class_file(qualified: str, locator: Locator) -> str:
    *package, name = qualified.partition("$")[0].split(".")
    return next(filter(None, (_jvm_file(package, name + suffix, locator) for suffix in _JVM_SUFFIXES)), "")


def _jvm_file(package: list[str], file: str, locator: Locator) -> str:
    if path := locator.ending_with("/".join([*package, file])):
        return path
    # Kotlin and Scala files need not lie in their package's folder.
    path = locator.ending_with(file)
    return path if path and f"package {'.'.join(package)}" in locator.tree.text(path) else ""


def without_full_diff(message: str) -> str:
    """Under `CI=true` pytest follows what differs with all that does not."""
    return re.sub(
        r"(?s)(\n *(?:Differing items|At index|Extra items|Left contains|Right contains).*?)\s+Full diff:.*",
        r"\1",
        message,
    )


def before_frames(trace: str) -> str:
    """The message that opens a JavaScript or JVM stack trace."""
    return re.split(r"\n\s+at \S", trace, maxsplit=1)[0].strip()
