"""Trees of calls and types from each language's real server. Each project has a namesake that must stay out."""
# ruff: noqa: E501

import pytest

from jade_mcp import limits
from tests.conformance import server_projects

pytestmark = pytest.mark.conformance

TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"strict": true, "module": "esnext", "moduleResolution": "bundler"}}',
    "base.ts": "export interface Sized { area(): number }\nexport default class Shape implements Sized {\n"
    "  area() { return 0; }\n}\n",
    "round.ts": "import Figure from './base';\nexport class Circle extends Figure {\n  area() { return pi(); }\n}\n"
    "export function pi() { return 3; }\nexport const make = () => class extends Circle { area() { return 1; } };\n"
    "function show() { return new Circle().area(); }\nexport { show };\n",
    "other.ts": "class Shape {}\nexport class Field extends Shape { area() { return 1; } }\n",
}
GO = {
    "go.mod": "module shapes\n\ngo 1.21\n",
    "base.go": "package shapes\n\ntype Shape interface {\n\tArea() int\n}\n\ntype Solid interface {\n\tShape\n\tDepth() int\n}\n",
    "round.go": "package shapes\n\ntype Circle struct{}\n\nfunc (Circle) Area() int { return pi() }\n\n"
    "func pi() int { return 3 }\n\nfunc show() int { return Circle{}.Area() }\n",
    "other.go": 'package shapes\n\ntype Field struct{}\n\nfunc (Field) Area() string { return "" }\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shapes"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod other;\npub mod round;\npub trait Shape {\n    fn area(&self) -> i32;\n}\npub trait Solid: Shape {}\n",
    "src/round.rs": "use crate::Shape;\npub struct Circle;\nimpl Shape for Circle {\n    fn area(&self) -> i32 { pi() }\n}\n"
    "fn pi() -> i32 { 3 }\npub fn show() -> i32 { Circle.area() }\n",
    "src/other.rs": "pub trait Shape { fn area(&self) -> i32; }\npub struct Field;\n"
    "impl Shape for Field { fn area(&self) -> i32 { 1 } }\n",
}
JAVA = {
    "pom.xml": server_projects.JAVA.files["pom.xml"],
    "src/main/java/a/Shape.java": "package a;\npublic interface Shape {\n  int area();\n}\n",
    "src/main/java/a/Circle.java": "package a;\npublic class Circle implements Shape {\n  public int area() { return pi(); }\n"
    "  int area(int scale) { return scale; }\n  static int pi() { return 3; }\n"
    "  static int show() { return new Circle().area(); }\n"
    "  static Shape dot() { return new Circle() { public int area() { return 0; } }; }\n}\n",
    "src/main/java/b/Shape.java": "package b;\ninterface Shape { int area(); }\nclass Field implements Shape { public int area() { return 1; } }\n",
}
PROJECTS = {
    "typescript": (
        TYPESCRIPT,
        {
            "base.ts::Sized subtypes": ["base.ts:2 Shape", "  round.ts:2 Circle", "    :6 (anonymous)"],
            "round.ts::Circle supertypes": ["base.ts:2 Shape", "  :1 Sized"],
            "base.ts::Shape.area overrides": [
                "round.ts:3 Circle.area",
                "  :6 (anonymous)",
                "it overrides base.ts:1 Sized.area",
            ],
            "round.ts::pi callers": ["round.ts:3 Circle.area", "  :7 show"],
            "round.ts::show callers": [],
            "round.ts::show callees": ["round.ts:2 Circle", ":3 Circle.area", "  :5 pi"],
        },
    ),
    "go": (
        GO,
        {
            "base.go::Shape subtypes": ["base.go:7 Solid", "round.go:3 Circle"],
            "round.go::Circle supertypes": ["base.go:3 Shape"],
            "base.go::Shape.Area overrides": ["round.go:5 Circle.Area"],
            "round.go::Circle.Area overrides": ["it overrides base.go:4 Shape.Area"],
            "round.go::pi callers": ["round.go:5 Circle.Area", "  :9 show"],
            "round.go::show callees": ["round.go:5 Circle.Area", "  :7 pi"],
        },
    ),
    "rust": (
        RUST,
        {
            "src/lib.rs::Shape subtypes": ["src/lib.rs:6 Solid", "src/round.rs:3 impl Shape for Circle"],
            "src/round.rs::Circle supertypes": ["src/lib.rs:3 Shape"],
            "src/lib.rs::Shape.area overrides": ["src/round.rs:4 Circle.area"],
            "src/round.rs::Circle.area overrides": ["it overrides src/lib.rs:4 Shape.area"],
            "src/round.rs::pi callers": ["src/round.rs:4 Circle.area", "  :7 show"],
            "src/round.rs::show callees": ["src/round.rs:4 Circle.area", "  :6 pi"],
        },
    ),
    "java": (
        JAVA,
        {
            "src/main/java/a/Shape.java::Shape subtypes": ["src/main/java/a/Circle.java:2 Circle", "  :7 (anonymous)"],
            "src/main/java/a/Circle.java::Circle supertypes": ["src/main/java/a/Shape.java:2 Shape"],
            "src/main/java/a/Shape.java::Shape.area overrides": [
                "src/main/java/a/Circle.java:3 Circle.area@3",
                ":7 (anonymous)",
            ],
            "src/main/java/a/Circle.java::Circle.pi callers": [
                "src/main/java/a/Circle.java:3 Circle.area@3",
                "  :6 Circle.show",
            ],
            "src/main/java/a/Circle.java::Circle.show callees": [
                "src/main/java/a/Circle.java:2 Circle",
                ":3 Circle.area@3",
                "  :5 Circle.pi",
            ],
        },
    ),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_each_relation(jade, monkeypatch, language):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)
    files, expected = PROJECTS[language]
    j, found = jade(files), {}
    for asked in expected:
        symbol, relation = asked.split()
        depth = 2 if relation.startswith("call") else 0
        headline, *rows = j.call("references", symbolId=symbol, relation=relation, depth=depth).split("\n")
        found[asked] = rows if " · exact · " in headline and headline.endswith(" · complete") else [headline, *rows]
    assert found == expected, "\n".join(f"{asked}: {rows}" for asked, rows in found.items() if rows != expected[asked])
