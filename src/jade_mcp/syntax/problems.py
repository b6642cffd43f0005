"""Syntax errors, and which of them an edit added."""

import re
from collections import Counter

from jade_mcp.syntax.language import language_named, language_of
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.outline import revision
from jade_mcp.syntax.parsing import errors, grammar_installed, parse
from jade_mcp.workspace.diffs import hunks
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.text import printable

_QUOTED_CHARACTERS = 30


def checker_name(path: str, head: str = "") -> str:
    """What checks this file's syntax, or nothing."""
    language = language_of(path, head)
    if language and language.checker:
        return language.checker.title
    grammar = language_named(language.code_name).grammar if language else None
    return "tree-sitter syntax" if grammar and grammar.judges_syntax and grammar_installed(grammar) else ""


def syntax_problems(path: str, text: str) -> list[SyntaxProblem] | None:
    """None where nothing can check the text."""
    language = language_of(path, text)
    if language and language.checker:
        return language.checker.problems(path, text)
    return grammar_problems(path, text) if checker_name(path, text) else None


def is_harmless(path: str, before: str, after: str) -> bool:
    """Whether the declarations around a change suffice to show that it adds no syntax error."""
    language = language_of(path, after)
    if not language or (language.checker and re.search(language.checker.far_reaching, after)):
        return False
    found = revision(path, before, after)
    return found is not None and syntax_problems(path, found.new.text) == []


def added_problems(path: str, before: str, after: str) -> list[SyntaxProblem] | None:
    """The problems of `after` that `before` did not have; None where nothing can check it.

    Grammars flag some valid code, so only the difference means anything.
    """
    now = syntax_problems(path, after)
    if not now:
        return now
    earlier = syntax_problems(path, before) if before.strip() else []
    if not earlier:
        return now
    language = language_of(path, after)
    if not (language and language.checker):
        return difference(before, earlier, after, now)
    # Real checkers stop at the first error. One in the changed lines is the edit's; past an old one, ask the grammar.
    first, last = _changed_lines(before, after)
    if added := [each for each in difference(before, earlier, after, now) if first <= each.line <= last + 1]:
        return added
    behind = difference(before, grammar_problems(path, before) or [], after, grammar_problems(path, after) or [])
    if not behind and earlier[0].line > _changed_lines(after, before)[1] + 1:
        return difference(before, earlier, after, now)
    return behind


def grammar_problems(path: str, text: str) -> list[SyntaxProblem] | None:
    parsed = parse(path, text)
    if isinstance(parsed, str):
        return None
    problems, lines = [], Lines(text)
    for node in errors(parsed.root):
        start, end = parsed.span(node)
        excerpt = printable(text[start : min(end, start + _QUOTED_CHARACTERS)]).strip().split("\n")[0].strip()
        if node.is_missing:
            message = f"missing {node.type}" if node.is_named else f"missing `{node.type}`"
        else:
            message = f"cannot parse `{excerpt}`" if excerpt else "something is missing here"
        problems.append(SyntaxProblem(min(lines.number(start), max(lines.count, 1)), message, sure=False))
    return sorted(set(problems))


def difference(before: str, earlier: list[SyntaxProblem], after: str, now: list[SyntaxProblem]) -> list[SyntaxProblem]:
    """A problem is old if it was on a line with the same text, or else said the same thing."""
    old_lines, new_lines = Lines(before), Lines(after)
    unmatched = Counter((old_lines.line(each.line).strip(), _gist(each)) for each in earlier)
    moved = []
    for each in now:
        key = (new_lines.line(each.line).strip(), _gist(each))
        if unmatched[key]:
            unmatched[key] -= 1
        else:
            moved.append(each)
    gists = Counter(gist for _, gist in unmatched.elements())
    added = []
    for each in moved:
        if gists[_gist(each)]:
            gists[_gist(each)] -= 1
        else:
            added.append(each)
    return added


def _gist(problem: SyntaxProblem) -> str:
    """The message without what moves or changes with the text around it."""
    return problem.message.partition(" on line ")[0].partition(" at line ")[0].partition("parse `")[0]


def _changed_lines(before: str, after: str) -> tuple[int, int]:
    """The first and last line of `after` that differ."""
    changed = hunks(before.split("\n"), after.split("\n"))
    return (changed[0].new_start + 1, changed[-1].new_end) if changed else (1, 0)
