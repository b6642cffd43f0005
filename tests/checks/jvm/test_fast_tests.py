"""run_tests, probe and app on real Maven and Gradle builds."""

import os
import re
import shutil

import pytest

from tests.checks.jvm import projects
from tests.checks.jvm.projects import RATES, TILL, TILL_TEST
from tests.runtime.samples import PATIENT

pytestmark = pytest.mark.conformance


def edit(j, path, old, new):
    assert old in j.read(path)
    j.write(path, j.read(path).replace(old, new))


@pytest.mark.parametrize(
    ("tool", "framework"), [("maven", "JUnit5"), ("maven", "JUnit4"), ("maven", "TestNG"), ("gradle", "JUnit5")]
)
def test_tests_run_without_the_build_tool(jade, tool, framework):
    j = jade(getattr(projects, tool)(framework))
    before = j.files()
    text = j.call("run_tests", PATIENT, file=TILL_TEST)
    assert text.startswith("pass · 2 passed") and f"java {framework} TillTest" in text, text
    assert j.files() == before

    # The constant is copied into a class of another module, which must be compiled again.
    edit(j, RATES, "= 2", "= 3")
    text = j.call("run_tests", PATIENT, test="addsTax")
    assert text.startswith("FAIL · 1 failed ·") and "due is 13" in text and f"{TILL_TEST}:9" in text, text

    j.write("till/src/test/resources/expected.txt", "13")
    text = j.call("probe", PATIENT, at=f"{TILL}:5", eval="net * 7", test="addsTax")
    assert text.startswith("1 hit · pass · 1 passed") and "net * 7 = 70" in text, text
    assert j.call("probe", PATIENT, at=f"{TILL}::due", program="shop.Till").endswith("output:\n43")
    assert j.call("run_tests", PATIENT, file=TILL_TEST, test="absent").startswith("FAIL · no test ran")

    edit(j, RATES, "TAX", "VAT")
    text = j.call("run_tests", PATIENT, file=TILL_TEST)
    assert text.startswith("FAIL · 1 error") and f"{TILL}:5" in text, text


@pytest.mark.parametrize(
    ("tool", "path", "old", "new", "reason"),
    [
        ("maven", "pom.xml", "</properties>", "<argLine>-Dshop=1</argLine></properties>", "it sets argLine"),
        ("gradle", "till/build.gradle", "test {", "test { systemProperty 'shop', '1';", "sets systemProperties"),
    ],
    ids=["maven", "gradle"],
)
def test_settings_that_only_the_build_tool_knows_are_left_to_it(jade, tool, path, old, new, reason):
    j = jade(getattr(projects, tool)("JUnit5"))
    edit(j, path, old, new)
    edit(j, TILL_TEST, "assert expected", 'assert Integer.getInteger("shop") == 1 && expected')
    text = j.call("run_tests", PATIENT, test="addsTax")
    assert text.startswith("pass · 1 passed") and reason in text, text
    text = j.call("probe", PATIENT, at=f"{TILL}:5", test="addsTax")
    assert text.startswith("1 hit · pass · 1 passed") and "net=10" in text and reason in text, text


def test_a_main_class_that_only_the_build_tool_can_build(jade):
    j = jade(projects.maven("JUnit4") | {"till/src/main/resources/name.txt": "${project.artifactId}"})
    resource = "<resource><directory>src/main/resources</directory><filtering>true</filtering></resource>"
    edit(j, "till/pom.xml", "</project>", f"<build><resources>{resource}</resources></build></project>")
    edit(j, TILL, "due(40)", 'due(40) + new java.util.Scanner(Till.class.getResourceAsStream("/name.txt")).next()')
    text = j.call("probe", PATIENT, at=f"{TILL}:5", program="shop.Till")
    assert text.startswith("1 hit · pass") and "42till" in text, text
    assert "compiled by Maven: it filters resources" in text


@pytest.fixture
def maven_calls(tmp_path, monkeypatch):
    """The real Maven, behind a script that notes each call."""
    (folder := tmp_path / "spy").mkdir()
    (folder / "mvn").write_text(f'#!/bin/sh\necho "$@" >> "{folder}/calls"\nexec "{shutil.which("mvn")}" "$@"\n')
    (folder / "mvn").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return (folder / "calls").read_text


def test_a_module_that_only_maven_can_build_is_not_compiled_for_its_classpath(jade, maven_calls):
    j = jade(projects.maven("JUnit4"))
    test = "prices/src/test/java/shop/RatesTest.java"
    j.write(test, "package shop;\n\npublic class RatesTest {\n  @org.junit.Test\n  public void loads() {}\n}\n")
    j.write("till/src/main/resources/name.txt", "")
    resource = "<resource><directory>src/main/resources</directory><filtering>true</filtering></resource>"
    edit(j, "till/pom.xml", "</project>", f"<build><resources>{resource}</resources></build></project>")
    edit(j, TILL, "Rates.TAX", "Rates.VAT")
    text = j.call("run_tests", PATIENT, file=test)
    assert text.startswith("pass · 1 passed") and "java JUnit4 RatesTest" in text, text
    assert not list(j.root.glob("*/target"))
    text = j.call("run_tests", PATIENT, file=TILL_TEST)
    assert text.startswith("FAIL") and "run by the build tool: it filters resources" in text, text
    assert maven_calls().count("test-compile") == 1


def test_a_failure_to_describe_the_build_is_explained_and_not_paid_for_twice(jade, maven_calls):
    first = jade(projects.maven("JUnit4"))
    edit(first, "till/pom.xml", "<version>1</version><scope>", "<scope>")
    for j in (first, jade(root=first.root)):
        text = j.call("run_tests", PATIENT, file=TILL_TEST)
        assert re.search(r"asking it for the classpath failed \(.*dependency.version", text), text
    assert maven_calls().count("effective-pom") == 1
    edit(j, "till/pom.xml", "<scope>", "<version>1</version><scope>")
    assert "java JUnit4 TillTest" in j.call("run_tests", PATIENT, file=TILL_TEST)
