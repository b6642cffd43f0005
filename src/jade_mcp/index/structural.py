"""Finds the matches of a structural pattern in many files, and accounts for those that it could not read."""

import io
import pickle
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import BadArgument, OverLimit, Unavailable
from jade_mcp.index.contents import Contents, Counts, FixedContents
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import Role, is_prose, role_of
from jade_mcp.index.search import TextSearch
from jade_mcp.index.shards import Match
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.syntax.embedding import embedded, within
from jade_mcp.syntax.language import Language, language_named, language_of
from jade_mcp.syntax.shapes.model import Document, Matched, Occurrence, Shape
from jade_mcp.workspace.positions import Lines, Span
from jade_mcp.workspace.text import as_shown

_CRASHES = 5


class Unmatched(NamedTuple):
    """Where a file may hold a match that was not seen. With no offset, that is anywhere in it."""

    why: str
    path: str
    offset: int | None = None


class Occurrences(NamedTuple):
    """The sites of each file that has any, in order, an outer one before those inside it."""

    sites: dict[str, Sequence[Occurrence]]
    unmatched: list[Unmatched]


def first_sieve(query: Shape) -> Pattern:
    """Every file with a match has a hit for this."""
    return Pattern(query.words[0]) if query.words else Pattern(".", regex=True)


def find_shapes(
    query: Shape, texts: Mapping[str, str], scope: Iterable[str], children: Children, deadline: Deadline
) -> Occurrences:
    """`texts` are the files that may match. The pattern must be valid in the main language of all those in `scope`."""
    words, lookalike = query.words, Pattern(query.lookalike, regex=True)
    texts = {path: text for path, text in texts.items() if all(word in text for word in words)}
    documents, found = {}, Occurrences({}, [])

    def resembles(text: str) -> bool:
        data = as_shown(text).encode()
        return lookalike.first(data, 0, len(data))[0] >= 0

    for path, text in texts.items():
        if not isinstance(document := document_of(path, text), str):
            documents[path] = document
        elif not is_prose(path) and resembles(text):
            found.unmatched.append(Unmatched(document, path))
    main = _main_language(texts) or _main_language(scope)
    trial = [_bare(main, "")] if main else []
    answers = list(_ask(query, [*trial, *documents.values()], children, deadline))
    for path, answer in zip(documents, answers[len(trial) :], strict=True):
        text = texts[path]
        if answer is None:
            found.unmatched.append(Unmatched("the matcher crashed on it", path))
        elif answer.misfit:
            if role_of(path) is not Role.CONFIG and not is_prose(path) and resembles(text):
                found.unmatched.append(Unmatched(f"the pattern is not {documents[path].language}", path))
        else:
            if answer.sites:
                found.sites[path] = answer.sites
            unread = [*answer.unread, *_foreign(path, text)]
            for start, end in unread:
                if resembles(_without(text, Span(start, end), answer.sites)):
                    at = text.find(words[0], start, end) if words else start
                    found.unmatched.append(Unmatched("code that the grammar cannot read", path, max(at, start)))
    if main and main.patterns and answers[0] and answers[0].misfit and not found.sites:
        raise BadArgument(
            f"the pattern {answers[0].misfit} as {main.name}"
            if "parse" in answers[0].misfit
            else f"the pattern {answers[0].misfit}",
            f"Send one whole expression, statement or declaration, such as {main.patterns.example}; or send regex.",
        )
    return found


def search_shapes(
    pattern: str,
    contents: Contents | FixedContents,
    scope: Sequence[str],
    tally: Tally,
    children: Children,
    deadline: Deadline,
) -> TextSearch:
    """The matches in the files of `scope`, as a text search gives them."""
    query = Shape.of(pattern)
    candidates = contents.count(first_sieve(query), set(scope).__contains__)
    texts = {path: contents.data(path).decode() for path in candidates.lines}
    found = find_shapes(query, texts, scope, children, deadline)
    for why, path, offset in found.unmatched:
        tally.doubt_at(why, [(path, 0 if offset is None else Lines(texts[path]).number(offset))])
    matches = {path: list(_as_matches(path, Lines(texts[path]), sites)) for path, sites in found.sites.items()}
    counts = Counts({path: len(each) for path, each in matches.items()}, candidates.searched)
    return TextSearch(pattern, first_sieve(query), contents, counts, found=matches)


def _as_matches(path: str, lines: Lines, sites: Sequence[Occurrence]) -> Iterator[Match]:
    for site in sites:
        number = lines.number(site.start)
        text, start = lines.line(number), lines.start(number)
        yield Match(
            path, number, text, site.start - start, min(site.end - start, len(text)), lines.number(site.end - 1)
        )


def _without(text: str, where: Span, sites: Sequence[Occurrence]) -> str:
    parts, at = [], where.start
    for site in sites:
        if at < site.end and site.start < where.end and not site.start <= where.start <= where.end <= site.end:
            parts.append(text[at : site.start])
            at = site.end
    return "".join(parts) + text[at : where.end]


def _foreign(path: str, text: str) -> list[Span]:
    """Code in a file's markup or cells that the matcher is not shown."""
    inner = embedded(path, text)
    return [each for each in inner.loose if not within(inner.expressions, each.start)] if inner else []


def _bare(language: Language, text: str) -> Document:
    assert language.patterns
    filler = language.grammar.filler if language.grammar else ""
    return Document(language.patterns.name or language.name, language.patterns, text, text, filler=filler)


def document_of(path: str, text: str) -> Document | str:
    """The file as the matcher takes it, or why it cannot."""
    host, inner = language_of(path, text), embedded(path, text)
    language = language_named(inner.language) if inner else host
    if not (host and language and language.patterns):
        return "no structural patterns for this kind of file"
    if len(text) > limits.PARSE_BYTES:
        return f"over the {limits.PARSE_BYTES // limits.MB} MB limit for parsing"
    if language.grammar and language.grammar.nesting and language.grammar.nesting(text) > limits.PARSE_NESTING:
        return f"over the limit of {limits.PARSE_NESTING} levels of nesting"
    document = _bare(language, text)
    return document._replace(code=inner.code, blocks=inner.blocks, expressions=inner.expressions) if inner else document


def _main_language(paths: Iterable[str]) -> Language | None:
    """That of the most files, code counting before settings and prose."""
    files: Counter[tuple[bool, str]] = Counter()
    for path in paths:
        if (language := language_of(path)) and language_named(language.code_name).patterns:
            files[not is_prose(path) and role_of(path) is not Role.CONFIG, language.code_name] += 1
    return language_named(max(files, key=lambda key: (key[0], files[key]))[1]) if files else None


def _ask(query: Shape, documents: list[Document], children: Children, deadline: Deadline) -> Iterator[Matched | None]:
    """None for a document that ended the process. The rest go to a new one."""
    command, crashes = [sys.executable, "-P", "-m", "jade_mcp.syntax.shapes.program"], 0
    while documents:
        done = children.run(command, cwd=Path(sys.prefix), timeout=deadline, feed=pickle.dumps((query, documents)))
        if done.status is None:
            raise OverLimit(f"matching took over {limits.MATCHING_SECONDS} s", "Narrow it with path or glob.")
        output, answers = io.BytesIO(done.stdout), []
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                answers.append(pickle.load(output))
        yield from answers
        if documents := documents[len(answers) :]:
            if (crashes := crashes + 1) > _CRASHES or not documents[0].text:
                reason = re.sub(r"(?s).*\n", "", done.stderr.decode(errors="replace").strip())
                raise Unavailable(f"the matcher failed: {reason[:200] or f'exit {done.status}'}", "Send regex instead.")
            yield None
            del documents[0]
