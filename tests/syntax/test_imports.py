import pytest

from jade_mcp.syntax.outline import outline

# Each import as `kind module name>local…`.
CASES = {
    "m.py": (
        "import a.b, c as d\nfrom ..e import (f as g, h)\n'import no'\ndef i():\n    from . import j  # import no\n",
        "",
        ["import a.b >a.b", "import c >d", "from ..e f>g h>h", "from . j>j"],
    ),
    "m.ts": (
        "import a, { b as c } from './d';\nimport * as e from 'f';\nimport 'g';\nexport { h as i } from './j';\n"
        "export * from './k';\nimport l = require('m');\nexport const n = () => import(`./o`);\nimport(`./${p}`);\n",
        "",
        [
            "import ./d default>a b>c",
            "import f >e",
            "import g",
            "export ./j h>i",
            "export ./k *>*",
            "require m >l",
            "dynamic ./o",
        ],
    ),
    "m.js": (
        "const { a, b: c } = require('./d');\nmodule.exports = require('./e');\nrequired('no');\n",
        "",
        ["require ./d a>a b>c", "export ./e *>*"],
    ),
    "m.go": ('package p\nimport (\n"a/b"\nc "d"\n. "e"\n)\n', "p", ["import a/b", "import d >c", "import e *>*"]),
    "m.rs": (
        'mod a;\n#[path = "x.rs"]\nmod b;\npub use crate::c::{self, d as e, f::*};\n'
        "mod g {\n    mod h;\n    use super::i;\n    use super::super::j;\n}\n",
        "",
        [
            "mod a >a",
            "path x.rs >b",
            "export crate c>c",
            "export crate::c d>e",
            "export crate::c::f *>*",
            "mod g::h >h",
            "use self i>i",
            "use super j>j",
        ],
    ),
    "M.java": (
        "package a.b;\nimport c.D;\nimport e.*;\nimport static f.G.h;\n",
        "a.b",
        ["import c D>D", "import e *>*", "static f.G h>h"],
    ),
    "M.kt": ("package a.b\nimport c.D as E\nimport f.*\n", "a.b", ["import c D>E", "import f *>*"]),
    "M.scala": (
        "package a\npackage b\nimport c.{D => E, F => _, _}, g.H\nimport i.J as K\n",
        "a.b",
        ["import c D>E *>*", "import g H>H", "import i J>K"],
    ),
    "M.cs": (
        "using A.B;\nusing static C.D;\nusing E = F.G;\nnamespace H.I;\n",
        "H.I",
        ["import A.B *>*", "static C.D *>*", "import F G>E"],
    ),
    "m.c": ('#include "a/b.h"\n# include <c.h>\n#include MACRO\n', "", ["include a/b.h", "system c.h"]),
    "m.rb": ("require 'a'\nrequire_relative '../b'\nrequire \"#{c}\"\n", "", ["require a", "relative ../b"]),
    "m.php": (
        "<?php\nnamespace A\\B;\nuse C\\{D, E as F};\nrequire __DIR__ . '/g.php';\ninclude('h.php');\n",
        "A.B",
        ["import C D>D", "import C E>F", "relative g.php", "include h.php"],
    ),
    "m.sh": ('source a.sh\n. "$(dirname "$0")/b.sh"\n. "$file"\n', "", ["include a.sh", "relative b.sh"]),
}


@pytest.mark.parametrize("path", CASES)
def test_imports_and_package(path):
    text, package, expected = CASES[path]
    found = outline(path, text)
    written = [" ".join([each.kind, each.module, *map(">".join, each.names)]) for each in found.imports]
    assert (found.package, written) == (package, expected)
