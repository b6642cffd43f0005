"""The op `signature` with real servers, judged by each compiler. `«old¦new»` marks what has to change."""

import subprocess

import pytest

from tests.support import needs
from tests.support.signatures import check, refused, signature

pytestmark = pytest.mark.conformance


def passes(project, command):
    done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs("go", "gopls")
def test_go(jade):
    files = {
        "go.mod": "module example.com/shop\n\ngo 1.21\n",
        "till.go": """\
package shop

type Ringer interface{ Ring(«int, int¦int, int, bool») int }

type Till struct{}

func (t *Till) Ring(«net, tax int¦tax, net int, loud bool») int { return net - tax }

type Loud struct{ Till }

func (l Loud) Ring(«a, b int¦b int, a int, loud bool») int { return l.Till.Ring(«a, b¦b, a, loud») }

type Bell struct{}

func (Bell) Ring(times int) {}

func Sum[T any](«¦scale int, »first T, rest ...T) T { return first }

func Twice(n int) int { return n * 2 }

var hook func(int) int = Twice
""",
        "use.go": """\
package shop

func use(r Ringer, t *Till, more []int) {
	r.Ring(«1, 2¦2, 1, true»)
	(*Till).Ring(t, «1, 2¦2, 1, true»)
	t.Ring(
		«1, // net
		2,¦2,
		1, // net
		true,»
	)
	Bell{}.Ring(1)
	Sum[int](«¦10, »1)
	Sum(«¦10, »1, more...)
}
""",
        "tagged.go": "//go:build special\n\npackage shop\n\nvar _ = Sum(«¦10, »1, 2)\n",
    }
    project, _ = check(
        jade,
        files,
        signature("till.go", "Till.Ring", "tax, net int, loud bool", "loud=true"),
        signature("till.go", "Sum", "scale int, first T, rest ...T", "scale=10"),
    )
    passes(project, "go vet -tags special .")
    assert "till.go:21: " in refused(project, "till.go", "Twice", "n, by int", "by=2")


@needs("tsc")
def test_typescript(jade):
    files = {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "noEmit": true, "module": "preserve"}}',
        "till.ts": """\
export interface Ringer {
  ring(«a: number, b?: number¦loud: boolean, a: number, b?: number, fee?: number»): number;
}
export class Till implements Ringer {
  constructor(public name: string«¦, readonly id: number») {}
  ring(«net: number, tax = 0¦loud: boolean, net: number, tax = 0, fee = 0»): number {
    return net + tax;
  }
}
export class Plain extends Till {}
export class Own extends Plain {
  constructor() {
    super("own"«¦, 7»);
  }
  override ring(«¦loud: boolean, »x: number): number {
    return super.ring(«x¦loud, x, undefined, 5»);
  }
}
export function pad(«¦width: number, »text: string): string;
export function pad(«¦width: number, »text: number, fill: string): string;
export function pad(«¦width: number, »text: string | number, fill?: string) {
  return `${text}${fill}`;
}
export default function shout(«a: string, b: string¦b: string, a: string») {
  return a + b;
}
""",
        "Till.vue": '<script setup lang="ts">\nimport { pad } from "./till";\n</script>\n'
        """<template><p :title="pad(«¦8, »'a')">{{ pad(«¦8, »")") }}</p></template>\n""",
        "use.ts": """\
import yell, { pad as fill, Plain, type Ringer, Till } from "./till";

const quiet: Ringer = { ring: «n => n¦(loud: boolean, n) => n» };
const till: Till = new Plain("a"«¦, 7»);
quiet?.ring(«1¦true, 1, undefined, 5»);
till.ring(«¦true, »1, 2«¦, 5»);
till.ring.call(till, «1¦true, 1, undefined, 5»);
fill(«¦8, »fill(«¦8, »1, /* dots */ "."));
yell(«"a", "b"¦"b", "a"»);
""",
    }
    project, reply = check(
        jade,
        files,
        signature("till.ts", "Till.ring", "loud: boolean, net: number, tax = 0, fee = 0", "loud=true", "fee=5"),
        signature("till.ts", "Till.constructor", "public name: string, readonly id: number", "id=7"),
        signature("till.ts", "pad", "width: number, text: string | number, fill?: string", "width=8"),
        signature("till.ts", "shout", "b: string, a: string"),
    )
    assert "not rewritten" not in reply and "no new errors" in reply
    passes(project, "tsc -p .")


@needs("tsc", "node")
def test_javascript_without_a_config(jade):
    files = {
        "package.json": "{}",
        "prices.js": """\
function total(«net, tax¦tax, net») {
  return net - (tax ?? 0);
}
const half = «n¦(n, by)» => n / 2;
module.exports = { total, half };
""",
        "round.js": "module.exports = round;\nfunction round(«¦digits, »n) {\n  return n;\n}\n",
        "use.js": """\
const assert = require("assert");
const prices = require("./prices");
const { total, half: split } = require("./prices");

assert.equal(total(«5, 2¦2, 5»), 3);
assert.equal(prices.total(«5¦undefined, 5»), 5);
assert.equal(split(4«¦, 2»), 2);
const later = () => total(...[5, 2]);
const near = require("./round");
assert.equal(near(«¦2, »1), 1);
""",
    }
    edits = signature("prices.js", "total", "tax, net"), signature("prices.js", "half", "n, by", "by=2")
    project, reply = check(jade, files, *edits, signature("round.js", "round", "digits, n", "digits=2"))
    assert "use.js:8 (not rewritten: passes a spread)" in reply
    passes(project, "node use.js")
    assert "still uses net" in refused(project, "prices.js", "total", "tax")


@needs("cargo", "rust-analyzer")
def test_rust(jade):
    files = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": """\
pub trait Ring {
    fn ring(&self, «a: u8, _: u16¦_: u16, a: u8, loud: bool») -> u8;
}

pub struct Till;
pub struct Bell;

impl Ring for Till {
    fn ring(&self, «net: u8, tax: u16¦tax: u16, net: u8, loud: bool») -> u8 {
        net + tax as u8
    }
}

impl Ring for Bell {
    fn ring(&self, «x: u8, y: u16¦y: u16, x: u8, loud: bool») -> u8 {
        Till.ring(«x, y¦y, x, loud»)
    }
}

impl Clone for Bell {
    fn clone(&self) -> Self {
        Bell
    }
}

/// ```
/// assert_eq!(shop::apply(«|a, b| a + b, 1¦1, |a, b| a + b»), 2);
/// ```
pub fn apply(«f: fn(u8, u8) -> u8, n: u8¦n: u8, f: fn(u8, u8) -> u8») -> u8 {
    f(n, n)
}

pub fn all(any: &dyn Ring) {
    use crate::apply as run;
    any.ring(«1, 2¦2, 1, true»);
    <Bell as Ring>::ring(&Bell, «1, 2¦2, 1, true»);
    assert_eq!(Till::ring(&Till, «1, 2¦2, 1, true»), Bell.ring(«3, 4¦4, 3, true»));
    println!("{}", apply(«|a, b| a.max(b), 1¦1, |a, b| a.max(b)»));
    run(«u8::max, 1¦1, u8::max»);
}
""",
    }
    project, _ = check(
        jade,
        files,
        signature("src/lib.rs", "Till.ring", "tax: u16, net: u8, loud: bool", "loud=true"),
        signature("src/lib.rs", "apply", "n: u8, f: fn(u8, u8) -> u8"),
    )
    passes(project, "cargo test --offline --doc")
    assert "outside the workspace" in refused(project, "src/lib.rs", "Bell.clone", "&self, n: u8", "n=1")


@needs("jdtls", "javac")
def test_java(jade):
    files = {
        "Ringer.java": "interface Ringer {\n    int ring(«int a, String b¦String b, int a, boolean loud»);\n}\n",
        "Till.java": """\
class Till implements Ringer {
    Till(int id«¦, String name») {}

    Till() {
        this(1«¦, "x"»);
    }

    /** Unlike {@link #ring(«int, String¦String, int, boolean»)}, this is quiet. */
    int ring(int net) {
        return ring(«net, ""¦"", net, true»);
    }

    public int ring(«int net, String note¦String note, int net, boolean loud») {
        return net;
    }

    void pay(int a) {}

    void pay(int a, int b) {}
}
""",
        "Own.java": """\
class Own extends Till {
    enum Coin {
        ONE(«¦'c', »1);

        Coin(«¦char unit, »int worth) {}
    }

    Own() {
        super(2«¦, "x"»);
    }

    @Override
    public int ring(«int x, String y¦String y, int x, boolean loud») {
        return super.ring(«x, y¦y, x, loud»);
    }

    static void use(Ringer any) {
        any.ring(«1, "a"¦"a", 1, true»);
        new Till(3«¦, "x"») {}.ring(1);
        new Till().pay(1);
    }
}
""",
    }
    project, _ = check(
        jade,
        files,
        signature("Till.java", "Till.ring@13", "String note, int net, boolean loud", "loud=true"),
        signature("Till.java", "Till.Till@2", "int id, String name", 'name="x"'),
        signature("Own.java", "Own.Coin", "char unit, int worth", "unit='c'"),
    )
    assert "another overload" in refused(project, "Till.java", "Till.pay@17", "int a, long b", "b=0")
    passes(project, "javac -d out *.java")
