"""A symbol is followed under the other names that imports and exports give it."""

import json
import re

import pytest

from jade_mcp.errors import Unavailable
from jade_mcp.semantics.pool import Pool

PYTHON = {
    "fuel.py": "def burn(a):\n    return a\n",
    "car.py": "from fuel import (\n    burn as b,\n)\n\n\ndef go():\n    return b(1)\n\n\ndef f(b):\n    b(1)\n",
    "far.py": "import car\nfrom car import b as c\n\nc(2)\ncar.b(3)\n",
    "hub.py": "from car import *\n",
    "beyond.py": "import hub\n\nhub.b(4)\n",
    "late.py": "def run():\n    from fuel import burn as z\n\n    return z(5)\n",
    "other.py": "def b(thing):\n    return thing.b\n\n\nb(1)\n",
}
NODE = {
    "tsconfig.json": json.dumps({"compilerOptions": {"checkJs": True, "strict": False, "module": "commonjs"}}),
    "fuel.ts": "export function burn(a: number) { return a }\n",
    "barrel.ts": 'export { burn as fire } from "./fuel"\n',
    "far.ts": 'import * as all from "./barrel"\nconst { fire: z = null } = all\nz(1)\nconst f = (z) => z(1)\n',
    "taken.js": 'const { burn: q } = require("./fuel")\nq(1)\n',
    "old.js": "function a(n) {}\nfunction solo(n) {}\nmodule.exports = { neu: a, solo }\n",
    "user.js": 'const { neu, solo: s } = require("./old")\nneu(1)\ns(1)\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod far;\npub mod fuel;\npub use fuel::burn as b;\n",
    "src/fuel.rs": "pub fn burn(a: i32) -> i32 {\n    a\n}\n",
    "src/far.rs": "pub fn go() {\n    crate::b(2);\n    use crate::fuel::{burn as c};\n    c(3);\n}\n",
}


def uses(j, symbol):
    head, *rows = j.call("references", symbolId=symbol).split("\n")
    return head.rpartition(" · ")[2], " ".join(match[0] for row in rows if (match := re.match(r"\S+:\d+", row)))


def test_python(jade):
    j = jade(PYTHON)
    listed = "beyond.py:3 car.py:2 car.py:7 far.py:2 far.py:4 far.py:5 late.py:2 late.py:4"
    assert uses(j, "fuel.py::burn") == ("complete", listed)

    assert "no new errors" in j.call("rename", symbolId="fuel.py::burn", newName="spend")
    assert j.git("diff", "--name-only").split() == ["car.py", "fuel.py", "late.py"]
    assert uses(j, "fuel.py::spend") == ("complete", listed)

    reply = j.call("replace_text", path="fuel.py", oldText="(a)", newText="(a, k)")
    assert "5 new errors" in reply

    j.write("loose.py", "import car\n\n\ndef run(module):\n    module.b(1)\n")
    assert uses(j, "fuel.py::spend") == ("may be incomplete", f"{listed} loose.py:5")


def test_a_class_is_called_by_its_alias(jade):
    boxes = "class Base:\n    def __init__(self): ...\n\n\nclass Box(Base): ...\n"
    j = jade({"boxes.py": boxes, "user.py": "from boxes import Box as B\n\nB()\n"})
    assert uses(j, "boxes.py::Box")[1] == "user.py:1 user.py:3"


def test_with_no_server_an_alias_is_matched_by_name(jade, monkeypatch):
    def refuse(*_):
        raise Unavailable("no server is installed")

    monkeypatch.setattr(Pool, "consult", refuse)
    monkeypatch.setattr(Pool, "warm", lambda *_: None)
    listed = uses(jade(PYTHON), "fuel.py::burn")[1]
    assert "car.py:7" in listed and "far.py:4" in listed and "other.py" not in listed


@pytest.mark.conformance
def test_destructuring_and_commonjs(jade):
    j = jade(NODE)
    assert uses(j, "fuel.ts::burn") == ("complete", "barrel.ts:1 far.ts:2 far.ts:3 taken.js:1 taken.js:2")
    assert uses(j, "old.js::a") == ("complete", "old.js:3 user.js:1 user.js:2")
    assert uses(j, "old.js::solo") == ("complete", "old.js:3 user.js:1 user.js:3")


@pytest.mark.conformance
def test_rust(jade):
    j = jade(RUST)
    assert uses(j, "src/fuel.rs::burn") == ("complete", "src/far.rs:2 src/far.rs:3 src/far.rs:4 src/lib.rs:3")
    edit = {
        "op": "signature",
        "path": "src/fuel.rs",
        "symbolName": "burn",
        "newText": "a: i32, k: i32",
        "values": ["k=0"],
    }
    assert "updated 2 calls" in j.call("apply", edits=[edit])
