"""Takes a language server's fixes for imports, where Jade's own rules know no source."""

import re
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.import_rules import ImportRules
from jade_mcp.editing.served import apply_fix, overlay_of
from jade_mcp.errors import Unavailable
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.diagnostics import Diagnostics, Fix, current_problems
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import Problem, report_on
from jade_mcp.semantics.resolution import definitions
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady
from jade_mcp.workspace.positions import Span

ADDS_AN_IMPORT = re.compile(r"(?i)^(?:(?:add|update|insert) )?import\b")
_DROPS_AN_IMPORT = re.compile(r"(?i)^remove (?:the )?(?:unused import|whole `use`)")
# The same import over again, under no name.
_NAMELESS = re.compile(r" as _`?$")
_UNDEFINED = re.compile(r"(?i)cannot (?:be resolved|find)|undeclared|unresolved|no such value")
_MOST_FIXES = 30
_FILES_ASKED_FOR_A_HABIT = 60


@dataclass
class ServedImports:
    """One fix at a time, since each was made for the text as it stood."""

    _pool: Pool
    _diagnostics: Diagnostics
    _index: Index

    def mend(
        self,
        draft: Draft,
        path: str,
        names: Sequence[str] | None,
        cancelled: threading.Event | None,
        rules: ImportRules | None = None,
    ) -> tuple[list[str], list[str], dict[str, list[str]]]:
        """What was added and dropped, and the choices that are left. With `names`, only those are imported.

        With `rules`, nothing is dropped, since they have seen to that.
        """
        added: dict[str, str] = {}
        dropped: list[str] = []
        left: dict[str, list[Fix]] = {}
        for _ in range(_MOST_FIXES):
            deadline = Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
            with self._pool.consult(path, deadline, overlay_of(draft.edits())) as documents:
                text = documents.texts.of([path]).get(path, "")
                if suspects := rules.suspects(text) if rules else []:
                    # Until the offers in hand are used up, only their names are asked about again.
                    waiting = {name for name, each in left.items() if len(each) == 1 and name not in added}
                    suspects = [each for each in suspects if len(waiting) < 2 or text[slice(*each)] in waiting]
                    fixes = self._fixes_at(documents, path, suspects, deadline)
                else:
                    fixes = self._fixes(documents, path, deadline)
                left = {
                    name: each for name, each in self._by_name(documents, fixes, names).items() if name not in added
                }
                if name := next((name for name, each in left.items() if len(each) == 1), None):
                    apply_fix(draft, documents, left[name][0], deadline)
                    added[name] = _brief(left[name][0])
                elif (
                    names is None
                    and not rules
                    and (fix := next((each for each in fixes if _DROPS_AN_IMPORT.match(each.title)), None))
                ):
                    dropped.append(_name(documents, fix.problem))
                    apply_fix(draft, documents, fix, deadline)
                else:
                    break
        undecided = {name: list(map(_brief, left.get(name, ()))) for name in names or left if name not in added}
        return list(added.values()), dropped, undecided

    def titles(self, draft: Draft, path: str, names: Sequence[str] | None, deadline: Deadline) -> dict[str, list[str]]:
        with self._pool.consult(path, deadline, overlay_of(draft.edits())) as documents:
            found = self._by_name(documents, self._fixes(documents, path, deadline), names)
        return {name: list(map(_brief, fixes)) for name, fixes in found.items()}

    def may_help(self, problems: Sequence[Problem]) -> bool:
        return any(_UNDEFINED.search(each.message) for each in problems)

    def _fixes(self, documents: Documents, path: str, deadline: Deadline) -> list[Fix]:
        report = report_on(documents, [path], deadline)
        if path in report.unchecked and not report.problems.get(path):
            raise Unavailable(f"cannot tell what {path} lacks: {report.unchecked[path]}")
        return self._diagnostics.fixes(documents, current_problems(report, [path]), deadline, most=_MOST_FIXES)

    def _fixes_at(self, documents: Documents, path: str, spans: Sequence[Span], deadline: Deadline) -> list[Fix]:
        # A definition costs far less than a list of fixes.
        found = definitions(documents, [Spot(path, each.start) for each in spans], deadline)
        fixes = []
        for span in (each for each, targets in zip(spans, found, strict=True) if not targets):
            where = lsp.Range(*(documents.addresses.at(Spot(path, offset))[1] for offset in span))
            problem = Problem(path, where.start.line + 1, "", raw=lsp.Diagnostic(where, ""))
            fixes += self._diagnostics.fixes(documents, [problem], deadline, most=_MOST_FIXES)
        if not deadline.remaining:
            raise NotReady(f"{documents.server.name} did not say in time what {path} lacks", "Try again.")
        return fixes

    def _by_name(self, documents: Documents, fixes: Sequence[Fix], names: Sequence[str] | None) -> dict[str, list[Fix]]:
        """Where other files have settled on one of the sources, only that one."""
        found: dict[str, dict[str, Fix]] = {}
        for fix in (each for each in fixes if ADDS_AN_IMPORT.match(each.title) and not _NAMELESS.search(each.title)):
            name = _name(documents, fix.problem)
            if names is None or name in names:
                found.setdefault(name, {}).setdefault(fix.title, fix)
        return {name: self._usual(name, list(each.values())) for name, each in found.items()}

    def _usual(self, name: str, fixes: list[Fix]) -> list[Fix]:
        counts: Counter[int] = Counter()
        for path in self._index.files_with(name)[:_FILES_ASKED_FOR_A_HABIT] if fixes[1:] else ():
            for each in self._index.indexed(path).imports:
                words = set(
                    re.findall(
                        r"\w+", " ".join([each.module, *(taken for taken, local in each.names if local == name)])
                    )
                )
                counts.update(
                    at for at, fix in enumerate(fixes) if name in words and words <= set(re.findall(r"\w+", fix.title))
                )
        return [fixes[at] for at, _ in counts.most_common()] or fixes


def _name(documents: Documents, problem: Problem) -> str:
    text = documents.texts.get(problem.path)
    return text.text[slice(*documents.addresses.span(problem.path, problem.raw.range))] if text and problem.raw else ""


def _brief(fix: Fix) -> str:
    return "import " + ADDS_AN_IMPORT.sub("", fix.title).lstrip(": ")
