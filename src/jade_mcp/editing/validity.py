"""Whether a symbol edit leaves valid code: by the grammar, and where that objects, by a compiler or a server."""

import re

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.compilers import SyntaxChanges
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import report_on
from jade_mcp.syntax.language import language_named, language_of
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.problems import difference, is_harmless


def syntax_changes(pool: Pool, path: str, before: str, after: str) -> SyntaxChanges:
    if is_harmless(path, before, after):
        return SyntaxChanges([], 0, [])
    found = pool.compilers.changes(path, before, after) or SyntaxChanges([], 0, [])
    if not found.doubts or (now := _served_problems(pool, path, after)) is None:
        return found
    added = difference(before, _served_problems(pool, path, before) or [], after, now) if now else []
    return SyntaxChanges(added, len(now) - len(added), [])


def _served_problems(pool: Pool, path: str, text: str) -> list[SyntaxProblem] | None:
    """None if no server can say."""
    language = language_of(path, text)
    if not (language and (about_syntax := language_named(language.code_name).syntax_errors)):
        return None
    deadline = Deadline(limits.SERVER_WAIT_SECONDS)
    try:
        with pool.consult(path, deadline, {path: text}) as documents:
            report = report_on(documents, [path], deadline, saved=False)
    except Unavailable:
        return None
    found = [
        SyntaxProblem(each.line, each.summary)
        for each in report.problems.get(path, ())
        if each.raw and each.severity == "error" and re.match(about_syntax, f"{each.raw.code}: {each.message}")
    ]
    return found if found or path not in report.unchecked else None
