"""The user's settings.toml."""

import pytest

from jade_mcp.errors import BadConfig
from jade_mcp.settings import load_settings, settings_file

WHOLE = """
[providers.work]
base_url = "https://models.example.com/v1"
api_key_env = "WORK_KEY"

[agent]
provider = "work"  # café
model = "small"

[judge]
provider = "typesafe"
key_file = "~/jev.key"

[mcp_servers.web]
command = "uvx"
args = ["mcp-server-fetch"]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def written(content):
        (tmp_path / "settings.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        monkeypatch.setenv("JADE_SETTINGS", str(tmp_path / "settings.toml"))
        return load_settings(tmp_path / "project")

    return written


@pytest.mark.parametrize("content", [WHOLE, "\ufeff" + WHOLE.replace("\n", "\r\n")], ids=["plain", "BOM and CRLF"])
def test_every_table_is_read(load, content):
    settings = load(content)
    assert settings.provider(settings.agent.provider).base_url == "https://models.example.com/v1"
    assert (settings.agent.model, settings.judge.key_file) == ("small", "~/jev.key")
    assert settings.mcp_servers["web"].args == ("mcp-server-fetch",)
    assert settings.provider("ollama").base_url == "http://localhost:11434/v1"


def test_no_file_in_the_config_folder_means_the_defaults(tmp_path, monkeypatch):
    monkeypatch.delenv("JADE_SETTINGS")
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **options: tmp_path / name)
    assert settings_file() == tmp_path / "jade" / "settings.toml"
    assert load_settings(tmp_path).providers == {}


def test_a_named_file_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("JADE_SETTINGS", str(tmp_path / "gone.toml"))
    with pytest.raises(BadConfig, match=r"cannot read .*gone\.toml"):
        load_settings(tmp_path / "project")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[agent]\nmodle = 'x'", "agent: unknown key modle (did you mean model?)"),
        ("[agent]\nmodel = ", "Invalid value"),
        ("agent = 3", "agent: must be a table"),
        ("[agent]\ncontext_window = 0", "agent.context_window: Input should be greater than 0"),
        ("[providers.a]", "providers.a.base_url: Field required"),
        ("[providers.a]\nbase_url = 'localhost:80'", "providers.a.base_url: must be an address"),
        ("[providers.a]\nbase_url = 'http://me:hunter2@host'", "must not hold a user name or a password"),
        ("[providers.a]\nbase_url = 'http://host'\napi_key_env = 'sk-hunter2'", "not the key itself"),
        ("[providers.a]\nbase_url = 'http://host'\napi_key = 'hunter2'", "did you mean api_key_env?"),
        ("[mcp_servers.a]\nargs = []", "mcp_servers.a: needs either command or url"),
        ("[agent]".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_fault_is_named_and_no_secret_is_quoted(load, content, cause):
    with pytest.raises(BadConfig) as caught:
        load(content)
    assert cause in caught.value.cause and "settings.toml" in caught.value.cause
    assert "hunter2" not in caught.value.cause


def test_a_repository_cannot_hold_the_settings_even_through_a_link(tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    (root / "settings.toml").write_text(WHOLE, encoding="utf-8")
    (tmp_path / "real.toml").write_text(WHOLE, encoding="utf-8")
    (tmp_path / "inward.toml").symlink_to(root / "settings.toml")
    (root / "outward.toml").symlink_to(tmp_path / "real.toml")
    for file in (root / "settings.toml", tmp_path / "inward.toml", root / "outward.toml"):
        monkeypatch.setenv("JADE_SETTINGS", str(file))
        with pytest.raises(BadConfig, match="inside the workspace"):
            load_settings(root)


def test_a_key_comes_only_from_the_named_variable(load, monkeypatch):
    settings = load(WHOLE)
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    monkeypatch.delenv("WORK_KEY", raising=False)
    assert settings.provider("ollama").api_key() == ""
    with pytest.raises(BadConfig, match=r"WORK_KEY.* is not set"):
        settings.provider("work").api_key()
    monkeypatch.setenv("WORK_KEY", "made-up\n")
    assert settings.provider("work").api_key() == "made-up"


def test_an_unknown_provider_gets_the_nearest_name(load):
    with pytest.raises(BadConfig, match=r"no provider olama \(did you mean ollama\?\)"):
        load("").provider("olama")
