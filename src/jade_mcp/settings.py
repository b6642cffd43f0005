"""The user's own `settings.toml`. It decides where code is sent, so nothing in a repository can set it."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from jade_mcp.errors import BadConfig, did_you_mean
from jade_mcp.platform.paths import is_under


def checked_url(url: str) -> str:
    """Raises ValueError. An address is shown and logged, so it may not hold a password."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("must be an address such as http://localhost:8080/v1")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or a password")
    return url


_Url = Annotated[str, AfterValidator(checked_url)]


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("must be the name of an environment variable, not the key itself")
    return name


_Variable = Annotated[str, AfterValidator(_variable_name)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("must be a table")
        for key in given:
            if key not in cls.model_fields:
                hint = did_you_mean(key, cls.model_fields) or f" (valid: {', '.join(cls.model_fields)})"
                raise ValueError(f"unknown key {key}{hint}")
        return given


class Provider(_Table):
    """A server that speaks OpenAI's chat API."""

    base_url: _Url
    api_key_env: _Variable = ""

    def api_key(self) -> str:
        """Empty for a provider that needs none. No variable is read but the one that the user named."""
        return secret_in(self.api_key_env) if self.api_key_env else ""


class AgentSettings(_Table):
    """The table `[agent]`."""

    provider: str = ""
    model: str = ""
    context_window: PositiveInt | None = None
    choose_skill: bool = True


class JudgeSettings(_Table):
    """The table `[judge]`. Without `folders`, any workspace may use the judge."""

    provider: str = ""
    model: str = ""
    key_file: str = ""
    folders: tuple[str, ...] | None = None
    proxy: _Url = ""
    send_output: bool = False
    max_requests: PositiveInt = 200
    batch_kb: int = Field(default=24, ge=1, le=40)
    constrain: bool = True


class MountSettings(_Table):
    """Another MCP server: a program to start, or an address. `env_vars` names variables to pass on to the program."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    env_vars: tuple[_Variable, ...] = ()
    url: _Url = ""
    ask: bool = True

    @model_validator(mode="after")
    def _one_way_in(self) -> "MountSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either command or url")
        return self


# In the order in which they are tried.
LOCAL_PROVIDERS: Mapping[str, Provider] = {
    "lmstudio": Provider.model_construct(base_url="http://localhost:1234/v1"),
    "ollama": Provider.model_construct(base_url="http://localhost:11434/v1"),
}


class UserSettings(_Table):
    """The whole file."""

    providers: Mapping[str, Provider] = {}
    agent: AgentSettings = Field(default_factory=AgentSettings)
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    mcp_servers: Mapping[str, MountSettings] = {}

    def provider(self, name: str, local: Mapping[str, Provider] = LOCAL_PROVIDERS) -> Provider:
        known = {**local, **self.providers}
        if name not in known:
            raise BadConfig(
                f"there is no provider {name}{did_you_mean(name, known)}",
                f"Use one of {', '.join(known)}, or add [providers.{name}] to {settings_file()}.",
            )
        return known[name]


def secret_in(variable: str) -> str:
    """A key from the environment. An error never quotes it."""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise BadConfig(f"the variable {variable}, which {settings_file()} names, is not set", "Put the key in it.")
    if not (key.isascii() and key.isprintable()):
        raise BadConfig(f"the variable {variable} holds a character that no key has", "Copy the key again.")
    return key


def settings_file() -> Path:
    if chosen := os.environ.get("JADE_SETTINGS"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    return platformdirs.user_config_path("jade", appauthor=False, roaming=True) / "settings.toml"


def load_settings(root: Path) -> UserSettings:
    """The settings for work on `root`. With no file in the config folder, the defaults."""
    file = settings_file()
    try:
        data = file.read_bytes()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.environ.get("JADE_SETTINGS"):
            return UserSettings()
        raise BadConfig(f"cannot read {file}: {error.strerror}", "Mend the file, or JADE_SETTINGS.") from None
    # A repository can set variables, in a host's project file, and a model can edit what is under the root.
    places = (os.path.join(os.path.realpath(file.parent), file.name), os.path.realpath(file))
    if any(is_under(place, os.path.realpath(root)) for place in places):
        raise BadConfig(
            f"{file} is inside the workspace, and a repository may not decide where code is sent",
            "Keep the settings outside it.",
        )
    try:
        return UserSettings.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise BadConfig(f"{file} is not UTF-8", "Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadConfig(f"{file}: {error}", "Mend the file.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        message = str(problem.get("ctx", {}).get("error") or problem["msg"].replace("tuple", "list"))
        place = ".".join(map(str, problem["loc"]))
        raise BadConfig(": ".join(filter(None, [str(file), place, message])), "Mend the file.") from None
