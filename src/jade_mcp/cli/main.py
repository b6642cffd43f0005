"""The entry point. A host's plain command line starts serving without the cost of importing click."""

import contextlib
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from jade_mcp import __version__
from jade_mcp.cli.root import served_root
from jade_mcp.errors import JadeError
from jade_mcp.platform.streams import print_as_utf8

if TYPE_CHECKING:
    from jade_mcp.tools.catalog import Profile


def main() -> None:
    print_as_utf8()
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 4:
        # A host waits for this twice in each edit, so it loads neither click nor the server.
        from jade_mcp.cli.hosts.hook_protocol import respond

        respond(*sys.argv[2:])
        return
    from jade_mcp.tools.catalog import Profile

    try:
        options = _serving_options(sys.argv[1:])
        if options is not None:
            switches = ("--read-only" in options, "--protect" in options, "--judge" in options)
            profile = Profile.parse(options.get("--tools", "all"), *switches)
            start_serving(options.get("--root"), profile, "--hooks" in options)
        from jade_mcp.cli.group import jade

        jade(prog_name="jade-mcp")
    except JadeError as refusal:
        steps = [step if isinstance(step, str) else step.text for step in refusal.steps]
        print(f"jade-mcp: {refusal.cause}", *filter(None, [refusal.detail, *steps[:1]]), sep="\n", file=sys.stderr)
        sys.exit(2 if refusal.kind == "bad_argument" else 1)


def start_serving(root_flag: str | None, profile: "Profile", hooks: bool) -> NoReturn:
    from jade_mcp.server.serve import serve

    root = served_root(root_flag)
    notice = f"jade-mcp {__version__}: serving {root.path} (from {root.origin})\n"
    if os.isatty(0):
        notice += "Waiting for an MCP host on stdin. Ctrl-C leaves; `jade-mcp --help` lists the commands.\n"
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(notice))
    serve(root.path, profile, hooks, root.is_pinned)


def _serving_options(arguments: list[str]) -> dict[str, str] | None:
    """The options, if all of them are plainly for serving. Anything else is click's to read or refuse."""
    options = {}
    words = iter(arguments)
    for word in words:
        if word in ("--read-only", "--protect", "--judge", "--hooks"):
            options[word] = ""
            continue
        name, equals, attached = word.partition("=")
        value = attached if equals else next(words, None)
        if name not in ("--root", "--tools") or value is None:
            return None
        options[name] = value
    return options
