"""The `testFile` and `testName` commands of project.json."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from jade_mcp.checks.model import Step, shell_step
from jade_mcp.workspace.config import PROJECT_FILE

_TOKEN = re.compile(r"""\{(?:file|name)\}|\\.|['"]|[^{\\'"]+|.""", re.DOTALL)


def template_step(template: str, values: Mapping[str, str], folder: str) -> Step:
    """The values reach the shell as variables, so they stay text even where the template puts them in quotes."""
    script, shown, quote = "", "", ""
    for token in _TOKEN.findall(template):
        if (key := token[1:-1]) in values and token.startswith("{"):
            variable = f"${{JADE_TEST_{key.upper()}}}"
            script += variable if quote == '"' else f'{quote}"{variable}"{quote}'
            shown += values[key] if quote else shlex.quote(values[key])
            continue
        if token in ("'", '"') and quote in ("", token):
            quote = "" if quote else token
        script, shown = script + token, shown + token
    env = {f"JADE_TEST_{key.upper()}": value for key, value in values.items()}
    return replace(shell_step(script, folder, PROJECT_FILE), shown=shown, env=env)
