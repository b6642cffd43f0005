"""Tells which paths may have changed, so that a call need not look at them all."""

from collections.abc import Iterable


class Watcher:
    """The changes in a root's folders. This one sees none, so every refresh is a sweep.

    So is every refresh with a watcher that has a `problem`, which says why it cannot be relied on.
    """

    kind = "sweep"

    def __init__(self, problem: str = "") -> None:
        self.problem = problem

    def watch(self, folders: Iterable[str]) -> list[str]:
        """Returns the folders whose changes may have gone unseen until now."""
        return []

    def drain(self) -> set[str] | None:
        """The paths with events since the last drain, or None if any path may have changed."""
        return None

    def close(self) -> None:
        """No thread may be draining."""
