"""`apply` with `prove`, through every real test runner."""

import re

import pytest

from jade_mcp import limits
from tests.checks.conftest import python_with_pytest  # noqa: F401
from tests.conformance.runner_projects import SAMPLES
from tests.conformance.test_runners import project  # noqa: F401

pytestmark = pytest.mark.conformance

NEW_RUST_TEST = """
#[cfg(test)]
mod tests {
    #[test]
    fn doubles() {
        assert_eq!(super::double(2), 4);
    }
}
"""


def change(path, old, new):
    return {"op": "replace_text", "path": path, "oldText": old, "newText": new}


def prove(j, *edits):
    reply = j.call("apply", edits=list(edits), prove=True, timeoutSeconds=300, format=False)
    print(reply)
    return reply


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sharpened_test_proves_the_fix(project, name):  # noqa: F811
    sample = SAMPLES[name]
    sharp = sample.files[sample.failing_file].split("\n")
    at = next(at for at, line in enumerate(sharp) if "(12)" in line)
    blunt = re.sub(r"\b6\b", "4", sharp[at])
    j = project({**sample.files, sample.failing_file: "\n".join([*sharp[:at], blunt, *sharp[at + 1 :]])})

    reply = prove(j, change(sample.source, "/ 3", "/ 2"), change(sample.failing_file, blunt, sharp[at]))
    assert "on disk · proved" in reply.partition("\n")[0]
    assert re.search(f"(?m)^failed without the fix, passes with it: .*{sample.failing_test}", reply)
    assert j.read(sample.failing_file) == sample.files[sample.failing_file].replace("/ 3", "/ 2")


def test_a_rust_file_gains_a_function_and_its_first_test_in_one_edit(project):  # noqa: F811
    manifest = '[package]\nname = "maths"\nversion = "0.1.0"\nedition = "2021"\n'
    j = project(
        {
            "Cargo.toml": manifest,
            ".gitignore": "target\nCargo.lock\n",
            "src/lib.rs": "pub fn one() -> i32 {\n    1\n}\n",
        }
    )
    addition = "\npub fn double(n: i32) -> i32 {\n    n * 2\n}\n" + NEW_RUST_TEST

    reply = prove(j, {"op": "insert", "path": "src/lib.rs", "newText": addition})
    assert "on disk · proved" in reply and re.search("did not compile or load without the fix.*doubles", reply)
    j.call("revert", checkpointId="r1")
    assert j.git("status", "--porcelain") == ""


def test_an_old_failure_is_known_though_the_tests_did_not_compile_without_the_fix(project):  # noqa: F811
    j = project(SAMPLES["go"].files)
    test = "\nfunc TestDouble(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n"
    reply = prove(
        j,
        {"op": "insert", "path": "halves.go", "newText": "\nfunc Double(n int) int { return n * 2 }\n"},
        {"op": "insert", "path": "halves_test.go", "newText": test},
    )
    assert "on disk · proved" in reply and "\nalready failing: TestHalves" in reply
    assert "did not compile or load without the fix, passes with it: TestDouble (undefined: Double" in reply


def test_the_tests_build_vouches_only_for_what_it_compiled(project, monkeypatch):  # noqa: F811
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 0)
    monkeypatch.setattr(limits, "LATE_CHECK_SECONDS", 0)
    user = 'package far\n\nimport "example.invalid/sample"\n\nvar X = sample.Half(2)\n'
    near = "package sample\n\nvar _ = Half(2)\n"
    j = project({**SAMPLES["go"].files, "far/far.go": user, "near.go": near, "tagged.go": f"//go:build x\n\n{near}"})
    edit = change("halves.go", "n int) int { return n / 3", "m int) int { return m / 2")
    reply = j.call("apply", edits=[edit], prove=True, tests=["halves_test.go"], timeoutSeconds=300)
    assert "the tests' build" in reply and "not checked: far/far.go, tagged.go (may use what changed)\n" in reply
