"""`diagnostics`: current problems, with the quick fixes on offer."""

from typing import TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import first_few
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.diagnostics import Findings
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import Problem
from jade_mcp.syntax.problems import checker_name
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import existing
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted
from jade_mcp.workspace.workspace import Workspace


class DiagnosticsArguments(Arguments):
    path: str | None = Field(None, description="File or folder; default: the changed files")


class DiagnosticsResult(TypedDict):
    checked: int
    notChecked: list[str]


class ProblemEntry(TypedDict):
    """A problem. Each of its `fixes` has an `id` and a `title`."""

    path: str
    line: int
    severity: str
    message: str
    fixes: list[dict[str, str]]


@tool(DiagnosticsArguments, read_only=True, budget=2000)
def diagnostics(args: DiagnosticsArguments, call: Call) -> Reply[DiagnosticsResult, ProblemEntry]:
    """List current errors and warnings, with quick fixes that apply's fix op takes by id."""
    paths = _paths(call.worktree.workspace, call.worktree.editing.pool, args.path)
    if not paths:
        nothing = f"no code files in {args.path}" if args.path else "no changed code files; send path to check others"
        return Reply(f"not checked: {nothing}")
    asked = paths[: limits.SERVER_OPEN_FILES]
    deadline = Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    findings = call.worktree.editing.diagnostics.of(asked, deadline, fixes=True)
    whys = findings.unchecked + ([f"the files past the first {len(asked)}"] if len(paths) > len(asked) else [])
    if not findings.sources:
        return Reply(f"not checked: {first_few(whys, 3)}", data={"checked": 0, "notChecked": whys})
    errors = sum(problem.severity == "error" for problem in findings.problems)
    counts = [counted(n, noun) for n, noun in ((errors, "error"), (len(findings.problems) - errors, "warning")) if n]
    only_parsed = findings.sources == ["syntax"]
    part = f"{findings.checked:,} of " if findings.checked < len(paths) and not only_parsed else ""
    answer = ", ".join(counts) or ("no syntax errors" if only_parsed else "no problems")
    notes = [f"not checked: {first_few(whys, 3)}"] if whys else []
    if findings.fixes and call.lists("apply"):
        notes.append("To take a fix: apply with op fix, path and id.")
    return Reply(
        f"{answer} in {paths[0] if len(paths) == 1 else part + counted(len(paths), 'file')}",
        [_item(problem, findings) for problem in sorted(findings.problems, key=lambda each: each.severity != "error")],
        Provenance("structural" if only_parsed else "exact", ", ".join(findings.sources), completeness(not whys)),
        notes,
        {"checked": findings.checked, "notChecked": whys},
        unit="problems",
    )


def _paths(workspace: Workspace, pool: Pool, given: str | None) -> list[str]:
    if given:
        folder = existing(workspace, given)
        if not (workspace.root / folder).is_dir():
            return [workspace.read(folder).path]
        paths = [path for path in workspace.files.paths() if is_under(path, folder)]
    else:
        workspace.files.refresh()
        changed = workspace.journal.changed_since(1) if workspace.git.problem else workspace.git.changed_paths()
        paths = [path for path in changed if path in workspace.files]
    return [path for path in paths if pool.family_for(path) or checker_name(path)]


def _item(problem: Problem, findings: Findings) -> Item[ProblemEntry]:
    fixes = [{"id": fix.id, "title": fix.title} for fix in findings.fixes if fix.problem is problem]
    data = ProblemEntry(
        path=problem.path, line=problem.line, severity=problem.severity, message=problem.summary, fixes=fixes
    )
    return Item(problem.shown + "".join(f"\n  {fix['id']}: {fix['title']}" for fix in fixes), data=data)
