import pytest

# Files, then every edge that they must give, then how many imports stay unresolved.
CASES = {
    "python": (
        {
            "pyproject.toml": "",
            "src/app/__init__.py": "from .core import run\n",
            "src/app/core.py": "import json\nimport numpy\nfrom . import json as own\nfrom .deep.leaf import x\n",
            "src/app/json.py": "def late():\n    from app import run\n",
            "src/app/deep/leaf.py": "from ..core import run\nfrom .....nowhere import y\n'''import app.json'''\n",
            "tests/helper.py": "",
            "tests/test_it.py": "import app.core, helper\n",
        },
        "src/app/__init__.py>src/app/core.py src/app/core.py>src/app/json.py src/app/core.py>src/app/deep/leaf.py "
        "src/app/json.py>src/app/__init__.py src/app/deep/leaf.py>src/app/core.py "
        "tests/test_it.py>src/app/core.py tests/test_it.py>tests/helper.py",
        1,
    ),
    "python, two meanings": (
        {
            "a/setup.py": "",
            "a/util.py": "",
            "b/setup.py": "",
            "b/util.py": "",
            "top.py": "import util\n",
            "a/in.py": "import util\n",
        },
        "a/in.py>a/util.py",
        1,
    ),
    "python, a script's neighbours": (
        {"main.py": "import secrets, sys\n", "secrets.py": "", "sys.py": ""},
        "main.py>secrets.py",
        0,
    ),
    "javascript, a fixture's name": (
        {"a.js": "import 'pad';\n", "tests/pad/package.json": '{"name": "pad"}', "tests/pad/index.js": ""},
        "",
        0,
    ),
    "typescript": (
        {
            "base.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"~/*": ["web/*"],},} // aliases\n}',
            "tsconfig.json": '{"extends": "./base"}',
            "kit/package.json": '{"name": "@x/kit", "exports": {".": "./dist/index.js", "./ui": "./dist/ui.js"}}',
            "kit/src/index.ts": "",
            "kit/src/ui.tsx": "",
            "web/a.ts": "import './b.js'; import '~/c'; import '@x/kit'; import 'react'; import './lost';\n",
            "web/b.ts": "export * from '@x/kit/ui';\n",
            "web/c/index.js": "require('../b'); import('../a');\n",
        },
        "web/a.ts>web/b.ts web/a.ts>web/c/index.js web/a.ts>kit/src/index.ts web/b.ts>kit/src/ui.tsx "
        "web/c/index.js>web/b.ts web/c/index.js>web/a.ts",
        1,
    ),
    "go": (
        {
            "go.mod": "module example.test/m\n",
            "main.go": 'package main\n\nimport (\n\t"fmt"\n\t"example.test/m/db"\n)\n',
            "db/open.go": "package db\n\n// Shut is the opposite.\nfunc Open() {}\n",
            "db/shut.go": "package db\n\nfunc Shut() {}\n",
            "db/open_test.go": "package db\n\nfunc TestOpen() { Open() }\n",
        },
        "main.go>db/open.go main.go>db/shut.go db/open_test.go>db/open.go",
        0,
    ),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "my-kit"\n',
            "src/lib.rs": "mod net;\nmod fs;\n",
            "src/fs.rs": "use std::fs;\nuse crate::net::tcp::Port;\n",
            "src/net/mod.rs": "pub mod tcp;\n",
            "src/net/tcp.rs": "use super::super::fs::*;\n",
            "tests/it.rs": "use my_kit::net;\n",
        },
        "src/lib.rs>src/net/mod.rs src/lib.rs>src/fs.rs src/fs.rs>src/net/tcp.rs src/net/mod.rs>src/net/tcp.rs "
        "src/net/tcp.rs>src/fs.rs tests/it.rs>src/net/mod.rs",
        0,
    ),
    "jvm": (
        {
            "a/Cart.java": "package a;\nimport java.util.List;\nimport static b.Tax.rate;\nclass Cart { Item i; }\n",
            "a/Item.java": "package a;\n/** In a Cart. */\nclass Item {}\n",
            "b/Tax.java": "package b;\nclass Tax {}\n",
            "misc.kt": "package c\n\nimport a.*\n\nfun total(cart: Cart) = 1\n",
            "Run.scala": "package d\n\nimport b.Tax\nimport e.Twin\n\nobject Run\n",
            "x/Twin.java": "package e;\nclass Twin {}\n",
            "y/Twin.java": "package e;\nclass Twin {}\n",
        },
        "a/Cart.java>a/Item.java a/Cart.java>b/Tax.java misc.kt>a/Cart.java Run.scala>b/Tax.java",
        1,
    ),
    "csharp": (
        {
            "A.cs": "using Shop.Data;\nnamespace Shop.Web;\nclass A { Row r; Top t; }\n",
            "Row.cs": "namespace Shop.Data { class Row {} }\n",
            "Idle.cs": "namespace Shop.Data { class Idle {} }\n",
            "Top.cs": "namespace Shop { class Top {} }\n",
        },
        "A.cs>Row.cs A.cs>Top.cs",
        0,
    ),
    "c": (
        {
            "src/a.c": '#include <string.h>\n#include "a.h"\n#include <kit/b.h>\n#include "twin.h"\n',
            "src/a.h": "",
            "include/kit/b.h": "",
            "compat/string.h": "",
            "x/twin.h": "",
            "y/twin.h": "",
        },
        "src/a.c>src/a.h src/a.c>include/kit/b.h",
        1,
    ),
    "ruby": (
        {
            "lib/kit.rb": "require 'json'\nrequire_relative 'kit/json'\n",
            "lib/kit/json.rb": "",
            "spec/k.rb": "require 'kit'\n",
        },
        "lib/kit.rb>lib/kit/json.rb spec/k.rb>lib/kit.rb",
        0,
    ),
    "php": (
        {
            "web/i.php": "<?php\nuse App\\User;\nrequire __DIR__ . '/boot.php';\n",
            "web/boot.php": "<?php\n",
            "src/User.php": "<?php\nnamespace App;\nclass User {}\n",
        },
        "web/i.php>src/User.php web/i.php>web/boot.php",
        0,
    ),
    "shell": (
        {"bin/go": '#!/bin/sh\n. "$(dirname "$0")/env.sh"\nsource lib/x.sh\n', "bin/env.sh": "", "lib/x.sh": ""},
        "bin/go>bin/env.sh bin/go>lib/x.sh",
        0,
    ),
}


def edges(j):
    assert j.worktree.reading.index.wait(120)
    return {f"{path}>{target}" for path, targets in j.worktree.reading.imports.edges().items() for target in targets}


@pytest.mark.parametrize("case", CASES)
def test_edges(jade, case):
    files, expected, unresolved = CASES[case]
    j = jade(files, git=False)
    assert edges(j) == set(expected.split())
    assert len(j.worktree.reading.imports.unresolved()) == unresolved


@pytest.mark.parametrize("case", CASES)
def test_a_graph_kept_current_equals_one_built_afresh(jade, case):
    files, expected, _ = CASES[case]
    j = jade({}, git=False)
    for path, text in files.items():
        j.write(path, "")
        edges(j)
        j.write(path, text)
        edges(j)
    assert edges(j) == set(expected.split())
    for path in list(files)[:3]:
        j.write({path: None})
        assert edges(j) == edges(jade(root=j.root))
