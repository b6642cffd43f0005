"""Refactors of Django, with calls that span lines and names that have namesakes.

Layout may differ between the sides, so a result is held to Python's own syntax tree, and then to Django's tests.
"""

import ast
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import sdist
from benchmarks.tokens.answers import expect, expect_texts
from benchmarks.tokens.projects import PYTHON, make_environment
from benchmarks.tokens.sides import Jade, Shell, Side

_NEEDS = ("asgiref==3.9.1", "black==25.1.0", "sqlparse==0.5.3")
_THINKING_SECONDS = 20
_ADMIN = "django/contrib/admin"
# Perl for one argument: anything up to a comma or a bracket that is not nested.
_ARGUMENT = r"((?:[^(),[\]]|([([](?:[^()[\]]|(?2))*[])]))+?)"


def fetch_django() -> Path:
    make_environment("django", _NEEDS)
    return sdist("Django", "5.2.7")


@dataclass
class Refactor:
    """`tests` are the labels of Django's tests that reach the change."""

    title: str
    tests: str

    def prepare(self, side: Side) -> None:
        """Nothing: each starts from the released tree."""

    def edit(self) -> dict[str, object]:
        raise NotImplementedError

    def check_trees(self, before: dict[str, ast.Module], after: dict[str, ast.Module]) -> None:
        raise NotImplementedError

    def by_jade(self, jade: Jade) -> str:
        reply = jade("apply", edits=[self.edit()])
        if "a later reply will have its result" in reply:
            # On a slow machine the check outlasts Jade's wait. The agent then pays for a second call.
            time.sleep(_THINKING_SECONDS)
            reply += "\n" + jade("job_status")
        # In a mixin, a checker knows neither the old assertion nor the new one. Both sides then list those errors.
        expect(re.search(r"(?m)(^|^late check .* · )(no|\d+) new error", reply), "the edit was not checked")
        return reply

    def verified(self, shell: Shell, command: str, name: str) -> str:
        finish = "black -q $(git diff --name-only) && git diff --shortstat"
        return shell(f"{command} && {finish} && {PYTHON.compile.format(name=name)}")

    def check(self, side: Side, reply: str) -> None:
        after = {path: ast.parse(text) for path, text in side.changed_files().items()}
        tracked = side.git("ls-tree", "--name-only", "HEAD", "--", *after).split()
        self.check_trees({path: ast.parse(side.git("show", f"HEAD:{path}")) for path in tracked}, after)
        names = [sys.executable, "-m", "ruff", "check", "-qn", "--isolated", "--select", "F401,F821", *after]
        tests = f"PYTHONPATH=. .venv/bin/python -B tests/runtests.py --parallel 1 {self.tests}"
        for judge in (names, ["sh", "-c", tests]):
            done = subprocess.run(judge, cwd=side.root, capture_output=True, text=True)
            expect(not done.returncode, f"the project broke: {(done.stdout + done.stderr)[-1000:]}")


@dataclass
class NewParameter(Refactor):
    """Give a function a required parameter `site` after its other required ones, and pass None from every caller."""

    path: str
    name: str
    required: str
    optional: str
    # The files in which the name means this function.
    users: tuple[str, ...]

    def edit(self):
        parameters = f"{self.required}, site{self.optional}"
        return {
            "op": "signature",
            "path": self.path,
            "symbolName": self.name,
            "newText": parameters,
            "values": ["site=None"],
        }

    def by_shell(self, shell):
        expect_texts(shell(f"rg -nw --heading -tpy {self.name}"), self.users)
        declare = rf"s/def {self.name}\({self.required}\K/, site/"
        call = rf"s/(?<!def )\b{self.name}\(((?:[^()]|\((?1)\))*?),?\s*\)/{self.name}($1, site=None)/g"
        return self.verified(shell, f"perl -0pi -e '{declare};{call}' {self.path} {' '.join(self.users)}", self.name)

    def check_trees(self, before, after):
        expect(after.keys() == {self.path, *self.users}, f"the wrong files changed: {sorted(after)}")
        position = len(self.required.split(","))
        for path, tree in after.items():
            for node in ast.walk(tree):
                if isinstance(node, ast.FunctionDef) and node.name == self.name:
                    expect(node.args.args.pop(position).arg == "site", f"no new parameter in {path}")
                elif isinstance(node, ast.Call) and ast.unparse(node.func) == self.name:
                    added = node.args.pop(position) if node.args[position:] else _take_keyword(node, "site")
                    expect(added and ast.unparse(added) == "None", f"{path}:{node.lineno} lacks the new argument")
            expect(ast.dump(tree) == ast.dump(before[path]), f"something else changed in {path}")


def _take_keyword(call: ast.Call, name: str) -> ast.expr | None:
    found = [each.value for each in call.keywords if each.arg == name]
    call.keywords = [each for each in call.keywords if each.arg != name]
    return found[0] if found else None


@dataclass
class Move(Refactor):
    """Move a function to a new module, given its name and file."""

    path: str
    name: str
    to: str
    # What the shell learns from its first reply: the new module's imports, the users, and any other mending.
    imports: str
    users: tuple[str, ...]
    mending: str = ""

    def edit(self):
        return {"op": "move", "path": self.path, "symbolName": self.name, "to": self.to}

    def by_shell(self, shell):
        function = rf"^(@\w+\n)?def {self.name}\(.*?\n\n\n"
        look = (
            f"rg -U '(?s){function}' {self.path}; rg '^(from|import|[A-Z_]+ =) ' {self.path}; "
            f"rg -nw --heading -tpy {self.name}"
        )
        expect_texts(shell(look), self.users)
        new = self.to.removesuffix(".py").replace("/", ".")
        take = f"perl -0pi -e 's/{function}//ms; print STDOUT $&' {self.path}"
        cut = f"(printf '{self.imports}\\n\\n\\n'; {take}) >{self.to}"
        # isort, through ruff, sorts the new line in, and drops the imports that are left unused.
        imports = (
            rf"s/^from \S+ import (\([^)]*?|.*?)\K(, {self.name}\b|\b{self.name}\b,?)//m; s/^from \S+ import *\n//m; "
            rf"s/^(?=from django)/from {new} import {self.name}\n/m{self.mending}"
        )
        tidy = "git add -N . && ruff check -q --select I,F401 --fix $(git diff --name-only)"
        return self.verified(shell, f"{cut} && perl -0pi -e '{imports}' {' '.join(self.users)} && {tidy}", self.name)

    def check_trees(self, before, after):
        expect({self.path, self.to, *self.users} == after.keys(), f"the wrong files changed: {sorted(after)}")
        moved = [each for each in _code(before[self.path]) if f"FunctionDef(name='{self.name}'" in each]
        expect(list(_code(after[self.to])) == moved, "the new module does not hold just the function")
        rest = [each for each in _code(before[self.path]) if each not in moved]
        expect(list(_code(after[self.path])) == rest, "the old module did not lose just the function")


def _code(module: ast.Module) -> Iterator[str]:
    return (ast.dump(each) for each in module.body if not isinstance(each, ast.Import | ast.ImportFrom))


@dataclass
class Codemod(Refactor):
    """Turn every `self.assertIs(x, True)`, or the like, into a shorter assertion throughout a folder."""

    folder: str
    old: str
    constant: str
    new: str
    sites: int

    def edit(self):
        pattern = f"self.{self.old}($X, {self.constant})"
        return {"op": "rewrite", "path": self.folder, "pattern": pattern, "newText": f"self.{self.new}($X)"}

    def by_shell(self, shell):
        script = rf"s/self\.{self.old}\({_ARGUMENT},\s*{self.constant},?\s*\)/self.{self.new}($1)/g"
        return self.verified(shell, f"perl -0pi -e '{script}' $(rg -lw {self.old} {self.folder})", self.new)

    def check_trees(self, before, after):
        sites = 0
        for path, tree in before.items():
            for node in ast.walk(tree):
                is_old = isinstance(node, ast.Call) and ast.unparse(node.func) == f"self.{self.old}"
                if is_old and [ast.unparse(each) for each in [*node.args[1:], *node.keywords]] == [self.constant]:
                    node.func.attr, node.args, sites = self.new, node.args[:1], sites + 1
            expect(ast.dump(tree) == ast.dump(after[path]), f"wrong content in {path}")
        expect(sites == self.sites, f"{sites} sites were rewritten")


REFACTORS = (
    NewParameter(
        "Add a parameter: calls span lines",
        "admin_utils",
        f"{_ADMIN}/utils.py",
        "display_for_field",
        "value, field, empty_value_display",
        ", avoid_link=False",
        (
            *(f"{_ADMIN}/helpers.py", f"{_ADMIN}/templatetags/admin_list.py"),
            *("tests/admin_utils/tests.py", "tests/postgres_tests/test_array.py"),
        ),
    ),
    NewParameter(
        "Add a parameter: the name has a namesake",
        "admin_views.tests.AdminViewStringPrimaryKeyTest",
        f"{_ADMIN}/utils.py",
        "unquote",
        "s",
        "",
        (f"{_ADMIN}/options.py", "django/contrib/auth/admin.py"),
    ),
    Move(
        "Move a much-used function",
        "utils_tests.test_text admin_utils",
        "django/utils/text.py",
        "get_text_list",
        "django/utils/wording.py",
        r"from django.utils.functional import keep_lazy_text\n"
        r"from django.utils.translation import gettext as _, gettext_lazy",
        (
            *(f"{_ADMIN}/models.py", f"{_ADMIN}/options.py", "django/core/management/commands/makemessages.py"),
            *("django/db/models/base.py", "django/forms/models.py", "django/template/base.py"),
            "tests/utils_tests/test_text.py",
        ),
        r"; s/text\.(?=get_text_list)//g",
    ),
    Move(
        "Move a function that has a namesake",
        "admin_views.tests.AdminViewStringPrimaryKeyTest",
        f"{_ADMIN}/utils.py",
        "unquote",
        f"{_ADMIN}/quoting.py",
        "from django.contrib.admin.utils import UNQUOTE_MAP, UNQUOTE_RE",
        (f"{_ADMIN}/options.py", "django/contrib/auth/admin.py"),
    ),
    Codemod(
        "Rewrite assertIs(x, True)", "auth_tests.test_tokens", "tests/auth_tests", "assertIs", "True", "assertTrue", 75
    ),
    Codemod(
        "Rewrite assertIs(x, False)",
        "forms_tests.widget_tests",
        "tests/forms_tests",
        "assertIs",
        "False",
        "assertFalse",
        74,
    ),
)
