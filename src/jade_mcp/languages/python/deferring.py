"""Takes a Python import out of a cycle, by leaving it to type checkers or to the functions that use it."""

from posixpath import dirname

from jade_mcp.editing.transfer import TransferRules
from jade_mcp.languages.python.bindings import Clause
from jade_mcp.languages.python.import_block import PythonFile, PythonImports, spelling_of
from jade_mcp.syntax.rules import Node, pick

_MOST_IMPORTS_IN_FUNCTIONS = 4


def defer_import(move: TransferRules, imports: PythonImports, path: str, target: str, boldly: bool) -> bool:
    """False, with nothing changed, if `path` needs `target` while it loads."""
    file = imports.file(path)

    def leads_there(file: PythonFile, clause: Clause) -> bool:
        found = file.target(clause)
        return clause.statement.parent == file.parsed.root and found is not None and found.path == target

    def functions(local: str) -> list[Node | None]:
        return list(dict.fromkeys(each.function for each in imports.file(path).scope.of(local) if not each.is_type))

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
