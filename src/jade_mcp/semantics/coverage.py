"""Accounts for what one server does not see: files of other kinds, unreadable ones, and names it cannot resolve."""

import os
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.index.index import Index
from jade_mcp.index.roles import Role, is_prose, role_of
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import Altered, Reach, altered_names, module_name
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.links import NameLinks, fits
from jade_mcp.semantics.mentions import Mention, mention_at, mentions_in, word_pattern
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.resolution import definitions, is_adrift, is_copy
from jade_mcp.semantics.search import Search, Sorting
from jade_mcp.semantics.texts import Spot, Text
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.regions import regions_at
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

MAY_USE = "may use what changed"
# A plain word in another language is a coincidence, unless it is qualified or called.
_AS_A_REFERENCE = r"[\w)\]](?:\.|::?|#|->)NAME|NAME\("
_COINED = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")
_MATCHES_RESOLVED = 300
_NEAREST_CHANGES = 5

# A file's path, and the file before and after a change. None is a file that does not exist.
Sides = tuple[str, Source | None, Source | None]


@dataclass
class Coverage:
    """Fills a tally, so that no answer vouches for more than was seen."""

    workspace: Workspace
    index: Index
    pool: Pool

    def is_kin(self, home: str) -> Callable[[str], bool]:
        """A test for the files that are in the language of `home`, or share its servers."""
        if family := self.pool.family_for(home):
            return lambda path: self.pool.family_for(path) is family
        return lambda path: language_of(path) is language_of(home)

    def unseen(self, home: str) -> dict[str, str]:
        """The files that could use what `home` declares and that cannot be read, each with the reason."""
        is_kin, endings = self.is_kin(home), ("/", *self._links(home).used_from)
        return {path: why for path, why in self.workspace.unseen().items() if path.endswith(endings) or is_kin(path)}

    def of_search(self, search: Search, sorting: Sorting, used: Iterable[Spot]) -> tuple[Tally, list[Mention]]:
        """What became of every match of a search, and those in files of other kinds that may be uses."""
        server, home = search.documents.server, search.place.path
        foreign = [path for path in search.holding if not search.documents.serves(path)]
        tally = Tally(search.holding, self.unseen(home))
        tally.settle("use", (place.path for place in used))
        tally.settle("other", (each.path for each in sorting.other))
        tally.settle("prose", (each.path for each in sorting.prose))
        tally.doubt_at(f"may still use {search.name}", ((each.path, each.line) for each in sorting.unknown))
        for why, path, line in search.links.unnamed_uses():
            tally.doubt_at(why, [(path, line)])
        # The index's idea of a word is wider, and a draft may have lost the name.
        matched = {each.path for each in search.mentions}
        tally.settle("checked", (path for path in search.files if path not in matched))
        tally.doubt(f"past the nearest {len(search.files)} files that hold the name", search.skipped)
        if sorting.late:
            tally.doubt(f"{server.name} did not answer for every match in time")
        if server.blind_spot:
            tally.doubt(server.blind_spot)
        return tally, self.sort_foreign(tally, home, search.name, foreign)

    def sort_foreign(self, tally: Tally, home: str, name: str, paths: Sequence[str]) -> list[Mention]:
        """Account for files in other languages that hold the name, and give the matches that may be uses."""
        used_from, found = self._links(home).used_from, []
        tally.settle("document", (path for path in paths if _is_only_words(path, used_from)))
        paths = [path for path in paths if not _is_only_words(path, used_from)]
        tally.doubt("too many files of other kinds hold the name", paths[limits.SERVER_OPEN_FILES :])
        for source in filter(None, map(self.workspace.peek, paths[: limits.SERVER_OPEN_FILES])):
            tied = _pattern_for(source.path, used_from)
            pattern = tied or ("NAME" if _COINED.search(name) else _AS_A_REFERENCE)
            matches = _matches(Text(source.path, source.text), name, pattern)
            if matches and not tied and self._has_its_own(source.path, name):
                matches = []
            if not matches:
                tally.settle("document", [source.path])
            found += matches
        tally.doubt_at(f"may still use {name}", ((each.path, each.line) for each in found))
        return found

    def callers(self, changes: Sequence[Sides], edited: Container[str]) -> tuple[Reach, list[str]]:
        """What changes to files of one family touch, and the files of it that may break, the likeliest first."""
        reach, near = Reach(), [path for path, *_ in changes[:_NEAREST_CHANGES]]
        family, is_kin = self.pool.family_for(near[0]), self.is_kin(near[0])
        assert family
        for path, before, after in changes:
            reach.include(path, before, after, family, self.index)
        return reach, reach.files(self.index, lambda path: path not in edited and is_kin(path), near)

    def outside_build(self, documents: Documents, home: str, paths: Sequence[str]) -> list[str]:
        """Those of `paths` that the build of `home` may leave out, in whole or in part."""
        project, conditional = self.pool.project_of(home), re.compile(documents.family.links.conditional)
        texts = documents.texts.of(paths)
        return [
            path for path, text in texts.items() if self.pool.project_of(path) != project or conditional.search(text)
        ]

    def doubt_serverless(self, tally: Tally, changes: Sequence[Sides], edited: Container[str]) -> None:
        """Name the possible users of changes to code in a language that has no server."""
        for path, before, after in changes:
            is_code = role_of(os.path.basename(path)) is not Role.CONFIG and not is_prose(path)
            if before and is_code and language_of(path, before.text):
                old, new = (self.index.outline(side) if side else Outline(()) for side in (before, after))
                reach, is_kin = Reach(altered=altered_names(path, old, new)), self.is_kin(path)
                holding = (other for name in reach.altered for other in self.index.files_with(name))
                users = [other for other in holding if other not in edited and is_kin(other)]
                tally.doubt(f"{MAY_USE}; no server checks it", users)
                self.doubt_beyond(tally, path, reach, edited)
            elif before and not is_prose(path):
                users = [other for other in self._users_of_data(before, after) if other not in edited]
                tally.doubt(f"imports {os.path.basename(path)}, and {MAY_USE}", users)

    def _users_of_data(self, before: Source, after: Source | None) -> list[str]:
        """The files that import a data file and hold one of the keys that it lost."""
        old, new = (self.index.outline(side) if side else Outline(()) for side in (before, after))
        lost = [key for key, altered in altered_names(before.path, old, new).items() if altered.is_gone]
        if not lost:
            return []
        name = os.path.basename(before.path)
        near = set(self.index.files_with(module_name(name)))
        return [
            path
            for path in self.index.files_with_any(lost, near)
            if any(each.module.endswith(f"/{name}") for each in self.index.indexed(path).imports)
        ]

    def doubt_beyond(self, tally: Tally, home: str, reach: Reach, edited: Container[str]) -> None:
        """Name the possible users of a change that no server of `home` is asked about."""
        if reach.names or reach.others or reach.altered:
            for path, why in self.unseen(home).items():
                tally.doubt(why, [path])
        is_kin, used_from = self.is_kin(home), self._links(home).used_from
        for name, altered in reach.altered.items():
            # Most files of other kinds can only reach a name together with its module's.
            module = re.escape(module_name(altered.path))
            by_module = rf"\b{module}(?:[.:]+\w+)*[.:#]+NAME|\b{module} import .*NAME"
            with_module = set(self.index.files_with(module_name(altered.path)))
            for path in self.index.files_with(name):
                is_near = path in with_module or _pattern_for(path, used_from)
                if is_near and path not in edited and not _is_only_words(path, used_from) and not is_kin(path):
                    source, pattern = self.workspace.peek(path), _pattern_for(path, used_from) or by_module
                    matches = _matches(Text(path, source.text), name, pattern) if source else []
                    tally.doubt_at(f"{MAY_USE}, in another language", ((path, each.line) for each in matches))

    def doubt_unresolved(
        self, tally: Tally, documents: Documents, reach: Reach, paths: Iterable[str], deadline: Deadline
    ) -> None:
        """A server finds no fault with a use that it cannot resolve, so name those in the files that it passed."""
        asked = [
            (name, altered, mention_at(text, match.start()))
            for text in filter(None, map(documents.texts.get, paths))
            for name, altered in reach.altered.items()
            for match in (word_pattern(name).finditer(text.text) if name in text.text else ())
            if _may_mean(text.text, match.start(), altered)
        ]
        why = f"{MAY_USE}; {documents.server.name} cannot tell"
        tally.doubt(why, dict.fromkeys(mention.path for *_, mention in asked[_MATCHES_RESOLVED:]))
        asked = asked[:_MATCHES_RESOLVED]
        answers = definitions(documents, [mention.place for *_, mention in asked], deadline)
        drafts = documents.texts.drafts
        lost: dict[str, list[tuple[str, Altered, Mention]]] = {}
        for (name, altered, mention), targets in zip(asked, answers, strict=True):
            homes = (each.place.path for each in targets or ())
            copied = any(is_copy(it, altered.path, it in self.workspace.files or it in drafts) for it in homes)
            if not targets or copied or is_adrift(documents, mention.place, name, targets):
                lost.setdefault(mention.path, []).append((name, altered, mention))
        for path, text in documents.texts.of(lost).items():
            regions = regions_at(path, text, [mention.offset for *_, mention in lost[path]])
            for (name, altered, mention), region in zip(lost[path], regions, strict=True):
                in_string = altered.is_gone and documents.family.links.may_use(mention, name, text)
                if region == "code" or in_string:
                    tally.doubt_at(why, [(path, mention.line)])

    def _links(self, home: str) -> type[NameLinks]:
        family = self.pool.family_for(home)
        return family.links if family else NameLinks

    def _has_its_own(self, path: str, name: str) -> bool:
        declarations = self.index.indexed(path).declarations
        return any(each.name == name and each.kind in ("function", "method", "class") for each in declarations)


def _pattern_for(path: str, used_from: Mapping[str, str]) -> str:
    return used_from.get(os.path.splitext(path)[1], "")


def _is_only_words(path: str, used_from: Mapping[str, str]) -> bool:
    return is_prose(path) and not _pattern_for(path, used_from)


def _matches(text: Text, name: str, pattern: str) -> list[Mention]:
    """Those outside comments, on the lines that fit `pattern`."""
    if not fits(pattern, name, text.text):
        return []
    return [each for each in mentions_in([text], name) if each.region != "comment" and fits(pattern, name, each.text)]


def _may_mean(text: str, offset: int, altered: Altered) -> bool:
    """A member is reached through something else, and a name that is not one only through its module."""
    before = text[offset - 1 : offset]
    if altered.owner:
        return before in (".", ":", ">", '"', "'")
    return before != "." or module_name(altered.path) in text
