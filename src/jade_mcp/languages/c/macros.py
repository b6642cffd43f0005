"""Macros in declarations, which no grammar can tell from types and names. These repairs hide the usual ones."""

import re

_QUALIFIERS = rb"typedef|static|extern|inline|const|constexpr|volatile|register|virtual|explicit|friend|mutable"
_ONLY_KEYWORDS = rb"(?:(?:%s|void|char|short|int|long|float|double|signed|unsigned)\b\s*)+" % _QUALIFIERS
_NO_TYPE = rb"return|else|do|case|goto|sizeof|new|delete|throw|using|namespace|template|typename|operator|class"
_BEFORE_TYPE = rb"(?m)(?:^|[(,])[ \t]*+(?:(?:%s|struct|union|enum) +)*+(?!(?:%s)\b)" % (_QUALIFIERS, _NO_TYPE)
_AFTER_TYPE = rb"(?=<|::|[ \t]*[*&]+[ \w(]|[ \t]+\w+[ \t]*[(;,=\[)]|[ \t*]*\r?\n\w+ ?\()"
_MACRO = rb"(?:__\w++|[A-Z][A-Z\d]*+_\w++)"
_ARGUMENTS = rb"(?: ?\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))?"


def _as_one_word(written: bytes) -> bytes:
    """Blanking the macro instead could move the start of the declaration."""
    return written if re.fullmatch(_ONLY_KEYWORDS, written) else re.sub(rb"\s", b"_", written)


def _blanked(written: bytes) -> bytes:
    return re.sub(rb"\S", b" ", written)


REPAIRS = (
    # Among the words of a type: `API int CALL name(`.
    (_BEFORE_TYPE + rb"([A-Za-z_]\w*+(?:[ \t]++(?!operator\b)\w++){1,6})" + _AFTER_TYPE, _as_one_word),
    # Between a pointer and the name: `char * CALL name(`.
    (rb"\w ?\*+ ?([A-Z_][A-Z\d_]++) \w+ ?\(", b""),
    # After the parameters of a prototype: `) __THROW __nonnull ((1));`.
    (rb"[\w*]\)((?:\s++%s%s){1,6})\s*;" % (_MACRO, _ARGUMENTS), _blanked),
    # Before the name of a class: `class MY_EXPORT Name {`.
    (rb"\b(?:class|struct) (%s) (?!final\b)\w+(?: final)?\s*[:{]" % _MACRO, b""),
    # On a line of its own, to open or close a part of the file: `__BEGIN_DECLS`.
    (rb"(?m)^([A-Z_]*(?:BEGIN|END)_[A-Z_]+)[ \t\r]*$", b""),
)
