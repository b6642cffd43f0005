"""`diagnostics`: current problems, with the quick fixes on offer."""

from contextlib import suppress
from typing import TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.errors import JadeError, first_few
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.diagnostics import Findings
from jade_mcp.semantics.reports import Problem
from jade_mcp.syntax.problems import checker_name
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import existing
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace


class DiagnosticsArguments(Arguments):
    path: str | None = Field(None, description="File or folder; default: the changed files and their callers")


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
    workspace, editing = call.worktree.workspace, call.worktree.editing
    candidates = _under(workspace, args.path) if args.path else _changed(workspace)
    is_one_file = args.path and (workspace.root / workspace.resolve(args.path)).is_file()
    code = [path for path in candidates if is_one_file or editing.pool.family_for(path) or checker_name(path)]
    paths = [path for path in code if args.path or path in workspace.files]
    if not code:
        nothing = f"no code files in {args.path}" if args.path else "no changed code files; send path to check others"
        return Reply(f"not checked: {nothing}")
    deadline = Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    findings = editing.diagnostics.of(paths, deadline, fixes=True)
    if not args.path:
        compared = code[: limits.CALLER_FILES_DIAGNOSED]
        findings.tally.doubt(f"the callers of the changed files past the first {len(compared)}", code[len(compared) :])
        changes = [(path, _before_changes(workspace, path), workspace.peek(path)) for path in compared]
        editing.diagnostics.add_callers(findings, [each for each in changes if any(each[1:])], deadline)
    unused = editing.fixes.rank(Draft(workspace), findings, paths)
    whys, sources = findings.unchecked, list(dict.fromkeys(findings.sources))
    if not sources:
        nothing = first_few(whys, 3) or "the changed code files are deleted, and no other file mentions them"
        return Reply(f"not checked: {nothing}", data={"checked": 0, "notChecked": whys})
    errors = sum(problem.severity == "error" for problem in findings.problems)
    counts = [counted(n, noun) for n, noun in ((errors, "error"), (len(findings.problems) - errors, "warning")) if n]
    only_parsed, checked, total = (
        sources == ["syntax"],
        findings.tally.counts["checked"],
        len(paths) + len(findings.callers),
    )
    part = f"{checked:,} of " if checked < total and not only_parsed else ""
    answer = ", ".join(counts) or ("no syntax errors" if only_parsed else "no problems")
    where = paths[0] if len(paths) == total == 1 else part + counted(total, "file")
    if findings.callers:
        where += f" ({len(paths):,} changed, {len(findings.callers):,} that may use what changed)"
    notes = [f"not checked: {first_few(whys, 4)}"] if whys else []
    if unused:
        notes.append(
            f"unused imports: {first_few(unused, 8)}" + (" (op imports drops them)" if call.lists("apply") else "")
        )
    if findings.fixes and call.lists("apply"):
        notes.append("To take a fix: apply with op fix, path and id.")
    return Reply(
        f"{answer} in {where}",
        [_item(problem, findings) for problem in sorted(findings.problems, key=lambda each: each.severity != "error")],
        Provenance("structural" if only_parsed else "exact", ", ".join(sources), completeness(findings.tally.complete)),
        notes,
        {"checked": checked, "notChecked": whys},
        unit="problems",
    )


def _under(workspace: Workspace, given: str) -> list[str]:
    folder = existing(workspace, given)
    if not (workspace.root / folder).is_dir():
        return [workspace.read(folder).path]
    return sorted(path for path in {*workspace.files.paths(), *workspace.unseen()} if is_under(path, folder))


def _changed(workspace: Workspace) -> list[str]:
    """The deleted files too, whose users may have broken."""
    workspace.files.refresh()
    changed = workspace.journal.changed_since(1) if workspace.git.problem else workspace.git.changed_paths()
    return [path for path in changed if path in workspace.files or not (workspace.root / path).exists()]


def _before_changes(workspace: Workspace, path: str) -> Source | None:
    """The file as HEAD has it or, without git, as Jade first knew it."""
    with suppress(JadeError):
        if workspace.git.problem:
            first = next(entry for entry in workspace.journal.entries(1) if entry.path == path)
            data = state.data if (state := workspace.journal.load(first.before)) else None
        else:
            data = workspace.git.show("HEAD", path)
        return None if data is None else Source.from_bytes(path, data)
    return None


def _item(problem: Problem, findings: Findings) -> Item[ProblemEntry]:
    fixes = [{"id": fix.id, "title": fix.title} for fix in findings.fixes if fix.problem is problem]
    data = ProblemEntry(
        path=problem.path, line=problem.line, severity=problem.severity, message=problem.summary, fixes=fixes
    )
    return Item(problem.shown + "".join(f"\n  {fix['id']}: {fix['title']}" for fix in fixes), data=data)
