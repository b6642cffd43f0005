"""The arguments that edit tools share, and the transaction that they all run."""

import itertools
from collections.abc import Callable
from dataclasses import replace

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Outcome, Staging
from jade_mcp.errors import JadeError, first_few
from jade_mcp.index.patterns import whole_word
from jade_mcp.index.tally import Tally
from jade_mcp.tools.base import Arguments, Call

_NAMES_LOOKED_FOR = 10
_MOST_COUNTED = 1000


class EditArguments(Arguments):
    expected_revision: str | None = None

    def run(
        self,
        plan: Callable[[Draft, Call], None],
        call: Call,
        dry_run: bool = False,
        format: bool = True,
        staging: Staging | None = None,
    ) -> Outcome:
        outcome = call.worktree.editing.editor.run(
            lambda draft: plan(draft, call),
            label=call.tool,
            expected_revision=self.expected_revision,
            dry_run=dry_run,
            format=format,
            cancelled=call.cancelled,
            staging=staging,
        )
        if found := outcome.assessment:
            found.notes += call.worktree.editing.importer.remarks(outcome.edits, found.added, outcome.written)
        deleted = list(dict.fromkeys(outcome.deleted_names))[:_NAMES_LOOKED_FOR] if outcome.written else []
        return replace(outcome, notes=[*outcome.notes, *(_remaining_mentions(name, call) for name in deleted)])


def _remaining_mentions(name: str, call: Call) -> str:
    try:
        matches = list(itertools.islice(call.worktree.reading.contents.search(whole_word(name)), _MOST_COUNTED))
    except JadeError as error:
        return f"not searched for remaining uses of {name}: {error.cause}"
    if not matches:
        unseen = "".join(f"; not searched: {gap}" for gap in Tally(unseen=call.worktree.workspace.unseen()).gaps())
        return f"no file {'that can be read ' if unseen else ''}mentions {name} any more{unseen}"
    places = first_few([f"{match.path}:{match.line}" for match in matches], 8)
    return f"the name {name} is still at {places}{', at least' if len(matches) == _MOST_COUNTED else ''}"
