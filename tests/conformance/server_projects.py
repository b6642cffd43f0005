"""One small project per language: a function in one file, and its caller in another."""

import json
import sys
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Project:
    """`body_fault` and `signature_fault` are replacements in the file that declares `symbol`."""

    server: str
    files: dict
    declares: str
    symbol: str
    new_name: str
    call: str
    build: tuple
    body_fault: tuple
    signature_fault: tuple
    sees: str = "callers"
    litter: tuple = field(default=())


def _with_server(project, key, name, files=None, **changes):
    config = {".jade/project.json": json.dumps({"servers": {key: name}})}
    return replace(project, server=name, files={**project.files, **config, **(files or {})}, **changes)


PYTHON = Project(
    "pyrefly",
    {
        "pyproject.toml": '[project]\nname = "trip"\nversion = "1"\n',
        "fuel.py": "def burn(miles: int) -> int:\n    return miles * 2\n",
        "trip.py": 'from fuel import burn\n\nLEGS = ["🚗🚗", burn(7)]\n',
    },
    "fuel.py",
    "burn",
    "spend",
    "trip.py:3",
    (sys.executable, "-B", "trip.py"),
    ("miles * 2", "mils * 2"),
    ("miles: int", "miles: int, load: int"),
)

GO = Project(
    "gopls",
    {
        "go.mod": "module example.com/trip\n\ngo 1.21\n",
        "fuel/fuel.go": "package fuel\n\nfunc Burn(miles int) int {\n\treturn miles * 2\n}\n",
        "trip.go": 'package trip\n\nimport "example.com/trip/fuel"\n\nvar Legs = []any{"🚗🚗", fuel.Burn(7)}\n',
    },
    "fuel/fuel.go",
    "Burn",
    "Spend",
    "trip.go:5",
    ("go", "build", "./..."),
    ("miles * 2", "mils * 2"),
    ("miles int", "miles, load int"),
)

TYPESCRIPT = Project(
    "tsc",
    {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "noEmit": true}}\n',
        "fuel.ts": "export function burn(miles: number): number {\n  return miles * 2;\n}\n",
        "trip.ts": 'import { burn } from "./fuel";\n\nexport const legs = ["🚗🚗", burn(7), { burn }];\n',
    },
    "fuel.ts",
    "burn",
    "spend",
    "trip.ts:3",
    ("tsc",),
    ("miles * 2", "mils * 2"),
    ("miles: number", "miles: number, load: number"),
)

JAVASCRIPT = Project(
    "tsc",
    {
        "jsconfig.json": '{"compilerOptions": {"checkJs": true, "module": "nodenext"}}\n',
        "package.json": '{"type": "module"}\n',
        "fuel.js": "/** @param {number} miles */\nexport function burn(miles) {\n  return miles * 2;\n}\n",
        "trip.js": 'import { burn } from "./fuel.js";\n\nexport const legs = ["🚗🚗", burn(7)];\n',
    },
    "fuel.js",
    "burn",
    "spend",
    "trip.js:3",
    ("node", "trip.js"),
    ("miles * 2", "mils * 2"),
    ("{number}", "{bigint | string[]}"),
)

RUST = Project(
    "rust-analyzer",
    {
        "Cargo.toml": '[package]\nname = "trip"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/fuel.rs": "pub fn burn(miles: u32) -> u32 {\n    miles * 2\n}\n",
        "src/lib.rs": 'mod fuel;\n\npub fn legs() -> (String, u32) {\n    ("🚗🚗".into(), fuel::burn(7))\n}\n',
    },
    "src/fuel.rs",
    "burn",
    "spend",
    "src/lib.rs:4",
    ("cargo", "check", "--offline", "--target-dir", "{out}"),
    ("miles * 2", "mils * 2"),
    ("miles: u32", "miles: u32, _load: u32"),
    litter=("Cargo.lock",),
)

JAVA = Project(
    "jdtls",
    {
        "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>trip</artifactId>"
        "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release>"
        "<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties></project>\n",
        "src/main/java/trip/Fuel.java": "package trip;\n\npublic class Fuel {\n"
        "    public static int burn(int miles) {\n        return miles * 2;\n    }\n}\n",
        "src/main/java/trip/Trip.java": "package trip;\n\npublic class Trip {\n"
        '    Object[] legs = {"🚗🚗", Fuel.burn(7)};\n}\n',
    },
    "src/main/java/trip/Fuel.java",
    "burn",
    "spend",
    "src/main/java/trip/Trip.java:4",
    ("sh", "-c", 'javac -encoding UTF-8 -d "$0" src/main/java/trip/*.java', "{out}"),
    ("miles * 2", "mils * 2"),
    ("int miles", "int miles, int load"),
)

C = Project(
    "clangd",
    {
        "compile_flags.txt": "-std=c11\n",
        "fuel.h": "#pragma once\n\nstatic inline int burn(int miles) {\n  return miles * 2;\n}\n",
        "trip.c": '#include "fuel.h"\n\nint legs(void) { return sizeof "🚗🚗" + burn(7); }\n',
    },
    "fuel.h",
    "burn",
    "spend",
    "trip.c:3",
    ("cc", "-Werror", "-Wimplicit", "-fsyntax-only", "trip.c"),
    ("miles * 2", "mils * 2"),
    ("int miles", "int miles, int load"),
)

CPP = Project(
    "clangd",
    {
        "compile_flags.txt": "-xc++\n-std=c++17\n",
        "fuel.hpp": "#pragma once\n\nstruct Tank {\n  int burn(int miles) { return miles * 2; }\n};\n",
        "trip.cpp": '#include "fuel.hpp"\n\nint legs() { return sizeof "🚗🚗" + Tank().burn(7); }\n',
    },
    "fuel.hpp",
    "burn",
    "spend",
    "trip.cpp:3",
    ("c++", "-fsyntax-only", "trip.cpp"),
    ("miles * 2", "mils * 2"),
    ("int miles", "int miles, int load"),
)

PROJECTS = {
    "pyrefly": PYTHON,
    "pyright": _with_server(PYTHON, "python", "pyright"),
    "ty": _with_server(PYTHON, "python", "ty"),
    "pylsp": _with_server(PYTHON, "python", "pylsp", sees="the file"),
    "jedi": _with_server(PYTHON, "python", "jedi-language-server", sees="nothing"),
    "gopls": GO,
    "tsc": TYPESCRIPT,
    "tsc-javascript": JAVASCRIPT,
    "typescript-language-server": _with_server(TYPESCRIPT, "typescript", "typescript-language-server"),
    "typescript-language-server-javascript": _with_server(JAVASCRIPT, "typescript", "typescript-language-server"),
    "rust-analyzer": RUST,
    "jdtls": JAVA,
    "clangd-c": C,
    "clangd-cpp": CPP,
}
