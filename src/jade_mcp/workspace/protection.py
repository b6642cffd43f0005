"""Which files a caller may not see, and which it may not change. `Workspace` asks before each read and write."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jade_mcp.errors import Forbidden
from jade_mcp.platform.files import identity_of, stamp_of
from jade_mcp.platform.paths import is_under
from jade_mcp.workspace.deny_rules import DenyRule, rule_files

A_KEY = "it may be a private key"
_ENVIRONMENT_FILE = re.compile(r"(?:\A|/)(?:\.env(?:\.[^/]*)?|\.envrc|[^/]+\.env)\Z")
_EXAMPLE = re.compile(r"(?:\A|[/._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults|schema)(?:\.[^/]*)?\Z")
# Such as `.env.d.ts`, which declares the variables and holds none.
_CODE = re.compile(r"\.(?:[cm]?[jt]s|py|md)\Z")
_KEY_FILE = re.compile(r"(?:\A|/)id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*\Z|\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore)\Z")
_KEY_HEADER = re.compile(rb"\s*-----BEGIN [A-Z ]*PRIVATE KEY")
# A folder stands for all that it holds. Each counts at any depth, since a host may be started in a subfolder.
_SETTINGS = (
    *(".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks"),
    *(".codex", ".agents/plugins"),
    *(".gemini/settings.json", ".gemini/policies", ".gemini/extensions", ".geminiignore"),
    *("opencode.json", "opencode.jsonc", ".opencode", ".gooseignore"),
    *(".cursor/mcp.json", ".cursor/cli.json", ".cursor/hooks.json", ".cursorignore"),
    *(".vscode/mcp.json", ".vscode/settings.json", ".zed/settings.json"),
    *(".jade/project.json", ".jade/commands.json"),
)
_SETTINGS_FOLDERS = {name.partition("/")[0] for name in _SETTINGS}
_A_SECRET, _A_SETTING = "it may hold secrets", "it holds a host's settings or Jade's"


@dataclass(frozen=True)
class Access:
    """What a connection may do. The deny rules of `project`, where it started, also bind its other worktrees."""

    read_only: bool = False
    protect: bool = False
    project: Path | None = None


class Protection:
    """Paths are relative to the root, with links resolved. Each question is answered with the reason, or with ""."""

    def __init__(self, root: Path, access: Access, notify: Callable[[str], None]) -> None:
        self._root, self._access, self._notify = root, access, notify
        self._rule_files = rule_files(access.project or root) | rule_files(root) if access.protect else {}
        self._stamps: list[object] | None = None
        self._rules: list[tuple[str, DenyRule]] = []
        # Secrets that have another name too: those that are symlinks, and those with hard links.
        self._aliased: dict[tuple[int, int], str] = {}
        self._secrets: set[str] = set()
        self._settings: tuple[list[str], set[tuple[int, int]]] | None = None

    @property
    def is_on(self) -> bool:
        return self._access.protect

    def refresh(self) -> bool:
        """Read the hosts' rules again if they have changed. True if other files may be hidden than before."""
        if not self.is_on:
            return False
        stamps: list[object] = [os.path.exists(it) and stamp_of(os.path.realpath(it)) for it in self._rule_files]
        is_new = stamps != self._stamps
        if is_new:
            self._rules, self._stamps = self._read_rules(), stamps
        aliased, self._settings = self._aliased, None
        with suppress(OSError):
            self._find_aliases(os.listdir(self._root))
        return is_new or aliased != self._aliased

    def hides(self, path: str) -> str:
        """Why the file's content may not be shown."""
        if not self.is_on:
            return ""
        if self._stamps is None:
            self.refresh()
        if why := self._hides_name(path):
            return why
        if self._aliased and (identity := identity_of(self._root / path)) in self._aliased:
            return f"it is another name of {self._aliased[identity]}"
        return A_KEY if "." not in path.rpartition("/")[2] and self._opens_like_a_key(path) else ""

    def hides_file(self, file: Path) -> bool:
        """For an absolute path, which may lead through links and out of the root."""
        real = Path(os.path.realpath(file))
        return is_under(real, self._root) and bool(self.hides(real.relative_to(self._root).as_posix()))

    def freezes(self, path: str) -> str:
        """Why the file may not be made, changed or removed."""
        if self._access.read_only:
            return "Jade is read-only"
        if not self.is_on:
            return ""
        return self.hides(path) or self._denied(path, hides=False) or (_A_SETTING if self._is_setting(path) else "")

    def withheld(self, paths: Iterable[str]) -> set[str]:
        """Those of the files that are hidden."""
        if not self.is_on:
            return set()
        paths = list(paths)
        self._find_aliases(paths)
        return set(filter(self.hides, paths))

    def check_shown(self, path: str) -> None:
        if why := self.hides(path):
            raise _refusal(path, why, "shown nor changed")

    def check_link(self, given: str) -> None:
        """A secret's name hides whatever it leads to."""
        if self.is_on and (why := self._hides_name(given)) and not (self._root / given).is_dir():
            raise _refusal(given, why, "shown nor changed")

    def check_changed(self, path: str) -> None:
        self.check_shown(path)
        if why := self.freezes(path):
            raise _refusal(path, why, "changed nor removed")

    def _hides_name(self, path: str) -> str:
        return _secret_kind(_folded(path)) or self._denied(path, hides=True)

    def _denied(self, path: str, hides: bool) -> str:
        name = _folded(path)
        return next((f"{file} denies it" for file, it in self._rules if it.hides == hides and it.matches(name)), "")

    def _is_setting(self, path: str) -> bool:
        name, file = f"/{_folded(path)}/", self._root / path
        if any(f"/{setting}/" in name for setting in _SETTINGS) or name.split("/")[-2] in _SETTINGS_FOLDERS:
            return True
        places, identities = self._settings = self._settings or self._find_settings()
        return is_under(file, *places) or identity_of(file) in identities

    def _find_settings(self) -> tuple[list[str], set[tuple[int, int]]]:
        """Where they really are, since they are often links into a folder of dotfiles."""
        named = [*(self._root / setting for setting in _SETTINGS), *self._rule_files]
        named += [Path(chosen)] if (chosen := os.environ.get("JADE_SETTINGS")) else []
        return [os.path.realpath(it) for it in named], set(filter(None, map(identity_of, named)))

    def _find_aliases(self, paths: Iterable[str]) -> None:
        self._secrets = self._secrets | {path for path in paths if _secret_kind(_folded(path))}
        aliased = {}
        for path in self._secrets:
            file = self._root / path
            with suppress(OSError):
                if file.is_file() and (file.is_symlink() or file.stat().st_nlink > 1) and (it := identity_of(file)):
                    aliased[it] = path
        self._aliased = aliased

    def _opens_like_a_key(self, path: str) -> bool:
        with suppress(OSError):
            if stamp_of(self._root / path):
                with (self._root / path).open("rb") as file:
                    return _KEY_HEADER.match(file.read(100)) is not None
        return False

    def _read_rules(self) -> list[tuple[str, DenyRule]]:
        rules: list[tuple[str, DenyRule]] = []
        for file, read in self._rule_files.items():
            name = file.relative_to(self._root).as_posix() if is_under(file, self._root) else str(file)
            try:
                rules += [(name, rule) for rule in read(file.read_bytes(), self._root)] if file.is_file() else []
            except (OSError, ValueError):
                # A file that is being edited must not lift the rules that it had.
                rules += [(source, rule) for source, rule in self._rules if source == name]
                self._notify(f"{name} cannot be read as settings, so new deny rules in it are not honoured.")
        return rules


def _secret_kind(name: str) -> str:
    if ".env" in name and _ENVIRONMENT_FILE.search(name):
        return "" if _EXAMPLE.search(name.rpartition("/")[2]) or _CODE.search(name) else _A_SECRET
    return A_KEY if _KEY_FILE.search(name) else ""


def _folded(path: str) -> str:
    """Some file systems ignore case, invisible characters, a final dot or space, and the name of a stream."""
    if not path.isascii():
        path = "".join(it for it in unicodedata.normalize("NFC", path) if unicodedata.category(it) != "Cf")
    return path.casefold().removesuffix("::$data").rstrip(". ")


def _refusal(path: str, why: str, what: str) -> Forbidden:
    return Forbidden(f"{path} is protected, since {why}: it is neither {what}", "Ask the user for what you need.")
