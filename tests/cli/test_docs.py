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
EXAMPLE = re.compile(r"(?ms)^```console\n(.*?)^```")


def played(example, root):
    transcript = ""
    for line in re.findall(r"(?m)^\$ jade-mcp (.*)", example):
        done = subprocess.run([*PATIENT_COMMAND, *shlex.split(line)], cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        transcript += f"$ jade-mcp {line}\n{done.stdout}"
    return re.sub(r'(?<=")/[^"]*/jade-mcp(?=")', "/path/to/jade-mcp", transcript.replace(str(root), "/path/to/project"))


@pytest.mark.parametrize("name", ["README.md", "docs/hosts.md", "docs/cli.md"])
def test_examples_show_what_jade_prints(name, tmp_path):
    page, root = CHECKOUT / name, copy_project(tmp_path.resolve() / "project")
    text, examples = EXAMPLE.subn(lambda example: f"```console\n{played(example[1], root)}```", page.read_text())
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text)
    assert examples and page.read_text() == text


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    readme, pages = CHECKOUT / "README.md", sorted((CHECKOUT / "docs").glob("*.md"))
    for page in (readme, *pages):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []


def test_the_sample_test_for_contributors_passes(jade):
    [source] = re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / "docs/contributing.md").read_text())
    names = {}
    exec(source, names)
    names["test_find_gives_the_body"](jade)
