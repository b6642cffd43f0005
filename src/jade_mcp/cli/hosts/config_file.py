"""A host's config file: read as people save it, changed only where asked, and never left half written."""

import codecs
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from tomlkit.exceptions import TOMLKitError

from jade_mcp.cli.hosts.formats import JSON, TOML, YAML, Keys, differences, value_at, with_value, without_value
from jade_mcp.errors import BadConfig
from jade_mcp.platform.files import mode_of, replace, write_in_place, write_replacement
from jade_mcp.workspace import jsonc

# Takes one change back: the text from the first offset to the second gives way to the string.
Splice = tuple[int, int, str]

_BY_HAND = (
    "Mend the file, or change it by hand: `jade-mcp connect HOST --print` shows Jade's part. Nothing was written."
)
_UNREADABLE = (ValueError, RecursionError, yaml.YAMLError, TOMLKitError, BadConfig)


class ConfigFile:
    """One file of a host's settings. Changes are made in memory until `write`, and `splices` takes them back."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, the disk is not read."""
        self.path = path
        self.splices: list[Splice] = []
        self._form = {".toml": TOML, ".yaml": YAML}.get(path.suffix, JSON)
        self._encoding, self._mark = "utf-8", b""
        text = self._read() if text is None else text
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self.text = self._as_found = text.replace(self._newline, "\n")
        try:
            self.settings = self._form.load(self.text)
        except _UNREADABLE as error:
            raise BadConfig(f"cannot parse {path}: {_reason(error)}", _BY_HAND) from error
        if not isinstance(self.settings, dict):
            raise BadConfig(f"cannot parse {path}: its top level should hold named settings", _BY_HAND)

    @property
    def is_changed(self) -> bool:
        return self.text != self._as_found

    @property
    def is_blank(self) -> bool:
        return "".join(self.text.split()) in ("", "{}")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()

    def liberties(self) -> list[str]:
        """What Jade reads past in this file, and a host may not."""
        encoding = {"utf-8": [], "utf-8-sig": ["a BOM"]}.get(self._encoding, ["UTF-16"])
        return [*encoding, *(jsonc.extensions(self.text) if self._form is JSON else ())]

    def get(self, keys: Keys) -> Any:
        return value_at(self.settings, keys)

    def lay_over(self, settings: dict[str, Any]) -> None:
        with self._editing():
            for keys, value in list(differences(self.settings, settings)):
                self.put(keys, value)

    def put(self, keys: Keys, value: Any) -> None:
        with self._editing():
            self._become(with_value(self.text, self._form, keys, value))

    def remove(self, keys: Keys) -> None:
        with self._editing():
            self._become(without_value(self.text, self._form, keys))

    def rewind(self, splices: Sequence[Splice]) -> None:
        text = self.text
        for start, end, old in reversed(splices):
            text = text[:start] + old + text[end:]
        with self._editing():
            self._become(text)

    def check_writable(self) -> None:
        if self.path.exists() and not self.path.stat().st_mode & 0o222:
            raise BadConfig(f"{self.path} is read-only", _BY_HAND)
        with self._editing():
            self._encoded()

    def write(self) -> None:
        # Dotfile managers link these files: the link stays, and its target changes.
        target, data = Path(os.path.realpath(self.path)), self._encoded()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                target.write_bytes(data)
                return
            draft, mode = target.with_name(f".jade-{os.urandom(6).hex()}.tmp"), mode_of(target.stat())
            try:
                if write_replacement(target, draft, data, mode):
                    replace(draft, target)
                else:
                    write_in_place(target, data, mode)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise BadConfig(f"cannot write {self.path}: {error.strerror}", "Check its permissions.") from error

    def _read(self) -> str:
        try:
            if self.path.exists() and not self.path.is_file():
                raise BadConfig(f"{self.path} is not a regular file", _BY_HAND)
            data = self.path.read_bytes() if self.path.exists() else b""
            self._encoding = json.detect_encoding(data)
            if data.startswith(codecs.BOM_UTF16_BE):
                # The plain codec would write the machine's own byte order.
                self._encoding, self._mark = "utf-16-be", codecs.BOM_UTF16_BE
            return data.removeprefix(self._mark).decode(self._encoding, "surrogateescape")
        except (OSError, UnicodeError) as error:
            raise BadConfig(f"cannot read {self.path}: {getattr(error, 'strerror', error)}", _BY_HAND) from error

    def _encoded(self) -> bytes:
        return self._mark + self.text.replace("\n", self._newline).encode(self._encoding, "surrogateescape")

    def _become(self, text: str) -> None:
        start = _shared_length(self.text, text)
        same_end = _shared_length(self.text[start:][::-1], text[start:][::-1])
        self.splices.append((start, len(text) - same_end, self.text[start : len(self.text) - same_end]))
        self.text, self.settings = text, self._form.load(text)

    @contextmanager
    def _editing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError, yaml.YAMLError, TOMLKitError) as error:
            raise BadConfig(f"cannot change {self.path}: {_reason(error)}", _BY_HAND) from error


def _shared_length(one: str, other: str) -> int:
    differing = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differing, min(len(one), len(other)))


def _reason(error: Exception) -> str:
    """The fault and its place, without the source line that PyYAML quotes: config files hold keys."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} (line {error.problem_mark.line + 1})"
    return str(error)
