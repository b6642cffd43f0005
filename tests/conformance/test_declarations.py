"""Imports and moved declarations in the languages whose servers must be installed."""

import subprocess

import pytest

from jade_mcp import limits
from tests.conformance.server_projects import JAVA
from tests.support import needs

pytestmark = pytest.mark.conformance


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)


def builds(project, *command):
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr


@needs("tsc")
def test_typescript(jade):
    project = jade(
        {
            "tsconfig.json": '{"compilerOptions": {"noEmit": true, "verbatimModuleSyntax": true, '
            '"module": "preserve"}}',
            "package.json": '{"dependencies": {"pad": "1"}}',
            ".gitignore": "node_modules\n",
            "node_modules/pad/package.json": '{"name": "pad", "types": "index.d.ts"}',
            "node_modules/pad/index.d.ts": "export declare function padded(n: number): string;\n",
            "prices.ts": "export type Net = number;\nexport const fee = 1;\n"
            "export const total = (n: Net) => n + fee;\nexport class Event {}\n",
            "cart.ts": "import { fee } from './prices';\n\nconsole.log(fee, Event);\n",
        }
    )
    edit = {"op": "replace_text", "path": "cart.ts", "oldText": "(fee,", "newText": "(padded(total(1 as Net)),"}
    assert "import { total } from './prices'" in project.call("apply", edits=[edit])
    assert "dropped fee" in project.call("apply", edits=[{"op": "imports", "path": "cart.ts"}])
    assert project.read("cart.ts").count("Event") == 1
    builds(project, "tsc")
    reply = project.call(
        "apply", edits=[{"op": "move", "path": "prices.ts", "symbolName": "total", "to": "lib/sum.ts"}]
    )
    assert "no new errors" in reply and "not checked" not in reply
    builds(project, "tsc")


@needs("go", "gopls")
def test_go(jade):
    project = jade(
        {
            "go.mod": "module example.com/shop\n\ngo 1.21\n",
            "a.go": 'package shop\n\nimport "os"\n\n'
            "func pad() string { return strings.ToLower(hex.Dump(nil)) }\n\nvar A = pad()\n",
            "b.go": "package shop\n\ntype Cart struct{ net int }\n\nvar B = Cart{}.net\n",
        }
    )
    assert "dropped os" in project.call("apply", edits=[{"op": "imports", "path": "a.go"}])
    reply = project.call("apply", edits=[{"op": "move", "path": "a.go", "symbolName": "pad", "to": "text/pad.go"}])
    assert "exported pad as Pad" in reply and "no new errors" in reply
    builds(project, "go", "vet", "./...")
    hidden_field = {"op": "move", "path": "b.go", "symbolName": "Cart", "to": "cart/cart.go"}
    assert "would add 1 error" in project.refusal("apply", edits=[hidden_field])


@needs("jdtls", "javac")
def test_java(jade, tmp_path):
    folder = "src/main/java/trip"
    tank = "package trip;\n\nimport java.io.File;\n\npublic class Tank {\n    ArrayDeque<String> log;\n}\n"
    project = jade(JAVA.files | {f"{folder}/Tank.java": tank})
    assert "dropped File" in project.call("apply", edits=[{"op": "imports", "path": f"{folder}/Tank.java"}])
    move = {"op": "move", "path": f"{folder}/Fuel.java", "symbolName": "burn", "to": f"{folder}/Tank.java"}
    assert "a class that exists" in project.refusal("apply", edits=[move | {"to": f"{folder}/Pump.java"}])
    assert "no new errors" in project.call("apply", edits=[move])
    assert "Tank.burn(7)" in project.read(f"{folder}/Trip.java")
    sources = [path for path in project.files() if path.endswith(".java")]
    builds(project, "javac", "-encoding", "UTF-8", "-d", tmp_path / "out", *sources)


@needs("cargo", "rust-analyzer")
def test_rust_imports_are_mended_in_the_call_that_needs_them(jade):
    old = "use std::cell::Cell;\nuse std::collections::{BTreeMap, VecDeque};\nuse std::fmt::Write;\nuse std::rc::Rc;\n"
    old += "\n#[cfg(any())]\nfn elsewhere(_: Cell<u8>) {}\n\n"
    old += "pub fn say(to: &mut String, _: BTreeMap<u8, u8>) {\n    to.write_char('é').unwrap();\n}\n"
    project = jade(
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub mod till;\npub mod user;\n",
            "src/till.rs": "pub struct Till;\npub trait Ring {\n    fn ring(&self) {}\n}\nimpl Ring for Till {}\n",
            "src/user.rs": old.replace("\n", "\r\n"),
        }
    )
    new = "pub fn open(till: Till, _: HashSet<u8>) {\n    till.ring();\n}\n"
    edits = [{"op": "insert", "path": "src/user.rs", "newText": new}, {"op": "imports", "path": "src/user.rs"}]
    reply = project.call("apply", edits=edits)
    assert "· dropped VecDeque, Rc\n" in reply and "no new errors" in reply, reply
    assert b"\n" not in project.bytes("src/user.rs").replace(b"\r\n", b"")
    builds(project, "cargo", "check", "--offline")
