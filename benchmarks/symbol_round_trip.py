"""Holds symbol edits to real code: python benchmarks/symbol_round_trip.py FOLDER [--samples 1000] [--language go]

For symbols sampled in each language under FOLDER, it counts those for which

  write back   replacing the symbol with what `find` shows changes a byte of the file;
  restore      changing the symbol and then writing that text back does not restore the file;
  flush left   the same with the text sent flush left;
  keep leads   sending the code without its decorators and doc comment does not keep them exactly;
  delete       deleting it adds a syntax error, or removes or damages any declaration outside it;
  ast          its first or last line differs from what Python's `ast` says (every function and class, not a sample).

Writing back unchanged text is recognised early, so the other columns are what exercise the editing code.
An edit that Jade refuses is counted apart. The exit status is 1 if any symbol fails.
"""

import argparse
import ast
import random
import sys
import warnings
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import islice
from pathlib import Path

from jade_mcp.editing.symbol_deletion import delete_symbol
from jade_mcp.editing.symbol_replacement import replace_symbol
from jade_mcp.editing.symbol_sites import site_of
from jade_mcp.errors import JadeError
from jade_mcp.scopes.process import load_languages
from jade_mcp.syntax import parsing
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.outline import outline, shown_span
from jade_mcp.syntax.problems import added_problems
from jade_mcp.syntax.regions import spans_of
from jade_mcp.workspace.positions import indentation, line_start
from jade_mcp.workspace.text import as_shown, decode

CHECKS = ("write back", "restore", "flush left", "keep leads", "delete", "ast")
SAMPLES_PER_FILE = 5


def read(path):
    decoded = decode(path.read_bytes())
    return decoded[0] if decoded else ""


def gives(edit, text, expected):
    """Endings are compared as shown: giving new lines the ending of their place is the write path's job."""
    return as_shown(edit.applied_to(text)) == as_shown(expected)


def with_decoy(path, text, declaration):
    """The text with the symbol's name changed, and the declaration that then stands in its place."""
    at = declaration.name_start + (text[declaration.name_start] in "\"'`:#$")
    changed = text[:at] + ("Q" if text[at].isupper() else "q") + text[at:]
    for other in outline(path, changed).declarations:
        if (other.start, other.end, other.name_start) == (
            declaration.start,
            declaration.end + 1,
            declaration.name_start,
        ):
            return changed, other
    # A name that is a keyword or an operator: pad it instead.
    changed = text[: declaration.end - 1] + " " + text[declaration.end - 1 :]
    same = (other for other in outline(path, changed).declarations if other.name_start == declaration.name_start)
    return changed, next((other for other in same if other.end == declaration.end + 1), None)


def flush_left(path, text, span):
    """The symbol as a caller would write it at the margin, or None if some line has no indentation to lose."""
    margin = indentation(text[line_start(text, span.start) : span.end])
    strings = [each for each in spans_of("string", path, text) if each.end > span.start and each.start < span.end]
    lines, offset = [], span.start
    for line in text[span.start : span.end].split("\n"):
        if not line.strip() or any(each.start < offset < each.end for each in strings):
            lines.append(line)
        elif line.startswith(margin):
            lines.append(line[len(margin) :])
        else:
            return None
        offset += len(line) + 1
    return as_shown("\n".join(lines))


def deletes_cleanly(path, text, declarations, declaration):
    after = delete_symbol(path, text, declaration).applied_to(text)
    if added_problems(path, text, after):
        return False

    def apart(other):
        return other.end <= declaration.start or other.start >= declaration.end

    left = Counter(other.name for other in outline(path, after).declarations)
    expected = Counter(other.name for other in declarations if apart(other))
    return not expected - left and left.total() < len(declarations)


def trials(path, text, declarations, declaration):
    """Each check that applies to the symbol, as a function that says whether it holds."""
    span = shown_span(text, declaration)
    shown = as_shown(text[span.start : span.end])
    yield "write back", lambda: gives(replace_symbol(path, text, declaration, shown), text, text)
    yield "delete", lambda: deletes_cleanly(path, text, declarations, declaration)
    changed, decoy = with_decoy(path, text, declaration)
    if decoy is None:
        return
    yield "restore", lambda: gives(replace_symbol(path, changed, decoy, shown), changed, text)
    if span.start < declaration.start and (flush := flush_left(path, text, span)):
        yield "flush left", lambda: gives(replace_symbol(path, changed, decoy, flush), changed, text)
    try:
        extent = site_of(path, text, declaration)[1].extent
    except JadeError:
        return
    if extent.leads:
        bare = as_shown(text[span.start : extent.start] + text[extent.code.start : span.end])
        yield "keep leads", lambda: gives(replace_symbol(path, changed, decoy, bare), changed, text)


def ast_extents(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, min(each.lineno for each in [node, *node.decorator_list]), node.end_lineno


def sampled(files, samples, seed):
    """A few symbols from each file, in a seeded order of files, until there are enough."""
    rng, spare = random.Random(seed), []
    for file in rng.sample(files, len(files)):
        text = read(file)
        found = outline(file.name, text)
        declarations = () if found.fallback else found.declarations
        per_file = max(SAMPLES_PER_FILE, 2 * samples // len(files))
        shuffled = [(file, text, declarations, each) for each in rng.sample(declarations, len(declarations))]
        yield from shuffled[:per_file]
        spare += shuffled[per_file:]
    yield from spare


def measure(files, samples, every, seed):
    """How many symbols each check saw, and those that failed it or were refused."""
    tried, failed, refused = Counter(), defaultdict(list), []
    for number, (file, text, declarations, declaration) in enumerate(islice(sampled(files, samples, seed), samples)):
        where = f"{file}:{declaration.line} {declaration.name}"
        for check, holds in islice(trials(file.name, text, declarations, declaration), 1 if number % every else None):
            try:
                if not holds():
                    failed[check].append(where)
                tried[check] += 1
            except JadeError as error:
                refused.append(f"{check}: {where}: {error.cause}")
    for file in (file for file in files if file.suffix == ".py"):
        text = read(file)
        ours = {(each.name, each.first_line, each.last_line) for each in outline(file.name, text).declarations}
        for extent in ast_extents(text):
            tried["ast"] += 1
            if extent not in ours:
                failed["ast"].append(f"{file}:{extent[1]} {extent[0]}")
    return tried, failed, refused


def main():
    load_languages()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="+")
    parser.add_argument("--samples", type=int, default=1000, help="symbols per language")
    parser.add_argument("--language", action="append", help="only this language; may be repeated")
    parser.add_argument("--every", type=int, default=1, help="run the slower checks on every Nth sample only")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list the refusals too")
    arguments = parser.parse_args()

    # The checks parse the same few texts over and over.
    parsing._tree = lru_cache(maxsize=8)(parsing._tree)

    by_language = defaultdict(list)
    for file in sorted(file for folder in arguments.folder for file in folder.rglob("*")):
        language = language_of(file.name)
        wanted = language and language.name in (arguments.language or [language.name])
        if wanted and file.is_file() and "testdata" not in file.parts:
            by_language[language.name].append(file)
    if not by_language:
        parser.error("no source files there")

    print("Failed / tried")
    print("| " + " | ".join(("language", "files", *CHECKS, "refused")) + " |")
    status = 0
    for name, files in by_language.items():
        tried, failed, refused = measure(files, arguments.samples, arguments.every, arguments.seed)
        cells = [f"{len(failed[check])} / {tried[check]:,}" if tried[check] else "" for check in CHECKS]
        row = (name, f"{len(files):,}", *cells, str(len(refused)))
        print("| " + " | ".join(row) + " |", flush=True)
        for check, places in failed.items():
            for place in places:
                status = 1
                print(f"FAIL {check}: {place}", file=sys.stderr)
        for refusal in refused if arguments.verbose else ():
            print(f"refused {refusal}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
