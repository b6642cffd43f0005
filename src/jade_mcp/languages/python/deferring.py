"""Takes a Python import out of a cycle, by leaving it to type checkers or to the functions that use it."""

import re
from posixpath import dirname

from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import NameUse
from jade_mcp.editing.transfer import TransferRules
from jade_mcp.languages.python.bindings import Clause, ancestors
from jade_mcp.languages.python.import_block import PythonFile, PythonImports, spelling_of
from jade_mcp.syntax.rules import Node, of_type, pick, text_of

_MOST_IMPORTS_IN_FUNCTIONS = 4
_PLAIN_DECORATOR = re.compile(
    r"@(?:\w+\.)?(?:property|setter|staticmethod|classmethod|abstractmethod|overload|override)"
)


def defer_import(move: TransferRules, imports: PythonImports, path: str, target: str, boldly: bool) -> bool:
    """False, with nothing changed, if `path` needs `target` while it loads."""
    file = imports.file(path)

    def leads_there(file: PythonFile, clause: Clause) -> bool:
        found = file.target(clause)
        return clause.statement.parent == file.parsed.root and found is not None and found.path == target

    def functions(local: str) -> list[Node | None]:
        uses = (each for each in imports.file(path).scope.of(local) if not each.is_type)
        return list(dict.fromkeys(each.function for each in uses if not (boldly and _quotable(file, each))))

    clauses = [each for each in file.clauses if leads_there(file, each)]
    users = {function for each in clauses for function in functions(each.local)}
    if not clauses or any(
        file.is_marked(each)
        or each.is_dotted
        or not file.scope.of(each.local)
        or imports.is_taken_from(path, each.local)
        for each in clauses
    ):
        return False
    if users and not (
        boldly
        and len(users) <= _MOST_IMPORTS_IN_FUNCTIONS
        and all(map(_can_import, users))
        and _imports_in_functions(move, imports)
    ):
        return False
    uses = (use for each in clauses for use in file.scope.of(each.local) if boldly and not use.is_type)
    if annotations := {file.parsed.span(found) for use in uses if (found := _quotable(file, use))}:
        text = file.parsed.text
        move.sketch.edit(path, [Splice(start, end, f'"{text[start:end]}"') for start, end in sorted(annotations)])
    for clause in imports.each(path, leads_there):
        imports.drop(path, clause)
        for number in range(len(functions(clause.local)), 0, -1):
            function = functions(clause.local)[number - 1]
            assert function
            imports.add_inside(path, function, spelling_of(clause))
        if imports.file(path).scope.of(clause.local):
            imports.add(path, spelling_of(clause), for_types=True)
    if users:
        move.notes.append(
            f"{path} imports {', '.join(each.local for each in clauses)} inside functions, to avoid a cycle"
        )
    return True


def _quotable(file: PythonFile, use: NameUse) -> Node | None:
    """The annotation in a function's header that holds the use, if it is evaluated on loading and nothing reads it."""
    chain = list(ancestors(use.node))
    annotation = next((each for each in reversed(chain) if each.type == "type"), None)
    function = next((each for each in chain if each.type == "function_definition"), None)
    if use.function or not (annotation and function) or file.scope.reads_annotations:
        return None
    is_plain = all(_PLAIN_DECORATOR.fullmatch(text_of(each)) for each in of_type(function.parent, "decorator"))
    return annotation if is_plain and not re.search(r"""["'\n\\]""", text_of(annotation)) else None


def _imports_in_functions(move: TransferRules, imports: PythonImports) -> bool:
    """Whether that is how the modules around this one keep out of cycles."""
    tree, reach = move.sketch.before, imports.modules.reach
    for path in move.own(tree.listing.by_folder[dirname(move.path)]):
        outline = tree.outline(path)
        bodies = [each for each in outline.declarations if each.kind in ("function", "method")]
        inner = (each for each in outline.imports if any(body.line < each.line <= body.last_line for body in bodies))
        if any(reach(path, each.module, name) for each in inner for name, _ in each.names):
            return True
    return False


def _can_import(function: Node | None) -> bool:
    body = pick(function, "body") if function and function.type == "function_definition" else None
    return bool(body and body.prev_sibling and body.start_point.row > body.prev_sibling.start_point.row)
