"""The real projects, and what each task is about in each of them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import CACHE, sdist

REQUESTS_NEEDS = (
    "certifi==2025.8.3",
    "charset-normalizer==3.4.3",
    "idna==3.10",
    "pytest==8.4.2",
    "urllib3==2.5.0",
)


@dataclass(frozen=True)
class Dialect:
    """What an agent knows of a language before it has seen the project."""

    suffix: str
    keyword: str
    # Regular expressions that ripgrep, Perl and Python read alike.
    function_end: str
    declaration: str
    # Prints nothing when all is well. Python's checkers flag released code, so only lines about {name} are kept.
    compile: str
    test: str
    passed: str
    false: str

    def whole_function(self, name: str) -> str:
        return rf"^{self.keyword} {name}\(.*?{self.function_end}"


@dataclass(frozen=True)
class Function:
    path: str
    name: str


@dataclass(frozen=True)
class Fault:
    path: str
    right: str
    wrong: str
    test_file: str
    test: str
    # What a reader must learn from the failure: where the assertion is, and what it found.
    evidence: tuple[str, ...]
    new_test_file: str
    new_test: str
    new_test_code: str


@dataclass(frozen=True)
class Project:
    name: str
    dialect: Dialect
    fetch: Callable[[], Path]
    to_read: Function
    # A line that only `to_read` holds, and some words for what it does, the rarest first.
    line: str
    topic: str
    to_outline: str
    message: str
    shared: Function
    new_name: str
    new_parameter: str
    to_rewrite: Function
    new_code: str
    fault: Fault


def fetch_requests() -> Path:
    make_environment("requests", REQUESTS_NEEDS)
    return sdist("requests", "2.32.5")


def python_environment(project: str) -> Path:
    return CACHE / f"{project}-environment"


def make_environment(project: str, needs: tuple[str, ...]) -> None:
    folder = python_environment(project)
    if not (folder / "bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run(
        [folder / "bin/python", "-m", "pip", "install", "-q", "--disable-pip-version-check", *needs], check=True
    )


def fetch_cobra() -> Path:
    download = ["go", "mod", "download", "-json", "github.com/spf13/cobra@v1.10.1"]
    source = Path(json.loads(subprocess.check_output(download, cwd=tempfile.gettempdir()))["Dir"])
    subprocess.run(["go", "mod", "download"], cwd=source, check=True)
    return source


def fetch_semver() -> Path:
    subprocess.run(["cargo", "info", "-q", "semver@1.0.26"], cwd=tempfile.gettempdir(), check=True, capture_output=True)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return next(home.glob("registry/src/*/semver-1.0.26"))


PYTHON = Dialect(
    suffix=".py",
    keyword="def",
    function_end=r"\n\n\n",
    declaration=r"^\s*(def|class) ",
    compile="pyrefly check -p default --output-format min-text $(git diff --name-only) 2>&1 | rg {name}",
    test="pytest -q --tb=short -rN {file}::{test}",
    passed=r"\b\d+ passed",
    false="False",
)
GO = Dialect(
    suffix=".go",
    keyword="func",
    function_end=r"^}\n",
    declaration=r"^(func|type) ",
    compile="go vet ./...",
    test="go test -run {test}",
    passed=r"(?m)^ok\b",
    false="false",
)
RUST = Dialect(
    suffix=".rs",
    keyword="fn",
    function_end=r"^}\n",
    declaration=r"^\s*(pub\S* )?(fn|struct|enum|impl|trait) ",
    compile="cargo check -q --tests --message-format short 2>&1 | rg error",
    test="cargo test -q --test {stem} {test} 2>&1 | tail -20",
    passed=r"test result: ok\. [1-9]",
    false="false",
)

PROJECTS = (
    Project(
        name="requests",
        dialect=PYTHON,
        fetch=fetch_requests,
        to_read=Function("src/requests/utils.py", "should_bypass_proxies"),
        line="if parsed.hostname is None",
        topic="no_proxy host matching",
        to_outline="src/requests/sessions.py",
        message="Invalid URL",
        shared=Function("src/requests/utils.py", "select_proxy"),
        new_name="choose_proxy",
        new_parameter="strict",
        to_rewrite=Function("src/requests/utils.py", "dotted_netmask"),
        new_code='''def dotted_netmask(mask):
    """Converts a prefix length such as 24 to a netmask such as 255.255.255.0."""
    if not 0 <= mask <= 32:
        raise ValueError(f"bad prefix length: {mask}")
    bits = (0xFFFFFFFF << (32 - mask)) & 0xFFFFFFFF
    return socket.inet_ntoa(bits.to_bytes(4, "big"))
''',
        fault=Fault(
            "src/requests/utils.py",
            "32 - mask",
            "31 - mask",
            "tests/test_utils.py",
            "test_dotted_netmask",
            ("test_utils.py:511", "255.128.0.0"),
            # Not test_utils.py: one of its tests fails whenever that file changes between two runs.
            "tests/test_hooks.py",
            "test_half_netmask",
            "\n\ndef test_half_netmask():\n    from requests.utils import dotted_netmask\n\n"
            '    assert dotted_netmask(16) == "255.255.0.0"\n',
        ),
    ),
    Project(
        name="cobra",
        dialect=GO,
        fetch=fetch_cobra,
        to_read=Function("cobra.go", "ld"),
        line="s = strings.ToLower(s)",
        topic="ignorecase string distance",
        to_outline="completions.go",
        message="unknown command",
        shared=Function("command.go", "stripFlags"),
        new_name="withoutFlags",
        new_parameter="strict bool",
        to_rewrite=Function("cobra.go", "stringInSlice"),
        new_code="""func stringInSlice(a string, list []string) bool {
	found := false
	for i := 0; i < len(list) && !found; i++ {
		found = list[i] == a
	}
	return found
}
""",
        fault=Fault(
            "cobra.go",
            "if b == a",
            "if b != a",
            "cobra_test.go",
            "TestStringInSlice",
            ("cobra_test.go:179", "Expected stringInSlice: false"),
            "cobra_test.go",
            "TestOnlyString",
            '\nfunc TestOnlyString(t *testing.T) {\n\tif !stringInSlice("a", []string{"a"}) {\n'
            '\t\tt.Error("a is missing")\n\t}\n}\n',
        ),
    ),
    Project(
        name="semver",
        dialect=RUST,
        fetch=fetch_semver,
        to_read=Function("src/eval.rs", "matches_caret"),
        line="if cmp.major > 0",
        topic="caret matching",
        to_outline="src/parse.rs",
        message="leading zero",
        shared=Function("src/parse.rs", "numeric_identifier"),
        new_name="numeric_component",
        new_parameter="_strict: bool",
        to_rewrite=Function("src/eval.rs", "pre_is_compatible"),
        new_code="""fn pre_is_compatible(cmp: &Comparator, ver: &Version) -> bool {
    if cmp.pre.is_empty() {
        return false;
    }
    (cmp.major, cmp.minor, cmp.patch) == (ver.major, Some(ver.minor), Some(ver.patch))
}
""",
        fault=Fault(
            "src/eval.rs",
            "ver.major < cmp.major",
            "cmp.major < ver.major",
            "tests/test_version_req.rs",
            "test_less_than",
            ("test_version_req.rs:98", "did not match 0.1.0"),
            "tests/test_version_req.rs",
            "test_lower_major",
            '\n#[test]\nfn test_lower_major() {\n    assert_match_all(&req("<2.0.0"), &["1.0.0"]);\n}\n',
        ),
    ),
)
