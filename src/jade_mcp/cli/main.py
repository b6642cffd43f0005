"""The entry point. A host's plain command line starts serving without the cost of importing click."""

import os
import sys

from jade_mcp.errors import JadeError


def main() -> None:
    try:
        options = _serving_options(sys.argv[1:])
        if options is not None:
            from jade_mcp.cli.serve import start_serving

            start_serving(options.get("--root"), options.get("--tools", "all"))
        from jade_mcp.cli.group import jade

        jade(prog_name="jade-mcp")
    except JadeError as refusal:
        steps = [step if isinstance(step, str) else step.text for step in refusal.steps]
        print(
            f"jade-mcp: {refusal.cause}", *filter(None, [refusal.detail, *steps[:1]]), sep=os.linesep, file=sys.stderr
        )
        sys.exit(2 if refusal.kind == "bad_argument" else 1)


def _serving_options(arguments: list[str]) -> dict[str, str] | None:
    """The options, if they are only `--root X` and `--tools X`. Anything else is click's to read or refuse."""
    options = {}
    words = iter(arguments)
    for word in words:
        name, equals, attached = word.partition("=")
        value = attached if equals else next(words, None)
        if name not in ("--root", "--tools") or value is None:
            return None
        options[name] = value
    return options
