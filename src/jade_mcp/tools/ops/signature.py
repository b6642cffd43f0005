from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from jade_mcp.errors import first_few
from jade_mcp.tools.op import Call, Draft, SymbolOp
from jade_mcp.tools.reply import counted

if TYPE_CHECKING:
    from jade_mcp.editing.signature.planning import SignatureChanged

# The line of what was not checked has room for this many places.
_NAMED_ELSEWHERE = 3
_LISTED = 30


class SignatureOp(SymbolOp):
    """Give a function a new list of parameters, and update its calls and overrides."""

    new_text: str
    values: tuple[str, ...] = Field((), description="signature: name=expression, the argument for each new parameter")
    force: bool = False

    def change(self, draft: Draft, call: Call) -> None:
        changer = call.worktree.editing.signatures
        draft.notes += _notes(changer.plan(draft, *self.target, self.new_text, self.values, self.force, call.cancelled))


def _notes(done: "SignatureChanged") -> Iterator[str]:
    others = f", {counted(done.other_declarations, 'other declaration')}" if done.other_declarations else ""
    yield f"signature of {done.name}: updated {counted(len(done.calls), 'call')}{others}"
    if done.forwarding:
        yield f"passed on, not set, at {first_few([f'{it.path}:{it.line}' for it in sorted(done.forwarding)], 3)}"
    left = list({(each.path, each.line): each for each in sorted(done.left, key=lambda it: (it.region, it))}.values())
    if left[_NAMED_ELSEWHERE:]:
        yield f"left in code (first {_LISTED} of {len(left):,}):" if left[_LISTED:] else "left in code:"
        yield from (each.shown(done.name) for each in left[:_LISTED])
