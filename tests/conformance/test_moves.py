"""Moves in Go and Rust, judged by their compilers."""

import subprocess

import pytest

from tests.support import needs
from tests.support.moving import move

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
    "Cargo.toml": '[package]\nname = "car"\nversion = "0.1.0"\nedition = "2021"\n\n[features]\nfar = []\n',
    "src/lib.rs": "//! A car.\n\n/// Fuel.\npub mod fuel;\npub mod trip;\n\nconst BASE: u32 = 1;\n\n"
    "pub fn idle() -> u32 {\n    fuel::burn() + fuel::spare()\n}\n",
    "src/fuel.rs": "mod rate;\n\npub fn burn() -> u32 {\n    rate::RATE + super::BASE\n}\n\n"
    "pub(super) fn spare() -> u32 {\n    0\n}\n\n"
    "#[cfg(test)]\nmod tests {\n    use super::burn;\n    const _: u32 = super::super::BASE;\n}\n",
    "src/fuel/rate.rs": "pub const RATE: u32 = 2;\n",
    "src/trip.rs": "//! Trips.\n\nuse crate::{fuel, fuel::burn};\n\npub fn cost(fuel: u32) -> u32 {\n"
    "    assert!(crate::fuel::burn() > 0);\n    burn() + fuel::burn() + fuel\n}\n\n"
    '#[cfg(feature = "far")]\npub fn far() -> u32 {\n    super::fuel::burn()\n}\n',
    "tests/drive.rs": "use car::fuel::burn;\n\n#[test]\nfn drives() {\n    burn();\n}\n",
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


def test_a_go_file_cannot_join_a_package_that_it_imports(jade):
    assert "alias.go:3: would import its own package" in jade(GO).refusal("apply", moving("alias.go", "fuel/alias.go"))


@pytest.mark.parametrize(("line", "folder"), [("", "fuel"), ("replace example.com/car => ../\n", "petrol")])
def test_another_go_module_follows_only_if_it_uses_this_checkout(jade, line, folder):
    manifest = f"module example.com/demo\n\nrequire example.com/car v1.0.0\n{line}"
    project = jade({**GO, "demo/go.mod": manifest, "demo/a.go": GO["alias.go"]})
    move(project, ("fuel", "petrol"))
    assert f'"example.com/car/{folder}"' in project.read("demo/a.go")


@needs("cargo")
@pytest.mark.parametrize(
    ("path", "to"),
    [
        ("src/fuel.rs", "src/petrol.rs"),
        ("src/fuel.rs", "src/fuel/mod.rs"),
        ("src/fuel.rs", "src/trip/petrol.rs"),
        ("src/fuel.rs", "src/trip/fuel.rs"),
        ("src/fuel.rs", "src/parts/wet/fuel.rs"),
        ("src/fuel", "src/petrol"),
        ("src/fuel/rate.rs", "src/rate.rs"),
    ],
)
def test_a_rust_module_moves_within_its_crate(jade, path, to):
    project = jade(RUST)
    move(project, (path, to))
    passes(project, "cargo check --offline --all-targets --all-features")


def test_a_rust_file_that_would_leave_the_build_is_refused(jade):
    project = jade(RUST)
    assert "src/lib.rs:4: mod fuel would not find" in project.refusal("apply", moving("src/fuel.rs", "lib/fuel.rs"))
    assert "Cargo would no longer find" in project.refusal("apply", moving("tests/drive.rs", "tests/all/drive.rs"))
