"""`jade-mcp demo`: a real server, driven as an agent would drive it."""

import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jade_mcp import limits
from jade_mcp.cli.connect import jade_command
from jade_mcp.cli.root import choose_root
from jade_mcp.errors import JadeError
from jade_mcp.platform.shell import is_posix_shell

if TYPE_CHECKING:
    from jade_mcp.server.client import CallTool

# Its files end in .txt so that nothing takes them for Jade's own modules or tests.
_FAULTY_COMMAND = "sed 's/people: int)/people: int, payer: int)/' billing.py > new && mv new billing.py"
_FAULTY_COMMAND_FOR_CMD = "echo def split_bill(cents, people, payer): return [cents]>> billing.py"
_PROJECT = Path(__file__).with_name("demo_project")
_LANDMARK_CANDIDATES = 40
_BUGGY = "    share = cents // people\n    return [share] * people\n"
_FIXED = "    share, left = divmod(cents, people)\n    return [share + 1] * left + [share] * (people - left)\n"
_NEW_TEST = """
    def test_the_first_guests_pay_the_odd_cents(self):
        self.assertEqual(settle(100, ["a", "b", "c"]), {"a": 37, "b": 37, "c": 36})
"""


def copy_project(folder: Path) -> Path:
    folder.mkdir()
    for file in _PROJECT.glob("*.txt"):
        (folder / file.stem).write_bytes(file.read_bytes())
    return folder


class Tour:
    """Prints each call and its reply, and stops at a reply that is not what the step was to show."""

    def __init__(self, call_tool: "CallTool") -> None:
        self._call_tool = call_tool
        self.steps = 0

    def step(self, story: str, tool: str, arguments: dict[str, Any], expected: str = "") -> str:
        self.steps += 1
        click.secho(f"\n{self.steps}. {story}", bold=True)
        click.secho(f"→ jade_{tool} {json.dumps(arguments, ensure_ascii=False)}", fg="cyan")
        began = time.perf_counter()
        text, refused = self._call_tool(f"jade_{tool}", arguments)
        click.echo(text)
        click.secho(f"← {len(text.encode()):,} bytes in {(time.perf_counter() - began) * 1000:,.0f} ms", dim=True)
        if refused or not re.search(expected, text):
            fault = "was refused" if refused else f"should have matched {expected!r}"
            raise JadeError(f"the demo went wrong: step {self.steps} {fault}", "Run `jade-mcp doctor`.")
        return text


@contextmanager
def _touring(root: Path, state: Path) -> Iterator[Tour]:
    from jade_mcp.server.client import connected

    env = {**os.environ, "JADE_STATE_DIR": str(state), "JADE_JSON": "0"}
    with connected([*jade_command(), "--root", str(root)], env) as call_tool:
        yield Tour(call_tool)


@click.command(short_help="Watch Jade fix a bug, or tour your own repository.")
@click.argument("root", metavar="[DIR]", required=False)
def demo(root: str | None) -> None:
    """Start a real server and use it as an agent would, printing each call and reply.

    With no DIR, fix a bug in a temporary copy of a small project. With DIR, tour the read-only tools there: nothing
    in it changes. Exits with 1 if a step goes wrong.
    """
    with tempfile.TemporaryDirectory(prefix="jade-demo-") as scratch:
        folder = choose_root(root, "DIR").path if root is not None else copy_project(Path(scratch, "dinner"))
        with _touring(folder, Path(scratch, "state")) as tour:
            if root is None:
                _fix_the_bug(tour, folder)
            else:
                _look_around(tour, folder)
    click.secho(f"\nAll {tour.steps} steps went as they should.", fg="green")
    if root is None:
        click.echo("To tour your own repository: jade-mcp demo DIR")
    click.echo("To add Jade to your agent: jade-mcp connect HOST")


def _fix_the_bug(tour: Tour, folder: Path) -> None:
    click.echo("A small project loses cents when it splits a bill. These are the replies that a model would get.")
    click.secho("\nThe fix takes two turns.", bold=True)
    reading = {"queries": ["split_bill", "def test_"], "show": "symbols"}
    tour.step("Read once: the function, its caller and the tests.", "grep", reading, r"(?s)cents // people.*def test_")
    edits = [
        {"op": "replace_text", "path": "billing.py", "oldText": _BUGGY, "newText": _FIXED},
        {"op": "insert", "path": "test_dinner.py", "newText": _NEW_TEST},
    ]
    story = "Fix and prove in one call. The tests run without the fix, and then with it."
    tour.step(story, "apply", {"edits": edits, "prove": True}, r"(?s)\A[^\n]*· proved.*test_the_first_guests")

    click.secho("\nA shell command is checked and undone like any edit.", bold=True)
    fixed = (folder / "billing.py").read_bytes()
    # An edit waits only a few seconds for a language server, which a busy machine may need longer to start.
    tour.step("Ask the type checker. Nothing is wrong yet.", "diagnostics", {"path": "dinner.py"}, "pyrefly")
    tour.step(
        "Run a faulty command. The reply names the caller that it broke, in another file.",
        "run",
        {"command": _FAULTY_COMMAND if is_posix_shell() else _FAULTY_COMMAND_FOR_CMD},
        r"(?s)checked: .*dinner\.py:6",
    )
    tour.step("Undo it.", "revert", {"checkpointId": "r3"}, r"billing\.py")
    if (folder / "billing.py").read_bytes() != fixed:
        raise JadeError("the demo went wrong: revert did not restore billing.py")


def _look_around(tour: Tour, folder: Path) -> None:
    click.echo(f"A tour of {folder} with the read-only tools. These are the replies that a model would get.")
    tour.step("What Jade can do here.", "capabilities", {})
    tour.step("The layout.", "workspace_tree", {"budget": 300})
    landmark = _landmark(folder)
    if landmark is None:
        click.echo("\nNo file here has declarations, so there is nothing to outline or find.")
        return
    path, name = landmark
    tour.step("A file's declarations, without reading it.", "outline", {"path": path, "budget": 300})
    tour.step(
        "One of them by name, with its body.", "find", {"query": name, "path": path, "budget": 300}, re.escape(name)
    )
    tour.step("Where that name appears.", "grep", {"query": name, "budget": 300}, re.escape(name))
    tour.step("What depends on that file.", "trace", {"path": path, "budget": 300})
    tour.step("Lines by number.", "read_range", {"path": path, "lines": "1-10", "budget": 300})


def _landmark(folder: Path) -> tuple[str, str] | None:
    """A file worth showing and a name in it: of the files nearest the top, the one that declares the most."""
    from jade_mcp.index.roles import Role, role_of
    from jade_mcp.platform.process import Children
    from jade_mcp.scopes.process import load_languages
    from jade_mcp.scopes.worktree import open_workspace
    from jade_mcp.syntax.language import language_of
    from jade_mcp.syntax.outline import outline
    from jade_mcp.workspace.text import decode

    load_languages()
    files = open_workspace(folder, Children()).listing().files
    paths = [path for path in files if path.isprintable() and language_of(path)]
    paths.sort(key=lambda path: (role_of(path) != Role.SOURCE, path.count("/"), path))
    found = []
    for path in paths[:_LANDMARK_CANDIDATES]:
        file = folder / path
        if file.resolve() != file or not file.is_file() or file.stat().st_size > limits.PARSE_BYTES:
            continue
        with suppress(OSError):
            text, _ = decode(file.read_bytes()) or ("", None)
            declared = outline(path, text).declarations
            if names := [each for each in declared if each.public and each.kind not in ("constant", "variable")]:
                longest = max(names, key=lambda each: each.end - each.start)
                found.append((role_of(path) == Role.SOURCE, len(names), path, longest.name))
    return max(found)[2:] if found else None
