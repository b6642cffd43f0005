"""Adds the imports that a file lacks and drops those that it does not use, and says which those are."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.editing.consequences import guarded
from jade_mcp.editing.draft import Draft, FileEdit
from jade_mcp.editing.import_rules import ImportChoice, ImportRules, clear_favourite
from jade_mcp.editing.served import overlay_of
from jade_mcp.editing.served_imports import ServedImports
from jade_mcp.editing.sketch import Sketch, drafted_tree
from jade_mcp.editing.statements import NameUse
from jade_mcp.errors import Unavailable, Unsafe, first_few
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.files import new_file_mode
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import Problem
from jade_mcp.semantics.resolution import definitions
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.parsing import errors
from jade_mcp.workspace.disk import FileState
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import with_lf
from jade_mcp.workspace.workspace import Workspace

CHOICES_SHOWN = 3
# Finding the unbound names of a larger file would take longer than the edit and its check.
_LARGEST_WITH_OFFERS = 250_000
_WORD = re.compile(r"[\w$]+")
_FILES_WITH_OFFERS = 3
_OFFER_SECONDS = 3


@dataclass
class Importer:
    """Goes by a language's own rules, and asks its server about what they do not know."""

    _workspace: Workspace
    _index: Index
    _pool: Pool
    _served: ServedImports
    _rules: Callable[[], Sequence[type[ImportRules]]]

    def rules(self, draft: Draft, path: str) -> ImportRules | None:
        language = language_of(path, draft.source(path).text)
        kind = next((each for each in self._rules() if language and language.code_name in each.languages), None)
        return kind(Sketch(drafted_tree(self._workspace, self._index, draft, [path])), path) if kind else None

    def plan(self, draft: Draft, path: str, cancelled: threading.Event | None) -> list[str]:
        """Gives the notes for the reply."""
        path, deadline = draft.source(path).path, Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
        if not (rules := self.rules(draft, path)):
            if not self._pool.family_for(path):
                raise Unavailable(f"Jade knows nothing of the imports of {path}", "Edit them with replace_text.")
            added, dropped, undecided = self._served.mend(draft, path, None, cancelled)
            if not (added or dropped or undecided):
                return [f"the language server offers no change to the imports of {path}"]
            return _notes(path, added, dropped, undecided)
        parsed = rules.sketch.parsed(path)
        if fault := next(errors(parsed.root), None):
            line = line_number(parsed.text, parsed.span(fault).start)
            raise Unsafe(f"a syntax error at {path}:{line} hides which names are used", "Mend it first.")
        added, open_, unknown = [], {}, []
        for name, choices in [
            (name, rules.choices(name, uses)) for name, uses in self._missing(draft, rules, deadline)
        ]:
            if not choices:
                unknown.append(name)
            elif choice := clear_favourite(choices):
                choice.take()
                added.append(choice.statement)
            else:
                open_[name] = [each.statement for each in choices]
        rules.drop(dropped := [*rules.unused(), *self._idle(draft, rules, deadline)])
        rules.sketch.write(draft, like=path)
        if not rules.finds_missing:
            added, _, open_ = self._served.mend(draft, path, None, cancelled, rules)
        elif unknown and rules.trusts_server:
            with suppress(Unavailable):
                more, _, undecided = self._served.mend(draft, path, unknown, cancelled)
                added, open_, unknown = added + more, open_ | undecided, []
        return _notes(path, added, dropped, open_ | {name: [] for name in unknown})

    def _missing(self, draft: Draft, rules: ImportRules, deadline: Deadline) -> list[tuple[str, Sequence[NameUse]]]:
        unbound, path = list(rules.unbound().items()), rules.path
        if not (rules.has_globals and unbound):
            return unbound
        with self._pool.consult(
            path, deadline, {**overlay_of(draft.edits()), path: rules.sketch.text(path)}
        ) as documents:
            found = definitions(documents, [Spot(path, uses[0].span.start) for _, uses in unbound], deadline)
        if None in found:
            raise NotReady(f"the language server did not say in time which names of {path} are global", "Try again.")
        return [
            each
            for each, targets in zip(unbound, found, strict=True)
            if not any(it.place.path != path for it in targets or ())
        ]

    def _idle(self, draft: Draft, rules: ImportRules, deadline: Deadline) -> list[str]:
        """An import stays if the server cannot say what it is."""
        if not (unnamed := rules.unnamed()):
            return []
        overlay = {**overlay_of(draft.edits()), rules.path: rules.sketch.text(rules.path)}
        with self._pool.consult(rules.path, deadline, overlay) as documents:
            found = definitions(documents, [Spot(rules.path, offset) for offset in unnamed.values()], deadline)
        return [
            name
            for name, targets in zip(unnamed, found, strict=True)
            if targets and all(each.line and not re.search(rules.used_unnamed, each.line) for each in targets)
        ]

    def choices_for(
        self, rules: ImportRules, problems: Sequence[Problem]
    ) -> Iterator[tuple[Problem, str, list[ImportChoice]]]:
        """The problems that are about a name with no import, each with the name and the ways to import it."""
        text = rules.sketch.text(rules.path)
        # Most errors are about no name on their line, and then the walk through the file is spared.
        if not _any_is_about_a_name(problems, text):
            return
        unbound = rules.unbound()
        lines = {name: {line_number(text, each.span.start) for each in uses} for name, uses in unbound.items()}
        known: dict[str, list[ImportChoice]] = {}
        for problem in problems:
            for name in unbound:
                if problem.line in lines[name] and _is_about(problem, name):
                    known[name] = known.get(name) or rules.choices(name, unbound[name])
                    yield problem, name, known[name]
                    break

    def remarks(self, edits: Sequence[FileEdit], problems: Sequence[Problem], written: bool) -> list[str]:
        """For an edit's reply: the imports that would mend its errors, and those that it left unused."""
        found: list[str] = []
        # The edit may be on disk by now, and its reply must reach the caller.
        guarded(lambda: found.extend(self._remarks(edits, problems, written)))
        return found

    def _remarks(self, edits: Sequence[FileEdit], problems: Sequence[Problem], written: bool) -> Iterator[str]:
        draft = Draft(self._workspace)
        for path, _, after in () if written else edits:
            draft.put_state(path, FileState(after.data, new_file_mode()) if after else None)
        for path in list(dict.fromkeys(each.path for each in problems if each.raw))[:_FILES_WITH_OFFERS]:
            yield from self._offers(draft, path, [each for each in problems if each.path == path])
        for edit in edits[:_FILES_WITH_OFFERS]:
            if (idle := self._idle_since(edit)) and (rules := self.rules(draft, edit.path)):
                names = [name for name in rules.unused() if name in idle]
                yield from [f"now unused in {edit.path}: {', '.join(names)} (op imports drops it)"] if names else []

    def _offers(self, draft: Draft, path: str, problems: Sequence[Problem]) -> Iterator[str]:
        if len(draft.source(path).text) > _LARGEST_WITH_OFFERS:
            return
        rules, sure, unknown = self.rules(draft, path), [], []
        for name, choices in (
            {name: each for _, name, each in self.choices_for(rules, problems)}.items() if rules else ()
        ):
            if not choices:
                unknown.append(name)
            elif choice := clear_favourite(choices):
                sure.append(choice.statement)
            else:
                yield _choice(name, [each.statement for each in choices])
        if (unknown and rules and rules.trusts_server) or (
            not (rules and rules.finds_missing) and self._served.may_help(problems)
        ):
            with suppress(Unavailable):
                for name, titles in self._served.titles(draft, path, unknown or None, Deadline(_OFFER_SECONDS)).items():
                    sure += titles if len(titles) == 1 else []
                    yield from [_choice(name, titles)] if titles[1:] else []
        if sure:
            yield f"fix: op imports on {path} adds {'; '.join(sure)}"

    def _idle_since(self, edit: FileEdit) -> set[str]:
        """By counting words, so that the usual edit costs no walk through the file."""
        if not (edit.before and edit.after):
            return set()
        imports = self._index.outline(edit.after).imports
        names = {local for each in imports for _, local in each.names if local.isidentifier()}
        before, after = with_lf(edit.before.text), with_lf(edit.after.text)
        gone = "\n".join(Counter(before.split("\n")) - Counter(after.split("\n")))
        fewer = (name for name in names if name in gone and after.count(name) < before.count(name))
        return {name for name in fewer if len(word_pattern(name).findall(after)) <= 2}


def _any_is_about_a_name(problems: Sequence[Problem], text: str) -> bool:
    lines = dict(enumerate(text.split("\n"), 1))
    return any(_is_about(each, word) for each in problems for word in _WORD.findall(lines.get(each.line, "")))


def _is_about(problem: Problem, name: str) -> bool:
    return bool(re.search(rf"""(?:[`'"]|: ){re.escape(name)}(?:[`'"]|$)""", problem.message))


def _choice(name: str, statements: Sequence[str]) -> str:
    more = f" | and {len(statements) - CHOICES_SHOWN} more" if statements[CHOICES_SHOWN:] else ""
    return f"choose for {name}: {' | '.join(statements[:CHOICES_SHOWN])}{more}"


def _notes(path: str, added: Sequence[str], dropped: Sequence[str], open_: dict[str, list[str]]) -> list[str]:
    done = [f"added {'; '.join(added)}" if added else "", f"dropped {', '.join(dropped)}" if dropped else ""]
    notes = [f"imports of {path}: {' · '.join(filter(None, done))}"] if added or dropped else []
    notes += [_choice(name, statements) for name, statements in open_.items() if statements]
    if unknown := [name for name, statements in open_.items() if not statements]:
        notes.append(f"no import found for {first_few(unknown, 8)}")
    return notes or [f"no import of {path} is missing or unused"]
