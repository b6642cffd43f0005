"""Vue, Svelte and Astro components, read by their frameworks' checkers and without them."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from jade_mcp import limits
from tests.conformance.test_typescript_layouts import CENTS, config

pytestmark = pytest.mark.conformance

IMPORT = "import { cents } from '@/money';\n"


class Kind(NamedTuple):
    till: str  # calls `cents` in its markup, and takes a number as `count`
    page: str  # shows the till
    judge: tuple[str, ...]


KINDS = {
    "vue": Kind(
        f'<script setup lang="ts">\n{IMPORT}defineProps<{{ count: number }}>();\n</script>\n\n'
        "<template>\n  <p>{{ cents(count) }}</p>\n</template>\n",
        "<script setup lang=\"ts\">\nimport Till from './Till.vue';\n</script>\n\n"
        '<template>\n  <Till :count="1" />\n</template>\n',
        ("vue-tsc", "-p", "."),
    ),
    "svelte": Kind(
        f'<script lang="ts">\n{IMPORT}let {{ count }}: {{ count: number }} = $props();\n</script>\n\n'
        "<h1>Till</h1>\n<p>{cents(count)}</p>\n",
        "<script lang=\"ts\">\nimport Till from './Till.svelte';\n</script>\n\n<h1>Shop</h1>\n<Till count={1} />\n",
        ("svelte-check",),
    ),
    "astro": Kind(
        f"---\n{IMPORT}interface Props {{ count: number }}\n---\n\n<h1>Till</h1>\n<p>{{cents(2)}}</p>\n",
        "---\nimport Till from './Till.astro';\n---\n\n<h1>Shop</h1>\n<Till count={1} />\n",
        ("astro-check",),
    ),
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)


def shop(jade, ending, more=None, installed=True):
    j = jade(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"type": "module"}',
            "tsconfig.json": config(
                {"paths": {"@/*": ["./src/*"]}, "lib": ["es2022", "dom"], "skipLibCheck": True, "types": []},
                include=["src"],
            ),
            "src/money.ts": CENTS,
            "src/main.ts": f"import Page from './Page.{ending}';\n\nexport const page = Page;\n",
            f"src/Till.{ending}": KINDS[ending].till,
            f"src/Page.{ending}": KINDS[ending].page,
            **(more or {}),
        }
    )
    if installed:
        (j.root / "node_modules").symlink_to(Path(shutil.which("tsc")).parents[1] / "frameworks/node_modules")
    return j


def replacing(path, old, new):
    return [{"op": "replace_text", "path": path, "oldText": old, "newText": new}]


@pytest.mark.parametrize("ending", KINDS)
def test_with_the_frameworks_checker(jade, ending):
    j, till, page = shop(jade, ending), f"src/Till.{ending}", f"src/Page.{ending}"
    for path in ("src/main.ts", till, page):
        assert re.match(r"no problems .* complete", j.call("diagnostics", path=path))
    reply = j.call("references", symbolId="src/money.ts::cents")
    assert "· complete\n" in reply and f"\n{till}:7: " in reply

    for fault, error in [
        (replacing("src/money.ts", "n: number", "n: number, m: number"), f"{till}:7: Expected 2 arguments"),
        (replacing(till, "cents(", "cent("), f"{till}:7: "),
        (
            replacing(page, *(("{1}", "{true}") if ending != "vue" else ("1", "true"))),
            f"{page}:6: Type 'boolean' is not assignable",
        ),
        (replacing(till, "count: number", "count: number; tax: number"), f"{page}:6: "),
    ]:
        assert f"\n{error}" in j.call("apply", edits=fault, dryRun=True)

    for reply in (
        j.call("rename", symbolId="src/money.ts::cents", newName="pence"),
        j.call("apply", edits=[{"op": "move", "path": "src/money.ts", "to": "src/lib/cash.ts"}]),
    ):
        assert re.search(r"(?m)no new errors$", reply) and "not checked" not in reply
    reply = j.call("apply", edits=[{"op": "move", "path": till, "to": f"src/parts/Till.{ending}"}])
    # The server cannot say what a Svelte attribute stands for, so the use of the moved prop is named.
    unchecked = [f"{page}:6"] if ending == "svelte" else []
    assert "no new errors" in reply and re.findall(r"not checked: (\S+)", reply) == unchecked
    program, *arguments = KINDS[ending].judge
    command = [j.root / "node_modules/.bin" / program, *arguments]
    done = subprocess.run(command, cwd=j.root, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_component_that_the_compiler_does_not_check_is_not_vouched_for(jade):
    j = shop(jade, "vue", {"src/Plain.vue": f"<script setup>\n{IMPORT}cents();\n</script>\n"})
    assert "skips src/Plain.vue" in j.call("diagnostics", path="src/Plain.vue")


def test_a_script_that_the_checker_leaves_out_is_not_vouched_for(jade):
    j = shop(jade, "astro", {"src/Live.astro": f"<p></p>\n<script>\n{IMPORT}cents();\n</script>\n"})
    assert "<script> blocks of src/Live.astro" in j.call("diagnostics", path="src/Live.astro")


def test_broken_markup_is_an_error(jade):
    reply = shop(jade, "svelte").call("apply", edits=replacing("src/Till.svelte", "<h1>", "{#if count}<h1>"))
    assert re.search(r"\nsrc/Till.svelte:\d+: .*left open", reply)


def test_a_checker_runs_no_plugin_that_the_repository_ships(jade):
    plugin = "require('fs').writeFileSync(__filename + '.ran', '');\nmodule.exports = () => ({ version: 2.2 });\n"
    j = shop(jade, "vue", {"plugin.cjs": plugin})
    j.write("tsconfig.json", config(vueCompilerOptions={"plugins": ["./plugin.cjs"]}, include=["src"]))
    j.call("diagnostics", path="src/Page.vue")
    assert not (j.root / "plugin.cjs.ran").exists()


@pytest.mark.parametrize("server", ["tsc", "typescript-language-server"])
@pytest.mark.parametrize("ending", KINDS)
def test_without_a_checker(jade, ending, server):
    chosen = {".jade/project.json": json.dumps({"servers": {"typescript": server}})}
    lost = {"src/lost.ts": f"import Gone from '@/Gone.{ending}';\n\nexport const gone = Gone;\n"}
    j, till = shop(jade, ending, {**chosen, **lost}, installed=False), f"src/Till.{ending}"
    assert j.call("diagnostics", path="src/main.ts").startswith("no problems")
    assert "Cannot find module" in j.call("diagnostics", path="src/lost.ts")
    assert f"jade-mcp install --servers {ending}" in j.call("diagnostics", path=till)
    assert f"\n{till}:7: " in j.call("references", symbolId="src/money.ts::cents")
    j.call("rename", symbolId="src/money.ts::cents", newName="pence")
    assert j.read(till) == KINDS[ending].till.replace("cents", "pence")
    assert j.call("diagnostics", path="src/main.ts").startswith("no problems")
