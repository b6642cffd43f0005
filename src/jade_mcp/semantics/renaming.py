"""Gets a rename from a server, completes it, and checks it before anything is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.errors import Advice, OverLimit, Unsafe
from jade_mcp.index.roles import Role, role_of
from jade_mcp.semantics import lsp
from jade_mcp.semantics.mentions import Mention, mentions_in, word_pattern
from jade_mcp.semantics.proposals import Proposal, Replacement, propose_moves, read_proposal, renamed_sites, spliced
from jade_mcp.semantics.resolution import definitions
from jade_mcp.semantics.search import Search, Sorting
from jade_mcp.semantics.texts import Overlay, Spot, Text
from jade_mcp.semantics.waiting import Declined, NotReady

BY_HAND = Advice("grep lists the matches, and apply edits them together.", "grep")
_TIMES_ASKED_AGAIN = 40


@dataclass
class Renaming:
    """`sorting` has the matches that stay as they are."""

    sites: dict[str, list[Replacement]]
    moves: list[tuple[str, str]]
    sorting: Sorting = field(default_factory=Sorting)
    # Matches that would break if they were left, and that cannot be renamed with certainty.
    missed: list[Mention] = field(default_factory=list)
    # Matches that the server does not resolve, renamed because the text allows no other meaning.
    guessed: list[Mention] = field(default_factory=list)

    @property
    def places(self) -> set[Spot]:
        return {Spot(path, site.start) for path, sites in self.sites.items() for site in sites}

    def add(self, mentions: Sequence[Mention], old: str, new: str) -> None:
        for each in mentions:
            sites = self.sites.setdefault(each.path, [])
            sites.append(Replacement(each.offset, each.offset + len(old), new))
            sites.sort()

    def moved(self, place: Spot) -> Spot:
        """Where `place` is once the sites are renamed."""
        before = (site for site in self.sites.get(place.path, ()) if site.start < place.offset)
        return Spot(place.path, place.offset + sum(len(site.text) - (site.end - site.start) for site in before))


def propose(search: Search, new: str) -> Renaming:
    documents, server, old = search.documents, search.documents.server, search.name
    if search.skipped and not server.spec.indexes:
        raise OverLimit(
            f"{len(search.files) + len(search.skipped):,} files hold the name {old}; "
            f"a rename can be verified in {limits.SERVER_OPEN_FILES}",
            BY_HAND,
        )
    if server.blind_spot:
        raise Declined(server.blind_spot)
    search.prepare()
    proposal = _ask(search, search.place, new)
    if proposal.moves and not proposal.replacements:
        # A server may hold back the edits of a module's rename until it is told of the move.
        proposal = propose_moves(documents, proposal.moves, search.deadline)
    renaming = Renaming({}, proposal.moves)
    for path, replacements in proposal.replacements.items():
        if sites := _verified(search, path, replacements, new):
            renaming.sites[path] = sites
    if not renaming.sites:
        raise Declined(server.explained(f"{server.name} proposed no edits for {old}", documents.family.manifests))
    if search.place not in renaming.places:
        raise Declined(f"{server.name} would not rename the declaration of {old} itself")
    _complete(search, renaming, new)
    return renaming


def refuse_clash(search: Search, renaming: Renaming, new: str, holding_new: Sequence[str]) -> None:
    """Refuse a name that a file binds already, or that would start to override a member or to be overridden."""
    for path, sites in renaming.sites.items():
        if (text := search.documents.texts.get(path)) and new in text.text:
            _refuse_in_file(search, text, sites, new)
    paths = [path for path in holding_new if search.documents.serves(path)][: limits.SERVER_OPEN_FILES]
    for place in search.links.relatives_named(new, paths):
        raise _taken(search, new, place, "a related class declares it")


def refuse_capture(search: Search, renaming: Renaming, new: str, show: Callable[[Overlay], None]) -> None:
    """Where the new name is in use already, no use of it may change its meaning, nor may a renamed one.

    Leaves the server looking at the renamed text.
    """
    documents = search.documents
    texts = {path: text for path in renaming.sites if (text := documents.texts.get(path))}
    present = {renaming.moved(each.place): each for each in mentions_in(texts.values(), new) if each.region == "code"}
    crowded = {place.path for place in present}
    ours = {renaming.moved(place) for place in renaming.places}
    plain = [Spot(path, site.start) for path in crowded for site in renaming.sites[path] if site.text == new]
    asked = [*present, *map(renaming.moved, plain)]
    aliases = definitions(documents, [each.place for each in present.values()], search.deadline)
    for place, targets in zip(list(present), aliases, strict=True):
        # In `old as new` the new name stands for the symbol already.
        if targets and any(target.place in renaming.places for target in targets):
            del present[place]
    show({path: spliced(text.text, renaming.sites[path]) for path, text in texts.items()})
    for place, targets in zip(asked, definitions(documents, asked, search.deadline), strict=True):
        if targets is None:
            raise NotReady(f"{documents.server.name} did not answer in time")
        reached = {target.place for target in targets}
        if place in present and reached & ours:
            raise _taken(search, new, place, "that use would come to mean the renamed symbol")
        if place in ours and (hidden_by := reached & present.keys()):
            raise _taken(search, new, min(hidden_by), "it would hide the renamed symbol")


def _ask(search: Search, place: Spot, new: str) -> Proposal:
    documents, server = search.documents, search.documents.server
    question = lsp.RenameParams(*documents.addresses.at(place), new)
    try:
        return read_proposal(documents, server.ask(server.client.text_document_rename, question, search.deadline))
    except Declined as declined:
        mistaken = server.spec.false_refusal and server.spec.false_refusal in declined.cause
        if not mistaken or role_of(search.place.path) is Role.VENDORED:
            raise
    changes: dict[str, list[lsp.TextEdit]] = {}
    for use in search.locations():
        changes.setdefault(use.uri, []).append(lsp.TextEdit(use.range, new))
    proposal = read_proposal(documents, lsp.WorkspaceEdit(changes))
    # Uses through an alias keep their name.
    for path, text in documents.texts.of(proposal.replacements).items():
        proposal.replacements[path] = [e for e in proposal.replacements[path] if text[e.start : e.end] == search.name]
    return proposal


def _refuse_in_file(search: Search, text: Text, sites: Sequence[Replacement], new: str) -> None:
    """A file that has the symbol at its top level, by import or as its own, must have nothing there of the new name."""
    outline, old = text.outline, search.name
    imported = [(each.line, name, local) for each in outline.imports for name, local in each.names]
    declared = [each for each in outline.declarations if not each.container]
    starts = {site.start for site in sites if site.text == new}
    lines = {text.lines.number(start) for start in starts}
    binds = any(name == local == old and line <= max(lines, default=0) for line, name, local in imported)
    if not search.is_member and (binds or any(each.name_start in starts for each in declared)):
        rivals = [each.line for each in declared if each.name == new]
        rivals += [line for line, name, local in imported if local == new and name != old]
        if rivals:
            raise _taken(search, new, Spot(text.path, text.lines.start(rivals[0])), "that file would have it twice")


def _verified(search: Search, path: str, replacements: list[Replacement], new: str) -> list[Replacement]:
    text = search.documents.texts.get(path)
    assert text
    replacements = [each for each in replacements if not _is_alias(search, text.masked[each.start : each.end])]
    sites = renamed_sites(text.masked, spliced(text.masked, replacements), search.name, new)
    if isinstance(sites, int):
        raise Unsafe(
            f"{search.documents.server.name} proposed an edit near {path}:{text.lines.number(sites)} "
            f"that does not rename {search.name}",
            Advice("references lists the uses, and apply edits them together.", "references"),
            BY_HAND,
        )
    if search.documents.family.rebinds_names:
        # An alias made to keep `X as X` alive would leave the old name exported.
        return [Replacement(site.start, site.start + len(search.name), new) for site in sites]
    return sites


def _is_alias(search: Search, word: str) -> bool:
    """A server may rename a use under another name, though not the import that gives it that name."""
    if word == search.name or not word.isidentifier() or not search.documents.family.rebinds_names:
        return False
    imports = (each for path in search.index.files_with(word) for each in search.index.indexed(path).imports)
    return any(taken != local == word for each in imports for taken, local in each.names)


def _complete(search: Search, renaming: Renaming, new: str) -> None:
    old, links, follows = search.name, search.links, search.documents.family.rebinds_names
    _pass_re_exports(search, renaming, new)
    sorting = renaming.sorting = search.cross_check(renaming.places)
    if sorting.late:
        raise NotReady(f"{search.documents.server.name} did not answer for every match of {old} in time")
    written = {site.text for sites in renaming.sites.values() for site in sites}
    left = []
    if follows:
        renaming.add(sorting.same, old, new)
    elif any(f" as {old}" in text or f"{old}: " in text for text in written):
        # They may be uses of an alias that keeps the old name.
        sorting.unknown += sorting.same
    else:
        # A server renames within one build or project. Asked from a use in another, it renames there.
        for path in list(dict.fromkeys(each.path for each in sorting.same))[:_TIMES_ASKED_AGAIN]:
            renamed = renaming.places
            if use := next((it for it in sorting.same if it.path == path and it.place not in renamed), None):
                _rename_from(search, renaming, use.place, new)
        _pass_re_exports(search, renaming, new)
        left = sorting.same
    renamed = renaming.places
    left, unknown = ([each for each in group if each.place not in renamed] for group in (left, sorting.unknown))
    plain = [each for each in (*left, *unknown) if not word_pattern(new).search(search.text_of(each))]
    renaming.guessed = links.sure_by_name(plain, sorting)
    renaming.add(renaming.guessed, old, new)
    guessed, edited = set(renaming.guessed), set(renaming.sites)
    sorting.unknown = [each for each in (*left, *unknown) if each not in guessed]
    needed = {*left, *sorting.rivals}
    renaming.missed = [
        each
        for each in sorting.unknown
        if each in needed or (each.region == "code" and links.must_follow(each, edited))
    ]


def _pass_re_exports(search: Search, renaming: Renaming, new: str) -> None:
    """A server stops at a re-export, by writing `new as old`. Rename that too, with those that import from it."""
    kept, asked = f"{new} as {search.name}", set[Spot]()
    while (
        stops := {Spot(path, it.start) for path, sites in renaming.sites.items() for it in sites if it.text == kept}
        - asked
    ):
        for place in sorted(stops):
            asked.add(place)
            _rename_from(search, renaming, place, new)


def _rename_from(search: Search, renaming: Renaming, place: Spot, new: str) -> None:
    """Add the sites that the server gives when it is asked at `place`, which takes the bare new name."""
    try:
        proposal = _ask(search, place, new)
    except Declined:
        return
    found = {path: _verified(search, path, each, new) for path, each in proposal.replacements.items()}
    if proposal.moves or not any(site.start == place.offset for site in found.get(place.path, ())):
        return
    for path, sites in found.items():
        merged = {site.start: site for site in (*sites, *renaming.sites.get(path, ()))}
        if path == place.path and " as " in merged[place.offset].text:
            merged[place.offset] = merged[place.offset]._replace(text=new)
        if merged:
            renaming.sites[path] = sorted(merged.values())


def _taken(search: Search, new: str, place: Spot, why: str) -> Unsafe:
    text = search.documents.texts.get(place.path)
    line = text.lines.number(place.offset) if text else 1
    return Unsafe(f"{new} is taken at {place.path}:{line}: {why}", "Choose another name.")
