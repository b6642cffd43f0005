"""Quick fixes: Jade's own for imports, ahead of a language server's. Lists them, and applies one to a draft."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.import_rules import ImportChoice
from jade_mcp.editing.imports import CHOICES_SHOWN, Importer
from jade_mcp.editing.served import apply_fix, overlay_of
from jade_mcp.editing.served_imports import ADDS_AN_IMPORT
from jade_mcp.errors import Advice, JadeError, NotFound, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.diagnostics import Diagnostics, Findings, Fix, current_problems
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import report_on
from jade_mcp.workspace.positions import line_number

_FILES_LOOKED_AT = 20


class Fixes:
    """Plans the quick fixes that `diagnostics` offered."""

    def __init__(self, pool: Pool, diagnostics: Diagnostics, importer: Importer) -> None:
        self._pool, self._diagnostics, self._importer = pool, diagnostics, importer

    def rank(self, draft: Draft, findings: Findings, paths: Sequence[str]) -> list[str]:
        """Put Jade's imports in place of the server's. Gives the unused imports of the first `paths`."""
        unused: list[str] = []
        for path in list(dict.fromkeys([*(each.path for each in findings.problems), *paths]))[:_FILES_LOOKED_AT]:
            with suppress(JadeError):
                if not (rules := self._importer.rules(draft, path)) or rules.sketch.parsed(path).root.has_error:
                    continue
                problems = [each for each in findings.problems if each.path == path]
                for problem, _, choices in self._importer.choices_for(rules, problems):
                    own = [
                        Fix(_id(path, it), it.statement, problem, lsp.CodeAction("")) for it in choices[:CHOICES_SHOWN]
                    ]
                    findings.fixes = own + [
                        it
                        for it in findings.fixes
                        if not (own and it.problem is problem and ADDS_AN_IMPORT.match(it.title))
                    ]
                text = rules.sketch.text(path)
                unused += [
                    f"{path}:{line_number(text, at)} {name}" for name, at in rules.unused().items() if path in paths
                ]
        return unused

    def plan(self, draft: Draft, path: str, fix_id: str) -> list[str]:
        """The fix is asked for afresh, so it fits the text as it is now, or is refused."""
        path, deadline = draft.source(path).path, Deadline(limits.SERVER_WAIT_SECONDS)
        if done := self._import(draft, path, fix_id.strip()):
            return [done]
        with self._pool.consult(path, deadline, overlay_of(draft.edits())) as documents:
            report = report_on(documents, [path], deadline)
            problems = current_problems(report, [path])
            findings = Findings(problems, self._diagnostics.fixes(documents, problems, deadline))
            self.rank(draft, findings, [])
            offered = findings.fixes
            fix = next((fix for fix in offered if fix.id == fix_id.strip()), None)
            if not fix and not offered and path in report.unchecked:
                raise Unavailable(f"cannot apply {fix_id}: {report.unchecked[path]}")
            if not fix:
                raise NotFound(
                    f"{fix_id} is not on offer in {path}{'; these are:' if offered else ''}",
                    Advice("diagnostics lists the current problems and their fixes.", "diagnostics"),
                    detail="\n".join(f"{each.id} {path}:{each.problem.line}: {each.title}" for each in offered),
                )
            apply_fix(draft, documents, fix, deadline)
        return [f"fixed {path}:{fix.problem.line}: {fix.title}"]

    def _import(self, draft: Draft, path: str, fix_id: str) -> str:
        rules = self._importer.rules(draft, path)
        for name, uses in rules.unbound().items() if rules else ():
            if rules and (choice := next((it for it in rules.choices(name, uses) if _id(path, it) == fix_id), None)):
                line = line_number(rules.sketch.text(path), uses[0].span.start)
                choice.take()
                rules.sketch.write(draft, like=path)
                return f"fixed {path}:{line}: {choice.statement}"
        return ""


def _id(path: str, choice: ImportChoice) -> str:
    return "fix-" + hashlib.sha256(f"{path}\0{choice.statement}".encode(errors="replace")).hexdigest()[:6]
