"""Where hosts keep their user's own settings, and which projects those settings trust."""

import os
from pathlib import Path

from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.setting import Setting
from jade_mcp.platform.paths import WINDOWS, is_under


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def codex_user_config() -> Path:
    return _folder("CODEX_HOME", ".codex") / "config.toml"


def gemini_user_folder() -> Path:
    return _folder("GEMINI_CLI_HOME", "") / ".gemini"


def goose_config() -> Path:
    if WINDOWS:
        return _folder("APPDATA", "AppData/Roaming") / "Block" / "goose" / "config" / "config.yaml"
    return _folder("XDG_CONFIG_HOME", ".config") / "goose" / "config.yaml"


def goose_plugin() -> Path:
    return Path.home() / ".agents" / "plugins" / "jade"


def gemini_trust(root: Path) -> tuple[Setting, bool | None]:
    """The rule that makes Gemini CLI trust `root`, and what its rules say now, if any covers it. The deepest wins."""
    file = gemini_user_folder() / "trustedFolders.json"
    covering = [
        (len(folder), level != "DO_NOT_TRUST")
        for folder, level in ConfigFile(file).settings.items()
        if os.path.isabs(folder) and is_under(root, Path(folder).parent if level == "TRUST_PARENT" else Path(folder))
    ]
    return Setting(file, (str(root),), "TRUST_FOLDER", common=True), max(covering)[1] if covering else None


def codex_trust(root: Path) -> tuple[Setting, bool | None]:
    """As for Gemini CLI. Codex looks the folder up, and then the top of its repository."""
    config = ConfigFile(codex_user_config())
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    level = config.get(("projects", str(root), "trust_level")) or config.get(("projects", str(top), "trust_level"))
    rule = Setting(config.path, ("projects", str(root), "trust_level"), "trusted", common=True)
    return rule, None if level is None else level == "trusted"
