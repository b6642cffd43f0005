MONOREPO = {
    "package.json": '{"name": "top", "workspaces": ["libs/*"]}',
    "libs/money/package.json": '{"name": "@m/money"}',
    "libs/money/src/index.ts": "export function roundCents(n: number) {\n  return n;\n}\n",
    "libs/web/package.json": '{"name": "@m/web"}',
    "libs/web/a.ts": "import { roundCents } from '@m/money';\n",
    "libs/web/b.ts": "import { roundCents } from '@m/money';\nexport function loginForm() {}\n",
}


def test_folders_languages_and_packages(jade):
    assert jade(MONOREPO).call("workspace_tree").split("\n") == [
        "./ · 6 files · json 3, typescript 3 · 2 packages",
        "libs/ 5 (3 typescript, 2 json)",
        " money/ 2 (1 json, 1 typescript) · package @m/money · package.json",
        "  src/ 1 typescript · index.ts",
        " web/ 3 (2 typescript, 1 json) · package @m/web · a.ts, b.ts, package.json",
        "package.json",
    ]


def test_one_package_is_not_a_monorepo(jade):
    files = {"pyproject.toml": '[project]\nname = "solo"\n', "tests/fixture/pyproject.toml": '[project]\nname = "x"\n'}
    assert "package" not in jade(files).call("workspace_tree")


def test_ranked_by_dependents_or_by_topic(jade):
    j = jade(MONOREPO)
    assert j.call("workspace_tree", depth="files").split("\n")[1] == "libs/money/src/index.ts ← 2"
    assert "function roundCents(n: number)" in j.call("workspace_tree", depth="symbols").split("\n")[2]
    assert j.call("workspace_tree", focus="login").split("\n")[1] == "libs/web/b.ts"
    assert "money" not in j.call("workspace_tree", path="libs/web", depth="files")
    assert "is a file" in j.refusal("workspace_tree", path="package.json")


def test_a_large_tree_is_summed_up(jade):
    files = {f"pkg{a}/part{b}/m.py": "" for a in range(4) for b in range(30)}
    assert jade(files, git=False).call("workspace_tree").split("\n")[1:] == [f"pkg{a}/ 30 python" for a in range(4)]
