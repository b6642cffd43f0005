"""Moves a declaration by a language server's own refactoring, in a language that has no rules for it."""

from jade_mcp.editing.sketch import Drafted, Sketch
from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.editing.transfer import TransferRules
from jade_mcp.errors import Stale, Unavailable
from jade_mcp.index.symbols import locate
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.proposals import read_proposal
from jade_mcp.semantics.texts import Overlay, Spot
from jade_mcp.semantics.waiting import Declined
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import with_lf

_OTHERWISE = "Move the whole file (leave out symbolName), or use delete_symbol and insert in one apply."


class ServedTransfer(TransferRules):
    """Holds a server's edits, so that they are verified like those of any rules."""

    languages = ()


def served_transfer(
    pool: Pool, drafted: Drafted, overlay: Overlay, source: Source, symbol: str, to: str, deadline: Deadline
) -> ServedTransfer:
    declaration, family = locate(source, drafted.tree.outline(source.path), symbol), pool.family_for(source.path)
    refused = f"cannot move {declaration.qualified}"
    if not (server := next((each for each in (family.servers if family else ()) if each.adapter.moves), None)):
        why = (
            f"Jade has no rules for moving a declaration out of {source.path}, and no server of it has that refactoring"
        )
        raise Unavailable(f"{refused}: {why}", _OTHERWISE)
    if not declaration.depth or to not in drafted.tree.listing:
        raise Unavailable(f"{refused}: {server.name} moves only {server.adapter.moves}", _OTHERWISE)
    done = ServedTransfer(Sketch(drafted), source.path, to, [declaration.name])
    with pool.consult(source.path, deadline, overlay) as documents:
        documents.add([to])
        place = Spot(source.path, declaration.name_start)
        try:
            edit = documents.server.adapter.move_declaration(documents, place, to, deadline)
        except Declined as declined:
            raise Unavailable(f"{refused}: {declined.cause}; it moves {server.adapter.moves}", _OTHERWISE) from declined
        replacements = read_proposal(documents, edit).replacements
        texts = documents.texts.of(replacements)
    if to not in texts:
        raise Unavailable(f"{refused}: {server.name} gave no edit for {to}", _OTHERWISE)
    for path, text in texts.items():
        if text != drafted.tree.text(path):
            raise Stale(f"{path} changed while the language server worked on it", "Try again.")
        done.sketch.texts[path] = with_lf(spliced(text, [Splice(*each) for each in replacements[path]]))
    return done
