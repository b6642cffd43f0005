"""What Rust's server needs beyond the protocol."""

import re
from posixpath import basename

from jade_mcp.platform.paths import joined
from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.workspace.workspace import Workspace

# Files that a build runs, or that can name a program for it to run.
_RUNS = re.compile(r"(?:^|/)(?:build\.rs|\.cargo(?:/.*)?|rust-analyzer\.toml|\.?rust-project\.json)$")
_RUNS_IF_IT_HOLDS = {
    "Cargo.toml": r"""proc[-_]macro["']|\bproc[-_]macro\s*=|\b(?:build|git)["']?\s*=(?!\s*false)""",
    "rust-toolchain": "path|/",
    "rust-toolchain.toml": "path",
}


class CargoAdapter(ServerAdapter):
    """rust-analyzer builds the project as it starts."""

    @staticmethod
    def may_start_unasked(workspace: Workspace, folder: str) -> bool:
        """Only if that build runs none of the repository's code, and adds no lock file to what git sees."""
        paths, (_, links) = workspace.files.paths(), workspace.files.beside()
        if any(map(_RUNS.search, [*paths, *links])) or any(basename(path) in _RUNS_IF_IT_HOLDS for path in links):
            return False
        for path in paths:
            pattern = _RUNS_IF_IT_HOLDS.get(basename(path))
            if pattern and (not (source := workspace.peek(path)) or re.search(pattern, source.text)):
                return False
        lock = joined(folder, "Cargo.lock")
        if (workspace.root / lock).exists():
            return True
        return not workspace.git.problem and bool(workspace.git.run("check-ignore", "--", lock, accept=(0, 1)))
