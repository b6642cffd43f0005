"""Questions about Django whose answers are worked out independently, by `ast` and by ripgrep."""

import ast
import random
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

# Each with whether it is a regular expression.
PATTERNS = [
    ("get_queryset", False),
    ("ImproperlyConfigured", False),
    ("csrf_token", False),
    ("select_related(", False),
    ("DEFAULT_AUTO_FIELD", False),
    ("import warnings", False),
    (r"def test_\w+_cache\(", True),
    (r"^class \w+Middleware", True),
    (r"raise (Value|Type)Error\(", True),
    (r"\bas_(sqlite|oracle)\b", True),
    (r"[A-Z]{3,}_[A-Z]+_URL", True),
    (r"\d{4}-\d{2}-\d{2}T", True),
]


class MuchUsed(NamedTuple):
    """A function with users in dozens of places. A `change` of its signature must have its reply hold `reported`."""

    name: str
    path: str
    user: str
    reported: str

    @property
    def change(self) -> dict[str, str]:
        return {"oldText": f"def {self.name}(", "newText": f"def {self.name}(one, more, "}


# A decorator hides the signatures of the first two from a type checker, so it can only name their users.
MUCH_USED = [
    MuchUsed("mark_safe", "django/utils/safestring.py", "django/contrib/admin/helpers.py", "may use what changed"),
    MuchUsed("capfirst", "django/utils/text.py", "django/contrib/admin/options.py", "may use what changed"),
    MuchUsed("format_html", "django/utils/html.py", "django/contrib/admin/helpers.py", "Missing argument"),
]


class Function(NamedTuple):
    """A top-level function whose name is declared once. `users` are the other files that call it."""

    name: str
    path: str
    first: int
    last: int
    last_line: str
    header: str
    users: list[str]


def functions(root: Path) -> list[Function]:
    """In a fixed shuffled order, so that no question is asked twice."""
    texts = {str(file.relative_to(root)): file.read_text(errors="replace") for file in sorted(root.rglob("*.py"))}
    declared = Counter(name for text in texts.values() for name in re.findall(r"(?:def|class) (\w+)", text))
    callers, importers = defaultdict(set), defaultdict(set)
    for path, text in texts.items():
        for name in set(re.findall(r"(?<![.\w])(\w+)\(", text)):
            callers[name].add(path)
        for line in re.findall(r"^from \S+ import ([\w, ]+)$", text, re.MULTILINE):
            for name in line.split(", "):
                importers[name].add(path)
    found = []
    for path, text in texts.items():
        lines = text.split("\n")
        for node in ast.parse(text).body if path.startswith("django/") else ():
            if isinstance(node, ast.FunctionDef) and declared[node.name] == 1 and node.end_lineno - node.lineno < 40:
                header, users = lines[node.lineno - 1], sorted(callers[node.name] & importers[node.name] - {path})
                if header.endswith("):") and len(node.name) > 9 and len(callers[node.name]) <= 6:
                    last = lines[node.end_lineno - 1].strip()
                    found.append(Function(node.name, path, node.lineno, node.end_lineno, last, header, users))
    random.Random(7).shuffle(found)
    return found


def ripgrep(root: Path, pattern: str, regex: bool) -> int:
    """The number of matching lines, over the same files as Jade searches."""
    command = ["rg", "-n", "--hidden", "-g", "!.git", *([] if regex else ["-F"]), "-e", pattern, "."]
    return subprocess.run(command, cwd=root, capture_output=True, check=True).stdout.count(b"\n")


def breaking_edit(function: Function, prefix: str = "") -> tuple[dict, str]:
    """An edit of a function's body, and the undefined name that its reply must report."""
    name = f"undefined_{function.name}"
    edit = {"oldText": function.header + "\n", "newText": f"{function.header}\n    print({name})\n"}
    return {"path": prefix + function.path, **edit}, name
