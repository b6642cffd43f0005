"""What the `lean` profile tells a model: how to work, ten tools, and those arguments that are worth their room."""

from collections.abc import Mapping

# One host shows only the first 250 characters up front, and another cuts the whole at 2 KB.
INSTRUCTIONS = """\
Use Jade, not a shell, for this repository. Most fixes take two turns. 1: read all you need at once, with grep \
show=symbols, find, and read_range with focus. 2: one apply with the fix, a new test and prove=true, which runs \
the test before and after.

Turn 1: send the reads together. grep queries=[names, error text] show=symbols gives each function that holds a \
match, tests and their imports included, so no second read is needed. Give focus (plain words) for a class or a \
whole file: the rest folds to marks like "⋯ 12-80", which read_range lines=12-80 opens. Marks are not file text.

Turn 2: put every edit in one apply. replace_text needs only enough oldText to be unique; insert with no anchor \
appends a test to a file that you need not read; in a class or describe block, anchor it before a test that you \
saw. The reply says what the edits broke, and "proved" when a test went from failing to passing and none broke. \
Then you are done: do not re-read, diff or rerun. Tests listed as "already failing" are not yours. Add \
tests=[related test files] to run those in the same call; with no new test, pass tests instead of prove.

Line 1 of a reply is the answer, and it is complete unless it says otherwise. A cut reply ends with continue=ID: \
send that for the rest. Paths are relative to the root. run is a shell for anything else. revert undoes what apply \
or run wrote."""

_SHARED = {"continue": "If cut", "root": "Other worktree"}
_FOCUS = "Plain words: shows what bears on them, folds the rest"
_BUDGET = "Most tokens"

# Each tool's description, and that of each argument it lists. `edits.op` is the field `op` of the items of `edits`.
TOOLS: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "read_range": (
        "Read a file or several places. For a long file give focus or lines.",
        {
            "path": "File; dep:<name>/<path> for a dependency",
            "lines": "10-40 or 10-; default all",
            "focus": _FOCUS,
            "ranges": "Several reads",
            "ranges.path": "File",
            "ranges.lines": "10-40",
            "budget": _BUDGET,
            **_SHARED,
        },
    ),
    "find": (
        "Get the code of functions, classes or other declarations by name.",
        {
            "queries": "Names, Class.method or path::Name",
            "path": "File or folder",
            "focus": "Plain words: folds a long class to them",
            "maxLines": "Most lines of each",
            "dependency": "Look in this package",
            **_SHARED,
        },
    ),
    "grep": (
        "Search file contents.",
        {
            "queries": "Literal text, unless regex",
            "regex": "RE2; \\n spans lines",
            "structural": "Code with holes: f($X, $$$REST)",
            "ignoreCase": "Ignore case",
            "path": "File or folder",
            "glob": "Such as *.{h,c} or !docs",
            "show": "symbols: the code around each match",
            "before": "Lines before",
            "after": "Lines after",
            "limit": "Default 40",
            **_SHARED,
        },
    ),
    "references": (
        "List a symbol's uses.",
        {"symbolId": "path::Class.method", "relation": "As a tree", "depth": "Levels", **_SHARED},
    ),
    "apply": (
        "Make edits in order, all or none. Reports new errors; can run or prove tests.",
        {
            "edits": "Each has its op's fields",
            "edits.op": "rename, move, signature update users. imports adds, drops imports",
            "edits.path": "File",
            "edits.oldText": "replace_text: text found once",
            "edits.newText": "New code or file; signature: all parameters",
            "edits.count": "replace_text: this many matches",
            "edits.startLine": "replace_range: first line",
            "edits.endLine": "replace_range: last line",
            "edits.symbolName": "*_symbol, rename, signature, move: Name or Class.method",
            "edits.anchor": "insert: text found once; default the file's end",
            "edits.position": "insert: default after",
            "edits.to": "move: new path, or symbolName's file",
            "edits.pattern": "rewrite: f($X, $$$REST) under path, to newText",
            "edits.regex": "rewrite: RE2, $1",
            "edits.newName": "For rename",
            "edits.values": "signature: fee=0 for each new parameter",
            "edits.take": "resolve: side of the conflicts",
            "edits.recursive": "delete: a folder",
            "tests": "Run afterwards: path, path::name or a name",
            "prove": "Run the edited tests before and after the other edits",
            "onFail": "revert: undo if the tests fail",
            "timeoutSeconds": "Wait for tests; default 50",
            "dryRun": "Show the diff and errors; write nothing",
            **_SHARED,
        },
    ),
    "run_tests": (
        "Run the project's tests, by default all. Shows only failures.",
        {
            "tests": "path, path::name or a name",
            "scope": "impact: those that reach uncommitted changes; failed: last time",
            "args": "Runner options",
            **_SHARED,
        },
    ),
    "run": (
        "Run a shell command in the project's environment. Its writes are checked and revertible.",
        {
            "command": "For sh",
            "cwd": "Folder; default the root",
            "stdin": "Text to feed it",
            "focus": "Plain words: filters the output",
            "timeoutSeconds": "Then it goes on as a job",
            **_SHARED,
        },
    ),
    "diff": (
        "Show uncommitted changes and new files.",
        {"target": "File or folder", "since": "A git revision or rN; default HEAD", **_SHARED},
    ),
    "revert": (
        "Undo what apply and run wrote since a revision.",
        {
            "checkpointId": "Revision to go back to: r6 undoes r6 → r7",
            "paths": "Only these",
            "force": "Even over others' changes",
            "commands": "Also what tests and other jobs wrote",
            "root": _SHARED["root"],
        },
    ),
    "job_status": (
        "Wait for a running job, stop it, or read its log.",
        {
            "id": "Such as job-3",
            "wait": "Wait for its end",
            "cancel": "Stop it",
            "focus": "Plain words: filters the log",
            "lines": "Of the log: 10-40, or 1- for all",
            "continue": _SHARED["continue"],
        },
    ),
}
# These ops need a tool that is not listed.
UNLISTED_OPS = ("fix",)
