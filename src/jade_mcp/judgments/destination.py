"""Where text would go, and with which key. Only the user's own settings decide."""

import importlib.util
import os
from dataclasses import dataclass, field
from pathlib import Path

from jade_mcp.errors import BadConfig, Forbidden, Unavailable
from jade_mcp.platform.folders import is_too_wide
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.private import read_private
from jade_mcp.platform.spelling import real_path
from jade_mcp.settings import JudgeSettings, load_settings, settings_file
from jade_mcp.workspace.workspace import Workspace

TYPESAFE = "typesafe"
TYPESAFE_URL = "https://api.typesafe.ai"
# The SDK's default is an alias, whose probabilities would shift under the thresholds with each release.
TYPESAFE_MODEL = "jev-1.13.0"
_EXTRA = ("typesafe_sdk", "system_one_adapter")
_KEY_BYTES = 4096


@dataclass(frozen=True)
class Destination:
    """A judge that the user has set up. `key` is empty for a server that needs none."""

    url: str
    model: str
    settings: JudgeSettings
    key: str = field(repr=False)

    @property
    def is_typesafe(self) -> bool:
        return self.settings.provider == TYPESAFE

    def describe(self) -> str:
        sent = "source text and command output go" if self.settings.send_output else "source text goes"
        route = f" through {self.settings.proxy}" if self.settings.proxy else ""
        # Ollama answers for these on localhost, and passes the text on.
        onward = ", which runs in Ollama's cloud" if self.model.endswith((":cloud", "-cloud")) else ""
        return f"{sent} to {self.url}{route}, for the model {self.model}{onward}"


def destination_for(workspace: Workspace, home: Path) -> Destination:
    """`home` is the root that the connection started in. This opens no connection."""
    trees = list(dict.fromkeys([_checkout_of(workspace), home]))
    # Each load refuses a file that lies in that tree.
    user = [load_settings(tree) for tree in trees][-1]
    settings, file = user.judge, settings_file()
    if not settings.provider:
        raise BadConfig(f"{file} names no judge", "The user can set provider under [judge] there.")
    allowed = [real_path(_beside_settings(folder)) for folder in settings.folders or ()]
    if settings.folders is not None and not any(is_under(workspace.root, folder) for folder in allowed):
        raise Forbidden(f"{workspace.root} is not among the judge's folders in {file}")
    if missing := [name for name in _EXTRA if importlib.util.find_spec(name) is None]:
        raise Unavailable(
            f"judgments need the extra [judge], and {missing[0]} is not installed",
            "In Jade's clone, run `make install EXTRAS=judge`, or `pip install '.[judge]'`.",
        )
    if settings.provider == TYPESAFE:
        return Destination(TYPESAFE_URL, settings.model or TYPESAFE_MODEL, settings, _key_in(settings.key_file, trees))
    provider = user.provider(settings.provider)
    if not settings.model:
        raise BadConfig(f"{file} names no model for the judge {settings.provider}", "Set model under [judge].")
    if settings.key_file:
        # It is most likely left from TypeSafe, whose key must not go to another server.
        raise BadConfig(f"{file}: key_file is only for {TYPESAFE}", "Remove it. A provider has api_key_env.")
    return Destination(provider.base_url.rstrip("/"), settings.model, settings, provider.api_key())


def _checkout_of(workspace: Workspace) -> Path:
    """The root may be only a folder of its repository. A repository of dotfiles is the user's own."""
    prefix = "" if workspace.git.problem else workspace.git.prefix
    top = real_path(workspace.root.joinpath(*(".." for _ in Path(prefix).parts)))
    return workspace.root if is_too_wide(top) else top


def _beside_settings(path: str) -> Path:
    """A relative path must not start at the working directory, which is the repository."""
    return settings_file().parent / os.path.expanduser(path)


def _key_in(key_file: str, trees: list[Path]) -> str:
    if not key_file:
        raise BadConfig(f"{settings_file()} names no key_file for {TYPESAFE}", "Set key_file under [judge].")
    file = _beside_settings(key_file)
    try:
        if is_under(real_path(file), *trees):
            raise BadConfig(f"the key file {file} is inside the workspace", "Keep it outside.")
        key = read_private(file, _KEY_BYTES).decode("utf-8-sig", "replace").strip()
    except FileNotFoundError:
        # The setting is not quoted, since the key itself may have been pasted there.
        raise BadConfig(f"the key_file that {settings_file()} names does not exist", "Put the key in it.") from None
    except (OSError, ValueError) as error:
        raise BadConfig(
            f"the key_file that {settings_file()} names cannot be used: {getattr(error, 'strerror', 'it is no path')}",
            "It must be a regular file that you own, with mode 0600.",
        ) from None
    if not (key and key.isascii() and key.isprintable()) or " " in key:
        raise BadConfig(f"the key file {file} does not hold one key", "Put the key in it, and nothing else.")
    return key
