"""JSON as people save it: any BOM, CRLF, comments and trailing commas. Standard library only, for the front."""

import json
import re
from typing import Any

from jade_mcp.workspace.text import decode

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|[\u00a0\ufeff\u200b\x1a]", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def as_text(content: bytes | str) -> str:
    decoded = (content, None) if isinstance(content, str) else decode(content)
    if decoded is None:
        raise json.JSONDecodeError("not text (UTF-16 needs a BOM); save it as UTF-8", "", 0)
    return decoded[0]


def without_comments(text: str) -> str:
    """With blanks for comments and invisible characters, so that every offset still holds."""
    return _COMMENT.sub(_blanked, text)


def plain(text: str) -> str:
    """Strict JSON, at the same offsets."""
    return _TRAILING_COMMA.sub(_blanked, without_comments(text))


def extensions(text: str) -> list[str]:
    """What `text` has that strict JSON does not allow."""
    extras = [match[0] for match in _COMMENT.finditer(text) if not match[1]]
    found = {
        "comments": any(extra.startswith("/") for extra in extras),
        "trailing commas": plain(text) != without_comments(text),
        "invisible characters": any(not extra.startswith("/") for extra in extras),
    }
    return [name for name, present in found.items() if present]


def loads(content: bytes | str, if_blank: str = "", **options: Any) -> Any:
    """Raises `json.JSONDecodeError`, whose `lineno` is the line in the file. `if_blank` stands in for no JSON."""
    try:
        text = plain(as_text(content))
        return json.loads(text if text.strip() else if_blank, **options)
    except RecursionError:
        raise json.JSONDecodeError("nested too deeply", "", 0) from None


def _blanked(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\r\n]", " ", match[0])
