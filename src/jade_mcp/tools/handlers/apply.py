"""`apply`: several edits as one revision, with one validation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from jade_mcp import limits
from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.edit_arguments import EditArguments, symbol_target
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.leftovers import Leftovers
from jade_mcp.tools.reply import Item, Reply

Op = Literal[
    "replace_text",
    "replace_range",
    "replace_symbol",
    "delete_symbol",
    "insert",
    "create",
    "delete",
    "move",
    "rename",
    "fix",
]
_SYMBOL = ("symbol_id", "symbol_name")
# For each op, the fields that it needs and those that it also takes.
_FIELDS: Mapping[Op, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "replace_text": (("old_text", "new_text"), ("count",)),
    "replace_range": (("start_line", "end_line", "new_text"), ()),
    "replace_symbol": (("new_text",), _SYMBOL),
    "delete_symbol": ((), _SYMBOL),
    "insert": (("new_text",), ("anchor", "position")),
    "create": (("new_text",), ()),
    "delete": ((), ()),
    "move": (("to",), ()),
    "rename": (("new_name",), _SYMBOL),
    "fix": (("id",), ()),
}


class Edit(Arguments):
    op: Op
    path: str
    old_text: str | None = None
    new_text: str | None = Field(None, description="The new text, code or content")
    count: int | None = Field(None, ge=0)
    start_line: int | None = Field(None, ge=0)
    end_line: int | None = Field(None, ge=0)
    symbol_id: str | None = None
    symbol_name: str | None = None
    anchor: str | None = None
    position: operations.Position | None = None
    to: str | None = Field(None, description="move: the new path")
    new_name: str | None = None
    id: str | None = Field(None, description="fix: from diagnostics")
    expected_digest: str | None = None
    synonyms: ClassVar[Mapping[str, str]] = {"text": "newText", "newCode": "newText", "content": "newText"}

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        needed, optional = _FIELDS[self.op]
        for name in needed:
            if getattr(self, name) is None:
                raise ValueError(f"{self.op} needs {to_camel(name)}")
        # Some models fill every field of a schema, the unused ones with "" or 0.
        for name in sorted(self.model_fields_set - {"op", "path", "expected_digest", *needed, *optional}):
            if getattr(self, name):
                takes = ", ".join(map(to_camel, ("path", *needed, *optional)))
                raise ValueError(f"{self.op} takes no {to_camel(name)} (it takes {takes})")
        return self


class ApplyArguments(EditArguments):
    edits: list[Edit] = Field(min_length=1, max_length=limits.EDITS_PER_APPLY)
    format: bool = True
    check: Literal["build", "typecheck", "tests", "impact", "failed"] | None = Field(
        None, description="Run afterwards. impact: only the tests that reach the change; failed: those that last failed"
    )
    on_fail: Literal["keep", "revert"] = "keep"
    timeout_seconds: float = Field(limits.DEFAULT_WAIT_SECONDS, ge=0)
    dry_run: bool = Field(False, description="Show the diff and errors; write nothing")


@tool(ApplyArguments, budget=3000)
def apply(args: ApplyArguments, call: Call) -> Reply:
    """Make several edits, in order, all or none, then optionally check them. The symbol ops and rename take symbolName;
    replace_range takes startLine and endLine; rename and move update their users.
    """
    if args.on_fail == "revert" and not args.check:
        raise BadArgument("onFail revert needs a check to fail", "Add check, such as impact; nothing was written.")

    def plan(draft: Draft) -> None:
        for number, edit in enumerate(args.edits, 1):
            try:
                _plan(draft, edit, call)
            except JadeError as error:
                error.cause = f"edit {number} of {len(args.edits)} ({edit.op}) failed, so none was made: {error.cause}"
                raise

    outcome = call.worktree.editing.editor.run(
        plan,
        label="apply",
        expected_revision=args.expected_revision,
        dry_run=args.dry_run,
        format=args.format,
        cancelled=call.cancelled,
    )
    if outcome.deleted_names:
        outcome = Leftovers(call.worktree.reading.contents).noted(outcome)
    if args.check and args.dry_run:
        outcome = replace(outcome, notes=[*outcome.notes, f"check {args.check} was not run: this is a dry run"])
    return _validated(args, outcome, call) if args.check and not args.dry_run else edit_reply(outcome)


def _plan(draft: Draft, edit: Edit, call: Call) -> None:
    path, text, seen = edit.path, edit.new_text or "", call.worktree.seen
    if edit.op in ("replace_symbol", "delete_symbol", "rename"):
        path, name = symbol_target(edit.symbol_id, edit.path, edit.symbol_name)
        if edit.path and draft.resolve(path) != draft.resolve(edit.path):
            raise BadArgument(f"path is {edit.path}, but symbolId is in {path}")
    operations.expect_digest(draft, path, edit.expected_digest)
    match edit.op:
        case "replace_text":
            operations.replace_text(draft, path, edit.old_text or "", text, edit.count or None)
        case "replace_range":
            operations.replace_range(draft, seen, path, edit.start_line or 0, edit.end_line or 0, text)
        case "replace_symbol" | "delete_symbol":
            operations.change_symbol(draft, seen, path, name, text if edit.op == "replace_symbol" else None)
        case "insert":
            operations.insert(draft, path, text, edit.anchor, edit.position)
        case "create":
            draft.create(path, text)
        case "delete":
            operations.delete_file(draft, seen, path)
        case "move":
            draft.notes += call.worktree.editing.mover.plan(draft, path, edit.to or "")
        case "rename":
            draft.notes += call.worktree.editing.renamer.plan(draft, path, name, edit.new_name or "")
        case "fix":
            draft.notes += call.worktree.editing.fixes.plan(draft, path, edit.id or "")


def _validated(args: ApplyArguments, outcome: Outcome, call: Call) -> Reply:
    from jade_mcp.tools.validation import Validation

    assert args.check
    wait = min(args.timeout_seconds, limits.MAX_WAIT_SECONDS)
    try:
        validated = Validation(call.worktree.checking).run(args.check, outcome.edits, wait, call)
        status, verdict = str(validated.status), validated.reply
    except JadeError as error:
        # The edits are written by now, so this must not read as a refusal of the call.
        status, verdict = "unavailable", Reply(f"unavailable · {error.cause}")
    # Excerpts are drawn before a revert takes away the lines that they quote.
    findings = [Item(verdict.headline), *verdict.items, *(Item(note) for note in verdict.notes)]
    # "failed: pass" would read as a contradiction.
    label = "rerun" if args.check == "failed" else args.check
    state, data = f"on disk · {label}: {status}", dict[str, object](check=status)
    if args.on_fail == "revert" and outcome.written and status == "FAIL":
        try:
            undone = call.worktree.editing.undo.take_back(outcome)
            state = f"{label}: FAIL · reverted as r{undone.revision}, so the edits are not on disk"
            data |= {"revision": f"r{undone.revision}", "written": False, "reverted": True}
        except JadeError as error:
            state += f" · not reverted: {error.cause}"
    elif args.on_fail == "revert" and status != "pass":
        state += " · not reverted: onFail acts only on a failure within this call"
    reply = edit_reply(outcome, view="reverted" not in data, state=state)
    return replace(reply, items=[*reply.items, *findings], data={**(reply.data or {}), **data})
