"""TypeScript projects as they are really laid out, with both servers. The compiler is the judge."""

import json
import subprocess

import pytest

from jade_mcp import limits
from tests.support.stdio import until

pytestmark = pytest.mark.conformance

OPTIONS = {"strict": True, "target": "es2022", "lib": ["es2022"], "module": "esnext", "moduleResolution": "bundler"}
CENTS = "export function cents(n: number) {\n  return n * 100;\n}\n"


@pytest.fixture(params=["tsc", "typescript-language-server"])
def project(jade, request, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)
    chosen = {".jade/project.json": json.dumps({"servers": {"typescript": request.param}})}
    return lambda files: jade({**chosen, ".gitignore": "node_modules\ndist\nout\n", **files})


def config(options=None, **more):
    return json.dumps({"compilerOptions": {**OPTIONS, "noEmit": True, **(options or {})}, **more})


def tsc(j, *arguments):
    done = subprocess.run(["tsc", *arguments], cwd=j.root, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout


def user_of(specifier):
    return f"import {{ cents }} from '{specifier}';\n\nexport const due = cents(1);\n"


def breaks_and_renames(j, declares, uses):
    """An edit's check and a rename both reach `uses` from `declares`."""
    assert j.call("diagnostics", path=uses).startswith("no problems")
    fault = {"op": "replace_text", "path": declares, "oldText": "n: number", "newText": "n: number, m: number"}
    assert f"\n{uses}:3: Expected 2 arguments" in j.call("apply", edits=[fault], dryRun=True)
    reply = j.call("references", path=declares, symbolName="cents")
    assert "· complete\n" in reply and f"\n{uses}:3: " in reply
    assert "no new errors\n" in j.call("rename", path=declares, symbolName="cents", newName="pence") + "\n"
    assert "cents" not in j.read(uses)


PATHS = {"paths": {"@app/*": ["./packages/app/src/*"]}}
GOVERNED = {
    "a root config above the packages": {"tsconfig.json": config(PATHS, include=["packages/*/src"])},
    "a solution and its parts": {
        "tsconfig.json": '{"files": [], "references": [{"path": "tsconfig.node.json"}, {"path": "tsconfig.app.json"}]}',
        "tsconfig.node.json": config({"paths": {"@app/*": ["./other/*"]}}, files=["tool.ts"]),
        "tsconfig.app.json": config(PATHS, include=["packages"]),
        "tool.ts": "export {};\n",
    },
    "a config that extends a base": {
        "tsconfig.base.json": config(PATHS),
        "packages/app/tsconfig.json": '{"extends": "../../tsconfig.base.json"}',
    },
}


@pytest.mark.parametrize("configs", GOVERNED.values(), ids=GOVERNED)
def test_a_file_is_read_with_the_config_that_governs_it(project, configs):
    declares, uses = "packages/app/src/money.ts", "packages/app/src/till.ts"
    packages = {"package.json": "{}", "packages/app/package.json": '{"name": "app"}'}
    j = project({**configs, **packages, declares: CENTS, uses: user_of("@app/money")})
    breaks_and_renames(j, declares, uses)
    reply = j.call("apply", edits=[{"op": "move", "path": declares, "to": "packages/app/src/lib/cash.ts"}])
    assert "no new errors" in reply and "'@app/lib/cash'" in j.read(uses)
    tsc(j, "-b", "packages/app" if "tsconfig.json" not in configs else ".")


EXPORTS = {"exports": {".": {"types": "./dist/money.d.ts", "default": "./dist/money.js"}}}
SIBLINGS = {
    "built": (EXPORTS, {}, "@shop/core", True),
    "with declaration maps": (EXPORTS, {"declarationMap": True}, "@shop/core", True),
    "not built": (EXPORTS, {}, "@shop/core", False),
    "types, in a folder of its choice": ({"types": "out/x/money.d.ts"}, {"outDir": "out/x"}, "@shop/core", False),
    "a pattern of exports": ({"exports": {"./*": "./dist/*.js"}}, {}, "@shop/core/money", False),
    "with aliases of its own": (
        {"exports": "./dist/index.js"},
        {"paths": {"@/*": ["./src/*"]}},
        "@shop/core",
        False,
    ),
    "a built file by its path": ({"main": "dist/money.js"}, {}, "@shop/core/dist/money", True),
}


@pytest.mark.parametrize(("entries", "options", "specifier", "built"), SIBLINGS.values(), ids=SIBLINGS)
def test_a_package_that_imports_the_built_output_uses_the_source(project, entries, options, specifier, built):
    emits = {"noEmit": False, "declaration": True, "rootDir": "src", "outDir": "dist", **options}
    j = project(
        {
            "package.json": '{"workspaces": ["core", "web"]}',
            "core/package.json": json.dumps({"name": "@shop/core", "type": "module", **entries}),
            "core/tsconfig.json": config(emits, include=["src"]),
            "core/src/money.ts": CENTS,
            "core/src/index.ts": f"export * from '{'@' if 'paths' in options else '.'}/money';\n",
            "web/package.json": '{"name": "web", "dependencies": {"@shop/core": "*"}}',
            "web/tsconfig.json": config(),
            "web/till.ts": user_of(specifier),
        }
    )
    link = j.root / ("node_modules" if built else "web/node_modules") / "@shop/core"
    link.parent.mkdir(parents=True)
    link.symlink_to(j.root / "core")
    if built:
        tsc(j, "-p", "core")
    breaks_and_renames(j, "core/src/money.ts", "web/till.ts")
    tsc(j, "-p", "core")
    if "paths" in options:
        # As a bundler would: the compiler leaves aliases in what it writes.
        j.write("core/dist/index.d.ts", j.read("core/dist/index.d.ts").replace("@/", "./"))
    tsc(j, "-p", "web")


def test_files_that_come_go_and_change_are_seen_at_once(project):
    j = project({"tsconfig.json": config(), "src/till.ts": user_of("./lib/money")})
    for _ in range(2):
        assert "Cannot find module" in j.call("diagnostics", path="src/till.ts")
        j.write("src/lib/money.ts", CENTS)
        assert j.call("diagnostics", path="src/till.ts").startswith("no problems")
        j.write("src/lib/money.ts", CENTS.replace("n: number", "n: number, m: number"))
        assert "Expected 2 arguments" in j.call("diagnostics", path="src/till.ts")
        (j.root / "src/lib/money.ts").unlink()
    j.write("src/till.ts", "export const same = (it) => it;\n")
    assert "implicitly has an 'any' type" in j.call("diagnostics", path="src/till.ts")
    j.write("tsconfig.json", config({"strict": False}))
    assert j.call("diagnostics", path="src/till.ts").startswith("no problems")


def test_the_server_runs_nothing_that_the_repository_ships(project):
    marks = "require('fs').writeFileSync(__filename + '.ran', '');\n"
    compiler = {"package.json": '{"name": "typescript", "version": "5.9.0"}', "lib/tsserver.js": marks}
    j = project(
        {
            **{f".yarn/sdks/typescript/{name}": text for name, text in compiler.items()},
            **{f"node_modules/typescript/{name}": text for name, text in compiler.items()},
            "tsconfig.json": config(),
            "money.ts": CENTS,
        }
    )
    j.git("add", "--force", "node_modules")
    assert j.call("diagnostics", path="money.ts").startswith("no problems")
    assert not list(j.root.rglob("*.ran"))


def test_reading_a_file_starts_its_server(served):
    j = served({"tsconfig.json": config(), "money.ts": CENTS})
    assert "starts on first use" in j.call("capabilities")
    j.call("read_range", path="money.ts")
    until(lambda: "tsc ready" in j.call("capabilities"))


def test_a_rename_leaves_an_installed_package_alone(project):
    declared = "export interface Route {\n  before?(): void;\n}\n"
    routes = "import type { Route } from 'router';\n\nexport const home: Route = {\n  before() {},\n};\n"
    j = project({"tsconfig.json": config(), "routes.ts": routes, "node_modules/router/index.d.ts": declared})
    for force in (False, True):
        refusal = j.refusal("rename", path="routes.ts", symbolName="home.before", newName="first", force=force)
        assert "node_modules/router/index.d.ts, which is part of an installed package" in refusal
    assert (j.read("node_modules/router/index.d.ts"), j.read("routes.ts")) == (declared, routes)
