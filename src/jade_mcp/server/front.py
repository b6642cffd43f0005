"""The replies that need no SDK: the greeting, the lists and a ping.

Importing the SDK takes longer than some hosts wait. The front takes only requests that are plainly valid and
leaves all others to the SDK, and a test holds its replies equal to the SDK's in every protocol revision.
"""

from typing import Any

from jade_mcp import __version__
from jade_mcp.server.batches import BATCH_VERSION
from jade_mcp.server.offer import NAME, Offer
from jade_mcp.server.wire import Message, is_id
from jade_mcp.tools.resources import PROMPTS, resources_for

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
ENVELOPE_VERSION = "2026-07-28"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
_IDENTITY = {"name": NAME, "version": __version__}
# Claude Code offers a server's tools to the model only once it has all three.
_LISTS = ("tools/list", "resources/list", "prompts/list")


def _names_a_client(info: object) -> bool:
    return isinstance(info, dict) and all(isinstance(info.get(key), str) for key in ("name", "version"))


class Front:
    """Answers what a host needs at once, while the SDK is still loading."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        # A connection's first request decides, once, whether requests carry an envelope or follow a handshake.
        self._enveloped: bool | None = None
        self._version: str | None = None

    @property
    def has_heard_a_request(self) -> bool:
        return self._enveloped is not None

    @property
    def takes_batches(self) -> bool:
        return self._version == BATCH_VERSION

    def answer(self, request: Message) -> Message | None:
        """The result, or None if the request is the SDK's to answer. Every request passes here, in order."""
        return self._result(request["method"], request.get("params") or {}) if self._takes(request) else None

    def _takes(self, request: Message) -> bool:
        method, params = request["method"], request.get("params")
        params = {} if params is None else params
        if request.get("jsonrpc") != "2.0" or not isinstance(method, str) or not isinstance(params, dict):
            return False
        meta = params.get("_meta", {})
        enveloped = method != "initialize" and isinstance(meta, dict) and VERSION_KEY in meta
        if self._enveloped is None:
            self._enveloped = enveloped
        if enveloped != self._enveloped or not isinstance(meta, dict) or not is_id(meta.get("progressToken", 0)):
            return False
        if enveloped and (meta[VERSION_KEY] != ENVELOPE_VERSION or not isinstance(meta.get(CAPABILITIES_KEY), dict)):
            return False
        return self._is_plain(method, params)

    def _is_plain(self, method: str, params: dict[str, Any]) -> bool:
        if method == "initialize":
            return (
                self._version is None
                and isinstance(params.get("protocolVersion"), str)
                and isinstance(params.get("capabilities"), dict)
                and _names_a_client(params.get("clientInfo"))
            )
        if method in ("ping", "server/discover"):
            return self._enveloped == (method == "server/discover")
        greeted = self._enveloped or self._version is not None
        return greeted and method in _LISTS and params.get("cursor") is None

    def _result(self, method: str, params: dict[str, Any]) -> Message:
        if method == "ping":
            return {}
        if method == "tools/list":
            return self._in_envelope({"tools": self._offer.profile.listing()})
        if method == "resources/list":
            return self._in_envelope({"resources": resources_for(self._offer.profile)})
        if method == "prompts/list":
            return self._in_envelope({"prompts": list(PROMPTS)})
        greeting = {
            "capabilities": {
                "prompts": {"listChanged": False},
                "resources": {"listChanged": False, "subscribe": False},
                "tools": {"listChanged": False},
            },
            "instructions": self._offer.instructions,
        }
        if method == "server/discover":
            return self._in_envelope({**greeting, "supportedVersions": [ENVELOPE_VERSION]})
        asked = params["protocolVersion"]
        self._version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return {**greeting, "protocolVersion": self._version, "serverInfo": _IDENTITY}

    def _in_envelope(self, result: Message) -> Message:
        envelope = {"cacheScope": "private", "ttlMs": 0, "resultType": "complete", "_meta": {_SERVER_KEY: _IDENTITY}}
        return result | envelope if self._enveloped else result
