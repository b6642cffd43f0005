"""Python's servers. pyrefly comes with Jade."""

import keyword

from jade_mcp.languages.pypi import from_pypi
from jade_mcp.languages.python.adapters import InterpreterAdapter, PyreflyAdapter
from jade_mcp.languages.python.links import PythonLinks
from jade_mcp.semantics.family import Family, Installer, Server, Signal

PYREFLY = Server(
    name="pyrefly",
    # Left to index, it answers wrongly for seconds and stops at 2,000 files. Jade opens the files that matter.
    command=("pyrefly", "lsp", "--indexing-mode", "none"),
    installer=Installer(manual="pip install pyrefly", note="comes with Jade"),
    options={"pythonPath": "{python}", "pyrefly": {"typeCheckingMode": "default"}},
    settings={"python": {"pythonPath": "{python}", "pyrefly": {"typeCheckingMode": "default"}}},
    # With an allocator arena for each thread it holds a sixth more memory, and is no faster.
    environment={"_RJEM_MALLOC_CONF": "narenas:1"},
    adapter=PyreflyAdapter,
    # The folders searched for a module are long, and differ between the workspace and the stage.
    needless_detail="Looked in these locations",
    # Seen when a module loses a `from x import *`.
    misses_dependents=True,
    # It takes a folder on the interpreter's path for site-packages, even the project's own.
    false_refusal="Third-party symbols",
)

PYRIGHT = Server(
    name="pyright",
    adapter=InterpreterAdapter,
    command=("pyright-langserver", "--stdio"),
    installer=Installer(
        (("npm", "install", "--global", "--prefix", "{home}", "pyright"),), manual="npm install --global pyright"
    ),
    settings={"python": {"pythonPath": "{python}", "analysis": {"autoSearchPaths": True}}},
    ready=Signal("window/logMessage", r"Found \d+ source file|No source files found"),
)

TY = Server(
    name="ty",
    adapter=InterpreterAdapter,
    command=("ty", "server"),
    installer=from_pypi("ty", "ty"),
    settings={"ty": {"configuration": {"environment": {"python": "{python}"}}}},
)

PYLSP = Server(
    name="pylsp",
    adapter=InterpreterAdapter,
    command=("pylsp",),
    installer=from_pypi("python-lsp-server[pyflakes]", "pylsp"),
    settings={"pylsp": {"plugins": {"jedi": {"environment": "{python}"}, "pycodestyle": {"enabled": False}}}},
    columns="utf-32",
    diagnostics="push",
    checks_types=False,
)

JEDI = Server(
    name="jedi-language-server",
    adapter=InterpreterAdapter,
    command=("jedi-language-server",),
    installer=from_pypi("jedi-language-server", "jedi-language-server"),
    options={"workspace": {"environmentPath": "{python}"}, "diagnostics": {"enable": False}},
    columns="utf-32",
    diagnostics="none",
    checks_types=False,
)

FAMILY = Family(
    key="python",
    language_ids={"python": "python"},
    servers=(PYREFLY, PYRIGHT, TY, PYLSP, JEDI),
    manifests=("pyproject.toml", "setup.py", "setup.cfg", "pyrefly.toml", "pyrightconfig.json"),
    keywords=" ".join(keyword.kwlist),
    canary="{name}",
    packages=(".venv/lib/*/site-packages", "{prefix}/lib/*/site-packages", "{prefix}/Lib/site-packages"),
    links=PythonLinks,
    rebinds_names=True,
    infers=True,
    stand_ins=("super", "cls"),
    constructors=("__init__", "__new__"),
    implicit_members=r"__\w*",
    unnamed_exports=r"__all__\b",
    stubs=((".py", ".pyi"),),
)
