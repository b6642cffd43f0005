"""What a file is for, as far as its path says."""

import re
from enum import StrEnum
from functools import lru_cache


class Role(StrEnum):
    SOURCE = "source"
    EXAMPLE = "example"
    TEST = "test"
    CONFIG = "config"
    DOCS = "docs"
    CHANGELOG = "changelog"
    VENDORED = "vendored"
    DATA = "data"


_PRECEDENCE = {role: number for number, role in enumerate(Role)}
_VENDORED = re.compile(r"(?:^|/)_?(?:vendor(?:ed)?|third[_-]?party|node_modules|site-packages|bower_components|dist)/")
_DATA = re.compile(
    r"(?:\.(?:pot?|mo|lock|sum|svg|map|csv|tsv|snap|ipynb|pem|crt|log|geojson|min\.js|min\.css)|-lock\.(?:json|yaml))$"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests|spec|specs|__tests__|__mocks__|testdata|e2e|test-d|[\w.]+[-_.][Tt]ests|Tests)/"
    r"|^test/|(?:^|/)src/(?:\w*[tT]est\w*|it)/|(?:^|/)(?:packages|crates|apps|libs|modules)/[^/]+/test/"
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.\w+|conftest\.py|tests?\.(?:py|rs|js|ts))$|(?:_test|_spec|[.-]test|\.spec|\.test-d)\.\w+$"
    r"|[a-z0-9](?:Tests?|Spec|Suite|IT)\.(?:java|kt|scala|cs|php|swift)$"
)
_CHANGELOG = re.compile(
    r"(?:^|/)(?:changelog|changes|history|news|releases?|release[-_]?notes)(?:[.-][^/]*|/.*|)$", re.IGNORECASE
)
_PROSE = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc|rdoc|[1-8])$|(?:^|/)[A-Z][A-Z_-]{3,}$")
_CONFIG = re.compile(r"\.(?:json[c5]?|ya?ml|toml|ini|cfg|conf|xml|properties|mod)$|(?:^|/)\.[^/]+$")
_DOCS_FOLDER = re.compile(r"^(?:docs?|website)/")
_EXAMPLE = re.compile(r"^(?:[^/]+/){0,2}_?(?:examples|samples|demos|benchmarks?|benches|fuzz)/|^_?(?:example|demo)/")


def is_test(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.search(path))


def precedence(path: str) -> int:
    """Lower for the files that a search more likely means."""
    return _PRECEDENCE[role_of(path)]


@lru_cache(maxsize=1 << 17)
def role_of(path: str) -> Role:
    if _VENDORED.search(path):
        return Role.VENDORED
    if _DATA.search(path):
        return Role.DATA
    if is_test(path):
        return Role.TEST
    if _PROSE.search(path) and not path.endswith("CMakeLists.txt"):
        return Role.CHANGELOG if _CHANGELOG.search(path) else Role.DOCS
    if _CONFIG.search(path):
        return Role.CONFIG
    if _DOCS_FOLDER.search(path):
        return Role.DOCS
    return Role.EXAMPLE if _EXAMPLE.search(path) else Role.SOURCE
