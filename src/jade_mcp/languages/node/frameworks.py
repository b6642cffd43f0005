"""Frameworks whose component files hold TypeScript, and where their own checkers are installed.

A checker turns a component into TypeScript, template and all. The compiler's server borrows that step from it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jade_mcp.languages.registry import provided
from jade_mcp.platform.paths import WINDOWS, is_under
from jade_mcp.platform.process import shell_command
from jade_mcp.semantics.family import Installable, Installer
from jade_mcp.workspace.programs import Programs

# typescript-language-server does not start without an older TypeScript, whose `tsc` must not replace version 7's.
_IN_A_FOLDER_OF_THEIR_OWN = (
    'home=$1 program=$2; shift 2; bin="$home/typescript-5/node_modules/.bin"'
    ' && npm install --prefix "$home/typescript-5" typescript-language-server typescript@5 "$@"'
    ' && ln -sf "$bin/typescript-language-server" "$bin/$program" "$home/bin"'
)


def with_tsserver(program: str, *packages: str) -> Installer:
    """Installs typescript-language-server, and beside it `packages`, which bring `program`."""
    wanted = " ".join(["typescript-language-server", "typescript@5", *packages])
    return Installer(
        # On Windows, npm's shims do not work through a link.
        () if WINDOWS else (shell_command(_IN_A_FOLDER_OF_THEIR_OWN, "{home}", program, *packages),),
        manual=f"install Node.js, then run: npm install --global {wanted}",
        note="uses the project's own TypeScript, version 6 or older, else its own copy of version 5",
        needs="npm",
    )


@dataclass(frozen=True)
class Framework:
    """One kind of component. `name` is its language's, and the ending of its files."""

    name: str
    # The module that `tsserver/plugin.cjs` loads for it.
    module: Path
    # Programs that show a usable checker to be installed, each with its package. The first is the one on offer.
    checkers: tuple[tuple[str, str], ...]
    # Packages that the module loads and that the checker may not bring.
    needs: tuple[str, ...] = ()
    # A tag that holds code which the translation leaves out.
    left_out: str = ""

    @property
    def installable(self) -> Installable:
        program, package = self.checkers[0]
        installer = with_tsserver(program, package, *self.needs)
        return Installable(self.name, "server", package, (self.name,), program, installer)

    def checker(self, programs: Programs, near: str) -> Path | None:
        """The folder of its package: the project's own if it has one."""
        root = programs.workspace.root
        found = [
            (not is_under(program, root), folder)
            for name, package in self.checkers
            for program in programs.candidates(name, near)
            if (folder := package_beside(program, package))
            and programs.trusted(folder / "package.json")
            and all(installed_for(folder, each) for each in self.needs)
        ]
        return min(found, key=lambda each: each[0])[1] if found else None


@cache
def frameworks() -> list[Framework]:
    return provided("framework", "FRAMEWORK")


def installed_for(place: Path, package: str) -> Path | None:
    """The folder that Node would load `package` from, for a module at `place`."""
    folders = (up / "node_modules" / package for up in (place, *place.parents))
    return next((folder.resolve() for folder in folders if (folder / "package.json").is_file()), None)


def package_beside(program: Path, package: str) -> Path | None:
    """A package that was installed along with `program`, which is a link into its own package or a script in `.bin`."""
    return installed_for(program.resolve(), package)
