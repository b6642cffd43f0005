"""The replies that need no SDK: the greeting, the lists, and the envelope of a tool call.

Importing the SDK takes longer than some hosts wait. The front takes only requests that are plainly valid and
leaves all others to the SDK, and a test holds its replies equal to the SDK's in every protocol revision.
"""

from typing import Any

from jade_mcp.server.offer import LISTS, Offer
from jade_mcp.server.wire import Message

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
ENVELOPE_VERSION = "2026-07-28"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"


def is_id(value: object) -> bool:
    return type(value) in (int, str)


def _names_a_client(info: object) -> bool:
    return isinstance(info, dict) and all(isinstance(info.get(key), str) for key in ("name", "version"))


class Front:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        # A connection's first request decides, once, whether requests carry an envelope or follow a handshake.
        self._enveloped: bool | None = None
        self._version: str | None = None

    def takes(self, request: Message) -> bool:
        """Whether `request` is one that the front answers. Every request passes here, in order."""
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
        if not self._enveloped and self._version is None:
            return False
        if method == "tools/call":
            return (
                params.keys() <= {"name", "arguments", "_meta"}
                and isinstance(params.get("name"), str)
                and isinstance(params.get("arguments"), dict | None)
            )
        return method in LISTS and params.get("cursor") is None

    def result(self, method: str, params: dict[str, Any]) -> Message:
        """The result of a request that the front takes, other than a tool call."""
        if method == "ping":
            return {}
        if method in LISTS:
            return self._cacheable(self._offer.listing(method))
        greeting = {
            "capabilities": {
                "prompts": {"listChanged": False},
                "resources": {"listChanged": False, "subscribe": False},
                "tools": {"listChanged": False},
            },
            "instructions": self._offer.instructions,
        }
        if method == "server/discover":
            return self._cacheable({**greeting, "supportedVersions": [ENVELOPE_VERSION]})
        asked = params["protocolVersion"]
        self._version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return {**greeting, "protocolVersion": self._version, "serverInfo": self._offer.identity}

    def stamped(self, result: Message) -> Message:
        if not self._enveloped:
            return result
        return {**result, "resultType": "complete", "_meta": {_SERVER_KEY: self._offer.identity}}

    def recap(self) -> Message:
        """A request that brings the SDK to the state that the front's replies have left, if there is any."""
        if self._enveloped is None:
            return {}
        if self._enveloped:
            meta = {VERSION_KEY: ENVELOPE_VERSION, CAPABILITIES_KEY: {}}
            return {"method": "server/discover", "params": {"_meta": meta}}
        if self._version is None:
            return {"method": "ping"}
        client = {"name": "front", "version": "1"}
        return {
            "method": "initialize",
            "params": {"protocolVersion": self._version, "capabilities": {}, "clientInfo": client},
        }

    def _cacheable(self, result: Message) -> Message:
        return self.stamped({**result, "cacheScope": "private", "ttlMs": 0}) if self._enveloped else result
