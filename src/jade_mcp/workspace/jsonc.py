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


def plain(text: str) -> str:
    """Strict JSON, with blanks for all that was removed, so that every offset still holds."""
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)
    return text


def loads(content: bytes | str, **options: Any) -> Any:
    """Raises `json.JSONDecodeError`, whose `lineno` is the line in the file."""
    try:
        return json.loads(plain(as_text(content)), **options)
    except RecursionError:
        raise json.JSONDecodeError("nested too deeply", "", 0) from None
