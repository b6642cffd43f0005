"""The manual's shell examples are real: each runs on the demo project. `UPDATE_DOCS=1` rewrites their output."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from jade_mcp.cli.demo import copy_project
from tests.support.stdio import PATIENT_COMMAND

CHECKOUT = Path(__file__).resolve().parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?ms)^```console\n(.*?)^```")


def played(example, root):
    transcript = ""
    for line in re.findall(r"(?m)^\$ jade-mcp (.*)", example):
        done = subprocess.run([*PATIENT_COMMAND, *shlex.split(line)], cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        transcript += f"$ jade-mcp {line}\n{done.stdout}"
    return re.sub(r'(?<=")/[^"]*/jade-mcp(?=")', "/path/to/jade-mcp", transcript.replace(str(root), "/path/to/project"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_show_what_jade_prints(page, tmp_path):
    root = copy_project(tmp_path.resolve() / "project")
    text = EXAMPLE.sub(lambda example: f"```console\n{played(example[1], root)}```", page.read_text())
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README.read_text()] == []


def code_for_contributors():
    return re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / "docs/contributing.md").read_text())


def test_the_sample_test_for_contributors_passes(jade):
    names = {}
    exec(code_for_contributors()[0], names)
    names["test_find_gives_the_body"](jade)


def test_the_other_code_for_contributors_is_quoted_from_the_source():
    files = [*CHECKOUT.glob("src/jade_mcp/tools/**/*.py"), *CHECKOUT.glob("tests/languages/protobuf/*.py")]
    source = "".join(file.read_text() for file in files)
    quotes = code_for_contributors()[1:]
    assert quotes and [quote for quote in quotes if quote not in source] == []
