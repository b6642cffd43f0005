from jade_mcp.tools.op import Call, Draft, Op


class CreateOp(Op):
    """Create a file that does not exist yet."""

    new_text: str

    def change(self, draft: Draft, call: Call) -> None:
        draft.create(self.path, self.new_text)
