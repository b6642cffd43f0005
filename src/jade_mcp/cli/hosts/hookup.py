"""Jade's part in the files of one host: put in, brought up to date, or taken out."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.features import Setup
from jade_mcp.cli.hosts.known import HOSTS, command_of, is_remote
from jade_mcp.cli.hosts.receipt import FileRecord, Loan, Receipt
from jade_mcp.cli.hosts.setting import Setting
from jade_mcp.errors import BadArgument, BadConfig, Forbidden
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.shell import quote_for_typing
from jade_mcp.tools.catalog import Profile
from jade_mcp.workspace.state import state_folder

_DEFAULTS = {"always": True, "ask": True, "hooks": False, "only-jade": False}


class Hookup:
    """Every file is changed in memory and checked before any is written. With `blank`, none is read either."""

    def __init__(self, name: str, root: Path, jade: list[str], blank: bool = False) -> None:
        self.name, self.host, self._root, self._jade, self._blank = name, HOSTS[name], root, jade, blank
        self._receipt_file = state_folder(Path.home() if self.host.per_user else root) / f"connect-{name}.json"
        self._receipt = Receipt() if blank else Receipt.read(self._receipt_file)
        self._digests: dict[Path, str] = {}
        self.files: dict[Path, ConfigFile] = {}
        self.notes: list[str] = []
        self.config = self._file(self.host.path(root))

    @property
    def command(self) -> list[str]:
        return command_of(self.host.entry_in(self.config) or {})

    def obstacle(self) -> tuple[str, str] | None:
        """Why the host will not read one of the files that hold Jade's settings, and what mends that."""
        files = [self.config, *(self._file(it.file) for feature in self.host.features for it in self.standing(feature))]
        return next(filter(None, map(self.host.obstacle, files)), None)

    def settings(self, feature: str, profile: Profile | None = None) -> list[Setting]:
        make = self.host.features.get(feature)
        return list(make(Setup(self._root, self.config, self._jade, profile or Profile()))) if make else []

    def choose(self, given: Mapping[str, bool | None]) -> set[str]:
        """The features to have. One that is not mentioned stays as it is."""
        chosen = set()
        for feature, default in _DEFAULTS.items():
            if given.get(feature) and not default and feature not in self.host.features:
                raise BadArgument(f"Jade has no --{feature} for {self.host.title}", "Nothing was written.")
            wish = given.get(feature)
            if wish is None:
                wish = self._receipt.choices.get(feature, default or any(self.standing(feature)))
            if wish and feature in self.host.features:
                chosen.add(feature)
        return chosen

    def choose_judge(self, wish: bool | None) -> bool:
        """A project's file may have come with a clone, so the flag in it stays only if this user asked for it."""
        if wish is None:
            is_there = "--judge" in self.command
            wish = is_there and (self.host.per_user or self._receipt.choices.get("judge", False))
            if is_there and not wish:
                self.notes.append("Took out --judge, which you had not chosen here. `connect --judge` puts it back.")
        self._receipt.choices["judge"] = wish
        return wish

    def standing(self, feature: str) -> Iterator[Setting]:
        """The feature's settings that are in the files, and bear Jade's name."""
        return (it for it in self.settings(feature) if not it.common and it.is_in(self._file(it.file)))

    def asks(self, profile: Profile) -> bool:
        """Whether the host will ask before a command. The user's own rule for it may have stood."""
        if rules := self.settings("ask", profile):
            return all(rule.is_in(self._file(rule.file)) and rule.value != "deny" for rule in rules)
        # OpenCode takes one word as the answer for every tool.
        return self.config.get(("permission",)) in (None, "ask")

    def needs_hooks(self, features: set[str]) -> bool:
        return "hooks" in features or (self.name == "codex" and "only-jade" in features)

    def connect(self, command: list[str], profile: Profile, features: set[str]) -> None:
        old = self.host.entry_in(self.config)
        if old and is_remote(old):
            raise BadConfig(
                f"{self.config.path} already has a remote server named jade",
                "Rename or remove it, then run this command again. Nothing was written.",
            )
        self.config.lay_over(self.host.settings(command, old))
        if old and command_of(old) not in ([], command):
            self.notes.append(f"Updated the jade server (it ran: {quote_for_typing(command_of(old))}).")
        for feature in self.host.features:
            self._receipt.choices[feature] = feature in features
            if feature not in features:
                self._withdraw(feature)
            for setting in self.settings(feature, profile) if feature in features else ():
                self._add(feature, setting)
        if not self._blank:
            self._trust()
            self._unpin_former_entry()

    def disconnect(self) -> None:
        for path, record in self._receipt.files.items():
            if (file := self._file(path)).digest == record.digest:
                file.rewind(record.splices)
        had_receipt = bool(self._receipt.choices)
        for feature in (*self.host.features, "trust"):
            self._withdraw(feature)
        former = self._former()
        for config in filter(None, (self.config, former)):
            if (entry := self.host.entry_in(config)) and not is_remote(entry):
                config.remove((self.host.section, "jade"))
                if config is former:
                    self.notes.append(f"The entry in {config.path} served every project: connect the others again.")
        if not had_receipt and self.config.is_changed:
            for setting in self.settings("only-jade"):
                if not setting.weak and setting.is_in(self._file(setting.file)):
                    self.notes.append(f"Left {setting} in {setting.file}, since it may be your own.")

    def save(self) -> Iterator[tuple[Path, bool]]:
        """After `connect`. Gives each file that has Jade's settings, and whether it changed."""
        changed = self._checked()
        for file in changed:
            self._record(file)
        # The receipt goes first: one that claims too much does no harm.
        try:
            self._receipt.write(self._receipt_file)
        except (OSError, ValueError):
            self.notes.append("The state folder cannot be written, so disconnect will remove only what names Jade.")
        for file in self.files.values():
            if file.is_changed:
                self._write(file)
            if file.is_changed or file is self.config:
                yield file.path, file.is_changed

    def clear(self) -> Iterator[Path]:
        """After `disconnect`. Gives each file that changed."""
        for file in self._checked():
            self._write(file)
            yield file.path
        with suppress(OSError):
            self._receipt_file.unlink()

    def _file(self, path: Path) -> ConfigFile:
        if path not in self.files:
            self.files[path] = ConfigFile(path, "" if self._blank else None)
            self._digests[path] = self.files[path].digest
        return self.files[path]

    def _former(self) -> ConfigFile | None:
        path = self.host.former_path() if self.host.former_path else None
        return self._file(path) if path and path != self.config.path else None

    def _add(self, feature: str, setting: Setting) -> None:
        file = self._file(setting.file)
        text, earlier = file.text, None if setting.listed else file.get(setting.keys)
        setting.add_to(file)
        if setting.common and file.text != text:
            loans = [loan for loan in self._receipt.loans if loan.setting != setting]
            self._receipt.loans = [*loans, Loan(feature=feature, setting=setting, earlier=earlier)]

    def _withdraw(self, feature: str) -> None:
        for setting in list(self.standing(feature)):
            setting.take_from(self._file(setting.file))
        for loan in [loan for loan in reversed(self._receipt.loans) if loan.feature == feature]:
            loan.setting.take_from(self._file(loan.setting.file), loan.earlier)
            self._receipt.loans.remove(loan)

    def _trust(self) -> None:
        if not self.host.trust:
            return
        rule, trusted = self.host.trust(self._root)
        if trusted is False:
            raise Forbidden(
                f"{rule.file} marks {self._root} as not trusted, so {self.host.title} would not start Jade",
                "Change that if you do trust it, then run this command again. Nothing was written.",
            )
        if not trusted:
            self._add("trust", rule)
            what = f"so {self.host.title} will load this project's servers, hooks and settings"
            self.notes.append(f"Marked {self._root} as trusted, {what}.")

    def _unpin_former_entry(self) -> None:
        """That entry serves the user's other projects, so it stays."""
        former = self._former()
        entry = self.host.entry_in(former) if former else None
        arguments = entry.get("args") if entry else None
        if former and isinstance(arguments, list):
            words = [part for word in map(str, arguments) for part in word.replace("--root=", "--root\0").split("\0")]
            if "--root" in words:
                del words[(at := words.index("--root")) : at + 2]
                former.put((self.host.section, "jade", "args"), words)
                self.notes.append(f"Took --root out of the entry in {former.path}, which serves your other projects.")

    def _checked(self) -> list[ConfigFile]:
        changed = [file for file in self.files.values() if file.is_changed]
        users_own = self.host.trust(self._root)[0].file if self.host.trust else None
        for file in changed:
            is_projects = not self.host.per_user and file.path != users_own
            if is_projects and not is_under(file.path.resolve(), self._root):
                raise Forbidden(
                    f"{file.path} is a link that leads out of the project",
                    f"Edit it by hand: `jade-mcp connect {self.name} --print` shows Jade's part. Nothing was written.",
                )
            file.check_writable()
        return changed

    def _record(self, file: ConfigFile) -> None:
        missing = [folder for folder in file.path.parents if not folder.exists()]
        fresh = FileRecord(existed=os.path.lexists(file.path), folders=missing, digest=self._digests[file.path])
        record = self._receipt.files.setdefault(file.path, fresh)
        is_untouched = record.digest == self._digests[file.path]
        record.digest, record.splices = (file.digest, [*record.splices, *file.splices]) if is_untouched else ("", [])

    def _write(self, file: ConfigFile) -> None:
        """A file that held nothing but Jade's settings goes with them, as do the folders that were made for it."""
        record = self._receipt.files.get(file.path, FileRecord(existed=False))
        if not file.is_blank or record.existed or file.path.is_symlink():
            file.write()
            return
        try:
            file.path.unlink(missing_ok=True)
        except OSError as error:
            raise BadConfig(f"cannot remove {file.path}: {error.strerror}", "Check its permissions.") from error
        for folder in record.folders:
            with suppress(OSError):
                folder.rmdir()
