"""Moves in Go and Rust, judged by their compilers."""

import subprocess

import pytest

from tests.support import needs

pytestmark = pytest.mark.conformance

GO = {
    "go.mod": "module example.com/car\n\ngo 1.21\n",
    "fuel/fuel.go": "package fuel\n\nfunc Burn() int { return rate }\n",
    "fuel/rate.go": "package fuel\n\nconst rate = 2\n",
    "fuel/tank.go": "package fuel\n\ntype Tank struct{}\n",
    "fuel/fuel_test.go": 'package fuel_test\n\nimport "example.com/car/fuel"\n\nvar _ = fuel.Burn\n',
    "body/body.go": "package body\n\nconst Doors = 4\n",
    "both.go": 'package car\n\nimport "example.com/car/fuel"\n\nvar A, B = fuel.Burn(), fuel.Tank{}\n',
    "only.go": 'package car\n\nimport (\n\t"example.com/car/body"\n\t"example.com/car/fuel"\n)\n\n'
    "var C, D = body.Doors, fuel.Tank{}\n",
    "alias.go": 'package car\n\nimport f "example.com/car/fuel"\n\nvar E f.Tank\n',
    "taken.go": 'package car\n\nimport "example.com/car/fuel"\n\nfunc F(petrol int) { _ = fuel.Burn() }\n',
    "tagged.go": '//go:build special\n\npackage car\n\nimport "example.com/car/fuel"\n\nvar G fuel.Tank\n',
}
RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "car"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "mod fuel;\nmod trip;\n\npub use trip::cost;\n",
    "src/fuel.rs": "mod rate;\n\npub fn burn() -> u32 {\n    rate::RATE\n}\n",
    "src/fuel/rate.rs": "pub const RATE: u32 = 2;\n",
    "src/trip.rs": "use crate::fuel::burn;\n\npub fn cost() -> u32 {\n    burn()\n}\n",
}


def moving(path, to, **more):
    return {"edits": [{"op": "move", "path": path, "to": to, **more}]}


def passes(project, command):
    done = subprocess.run(command.split(), cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@needs("go", "gopls")
@pytest.mark.parametrize(
    ("path", "to"),
    [("fuel", "petrol"), ("fuel", "parts/fuel"), ("fuel/tank.go", "tanks/tank.go"), ("fuel/tank.go", "body/tank.go")],
)
def test_a_go_package_or_a_loose_file_moves(jade, path, to):
    project = jade(GO)
    assert "no new errors" in project.call("apply", moving(path, to))
    passes(project, "go vet -tags special ./...")


@needs("go", "gopls")
def test_a_go_file_that_is_tied_to_its_package_is_refused(jade):
    project = jade(GO)
    refusal = project.refusal("apply", moving("fuel/rate.go", "body/rate.go"))
    assert "fuel/fuel.go:3: uses rate, which leaves package fuel" in refusal
    assert "left broken:\nfuel/fuel.go:3: " in project.call("apply", moving("fuel/rate.go", "body/rate.go", force=True))


@needs("cargo", "rust-analyzer")
def test_a_rust_module_gets_a_new_name_but_not_a_new_parent(jade):
    project = jade(RUST)
    refusal = project.refusal("apply", moving("src/fuel.rs", "src/trip/fuel.rs"))
    assert "src/lib.rs:1: mod fuel would not find" in refusal and "src/trip.rs:1: names the module as" in refusal
    for path, to in (
        ("src/fuel.rs", "src/petrol.rs"),
        ("src/petrol.rs", "src/petrol/mod.rs"),
        ("src/petrol", "src/gas"),
    ):
        project.call("apply", moving(path, to))
        passes(project, "cargo check --offline")
