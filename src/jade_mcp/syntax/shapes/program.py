"""The matching process. The matcher overflows its stack on deep code, which must not take the server down.

It reads a query and documents from its input, and writes what each holds as soon as it knows.
"""

import pickle
import sys

from jade_mcp.syntax.shapes.matching import fragments, hidden_matches, rule_for
from jade_mcp.syntax.shapes.model import Document, Matched, Occurrence, Shape
from jade_mcp.syntax.shapes.rewriting import Rewriting
from jade_mcp.syntax.shapes.trees import FROZEN, MACRO_CALL, MACROS_AS_CALLS, span
from jade_mcp.workspace.positions import Span


def matched(query: Shape, document: Document) -> Matched:
    if document.rules.arguments and MACRO_CALL.search(" ".join([query.pattern, *(query.template or ())])):
        document = document._replace(language=document.language + MACROS_AS_CALLS)
    rule = rule_for(query.pattern, document.language, document.rules)
    if isinstance(rule, str):
        return Matched(misfit=rule)
    sites: list[Occurrence] = []
    unread: list[Span] = []
    # A fragment comes after the one that holds it, whose replacements must include its own.
    for fragment in reversed(list(fragments(document, rule, query.words, unread))):
        if query.template is None:
            sites += (
                Occurrence(start + fragment.shift, end + fragment.shift) for start, end in map(span, fragment.matches)
            )
        elif fragment.matches:
            sites += Rewriting(query, document, fragment, sites).sites()
        left = "" if query.template is None else "its argument has no brackets of its own"
        hidden = hidden_matches(fragment, document, rule)
        sites += (Occurrence(start + fragment.shift, end + fragment.shift, left=left) for start, end in hidden)
    sites = [site._replace(new=site.new.replace(FROZEN, "\n")) for site in sites]
    return Matched(sorted(sites, key=lambda site: (site.start, -site.end)), unread)


if __name__ == "__main__":
    query, documents = pickle.load(sys.stdin.buffer)
    for document in documents:
        pickle.dump(matched(query, document), sys.stdout.buffer)
        sys.stdout.buffer.flush()
