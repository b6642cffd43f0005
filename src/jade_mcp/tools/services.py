"""Builds each service on first use, from the type annotations of its constructor."""

import logging
import threading
from typing import Any, TypeVar, cast, get_type_hints

T = TypeVar("T")


class Services:
    """One instance of each class. A class that sets `per_connection` lives in the outer container."""

    def __init__(self, *given: object, outer: "Services | None" = None) -> None:
        self._built: dict[type, Any] = {type(service): service for service in given}
        self._outer = outer
        self._lock = threading.RLock()

    def get(self, kind: type[T]) -> T:
        """Asking for `Services` itself suits a handler whose rarer branches need services that are slow to load."""
        if kind is Services or kind in self._built:
            return cast(T, self._built.get(kind, self))
        if self._outer and getattr(kind, "per_connection", False):
            return self._outer.get(kind)
        with self._lock:
            if kind not in self._built:
                needs = get_type_hints(kind.__init__)
                needs.pop("return", None)
                self._built[kind] = kind(**{name: self.get(need) for name, need in needs.items()})
            return cast(T, self._built[kind])

    @property
    def busy(self) -> bool:
        """Whether a service has work under way, which it says by a true `busy` of its own."""
        return any(getattr(service, "busy", False) is True for service in list(self._built.values()))

    def close(self) -> None:
        """Newest first, so that no service outlives one that it uses."""
        for service in reversed(list(self._built.values())):
            try:
                if hasattr(service, "close"):
                    service.close()
            except Exception:
                logging.getLogger("jade_mcp").exception("closing %s", type(service).__name__)
