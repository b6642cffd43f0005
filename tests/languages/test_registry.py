import subprocess
import sys

import pytest

from jade_mcp.languages.registry import provided
from jade_mcp.syntax.language import language_of


@pytest.mark.parametrize(
    ("path", "head", "name"),
    [
        ("a/b.d.ts", "", "typescript"),
        ("LOUD.PY", "", "python"),
        ("a/Rakefile", "", "ruby"),
        ("bin/run", "#!/usr/bin/env -S python3.12 -u\r\n", "python"),
        ("bin/run", "#! /bin/bash\n", "shell"),
        ("run.rb", "#!/bin/sh\n", "ruby"),
        ("a.h", "int f(void);\n", "c"),
        ("a.h", "namespace a {\n}\n", "cpp"),
        ("bin/run", "#!/usr/bin/perl\n# python\n", None),
        ("a.py/go", "", None),
    ],
)
def test_language_of(path, head, name):
    assert getattr(language_of(path, head), "name", None) == name


def test_no_extension_is_claimed_twice():
    extensions = [extension for language in provided("syntax", "LANGUAGE") for extension in language.extensions]
    assert len(extensions) == len(set(extensions))


def test_knowing_the_languages_loads_no_parser():
    code = "import sys, jade_mcp.scopes.process as process; process.load_languages(); "
    code += "print([m for m in sys.modules if 'tree_sitter' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
