# ruff: noqa: E501
import re

import pytest

from jade_mcp.syntax.embedding import embedded
from jade_mcp.syntax.outline import outline
from jade_mcp.syntax.regions import regions_at

SCRIPT = 'import { cents } from "./money";\n\nfunction due(n: number) {\n  return cents(n);\n}\n\nconst label = "é";\n'
COMPONENTS = {
    "Till.vue": f'<template>\n  <p title="cents">😀 cents {{{{ cents(3) }}}}</p>\n</template>\n<script setup lang="ts">\n{SCRIPT}</script>\n',
    "Till.svelte": f'<script lang="ts">\n{SCRIPT}</script>\n\n<p title="cents">it\'s cents {{cents(3)}}</p>\n<style>p {{ top: 0 }}</style>\n',
    "Till.astro": f'---\n{SCRIPT}---\n\n<p title="cents">cents {{[1].map((n) => <b>it\'s {{cents(3)}}</b>)}}</p>\n',
}
MONEY = {"money.ts": "export function cents(n: number) {\n  return n * 100;\n}\n"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", COMPONENTS)
def test_a_component_is_outlined_and_edited_by_symbol(jade, path, ending):
    text = COMPONENTS[path]
    project = jade({**MONEY, path: text.replace("\n", ending)})
    assert "2 declarations" in (listed := project.call("outline", path=path)) and "complete" in listed
    assert "return cents(n);" in project.call("find", query="due")
    assert path in project.call("trace", path="money.ts")
    project.call("replace_symbol", symbolId=f"{path}::due", newCode="function due(n: number) {\n  return n;\n}")
    project.call("delete_symbol", symbolId=f"{path}::label")
    wanted = text.replace("cents(n)", "n").replace('\nconst label = "é";\n', "")
    assert project.read(path) == wanted.replace("\n", ending)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "a.vue",
            '<p :a="code" @b=\'code(1 > 2)\' v-if="code" c="prose" ref="code">prose {{ code + \'prose\' }} { prose }</p>',
        ),
        ("a.vue", '<!-- {{ prose }} --><Box code="prose" :code #x="{ code }" /><i v-for="code in code" prose />'),
        ("a.vue", '<template lang="pug">\np(:a="code")\n</template><style>a { b: v-bind(code); prose: 1 }</style>'),
        ("a.vue", '<script generic="T extends A<B>">code; // prose\n</script><i18n>{{ prose }}</i18n>'),
        (
            "a.svelte",
            '{#each code as code}<p a="prose {code ? "prose" : 1}" {code} use:code on:x={() => code > 1}>{/each}',
        ),
        (
            "a.svelte",
            '<p bind:code class:code prose>{$code} prose {`${code}}`} prose</p><script type="application/json">prose</script>',
        ),
        (
            "a.astro",
            "---\ncode\n---\n<p a={code} b=`${code}` c='{prose}'>prose {code && <b>don't {code}</b>} prose</p><script>code</script>",
        ),
        ("a.svelte", "<p>{code</p>\n<script>code</script>"),
    ],
)
def test_expressions_are_code_and_markup_is_not(path, text):
    words = list(re.finditer("code|prose", text))
    regions = regions_at(path, text, [word.start() for word in words])
    assert ["code" if region == "code" else "prose" for region in regions] == [word[0] for word in words]
    inner = embedded(path, text)
    assert len(inner.code) == len(inner.served) == len(text)


def test_two_scripts_on_one_line_stay_apart(jade):
    project = jade({"a.vue": "<script>const a = 1</script><script setup>const b = 2</script>\n"})
    project.call("delete_symbol", symbolId="a.vue::a")
    assert project.read("a.vue") == "<script></script><script setup>const b = 2</script>\n"


def test_a_script_kept_in_another_file_is_an_import():
    assert [each.module for each in outline("a.vue", '<script src="./a.ts"></script>').imports] == ["./a.ts"]


def test_a_name_that_the_template_binds_is_hidden_from_the_server():
    text = '<script setup>const row = 1, rows = []</script>\n<p v-for="row in rows">{{ row }}</p>\n'
    assert re.findall(r"\w+", embedded("a.vue", text).served.split("\n")[1]) in (["rows"], ["rows", "export"])


@pytest.mark.conformance
def test_a_plain_server_renames_in_scripts_and_templates(jade):
    project = jade({**MONEY, **COMPONENTS, "tsconfig.json": "{}"})
    assert project.call("references", path="money.ts", symbolName="cents").startswith("9 uses")
    assert "3 new errors" in project.call(
        "apply",
        dryRun=True,
        edits=[{"op": "replace_text", "path": "money.ts", "oldText": "n: number", "newText": "n: number, m: 1"}],
    )
    project.call("rename", path="money.ts", symbolName="cents", newName="pence")
    for path, text in COMPONENTS.items():
        assert project.read(path) == re.sub(r"cents(?=\(| \})", "pence", text)
    assert "syntax error" in project.refusal("replace_symbol", symbolId="Till.vue::due", newCode="function due() {")


def test_the_last_statement_of_a_script_needs_no_semicolon(jade):
    project = jade({"a.vue": "<script>\nconst a = 1 // one\n</script>\n<script setup>\n[].at(0)\n</script>\n"})
    project.call("replace_symbol", symbolId="a.vue::a", newCode="const a = 2")
    assert project.read("a.vue") == "<script>\nconst a = 2 // one\n</script>\n<script setup>\n[].at(0)\n</script>\n"


def test_each_name_of_a_long_pattern_has_a_short_signature():
    found = outline("a.svelte", "<script>\nlet {\n  a,\n  b = 1,\n} = $props();\n</script>").declarations
    assert [each.signature for each in found] == ["let { a…", "let { b…"]


@pytest.mark.parametrize("path", COMPONENTS)
@pytest.mark.parametrize("piece", ["{", "<a b={", "<a {", '<a b="{', "<script>", "<!--"])
def test_markup_that_is_never_closed_is_read_to_its_end(path, piece):
    text = piece * 5000
    assert len(embedded(path, text).served) == len(text)
