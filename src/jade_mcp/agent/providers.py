"""Finds a model server, and learns what it can about its models."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel

from jade_mcp.errors import BadArgument, JadeError, NotFound, Unavailable, did_you_mean, first_few
from jade_mcp.settings import Provider, UserSettings, checked_url, settings_file

# A local model can take minutes to read a long prompt before its first token.
_CHAT_TIMEOUT = httpx2.Timeout(900, connect=10)
_LISTING_SECONDS = 10
_SENT_HEADERS = ("host", "accept", "accept-encoding", "authorization", "content-length", "content-type", "user-agent")
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "minilm")
_SHORTEST_SECRET = 8
_ERROR_CHARACTERS = 500
_GET_A_MODEL = """\
Install Ollama (https://ollama.com), run `ollama pull qwen3:8b`, and try again.
Or start LM Studio's server, or pass --base-url, or name a provider in {file}."""


@dataclass(frozen=True)
class ModelFacts:
    """What a server says of one model. None is "it does not say"."""

    window: int | None = None
    vision: bool | None = None
    tools: bool | None = None


class _Listed(BaseModel):
    """An entry in a list of models, with the fields that one server or another adds."""

    id: str = ""
    name: str | None = None
    owned_by: str | None = None
    type: str | None = None
    state: str | None = None
    loaded_context_length: int | None = None
    context_length: int | None = None
    max_model_len: int | None = None

    @property
    def window(self) -> int | None:
        return self.loaded_context_length or self.context_length or self.max_model_len


class ModelServer:
    """One server that speaks OpenAI's chat API."""

    def __init__(self, name: str, provider: Provider) -> None:
        self.name, self.url = name, provider.base_url.rstrip("/")
        self._key = provider.api_key()
        # Left to itself, the SDK would send this server the key and the headers in the OPENAI_* variables.
        key = self._key or "none"
        transport = openai.DefaultHttpxClient(
            trust_env=not _is_this_machine(self.url), follow_redirects=False, event_hooks={"request": [_trim_headers]}
        )
        self.client = openai.OpenAI(
            base_url=self.url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"},
            max_retries=0,
            timeout=_CHAT_TIMEOUT,
            http_client=transport,
        )
        self._listed: dict[str, _Listed] = {}

    def models(self) -> list[str]:
        """The models that can chat, as the server lists them now."""
        try:
            answer = self.client.get("/models", cast_to=httpx2.Response, options={"timeout": _LISTING_SECONDS})
            entries = [_Listed.model_validate(entry) for entry in answer.json()["data"] or ()]
        except openai.APIError as error:
            cause = f"{self.url} did not list its models: {self.describe(error)}"
            raise Unavailable(cause, "Check that it is running, and that the address ends as its API does.") from None
        except (ValueError, KeyError, TypeError):
            raise Unavailable(
                f"{self.url} did not answer with a list of models", "Most addresses end in /v1."
            ) from None
        self._listed = {entry.id: entry for entry in entries if entry.id}
        return [name for name in self._listed if not any(word in name.lower() for word in _NOT_FOR_CHAT)]

    def choose(self, wanted: str = "") -> str:
        """The wanted model; or else one that calls tools, and if possible one that is loaded already."""
        if wanted:
            # Some servers list nothing, or take names that they do not list. The first request will tell.
            with suppress(Unavailable):
                self.models()
            return f"{wanted}:latest" if f"{wanted}:latest" in self._listed else wanted
        # Ollama lists models that run in its cloud too. Code goes there only when the user names one.
        names = [name for name in self.models() if not name.endswith((":cloud", "-cloud"))]
        loaded = self._loaded()
        for name in sorted(names, key=lambda name: name not in loaded):
            if self.facts(name).tools is not False:
                return name
        raise NotFound(
            f"{self.name} has no model that can call tools", _GET_A_MODEL.format(file=settings_file()).split("\n")[0]
        )

    def lists(self, model: str) -> bool:
        """As of the last listing."""
        return model in self._listed

    def hint_for(self, model: str) -> str:
        known = list(self._listed)
        return f"It lists {first_few(known, 8)}{did_you_mean(model, known)}." if known else "Check the address."

    def facts(self, model: str) -> ModelFacts:
        """OpenAI's API has no place for these, so each local server is asked in its own way."""
        listed = self._listed.get(model) or _Listed()
        with suppress(openai.APIError, ValueError, KeyError, TypeError):
            if self._kind == "ollama":
                can = self._native("/api/show", {"model": model})["capabilities"]
                return ModelFacts(self._loaded().get(model), "vision" in can, "tools" in can)
            if self._kind == "lmstudio":
                entries = map(_Listed.model_validate, self._native("/api/v0/models")["data"])
                own = {entry.id: entry for entry in entries}[model]
                return ModelFacts(own.window, own.type == "vlm", False if own.type == "embeddings" else None)
            if self._kind == "llama.cpp":
                served = self._native("/props")
                window = int(served["default_generation_settings"]["n_ctx"])
                return ModelFacts(window or None, bool(served["modalities"]["vision"]))
        return ModelFacts(listed.window)

    def describe(self, error: openai.APIError) -> str:
        """The server's own words, without the key if it quotes that."""
        if isinstance(error, openai.APIConnectionError):
            text = str(error.__cause__ or "") or error.message
        else:
            said = (error.body.get("message") or error.body) if isinstance(error.body, dict) else error.body
            status = f"HTTP {error.status_code}: " if isinstance(error, openai.APIStatusError) else ""
            text = f"{status}{said or error.message}"
        if len(self._key) >= _SHORTEST_SECRET:
            text = text.replace(self._key, "[key]")
        return " ".join(text.split())[:_ERROR_CHARACTERS]

    @property
    def _kind(self) -> str:
        owners = {entry.owned_by for entry in self._listed.values()}
        if "llamacpp" in owners:
            return "llama.cpp"
        if self.name == "ollama" or "library" in owners:
            return "ollama"
        return "lmstudio" if self.name == "lmstudio" or "organization_owner" in owners else ""

    def _loaded(self) -> dict[str, int | None]:
        """The models that are in memory, each with the window that it was loaded with."""
        with suppress(openai.APIError, ValueError, KeyError, TypeError):
            if self._kind == "ollama":
                running = map(_Listed.model_validate, self._native("/api/ps")["models"])
                return {entry.name or "": entry.window for entry in running}
            if self._kind == "lmstudio":
                entries = map(_Listed.model_validate, self._native("/api/v0/models")["data"])
                return {entry.id: entry.window for entry in entries if entry.state == "loaded"}
        return {}

    def _native(self, path: str, body: Mapping[str, str] | None = None) -> Any:
        url, client = self.url.removesuffix("/v1") + path, self.client.with_options(timeout=_LISTING_SECONDS)
        if body is None:
            return client.get(url, cast_to=httpx2.Response).json()
        return client.post(url, cast_to=httpx2.Response, body=body).json()


class ServerFinder:
    """Turns flags and settings into a server and a model. `local` holds the servers to look for, in order."""

    def __init__(self, settings: UserSettings, local: Mapping[str, Provider]) -> None:
        self._settings, self._local = settings, local
        self.names = list({**local, **settings.providers})

    def find(self, provider: str = "", base_url: str = "", model: str = "") -> tuple[ModelServer, str]:
        preferred = self._settings.agent
        if base_url:
            server = self._at(base_url, provider)
        elif name := provider or preferred.provider:
            server = ModelServer(name, self._settings.provider(name, self._local))
        else:
            return self._discover(model or preferred.model)
        # The model in the settings belongs to the provider beside it.
        return server, server.choose(model or (preferred.model if preferred.provider in ("", server.name) else ""))

    def _at(self, url: str, provider: str) -> ModelServer:
        try:
            checked_url(url)
        except ValueError as error:
            raise BadArgument(f"the base URL {error}") from None
        # A key follows an address only when the user names both.
        known = self._settings.provider(provider, self._local) if provider else Provider(base_url=url)
        return ModelServer(provider or urlsplit(url).netloc, known.model_copy(update={"base_url": url}))

    def _discover(self, wanted: str) -> tuple[ModelServer, str]:
        findings = []
        for name in self._local:
            server = ModelServer(name, self._settings.provider(name, self._local))
            try:
                server.models()
                model = server.choose(wanted)
            except JadeError as error:
                findings.append(f"{name}: {error.cause}")
                continue
            if server.lists(model):
                return server, model
            findings.append(f"{name}: it has no model {wanted}. {server.hint_for(wanted)}")
        raise Unavailable(
            "found no model to use", _GET_A_MODEL.format(file=settings_file()), detail="\n".join(findings)
        )


def _trim_headers(request: httpx2.Request) -> None:
    for name in [name for name in request.headers if name.lower() not in _SENT_HEADERS]:
        del request.headers[name]


def _is_this_machine(url: str) -> bool:
    """Code for a local model must not travel through a proxy."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
