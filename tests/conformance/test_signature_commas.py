"""The end of a list that `signature` writes anew, where languages differ about the comma."""

import pytest

from tests.support import needs
from tests.support.signatures import check, signature

pytestmark = pytest.mark.conformance


@needs("go", "gopls")
def test_go_gets_a_comma_when_a_comment_pushes_the_bracket_down(jade):
    code = "package shop\n\nfunc ring(«net, tax int¦tax, net int») {}\n\n"
    code += "func use() {\n\tring(«1, // net\n\t\t2¦\n\t\t2,\n\t\t1, // net\n\t»)\n}\n"
    files = {"go.mod": "module example.com/shop\n\ngo 1.21\n", "a.go": code}
    check(jade, files, signature("a.go", "ring", "tax, net int"))


@needs("tsc")
def test_no_comma_follows_a_rest_parameter(jade):
    code = "export function plain(\n  a«,¦,\n  ...rest»\n) {}\n\n"
    code += "export function noted(\n  a, // first«¦\n  ...rest»\n) {}\n"
    edits = [signature("a.js", name, "a, ...rest") for name in ("plain", "noted")]
    check(jade, {"package.json": '{"type": "module"}', "a.js": code}, *edits)
