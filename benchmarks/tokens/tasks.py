"""The tasks. Each docstring is all that either side knows at the start; the rest must come from its own replies."""

import difflib
import re
from pathlib import PurePosixPath

from benchmarks.tokens.answers import (
    expect,
    expect_files,
    expect_places,
    expect_texts,
    lines_matching,
    matches_in,
)
from benchmarks.tokens.projects import Project
from benchmarks.tokens.sides import Jade, Shell, Side


class Task:
    title: str
    # Each group is summed apart.
    group = "Everyday tasks"

    def __init__(self, project: Project, files: dict[str, str]) -> None:
        self.project = project
        self.dialect = project.dialect
        self.files = files
        self.code = {path: text for path, text in files.items() if path.endswith(self.dialect.suffix)}

    def prepare(self, side: Side) -> None:
        """Bring about the state in which the task starts. Not counted."""

    def by_jade(self, jade: Jade) -> str:
        raise NotImplementedError

    def by_shell(self, shell: Shell) -> str:
        raise NotImplementedError

    def check(self, side: Side, reply: str) -> None:
        """The same test for both sides."""
        raise NotImplementedError


class Read(Task):
    """Show a top-level function, given its name."""

    title = "Read a function"

    def by_jade(self, jade):
        return jade("find", queries=[self.project.to_read.name])

    def by_shell(self, shell):
        return shell(f"rg -U --heading '(?s){self.dialect.whole_function(self.project.to_read.name)}'")

    def check(self, side, reply):
        function = self.project.to_read
        body = re.search(self.dialect.whole_function(function.name), self.files[function.path], re.M | re.S)[0]
        expect_texts(reply, [function.path, body.rstrip()])


class Outline(Task):
    """List what a given file declares, with line numbers."""

    title = "Outline a file"

    def by_jade(self, jade):
        return jade("outline", path=self.project.to_outline)

    def by_shell(self, shell):
        return shell(f"rg -n '{self.dialect.declaration}' {self.project.to_outline}")

    def check(self, side, reply):
        function = rf"(?m)^\s*(?:pub )?{self.dialect.keyword} (?:\(.*?\) )?(\w+)\("
        expect_texts(reply, re.findall(function, self.files[self.project.to_outline]))


class Search(Task):
    """List every line that holds a given error message."""

    title = "Search for a message"

    def by_jade(self, jade):
        return jade("grep", queries=[self.project.message])

    def by_shell(self, shell):
        return shell(f"rg -n --heading '{self.project.message}'")

    def check(self, side, reply):
        expect_places(reply, self.files, lines_matching(self.files, self.project.message))


class Callers(Task):
    """List the calls of a function, given its name and file."""

    title = "Find its callers"

    def by_jade(self, jade):
        return jade("references", symbolId=f"{self.project.shared.path}::{self.project.shared.name}")

    def by_shell(self, shell):
        return shell(f"rg -nw --heading {self.project.shared.name}")

    def check(self, side, reply):
        call = rf"(?<!{self.dialect.keyword} )\b{self.project.shared.name}\("
        expect_places(reply, self.files, lines_matching(self.code, call))


class Edit(Task):
    """An edit is done when the side has seen that it landed and that the code still compiles."""

    def expected(self) -> dict[str, str]:
        raise NotImplementedError

    def substituted(self, pattern: str, replacement) -> dict[str, str]:
        changed = {path: re.sub(pattern, replacement, text) for path, text in self.code.items()}
        return {path: text for path, text in changed.items() if text != self.code[path]}

    def verified(self, shell: Shell, command: str, names: str, here_document: str = "") -> str:
        reply = shell(f"{command} && git diff --numstat && {self.dialect.compile.format(name=names)}{here_document}")
        expect(re.fullmatch(r"(\d+\t\d+\t\S+\n?)+", reply), "the edit did not land, or does not compile")
        return reply

    def checked(self, jade: Jade, reply: str) -> str:
        if "not checked" in reply:
            # On a busy machine the server can miss Jade's wait. The agent then pays for a second call.
            expect("not checked" not in jade("diagnostics"), "the edit was not checked")
        else:
            expect(re.search(r"(?m)^no new errors$", reply), "the edit has errors, or only its syntax was checked")
        return reply

    def check(self, side, reply):
        expect(self.expected(), "the task expects nothing")
        expect_files(side, self.expected())


class Rewrite(Edit):
    """Replace a function, given its name, file and new code."""

    title = "Rewrite a function"

    def by_jade(self, jade):
        function = self.project.to_rewrite
        edit = {"op": "replace_symbol", "path": function.path, "symbolName": function.name}
        return self.checked(jade, jade("apply", edits=[edit | {"newText": self.project.new_code.rstrip()}]))

    def by_shell(self, shell):
        function = self.project.to_rewrite
        command = f"perl -0pi -e 's/{self.old_code()}/<STDIN>/mse' {function.path} <<'E'"
        return self.verified(shell, command, function.name, f"\n{self.project.new_code}E")

    def old_code(self) -> str:
        # The blank lines that end a Python function must stay.
        return self.dialect.whole_function(self.project.to_rewrite.name).replace(r"\n\n\n", r"\n(?=\n\n)")

    def expected(self):
        return self.substituted("(?ms)" + self.old_code(), lambda _: self.project.new_code)


class Signature(Edit):
    """Add a last parameter to a function, given its name and file, and pass false from every caller."""

    title = "Change a signature and its callers"

    def by_jade(self, jade):
        function, added = self.project.shared, self.project.new_parameter
        # The new list holds the old one, which has to be read first.
        declared = jade("grep", queries=[f"{self.dialect.keyword} {function.name}("])
        parameters = re.search(rf"\d: .*\b{function.name}\(([^()]*)\)", declared)[1]
        value = f"{re.match(r'[a-z_]+', added)[0]}={self.dialect.false}"
        edit = {"op": "signature", "path": function.path, "symbolName": function.name}
        return self.checked(
            jade, jade("apply", edits=[edit | {"newText": f"{parameters}, {added}", "values": [value]}])
        )

    def by_shell(self, shell):
        name, keyword = self.project.shared.name, self.dialect.keyword
        paths = dict.fromkeys(path for path, _ in matches_in(shell(rf"rg -n --heading '\b{name}\('"), self.files))
        script = (
            rf"s/{keyword} {name}([^)]*/&, {self.project.new_parameter}/;t;s/\b{name}([^)]*/&, {self.dialect.false}/"
        )
        return self.verified(shell, f"sed -i '{script}' {' '.join(paths)}", name)

    def expected(self):
        return self.substituted(
            rf"({self.dialect.keyword} )?\b{self.project.shared.name}\([^()]*",
            lambda site: f"{site[0]}, {self.project.new_parameter if site[1] else self.dialect.false}",
        )


class Rename(Edit):
    """Rename a function everywhere, given its name and file."""

    title = "Rename a function"

    def by_jade(self, jade):
        function = self.project.shared
        edit = {"op": "rename", "path": function.path, "symbolName": function.name, "newName": self.project.new_name}
        return self.checked(jade, jade("apply", edits=[edit]))

    def by_shell(self, shell):
        old, new = self.project.shared.name, self.project.new_name
        return self.verified(shell, rf"sed -i 's/\b{old}\b/{new}/g' $(rg -lw {old})", f"'{old}|{new}'")

    def expected(self):
        return self.substituted(rf"\b{self.project.shared.name}\b", self.project.new_name)


class Undo(Task):
    """Take back the rename just made, in a tree that had no other changes."""

    title = "Undo"

    def prepare(self, side):
        rename = Rename(self.project, self.files)
        if isinstance(side, Jade):
            self.revision = re.search(r"\b(r\d+) →", rename.by_jade(side))[1]
        else:
            side.write(rename.expected())
        rename.check(side, "")

    def by_jade(self, jade):
        return jade("revert", checkpointId=self.revision)

    def by_shell(self, shell):
        return shell("git restore . && git status -s")

    def check(self, side, reply):
        expect_files(side, {})


class Review(Task):
    """Show all uncommitted changes. They are a changed signature and a rewritten function."""

    title = "Review the changes"

    def changes(self) -> dict[str, str]:
        first = Signature(self.project, self.files).expected()
        return first | Rewrite(self.project, self.files | first).expected()

    def prepare(self, side):
        side.write(self.changes())

    def by_jade(self, jade):
        return jade("diff")

    def by_shell(self, shell):
        return shell("git diff -U2 && git ls-files -o --exclude-standard")

    def check(self, side, reply):
        for path, text in self.changes().items():
            rows = list(difflib.unified_diff(self.files[path].split("\n"), text.split("\n"), n=0))[2:]
            expect_texts(reply, [path, *(row for row in rows if row[0] in "+-" and re.search(r"\w", row))])


class FailingTest(Task):
    """Run one test, given its name and file, and learn where and how it fails."""

    title = "Run a test, read its failure"

    def prepare(self, side):
        fault = self.project.fault
        expect(self.files[fault.path].count(fault.right) == 1, "the fault has no single place")
        side.write({fault.path: self.files[fault.path].replace(fault.right, fault.wrong)})

    def by_jade(self, jade):
        return jade("run_tests", tests=[self.selector()])

    def selector(self) -> str:
        return f"{self.project.fault.test_file}::{self.project.fault.test}"

    def by_shell(self, shell):
        return shell(self.command())

    def command(self, file: str = "", test: str = "") -> str:
        file = file or self.project.fault.test_file
        return self.dialect.test.format(file=file, stem=PurePosixPath(file).stem, test=test or self.project.fault.test)

    def check(self, side, reply):
        expect_texts(reply, ["FAIL", *self.project.fault.evidence])


class Fix(FailingTest):
    """Correct an expression, given its file and its wrong and right text, and see the test that just failed pass."""

    title = "Fix a line, rerun the test"

    def by_jade(self, jade):
        reply = jade("apply", edits=[self.edit()], tests=[self.selector()])
        expect(re.match(r".*\bpass\b", reply), "the test did not pass")
        return reply

    def edit(self) -> dict[str, str]:
        fault = self.project.fault
        return {"op": "replace_text", "path": fault.path, "oldText": fault.wrong, "newText": fault.right}

    def by_shell(self, shell):
        fault = self.project.fault
        reply = shell(f"sed -i 's/{fault.wrong}/{fault.right}/' {fault.path} && {self.command()}")
        expect(re.search(self.dialect.passed, reply), "the test did not pass")
        return reply

    def check(self, side, reply):
        expect_files(side, {})


class Holder(Read):
    """Show the function that holds a given line of code."""

    title = "Read the function around a line"
    group = "Steps of a fix"

    def by_jade(self, jade):
        return jade("grep", queries=[self.project.line], show="symbols")

    def by_shell(self, shell):
        return shell(f"git grep -W --heading -F '{self.project.line}'")


class Topic(Read):
    """Show the function of a given file that does something, given a few words for it and the rarest of them."""

    title = "Read a file for a topic"
    group = "Steps of a fix"

    def by_jade(self, jade):
        return jade("read_range", path=self.project.to_read.path, focus=self.project.topic)

    def by_shell(self, shell):
        return shell(f"git grep -Wi --heading {self.project.topic.split()[0]} {self.project.to_read.path}")


class Prove(Fix):
    """Add a given test, see it fail, correct an expression, and see the test pass."""

    title = "Add a test, fix, and prove it"
    group = "Steps of a fix"

    def by_jade(self, jade):
        fault = self.project.fault
        test = {"op": "insert", "path": fault.new_test_file, "newText": fault.new_test_code}
        reply = jade("apply", edits=[test, self.edit()], prove=True)
        expect(re.match(r".*\bproved\b", reply) and fault.new_test in reply, "the test proved nothing")
        return reply

    def by_shell(self, shell):
        fault = self.project.fault
        add, fix = f"cat >>{fault.new_test_file} <<'E'", f"sed -i 's/{fault.wrong}/{fault.right}/' {fault.path}"
        run = f"t() {{ {self.command(fault.new_test_file, fault.new_test)}; }}"
        reply = shell(f"{add}\n{fault.new_test_code}E\n{run}; t; {fix}; t")
        expect("FAIL" in reply and re.search(self.dialect.passed, reply), "the test proved nothing")
        return reply

    def check(self, side, reply):
        fault = self.project.fault
        expect_files(side, {fault.new_test_file: self.files[fault.new_test_file] + fault.new_test_code})


TASKS = (
    *(Read, Outline, Search, Callers, Rewrite, Signature, Rename, Undo, Review, FailingTest, Fix),
    *(Holder, Topic, Prove),
)
