"""What a file is for, as far as its path says."""

import re
from enum import StrEnum
from functools import cache, lru_cache

from jade_mcp.syntax.language import known_languages, language_of


class Role(StrEnum):
    """The kinds of file, the likeliest to be meant first."""

    SOURCE = "source"
    EXAMPLE = "example"
    TEST = "test"
    CONFIG = "config"
    DOCS = "docs"
    CHANGELOG = "changelog"
    VENDORED = "vendored"
    DATA = "data"


_PRECEDENCE = {role: number for number, role in enumerate(Role)}
# What holds in any language. Each language adds its own.
_PATHS = {
    Role.VENDORED: r"(?:^|/)_?(?:vendor(?:ed)?|third[_-]?party|dist)/",
    Role.DATA: r"\.(?:pot?|mo|lock|svg|csv|tsv|pem|crt|log|geojson)$",
    Role.TEST: (
        r"(?:^|/)(?:tests|spec|specs|testdata|e2e|[\w.]+[-_.][Tt]ests|Tests)/"
        r"|^test/|(?:^|/)src/(?:\w*[tT]est\w*|it)/|(?:^|/)(?:packages|crates|apps|libs|modules)/[^/]+/test/"
        r"|(?:^|/)test_[^/]*\.\w+$|(?:_test|_spec|[.-]test|\.spec)\.\w+$"
    ),
    Role.DOCS: r"\.(?:rst|txt|adoc|rdoc|[1-8])$|(?:^|/)[A-Z][A-Z_-]{3,}$",
    Role.CONFIG: r"\.(?:ini|cfg|conf|xml|properties)$|(?:^|/)\.[^/]+$",
}
_CHANGELOG = re.compile(
    r"(?:^|/)(?:changelog|changes|history|news|releases?|release[-_]?notes)(?:[.-][^/]*|/.*|)$", re.IGNORECASE
)
_DOCS_FOLDER = re.compile(r"^(?:docs?|website)/")
_EXAMPLE = re.compile(r"^(?:[^/]+/){0,2}_?(?:examples|samples|demos|benchmarks?|benches|fuzz)/|^_?(?:example|demo)/")


def is_test(path: str) -> bool:
    return bool(_paths_of(Role.TEST).search(path))


def is_code(path: str) -> bool:
    return role_of(path) in (Role.SOURCE, Role.EXAMPLE, Role.TEST) and language_of(path) is not None


def is_prose(path: str) -> bool:
    """Whether the file holds only words or data, wherever it lies, or is not the project's own."""
    role = role_of(path.rpartition("/")[2])
    return role in (Role.DOCS, Role.CHANGELOG, Role.DATA) or role_of(path) in (Role.VENDORED, Role.DATA)


def precedence(path: str) -> int:
    """Lower for the files that a search more likely means."""
    return _PRECEDENCE[role_of(path)]


@lru_cache(maxsize=1 << 17)
def role_of(path: str) -> Role:
    for role in (Role.VENDORED, Role.DATA, Role.TEST):
        if _paths_of(role).search(path):
            return role
    if _paths_of(Role.DOCS).search(path) and not _paths_of(Role.SOURCE).search(path):
        return Role.CHANGELOG if _CHANGELOG.search(path) else Role.DOCS
    if _paths_of(Role.CONFIG).search(path):
        return Role.CONFIG
    if _DOCS_FOLDER.search(path):
        return Role.DOCS
    return Role.EXAMPLE if _EXAMPLE.search(path) else Role.SOURCE


def installed_folders() -> list[str]:
    return [name for language in known_languages() for name in language.installed_folders]


def is_installed(path: str) -> bool:
    return not set(path.split("/")[:-1]).isdisjoint(installed_folders())


@cache
def _paths_of(role: Role) -> re.Pattern[str]:
    patterns = [pattern for language in known_languages() for name, pattern in language.roles if Role(name) is role]
    if role is Role.VENDORED:
        patterns += [f"(?:^|/){re.escape(name)}/" for name in installed_folders()]
    return re.compile("|".join([_PATHS.get(role, "(?!)"), *patterns]))
