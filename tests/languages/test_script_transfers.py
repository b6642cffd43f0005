"""Moving a declaration of TypeScript or JavaScript, in each form that an import or an export has."""

import pytest

from jade_mcp.errors import Unsafe
from tests.support.moving import move_symbol

PRICES = """\
import { round, type Money } from './money';
import log from './log';

const RATE = 2;

/** With tax. */
export function total(net: Money) {
  return round(net * RATE);
}

export const label = () => log('tax');
"""
SHOP = {
    "prices.ts": PRICES,
    "money.ts": "export type Money = number;\nexport const round = Math.round;\n",
    "log.ts": "export default console.log;\n",
}
USERS = [
    (
        "import { label, total as sum } from './prices';\n",
        "import { total as sum } from './lib/sum';\nimport { label } from './prices';\n",
    ),
    ('import type { total } from "./prices.js"\n', 'import type { total } from "./lib/sum.js"\n'),
    ("import * as p from './prices';\n\np.total(1);\n", "import { total } from './lib/sum';\n\ntotal(1);\n"),
    (
        "export { total, label } from './prices';\n",
        "export { label } from './prices';\nexport { total } from './lib/sum';\n",
    ),
    ("export * from './prices';\n", "export * from './prices';\nexport { total } from './lib/sum';\n"),
    ("type T = typeof import('./prices').total;\n", "type T = typeof import('./lib/sum').total;\n"),
    (
        "async () => {\n  const { total } = await import('./prices');\n};\n",
        "async () => {\n  const { total } = await import('./lib/sum');\n};\n",
    ),
    ("import { total } from './other';\n",) * 2,
]


def test_every_form_of_import_follows(jade):
    component = "<script setup>\nimport { total } from './prices'\n</script>\n<template>{{ total(1) }}</template>\n"
    project = jade(SHOP | {"Cart.vue": component} | {f"u{number}.ts": each[0] for number, each in enumerate(USERS)})
    _, gaps = move_symbol(project, "prices.ts", "total", "lib/sum.ts")
    assert [project.read(f"u{number}.ts") for number in range(len(USERS))] == [after for _, after in USERS]
    assert project.read("Cart.vue") == component.replace("prices", "lib/sum")
    assert (
        project.read("prices.ts")
        == "import log from './log';\n\nexport const RATE = 2;\n\nexport const label = () => log('tax');\n"
    )
    assert project.read("lib/sum.ts") == (
        "import type { Money } from '../money';\nimport { round } from '../money';\n"
        "import { RATE } from '../prices';\n\n"
        "/** With tax. */\nexport function total(net: Money) {\n  return round(net * RATE);\n}\n"
    )
    assert not gaps


def test_a_module_that_is_used_whole_keeps_offering_the_name(jade):
    project = jade({"a.ts": "export const one = 1;\n", "b.ts": "import * as a from './a';\nObject.keys(a);\n"})
    move_symbol(project, "a.ts", "one", "c.ts")
    assert project.read("a.ts") == 'export { one } from "./c";\n'


def test_default_and_renamed_exports_and_overloads(jade):
    project = jade(
        {
            "a.ts": "function f(x: 1): void;\nfunction f(x: any) {}\nexport default class Box {}\nexport { f as g };\n",
            "b.ts": "import Crate, { g } from './a';\n",
        }
    )
    move_symbol(project, "a.ts", "f,Box", "c.ts")
    assert project.read("c.ts") == "export function f(x: 1): void;\nexport function f(x: any) {}\nexport class Box {}\n"
    assert project.read("b.ts") == "import { Box as Crate, f as g } from './c';\n"
    assert project.read("a.ts") == "export {};\n"


def test_a_cycle_is_refused_unless_a_helper_or_a_type_makes_it(jade):
    code = "export const rate = 1;\nconst fee = 2;\nexport type N = number;\n"
    code += "export const a = () => rate;\nexport const b = (n: N) => fee;\nb(a());\n"
    project = jade({"a.ts": code})
    with pytest.raises(Unsafe, match="cycle"):
        move_symbol(project, "a.ts", "a", "b.ts")
    assert move_symbol(project, "a.ts", "b", "b.ts")[0].along == ["fee"]
    assert project.read("b.ts").startswith('import type { N } from "./a";\n\nconst fee = 2;\n')


def test_commonjs(jade):
    project = jade(
        {
            "a.js": "'use strict';\n\nconst os = require('os');\nconst { join, sep } = require('path');\n\n"
            "function home() {\n  return join(os.EOL);\n}\n\nmodule.exports = { home, sep };\n",
            "b.js": "const { home, sep } = require('./a');\n",
            "c.js": "const a = require('./a');\n\na.home(require('./a').home);\n",
        }
    )
    move_symbol(project, "a.js", "home", "home.js")
    assert project.read("a.js") == "'use strict';\n\nconst { sep } = require('path');\n\nmodule.exports = { sep };\n"
    assert project.read("home.js") == (
        "'use strict';\n\nconst os = require('os');\nconst { join } = require('path');\n\n"
        "function home() {\n  return join(os.EOL);\n}\n\nmodule.exports = { home };\n"
    )
    assert project.read("b.js") == "const { sep } = require('./a');\nconst { home } = require('./home');\n"
    assert project.read("c.js") == "const { home } = require('./home');\n\nhome(require('./home').home);\n"


def test_an_assigned_export_gets_a_declaration(jade):
    project = jade(
        {
            "a.js": "exports.f = function () {};\nexports.g = () => exports.f();\n",
            "b.js": "module.exports = { x: 1 };\n",
        }
    )
    move_symbol(project, "a.js", "f", "b.js")
    assert project.read("a.js") == 'const { f } = require("./b");\n\nexports.g = () => f();\n'
    assert project.read("b.js") == "const f = function () {};\n\nmodule.exports = { x: 1, f };\n"


def test_a_mock_of_the_old_module_is_named(jade):
    project = jade(SHOP | {"a.test.ts": "vi.mock('./prices');\n"})
    assert "a.test.ts:1 (mocks prices.ts" in move_symbol(project, "prices.ts", "total", "sum.ts")[1]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("let n = 0;\nexport function f() { n++; }\n", "", "assigned from another module"),
        ("export function f() {}\n", "export const f = 1;\n", "f is taken"),
        ("export function f() {}\n", "exports.a = 1;\n", "CommonJS"),
        ("function f() {}\n", "", "no module"),
    ],
)
def test_what_would_change_meaning_is_refused(jade, old, new, why):
    with pytest.raises(Unsafe, match=why):
        move_symbol(jade({"a.js": old, "b.js": new}), "a.js", "f", "b.js")
