"""Names that are never written where they are used: built from parts, or called by a library's convention."""

import re
from collections.abc import Iterable, Iterator

from jade_mcp.index.tally import Gap
from jade_mcp.semantics.search import Search

_LOOKS_UP = re.compile(r"\b(?:getattr|hasattr|globals|vars|dir)\(|__dict__")
_HOLE = r"\{[^{}\n]*\}|%s|%\(\w+\)s"
_TEMPLATE = re.compile(rf"""(\+\s*)?(["'])((?:\w|{_HOLE})*_(?:\w|{_HOLE})*)\2(\s*\+)?""")
# Where a template with a hole, or with something added to it, may start. These are far quicker to look for.
_OPENINGS = [re.compile(r"""\+\s*["']"""), *(re.compile(rf"{quote}(?=\w*+(?:[{{%]|{quote}\s*\+))") for quote in "\"'")]
_PREFIX_TEST = re.compile(r"""\.startswith\(["'](\w+_)["']""")
# The standard library's visitors and handlers, and web frameworks' forms and schemas, find methods by these.
_CONVENTION = re.compile(r"(?:visit|depart|do|help|complete|clean|validate|resolve)_\w")


def built_names(search: Search, paths: Iterable[str]) -> Iterator[Gap]:
    """The strings in these files, such as `"visit_" + kind`, from which the name could be built and looked up."""
    for text in filter(None, map(search.documents.texts.get, paths)):
        starts = [match.start() for match in _templates(text.text) if _can_give(match, search.name)]
        starts += [match.start() for match in _PREFIX_TEST.finditer(text.text) if search.name.startswith(match[1])]
        if starts and _LOOKS_UP.search(text.text):
            yield from (Gap(f"may build the name {search.name}", text.path, text.lines.number(at)) for at in starts)


def named_after_class(search: Search) -> Iterator[Gap]:
    """Methods such as `visit_Loop`, which a visitor finds through the name of the class `Loop`."""
    index, why = search.index, f"may be found through the name of the class {search.name}"
    for name in index.names(search.name):
        if name.endswith(f"_{search.name}") and not name.startswith(("test_", "_")):
            for path in filter(search.documents.serves, index.declaring(name)):
                yield from (Gap(why, path, each.line) for each in index.indexed(path).declarations if each.name == name)


def is_called_by_convention(name: str, is_member: bool, has_library_base: bool) -> bool:
    return has_library_base and bool(_CONVENTION.match(name)) if is_member else name.startswith("pytest_")


def _templates(text: str) -> Iterator[re.Match[str]]:
    done = 0
    for start in sorted(match.start() for opening in _OPENINGS for match in opening.finditer(text)):
        if start >= done and (template := _TEMPLATE.match(text, start)):
            done = template.end()
            yield template


def _can_give(template: re.Match[str], name: str) -> bool:
    added_before, _, body, added_after = template.groups()
    pieces = re.split(_HOLE, ("{}" if added_before else "") + body + ("{}" if added_after else ""))
    return len(pieces) > 1 and bool("".join(pieces).strip("_")) and bool(re.fullmatch(r"\w+".join(pieces), name))
