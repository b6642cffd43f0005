"""Choosing files by folder and by glob."""

import re
from collections.abc import Callable, Sequence

from jade_mcp.errors import BadArgument
from jade_mcp.index.patterns import Pattern, escape
from jade_mcp.platform.paths import WINDOWS, is_under

_TOKEN = re.compile(r"\*\*/|\*\*|\[[!^]?[^\]/\\\[]+\]|\\.|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
# On Windows a backslash parts two names, unless it escapes a bracket.
_SEPARATOR = re.compile(r"\\(?![][])")
_BRACKETED = re.compile(r"(?<!\\)\[+[^][/]+\]+")
_LISTED = re.compile(r"(?:\{[^}]*\}|[^,])+")


def path_filter(
    under: str = "", glob: str = "", exclude: str = "", paths: Sequence[str] = ()
) -> Callable[[str], bool] | None:
    """None if every file is wanted. Globs read as in `.gitignore`, with `{a,b}`; commas separate several.

    Brackets that one of `paths` really has, as in `app/[id]`, mean themselves.
    """
    if WINDOWS:
        glob, exclude = (_SEPARATOR.sub("/", text) for text in (glob, exclude))
    glob = _with_real_brackets(glob, paths)
    globs = _listed(glob)
    kept = _pattern([_as_regex(each, under) for each in globs if each[0] != "!"])
    unwanted = [_as_regex(each[1:], under) for each in globs if each[0] == "!"]
    for each in _listed(exclude):
        is_glob = re.search(r"[*?{]", each)
        unwanted.append(_as_regex(_with_real_brackets(each, paths), under) if is_glob else escape(each))
    dropped = _pattern(unwanted)
    if not (kept or dropped):
        return (lambda path: is_under(path, under)) if under else None

    def wanted(path: str) -> bool:
        if not is_under(path, under):
            return False
        name = path.encode("utf-8", "replace")
        if kept and kept.first(name, 0, len(name))[0] < 0:
            return False
        return not dropped or dropped.first(name, 0, len(name))[0] < 0

    return wanted


def _with_real_brackets(glob: str, paths: Sequence[str]) -> str:
    def spell(found: re.Match[str]) -> str:
        # The character before tells `*.[ch]` from a folder named `[ch]`.
        before = glob[: found.start()][-1:].strip("*?{,! ")
        is_real = any(before + found[0] in f"/{path}" for path in paths if "[" in path)
        return re.sub(r"[][]", r"\\\g<0>", found[0]) if is_real else found[0]

    return _BRACKETED.sub(spell, glob)


def _listed(text: str) -> list[str]:
    return [each.strip() for each in _LISTED.findall(text) if each.strip()]


def _pattern(regexes: list[str]) -> Pattern | None:
    try:
        return Pattern("|".join(regexes), regex=True) if regexes else None
    except BadArgument:
        raise BadArgument("glob or exclude is not a valid glob", "Write one like `src/**/*.{h,c}`.") from None


def _as_regex(glob: str, under: str) -> str:
    glob = glob.rstrip("/")
    parts, braces = [], 0
    for token in _TOKEN.findall(glob.removeprefix("./").lstrip("/")):
        if token == "{" or (braces and token in ",}"):
            braces += {"{": 1, "}": -1}.get(token, 0)
            parts.append({"{": "(?:", ",": "|", "}": ")"}[token])
        elif token[0] == "[" and len(token) > 1:
            parts.append(token.replace("[!", "[^", 1))
        else:
            parts.append(_WILDCARDS.get(token) or escape(token[-1]))
    start = f"^(?:{escape(under)}/)?" if "/" in glob else "(?:^|/)"
    return f"{start}{''.join(parts)}(?:/|$)"
