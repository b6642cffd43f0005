"""Uses that a server's one build does not show, with the real servers. The compiler judges each rename."""

import subprocess

import pytest

from jade_mcp import limits
from tests.conformance.server_projects import PROJECTS

pytestmark = pytest.mark.conformance

GO = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "prices.go": "package shop\n\ntype Till struct{}\n\nfunc (Till) Open() {}\n\nfunc Total() int {\n\treturn 1\n}\n",
    "db_test.go": "//go:build integration\n\npackage shop\n\nvar sum = Total()\n\nfunc open(t Till) { t.Open() }\n",
    "cmd/tool.go": '//go:build tools\n\npackage cmd\n\nimport s "example.com/shop"\n\nvar sum = s.Total()\n\n'
    "type bill struct{ Total int }\n\nvar due = bill{Total: 1}.Total\n",
    "door_windows.go": "package shop\n\nvar door = Total()\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[features]\nextra = []\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": """/// ```
/// assert_eq!(shop::one(), 1);
/// ```
pub fn one() -> u8 {
    1
}

pub struct Till;

impl Till {
    pub fn open(&self) {}
}

#[macro_export]
macro_rules! twice {
    () => {
        $crate::one() * 2
    };
}

#[cfg(feature = "extra")]
pub fn extra(till: Till) -> u8 {
    till.open();
    one()
}

#[cfg(feature = "extra")]
mod more;
""",
    "src/more.rs": "use crate::{extra, Till};\n\nimpl Till {\n"
    "    pub fn spare() -> u8 {\n        extra(Till)\n    }\n}\n",
    "tests/all.rs": "#[test]\nfn works() {\n    assert_eq!(shop::twice!(), shop::one() * 2);\n}\n",
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)


def passes(j, script):
    done = subprocess.run(script, shell=True, cwd=j.root, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_go_under_other_build_tags(jade):
    j = jade(GO)
    assert "db_test.go:7" in j.refusal("rename", symbolId="prices.go::Till.Open", newName="Unlock")
    reply = j.call("rename", symbolId="prices.go::Total", newName="Gross")
    assert "no new errors in what was checked" in reply and "db_test.go:5" in reply
    passes(j, "go vet -tags integration,tools ./... && GOOS=windows go build ./...")
    assert "bill{Total: 1}.Total" in j.read("cmd/tool.go")
    reply = j.call("replace_text", path="prices.go", oldText="Open()", newText="Open(key int)")
    assert "not checked: db_test.go (" in reply


def test_rust_in_macros_examples_and_under_another_cfg(jade):
    j = jade(RUST)
    assert "2 unconfirmed" in j.call("references", symbolId="src/lib.rs::one")
    assert "src/lib.rs:23" in j.refusal("rename", symbolId="src/lib.rs::Till.open", newName="unlock")
    j.call("rename", symbolId="src/lib.rs::one", newName="unit")
    j.call("rename", symbolId="src/lib.rs::Till", newName="Desk")
    passes(j, "cargo test -q --offline --all-features")
    assert "src/lib.rs:23 (may use what changed" in j.call(
        "replace_text", path="src/lib.rs", oldText="&self", newText="&self, _: u8"
    )
    assert "leaves this code out" in j.call("replace_text", path="src/lib.rs", oldText="till.open", newText="til.open")


@pytest.mark.parametrize("name", ["tsc", "typescript-language-server"])
@pytest.mark.parametrize("start", ["fuel.ts", "index.ts"])
def test_typescript_through_barrels(jade, name, start):
    barrels = {
        "index.ts": 'export { burn } from "./fuel";\n',
        "all.ts": 'import { burn } from "./index";\n\nexport { burn };\nexport { burn as consume } from "./index";\n',
        "user.ts": 'import { burn, consume } from "./all";\nimport * as kit from "./index";\n\n'
        "burn(consume(kit.burn(1)));\n",
    }
    j = jade({**PROJECTS[name].files, **barrels})
    assert "not checked" not in j.call("rename", symbolId=f"{start}::burn", newName="spend")
    assert {path: j.read(path) for path in barrels} == {p: text.replace("burn", "spend") for p, text in barrels.items()}
    passes(j, " ".join(PROJECTS["tsc"].build))


def test_a_vue_template_that_spells_the_name_with_dashes(jade):
    page = '<script setup lang="ts">\nimport { vFocus } from "./focus";\n</script>\n\n'
    page += "<template>\n  <input v-focus />\n</template>\n"
    j = jade({**PROJECTS["tsc"].files, "focus.ts": "export const vFocus = {};\n", "Page.vue": page})
    assert "unverified: Page.vue:6 (may use vFocus as v-focus)" in j.call("references", symbolId="focus.ts::vFocus")


def test_a_rename_leaves_what_a_framework_generates(jade):
    proxy = 'import { burn } from "../fuel";\nexport const load = () => burn();\n'
    files = {"tsconfig.json": '{"include": ["*.ts", ".svelte-kit/*.ts"]}', ".gitignore": ".svelte-kit\n"}
    j = jade({**files, "fuel.ts": "export function burn() {}\n", "page.ts": proxy.replace("..", ".")})
    (j.root / ".svelte-kit").mkdir()
    (j.root / ".svelte-kit/proxy.ts").write_text(proxy)
    assert ".svelte-kit" not in j.call("references", symbolId="fuel.ts::burn")
    assert "made again: .svelte-kit/proxy.ts" in j.call("rename", symbolId="fuel.ts::burn", newName="spend")
    assert j.read(".svelte-kit/proxy.ts") == proxy and "burn" not in j.read("page.ts")


def test_an_import_below_the_top_of_an_mdx_page_is_unconfirmed(jade):
    page = '---\ntitle: Fuel\n---\nimport { burn } from "./fuel";\n'
    j = jade({"tsconfig.json": "{}", "fuel.ts": "export function burn() {}\n", "page.mdx": page})
    assert "page.mdx:4: import" in j.call("references", symbolId="fuel.ts::burn")


def test_a_refusal_gives_the_whole_of_the_servers_reason(jade):
    code = 'package shop\n\nimport "fmt"\n\ntype Till struct{}\n\nfunc (Till) String() string { return "" }\n\n'
    j = jade({"go.mod": "module shop\n\ngo 1.21\n", "till.go": code + "var _ fmt.Stringer = Till{}\n"})
    refusal = j.refusal("rename", path="till.go", symbolName="Till.String", newName="Text")
    assert "would make shop.Till no longer assignable to interface Stringer" in refusal
