"""The names that a file's code mentions, for languages where a name can be used without an import."""

import re

_WORD_OR_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'\\?.'|([^\W\d]\w*)""")


def mentioned(text: str) -> set[str]:
    return set(_WORD_OR_NOT_CODE.findall(text)) - {""}
