from pydantic import Field

from jade_mcp.tools.op import Call, Draft, Op
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import counted
from jade_mcp.workspace.text import as_shown

_SAMPLE_WIDTH = 100


class RewriteOp(Op):
    """Replace every match of a pattern in a file or a folder."""

    pattern: str = Field(description="rewrite: code with holes $X and $$$REST, which newText reuses")
    new_text: str
    glob: str = ""
    regex: bool = Field(False, description="rewrite: pattern is RE2, and newText has $1")
    count: int | None = Field(None, ge=0)

    def change(self, draft: Draft, call: Call) -> None:
        from jade_mcp.editing.rewrite import Codemod, Rewriter

        worktree = call.worktree
        asked = Codemod(self.path, self.pattern, self.new_text, self.glob, self.regex, self.count or None)
        done = Rewriter(worktree.workspace, worktree.reading.contents, worktree.children).plan(
            draft, asked, call.cancelled
        )
        path, line, new = done.sample
        sample = clip(" ".join(as_shown(new).split()), _SAMPLE_WIDTH) or "(removed)"
        sites, files = counted(sum(done.sites.values()), "site"), counted(len(done.sites), "file")
        draft.notes.append(f"rewrote {sites} in {files}, as at {path}:{line}: {sample}")
        draft.notes += (f"not rewritten: {each}" for each in done.left)
