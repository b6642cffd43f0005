"""The fields that several tools answer with. A tool that answers like no other declares its own."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

if TYPE_CHECKING:
    from jade_mcp.checks.model import Status


class DeclarationEntry(TypedDict):
    """A declaration. Its item's body is the code."""

    id: str
    kind: str
    signature: str
    path: str
    startLine: int
    endLine: int


class PatchEntry(TypedDict):
    """A changed file. Its item's body is the unified diff."""

    path: str
    status: str
    added: int
    removed: int
    digest: NotRequired[str]


class RemarkEntry(TypedDict, total=False):
    """A note on an edit, or an error that the edit added."""

    note: str
    path: str
    line: int
    message: str


class EditResult(TypedDict):
    revision: str
    written: bool
    previousRevision: NotRequired[str]
    files: NotRequired[list[PatchEntry]]
    checked: NotRequired[list[str]]
    notChecked: NotRequired[list[str]]
    newErrors: NotRequired[int]
    # Only from `apply`.
    check: NotRequired["Status"]
    reverted: NotRequired[bool]


class VerdictResult(TypedDict, total=False):
    status: "Status"
    id: str
    command: str
    revision: int
    passed: int
    failed: int
    skipped: int
    # In a dry run, in place of a verdict.
    folder: str
    source: str


class VerdictEntry(TypedDict, total=False):
    """A failure, a test that was `chosen`, or a `command`."""

    message: str
    path: str
    line: int
    test: str
    count: int
    seenBefore: bool
    chosen: str
    reason: str
    command: str
    folder: str
    source: str
