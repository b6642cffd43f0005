"""One small project for each test runner. In each, a test of adding passes and a test of halving fails."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    files: dict
    passing_file: str
    passing_test: str
    failing_file: str
    failing_test: str
    failing_line: int
    source: str  # holds the faulty `/ 3`
    by_file: bool = True


def _python(header, test):
    return {
        "sums.py": "def add(a, b):\n    return a + b\n",
        "halves.py": "def half(n):\n    return n / 3\n",
        "tests/__init__.py": "",
        "tests/test_sums.py": "from sums import add\n" + header + test.format("adds", "add(1, 2)", 3),
        "tests/test_halves.py": "from halves import half\n" + header + test.format("halves", "half(12)", 6),
    }


def _node(script, header, test):
    modules = "import" in header
    take = "import {{ {0} }} from '../{1}.js';\n" if modules else "const {{ {0} }} = require('../{1}.js');\n"
    give = "export const " if modules else "exports."
    manifest = {"name": "sample", "type": "module" if modules else "commonjs", "scripts": {"test": script}}
    manifest["ava"] = {"timeout": "5m"}  # Its default of ten seconds is too short for a loaded machine.
    return {
        "package.json": json.dumps(manifest),
        ".gitignore": "node_modules\n",
        "sums.js": give + "add = (a, b) => a + b;\n",
        "halves.js": give + "half = (n) => n / 3;\n",
        "test/sums.test.js": header + take.format("add", "sums") + test.format("adds (two)", "add(1, 2)", 3),
        "test/halves.test.js": header + take.format("half", "halves") + test.format("halves it", "half(12)", 6),
    }


def _node_sample(files):
    return Sample(files, "test/sums.test.js", "adds (two)", "test/halves.test.js", "halves it", 4, "halves.js")


def _java(build_files):
    test = (
        "package sample;\nimport static org.junit.Assert.assertEquals;\npublic class {0}Test {{\n"
        "  @org.junit.Test public void {1}() {{\n    assertEquals({3}, {0}.{2});\n  }}\n}}\n"
    )
    files = {
        **build_files,
        ".gitignore": "target\nbuild\n.gradle\n",
        "src/main/java/sample/Sums.java": "package sample;\n"
        "class Sums { static int add(int a, int b) { return a + b; } }\n",
        "src/main/java/sample/Halves.java": "package sample;\n"
        "class Halves { static int half(int n) { return n / 3; } }\n",
        "src/test/java/sample/SumsTest.java": test.format("Sums", "adds", "add(1, 2)", 3),
        "src/test/java/sample/HalvesTest.java": test.format("Halves", "divides", "half(12)", 6),
    }
    tests = "src/test/java/sample"
    source = "src/main/java/sample/Halves.java"
    return Sample(files, f"{tests}/SumsTest.java", "adds", f"{tests}/HalvesTest.java", "divides", 5, source)


def _ruby(gem, path, test):
    files = {
        "Gemfile": f'gem "{gem}"\n',
        ".gitignore": "Gemfile.lock\n",
        "lib/sums.rb": "def add(a, b) = a + b\n",
        "lib/halves.rb": "def half(n) = n / 3\n",
        path.format("sums"): test.format("sums", "adds", "add(1, 2)", 3),
        path.format("halves"): test.format("halves", "divides", "half(12)", 6),
    }
    return Sample(files, path.format("sums"), "adds", path.format("halves"), "divides", 4, "lib/halves.rb")


# Both builds give their tests a property, so that Maven and Gradle themselves run them and not the fast path.
_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>sample</groupId><artifactId>sample</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release><argLine>-Dsample=1</argLine></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.3</version></plugin>
  </plugins></build>
</project>
"""
_GRADLE = (
    "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n"
    "test { systemProperty 'sample', '1' }\n"
)
_GO_TEST = 'package sample\n\nimport "testing"\n\nfunc Test{0}(t *testing.T) {{\n\tif got := {1}; got != {2} {{\n\t\tt.Errorf("got %d", got)\n\t}}\n}}\n'  # noqa: E501
_RUST = "pub fn {0} -> i32 {{\n    {1}\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn {2}() {{\n        assert_eq!(super::{3}, {4});\n    }}\n}}\n"  # noqa: E501
_SCALA = (
    'class {0}Suite extends org.scalatest.funsuite.AnyFunSuite {{\n  test("{1}") {{\n    assert({2} == {3})\n  }}\n}}\n'
)
_C = '#include <assert.h>\n#include "maths.h"\nint main(void) {{\n  assert({0} == {1});\n}}\n'
_EXPECT = "test('{0}', () => {{\n  expect({1}).toBe({2});\n}});\n"
_ASSERT = "it('{0}', () => {{\n  assert.equal({1}, {2});\n}});\n"
_PYTHON_PLACES = ("tests/test_sums.py", "test_adds", "tests/test_halves.py", "test_halves")

SAMPLES = {
    "pytest": Sample(_python("\n", "def test_{0}():\n    assert {1} == {2}\n"), *_PYTHON_PLACES, 4, "halves.py"),
    "unittest": Sample(
        _python(
            "import unittest\nclass Case(unittest.TestCase):\n",
            "    def test_{0}(self):\n        self.assertEqual({1}, {2})\n",
        ),
        *_PYTHON_PLACES,
        5,
        "halves.py",
    ),
    "go": Sample(
        {
            "go.mod": "module example.invalid/sample\n\ngo 1.21\n",
            "sums.go": "package sample\n\nfunc Add(a, b int) int { return a + b }\n",
            "halves.go": "package sample\n\nfunc Half(n int) int { return n / 3 }\n",
            "sums_test.go": _GO_TEST.format("Adds", "Add(1, 2)", 3),
            "halves_test.go": _GO_TEST.format("Halves", "Half(12)", 6),
        },
        *("sums_test.go", "TestAdds", "halves_test.go", "TestHalves", 7, "halves.go"),
    ),
    "cargo": Sample(
        {
            "Cargo.toml": '[workspace]\nmembers = ["maths"]\nresolver = "2"\n',
            ".gitignore": "target\nCargo.lock\n",
            "maths/Cargo.toml": '[package]\nname = "maths"\nversion = "0.1.0"\nedition = "2021"\n',
            "maths/src/lib.rs": "pub mod halves;\npub mod sums;\n",
            "maths/src/sums.rs": _RUST.format("add(a: i32, b: i32)", "a + b", "adds", "add(1, 2)", 3),
            "maths/src/halves.rs": _RUST.format("half(n: i32)", "n / 3", "divides", "half(12)", 6),
        },
        *("maths/src/sums.rs", "adds", "maths/src/halves.rs", "divides", 9, "maths/src/halves.rs"),
    ),
    "vitest": _node_sample(_node("vitest", "import { expect, test } from 'vitest';\n", _EXPECT)),
    "jest": _node_sample(_node("jest --watchAll", "'use strict';\n", _EXPECT)),
    "mocha": _node_sample(
        _node("mocha", "const assert = require('node:assert');\n", _ASSERT) | {".mocharc.json": '{"spec": "test/*.js"}'}
    ),
    "ava": _node_sample(_node("ava", "import test from 'ava';\n", "test('{0}', (t) => {{\n  t.is({1}, {2});\n}});\n")),
    "node:test": _node_sample(
        _node("node --test test/*.js", "import assert from 'node:assert'; import { it } from 'node:test';\n", _ASSERT)
    ),
    "maven": _java({"pom.xml": _POM}),
    "gradle": _java({"settings.gradle": "rootProject.name = 'sample'\n", "build.gradle": _GRADLE}),
    "sbt": Sample(
        {
            "build.sbt": 'scalaVersion := "2.13.16"\n'
            'libraryDependencies += "org.scalatest" %% "scalatest-funsuite" % "3.2.19" % Test\n',
            "project/build.properties": "sbt.version=1.10.7\n",
            ".gitignore": "target\n.bsp\n",
            "src/main/scala/Halves.scala": "object Halves { def half(n: Int) = n / 3 }\n",
            "src/test/scala/SumsSuite.scala": _SCALA.format("Sums", "adds two", "1 + 2", 3),
            "src/test/scala/HalvesSuite.scala": _SCALA.format("Halves", "halves it", "Halves.half(12)", 6),
        },
        *("src/test/scala/SumsSuite.scala", "adds two", "src/test/scala/HalvesSuite.scala", "halves it", 3),
        "src/main/scala/Halves.scala",
    ),
    "rspec": _ruby(
        "rspec",
        "spec/{0}_spec.rb",
        "require '{0}'\nRSpec.describe 'Maths' do\n  it '{1}' do\n    expect({2}).to eq({3})\n  end\nend\n",
    ),
    "minitest": _ruby(
        "minitest",
        "test/{0}_test.rb",
        "require 'minitest/autorun'; require '{0}'\nclass Test{0} < Minitest::Test\n"
        "  def test_{1}\n    assert_equal {3}, {2}\n  end\nend\n",
    ),
    "ctest": Sample(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(sample C)\nenable_testing()\n"
            "foreach(name adds halves)\n  add_executable(${name} test_${name}.c)\n"
            "  add_test(NAME ${name} COMMAND ${name})\nendforeach()\n",
            "maths.h": "static int half(int n) { return n / 3; }\n",
            "test_adds.c": _C.format("1 + 2", 3),
            "test_halves.c": _C.format("half(12)", 6),
        },
        *("test_adds.c", "adds", "test_halves.c", "halves", 4, "maths.h"),
        by_file=False,
    ),
}
