"""Rust programs, under the debuggers of C with the toolchain's own printers."""

import os
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import BadArgument
from jade_mcp.languages.c.debugging import NativeAdapter
from jade_mcp.languages.rust.debug_build import build_with_symbols
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.programs import which
from jade_mcp.runtime.target import Program, Target


class RustAdapter(NativeAdapter):
    """Builds a Cargo package's binary or example, or a file that stands alone."""

    name = "rust"
    languages = ("rust",)
    file_kinds = "Rust"
    installables = ()
    panic_functions = ("rust_panic", "__rustc::rust_panic")

    def target(self, bench: Workbench, program: Program) -> Target | None:
        file = program.file
        if (file.suffix == ".rs" or file.is_dir()) and (crate := bench.nearest("Cargo.toml", file)):
            return program.started_by(self.name, [_cargo_binary(bench, file, crate)], bench)
        if file.suffix == ".rs":
            options = ["-g", "--edition=2021", "--crate-name=program"]
            bench.build([bench.tool("rustc"), *options, str(file), "-o", bench.binary()], file.parent)
            return program.started_by(self.name, [bench.binary()], bench)
        return program.started_by(self.name, [str(file)], bench) if b"/rustc/" in program.machine_code else None

    def setup(self, bench: Workbench, target: Target, gdb: bool) -> list[str]:
        rustc = which("rustc", path=bench.env.get("PATH"))
        if not rustc:
            return []
        said = bench.children.run([rustc, "--print", "sysroot"], cwd=target.invocation.cwd, timeout=20).stdout
        printers = Path(said.decode(errors="replace").strip(), "lib", "rustlib", "etc")
        if not (printers.is_absolute() and printers.is_dir()):
            return []
        if gdb:
            return [
                f'directory "{printers}"',
                f"add-auto-load-safe-path {printers}",
                f"python import sys; sys.dont_write_bytecode = True; sys.path.append({str(printers)!r})",
            ]
        commands = [f'command script import "{printers}/lldb_lookup.py"']
        if (printers / "lldb_commands").exists():
            commands.append(f'command source -s 1 "{printers}/lldb_commands"')
        return commands


def _cargo_binary(bench: Workbench, file: Path, crate: Path) -> str:
    kind = "--examples" if is_under(file, crate / "examples") else "--bins"
    built = build_with_symbols(bench, ["build", kind], crate)
    chosen = [each for each in built if each.source == file] or built
    if len(chosen) > 1:
        roots = "\n".join(os.path.relpath(each.source, bench.workspace.root) for each in built)
        raise BadArgument("the package has several binaries", "Send one's source file as program.", detail=roots)
    return chosen[0].executable


ADAPTER = RustAdapter()
