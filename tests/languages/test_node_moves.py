import pytest

from jade_mcp.errors import Unsafe
from tests.support.moving import move

APP = {
    "package.json": '{"name": "app"}\n',
    "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["./src/*"]}}}\n',
    "src/money.ts": "export const cents = 1;\n",
    "src/data.json": "{}\n",
    "src/look.css": "a {}\n",
    "src/_tones.scss": "$a: 1;\n",
    "src/logo.svg": "<svg/>\n",
    "src/Till.vue": "<template><p /></template>\n",
    "src/parts/index.ts": "export {};\n",
}


@pytest.mark.parametrize(
    ("path", "to", "importer", "text", "old", "new"),
    [
        ("money.ts", "lib/cash.ts", "a.ts", "import { cents } from '%s';", "./money", "./lib/cash"),
        ("money.ts", "lib/cash.ts", "a.ts", "export * from '%s';", "./money.js", "./lib/cash.js"),
        ("money.ts", "cash.mts", "a.ts", "import\n  '%s';", "./money.js", "./cash.mjs"),
        ("money.ts", "lib/cash.ts", "a.ts", "type T = typeof import('%s');", "@/money", "@/lib/cash"),
        ("money.ts", "../cash.ts", "a.ts", "import '%s';", "@/money", "../cash"),
        ("money.ts", "lib/cash.ts", "a.ts", "import '%s';", "src/money", "src/lib/cash"),
        ("money.ts", "cash/index.ts", "a.js", "require('%s');", "./money", "./cash"),
        ("money.ts", "cash.ts", "a.test.ts", "vi.mock('%s', () => ({}));", "./money.ts", "./cash.ts"),
        ("money.ts", "cash.ts", "a.js", "/** @type {import('%s').T} */", "./money", "./cash"),
        ("money.ts", "cash.ts", "a.js", "new Worker(new URL('%s', import.meta.url));", "money.ts", "cash.ts"),
        ("money.ts", "cash.ts", "a.js", "const fixture = `import a from '%s'`;", "./money", "./money"),
        ("money.ts", "cash.ts", "A.vue", "<script setup>\nimport '%s';\n</script>", "./money", "./cash"),
        ("money.ts", "cash.ts", "A.svelte", "<script>\nimport '%s';\n</script>", "./money", "./cash"),
        ("money.ts", "cash.ts", "A.astro", "---\nimport '%s';\n---", "./money", "./cash"),
        ("money.ts", "cash.ts", "run", "#!/usr/bin/env node\nrequire('%s');", "./money", "./cash"),
        ("money.ts", "cash.ts", "a.html", '<script src="%s"></script>', "/src/money.ts", "/src/cash.ts"),
        ("money.ts", "parts.ts", "a.ts", "import '%s';", "./parts", "./parts/index"),
        ("parts/index.ts", "parts/all.ts", "a.ts", "import '%s';", "./parts", "./parts/all"),
        ("parts/index.ts", "parts/all.ts", "parts/a.ts", "import '%s';", ".", "./all"),
        ("parts", "pieces", "a.ts", "import '%s';", "@/parts", "@/pieces"),
        (
            "data.json",
            "db/all.json",
            "a.ts",
            "import d from '%s' with { type: 'json' };",
            "./data.json",
            "./db/all.json",
        ),
        ("look.css", "css/look.css", "a.ts", "import '%s?inline';", "./look.css", "./css/look.css"),
        ("look.css", "css/look.css", "a.css", "@import url(%s);", "look.css", "css/look.css"),
        ("look.css", "css/look.css", "A.vue", "<style>\n@import '%s';\n</style>", "@/look.css", "@/css/look.css"),
        ("_tones.scss", "css/_hues.scss", "a.scss", "@use '%s';", "tones", "css/hues"),
        ("logo.svg", "art/logo.svg", "a.css", "a { background: url('%s#x') }", "./logo.svg", "./art/logo.svg"),
        ("Till.vue", "(shop)/Pay.vue", "a.js", "const a = () => import('%s');", "./Till.vue", "./(shop)/Pay.vue"),
    ],
)
def test_a_specifier_keeps_its_style(jade, path, to, importer, text, old, new):
    project = jade({**APP, f"src/{importer}": text % old})
    move(project, (f"src/{path}", f"src/{to}"))
    assert project.read(f"src/{importer}") == text % new


def test_a_moved_files_own_paths_follow(jade):
    text = "import './money';\nimport '@/money';\nimport '../dist/built.js';\nimport './$types';\nimport 'vue';\n"
    project = jade({**APP, "src/a.ts": text, "src/b.css": "a { background: url(logo.svg) }\n"})
    assert move(project, ("src/a.ts", "src/x/a.ts"), ("src/b.css", "src/x/b.css"))[1] == ""
    assert project.read("src/x/a.ts") == text.replace("'../", "'../../").replace("./money", "../money")
    assert project.read("src/x/b.css") == "a { background: url(../logo.svg) }\n"


def test_settings_that_name_the_file_follow(jade):
    config = '{"compilerOptions": {"paths": {"money": ["./src/%s.ts"]}}}\n'
    manifest = '{"name": "app", "main": "src/%s.ts"}\n'
    files = {"tsconfig.json": config % "money", "package.json": manifest % "money", "src/a.ts": "import 'money';\n"}
    project = jade({**APP, **files, "build.js": "build({ entries: ['src/money'] });\n"})
    assert move(project, ("src/money.ts", "src/cash.ts"))[1].startswith("build.js:1 ")
    assert [project.read(path) for path in files] == [config % "cash", manifest % "cash", "import 'money';\n"]


def test_the_entry_of_a_built_package_is_refused(jade):
    core = {"core/package.json": '{"name": "core", "main": "dist/index.js"}', "core/src/index.ts": "export {};\n"}
    project = jade({**APP, **core, "src/a.ts": "import 'core';\n"})
    with pytest.raises(Unsafe, match="would break"):
        move(project, ("core/src/index.ts", "core/src/main.ts"))


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        ({"src/a.ts": "import(`./parts/${name}.ts`);\n"}, "src/a.ts:1 (a computed path"),
        ({"src/a.ts": "import.meta.glob('./parts/*.ts');\n"}, "src/a.ts:1 (a computed path"),
        ({"src/parts/index.ts": "read(__dirname);\n"}, "__dirname depends"),
        ({"src/parts/__snapshots__/index.ts.snap": ""}, "goes with"),
        ({"src/x/package.json": "{}"}, "another package"),
    ],
)
def test_what_cannot_be_verified_is_named(jade, files, doubt):
    assert doubt in move(jade({**APP, **files}), ("src/parts/index.ts", "src/x/index.ts"))[1]
