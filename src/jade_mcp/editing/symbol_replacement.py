"""Replaces a declaration, keeping what the new code leaves out: decorators, doc comment, separator, companions."""

import re
from dataclasses import dataclass

from jade_mcp.editing.indenting import moved_to
from jade_mcp.editing.symbol_sites import BY_TEXT, SymbolEdit, companions_of, require_certain_extent, site_of
from jade_mcp.errors import BadArgument, Unsafe
from jade_mcp.syntax.extents import Extent
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import shown_span
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.problems import added_problems
from jade_mcp.syntax.regions import spans_of
from jade_mcp.syntax.rules import text_of
from jade_mcp.syntax.walk import Site, sites_named_in
from jade_mcp.workspace.positions import Span, indentation, line_start, next_line_start
from jade_mcp.workspace.text import as_shown, with_lf

_LEADING_BLANK_LINES = re.compile(r"\A(?:[ \t]*\n)+")
_DOC_MARKERS = ("/**", "///", "@doc")
_TRAILING_SPACE = " \t\r\n"


@dataclass(frozen=True)
class _Place:
    """The hole that the new code goes into."""

    path: str
    text: str
    span: Span

    def filled(self, code: str) -> str:
        return self.text[: self.span.start] + code + self.text[self.span.end :]

    def within(self, spans: list[Span], code: str) -> list[Span]:
        """The spans of the filled text that start in `code`, counted from its start."""
        start = self.span.start
        return [Span(each.start - start, each.end - start) for each in spans if 0 <= each.start - start < len(code)]

    def breaks(self, code: str) -> bool:
        return bool(added_problems(self.path, self.text, self.filled(code)))


def replace_symbol(path: str, text: str, declaration: Declaration, new_code: str) -> SymbolEdit:
    edit = _replacement(path, text, declaration, new_code)
    rest = text[edit.end : next_line_start(text, edit.end)].strip()
    end = edit.start + len(edit.text)
    if rest and any(each.start < end < each.end for each in spans_of("comment", path, edit.applied_to(text))):
        raise Unsafe(
            f"the new code ends in a comment, which would swallow the rest of its line: {as_shown(rest[:80])}",
            "Leave the comment out.",
        )
    return edit


def _replacement(path: str, text: str, declaration: Declaration, new_code: str) -> SymbolEdit:
    parsed, site = site_of(path, text, declaration)
    place = _Place(path, text, shown_span(text, site.declaration))
    old = with_lf(text[place.span.start : place.span.end])
    code = _LEADING_BLANK_LINES.sub("", with_lf(new_code)).rstrip(_TRAILING_SPACE)
    if not code:
        raise BadArgument("the new code is empty", "To remove the symbol, use delete_symbol.")
    if code.lstrip() == as_shown(old).strip():
        return SymbolEdit(*place.span, old)
    require_certain_extent(path, parsed, site)
    code = _indented(place, _without_group_keyword(parsed, site, code), old)
    code = _with_separator(place, site, code)

    trial = parse(path, place.filled(code))
    if isinstance(trial, str):
        raise Unsafe(f"with the new code, {path} would be {trial}", BY_TEXT)
    start, end = place.span.start, place.span.start + len(code)
    declared = sites_named_in(trial, Span(start, end))
    successor = min(
        declared, key=lambda each: (each.declaration.depth, each.declaration.name != declaration.name), default=None
    )
    if companions_of(site) and _names(declared).isdisjoint(companions_of(site)):
        return _replace_part(place, parsed, site, trial, successor, code)
    misread = successor is None or successor.extent.code.start < start
    if misread and trial.root.has_error and (declaration.name in code or parsed.root.has_error):
        return _replace_unread(place, site, code)
    if successor is None:
        absence = () if place.breaks(code) else (f"the new code does not declare {declaration.name}",)
        return SymbolEdit(*place.span, code, absence)

    span = _over_repeated_comments(place, code, declared)
    code = _with_trailing_comment(parsed, site, successor, code, end)
    code, notes = _with_leads(text, site.extent, trial.text, successor.extent, code, start)
    if successor.declaration.name != declaration.name:
        notes += (f"{declaration.name} is now {successor.declaration.name}; its uses were not renamed",)
    elif _is_exported(parsed, site) and not _is_exported(trial, successor):
        notes += (f"{declaration.name} is no longer marked public or exported",)
    if dropped := _dropped(parsed, site, trial, declared):
        notes += (f"dropped {', '.join(dropped)}, which the new code leaves out",)
    return SymbolEdit(*span, code, notes)


def _dropped(parsed: Parsed, site: Site, trial: Parsed, declared: list[Site]) -> list[str]:
    """What a caller may not have meant to lose: the statement's other names, and annotations among its modifiers."""

    def annotations(source: Parsed, each: Site) -> list[str]:
        return re.findall(r"@[\w.]+", source.text[each.extent.start : each.declaration.name_start])

    old = re.findall(r"@[\w.]+", parsed.text[site.extent.code.start : site.declaration.name_start])
    new = _names(declared).union(*(annotations(trial, each) for each in declared))
    return [name for name in (*companions_of(site), *old) if name not in new]


def _names(declared: list[Site]) -> set[str]:
    return {found.label or text_of(found.name) for each in declared for found in each.companions}


def _replace_unread(place: _Place, site: Site, code: str) -> SymbolEdit:
    """The grammar lost the new code to an error nearby, so its first character must tell whether it brings leads."""
    start = site.extent.code.start
    if not site.extent.leads or not code.lstrip()[0].isalpha():
        return SymbolEdit(*place.span, code)
    kept = with_lf(place.text[place.span.start : start])
    return SymbolEdit(*place.span, kept + code.lstrip(), ("kept its doc comment and decorators",))


def _is_exported(parsed: Parsed, site: Site) -> bool:
    head = parsed.text[site.extent.code.start : site.declaration.name_start]
    return not {"export", "pub", "public"}.isdisjoint(head.split())


def _without_group_keyword(parsed: Parsed, site: Site, code: str) -> str:
    """A member of `const ( … )` may be sent as a statement of its own."""
    group = site.statement.parent
    if group and group.type in parsed.grammar.groups:
        group = group.parent
    if not group or group.type not in parsed.grammar.keyword_groups:
        return code
    return re.sub(rf"\A((?:[ \t]*//.*\n)*[ \t]*){text_of(group.children[0])} +(?=\w)", r"\1", code)


def _indented(place: _Place, code: str, old: str) -> str:
    first = line_start(place.text, place.span.start)
    margin = indentation(place.text[first : place.span.end])
    strings = place.within(spans_of("string", place.path, place.filled(code)), code) if "\n" in code else []
    code = moved_to(code, strings, margin, old)
    return code if first == place.span.start else code.lstrip(" \t")


def _with_separator(place: _Place, site: Site, code: str) -> str:
    """A list member keeps its comma, and a last one gets none where that is an error."""
    separator = place.text[site.extent.code.end - 1]
    if separator not in ",;" and "," not in code.rpartition("\n")[2]:
        return code
    end = len(code)
    for comment in reversed(place.within(spans_of("comment", place.path, place.filled(code)), code)):
        if comment.end >= end:
            end = len(code[: comment.start].rstrip())
    if code[:end].endswith(",") and separator != ",":
        other = code[: end - 1] + (";" if separator == ";" else "") + code[end:]
    elif end and separator in ",;" and not code[:end].endswith((",", ";")):
        other = code[:end] + separator + code[end:]
        if separator == ",":
            return other
    else:
        return code
    return other if place.breaks(code) and not place.breaks(other) else code


def _replace_part(
    place: _Place, parsed: Parsed, site: Site, trial: Parsed, successor: Site | None, code: str
) -> SymbolEdit:
    """The statement declares several names, and the new code is about this one alone."""
    name, part, others = site.declaration.name, site.found.part, ", ".join(companions_of(site))
    notes = (f"kept {others}, declared in the same statement",)
    if part and re.match(rf"\s*{re.escape(name)}\b", code) and part.end_byte > site.found.name.end_byte:
        return SymbolEdit(*parsed.span(part), code.strip().rstrip(",;"), notes)
    if part and successor and _frame(parsed, site) == _frame(trial, successor):
        parts = [trial.span(found.part or found.name) for found in successor.companions]
        alone = successor.extent.code.end >= place.span.start + len(code) and not successor.extent.leads
        if alone and not code[: successor.extent.start - place.span.start].strip():
            return SymbolEdit(*parsed.span(part), trial.text[parts[0].start : parts[-1].end], notes)
    raise Unsafe(
        f"the statement that declares {name} also declares {others}, which the new code would drop",
        "Send the whole statement.",
        detail=as_shown(place.text[place.span.start : place.span.end]),
    )


def _frame(parsed: Parsed, site: Site) -> tuple[list[str], list[str]]:
    """The words that a statement's names share: `export const` before them, or a type after."""
    first, last = (parsed.span(found.part or found.name) for found in (site.companions[0], site.companions[-1]))
    start, end = site.extent.code
    return parsed.text[start : first.start].split(), parsed.text[last.end : end].rstrip(",;").split()


def _over_repeated_comments(place: _Place, code: str, declared: list[Site]) -> Span:
    """Comments that the caller copied from just outside the extent are not doubled."""
    text, (start, end) = place.text, place.span
    above = code[: line_start(code, max(min(each.extent.start for each in declared) - start, 0))]
    below = code[max(each.extent.end for each in declared) - start :]
    if above.strip():
        first = start
        for _ in range(above.count("\n")):
            first = line_start(text, max(first - 1, 0))
        if as_shown(text[first:start]) == above:
            start = first
    if below.strip() and (repeated := re.compile(r"\r?\n".join(map(re.escape, below.split("\n")))).match(text, end)):
        end = repeated.end() if text[repeated.end() : repeated.end() + 1] in "\r\n" else end
    return Span(start, end)


def _with_trailing_comment(parsed: Parsed, site: Site, successor: Site, code: str, end: int) -> str:
    """A remark after a one-line statement, such as `# noqa`, is about all of it and stays."""
    old = site.extent
    remark = parsed.text[old.code.end : old.end]
    in_body = "\n" in parsed.text[old.code.start : old.code.end] and parsed.text[old.code.end - 1] not in "}]);,"
    has_body = bool(site.found.body or site.found.members)
    in_body = in_body or (has_body and parsed.offset(site.statement.end_byte) >= old.end)
    return code + remark if successor.extent.code.end == end and not in_body else code


def _leads(text: str, extent: Extent) -> list[tuple[str, str]]:
    """Each lead's role and text, with the space after it. A plain comment among decorators goes with them."""
    leads: list[tuple[str, str]] = []
    ends = [*(lead.span.start for lead in extent.leads[1:]), extent.code.start]
    decorated = False
    for lead, end in zip(extent.leads, ends, strict=False):
        decorated = decorated or lead.is_decorator
        role = "doc" if text.startswith(_DOC_MARKERS, lead.span.start) else "decorator" if decorated else "comment"
        leads.append((role, with_lf(text[lead.span.start : end])))
    return leads


def _with_leads(text: str, old: Extent, trial: str, new: Extent, code: str, start: int) -> tuple[str, tuple[str, ...]]:
    new = new._replace(leads=tuple(lead for lead in new.leads if lead.span.start >= start))
    given = {role for role, _ in _leads(trial, new)}
    kept = [(role, piece) for role, piece in _leads(text, old) if role not in given]
    if new.start < start or not kept:
        return code, ()
    first, last = new.start - start, new.code.start - start
    front = "".join(piece for role, piece in kept if role != "decorator" or not given)
    back = "".join(piece for role, piece in kept if role == "decorator" and given)
    notes = []
    if any(role != "decorator" for role, _ in kept):
        notes.append("kept its doc comment")
    if any(role == "decorator" for role, _ in kept):
        names = [text[lead.span.start : lead.span.end] for lead in old.leads if lead.is_decorator]
        notes.append("kept its decorators: " + ", ".join(_brief(name) for name in names))
    return code[:first] + front + code[first:last] + back + code[last:], tuple(notes)


def _brief(decorator: str) -> str:
    head, bracket, _ = as_shown(decorator).partition("\n")[0].partition("(")
    return head + ("(…)]" if decorator.endswith(")]") else "(…)") if bracket else head.strip()
