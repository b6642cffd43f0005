"""The command that runs a JavaScript or TypeScript file in one process."""

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Unavailable


def node_command(bench: Workbench, folder: str, typescript: bool) -> list[str]:
    node = bench.tool("node", folder)
    if not typescript:
        return [node]
    if tsx := bench.programs.find("tsx", folder):
        return [node, "--import", tsx.resolve().with_name("loader.mjs").as_uri()]
    flag = "--experimental-strip-types"
    if bench.children.run([node, flag, "--version"], cwd=bench.workspace.root, timeout=10).status == 0:
        return [node, flag, "--no-warnings"]
    raise Unavailable(
        "this Node cannot run TypeScript, and tsx is not installed",
        "Run `npm install --save-dev tsx`, or send the compiled file as program: its source map is followed.",
    )
