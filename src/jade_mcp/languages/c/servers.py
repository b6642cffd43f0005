"""The server for C and C++."""

from jade_mcp.languages.pypi import from_pypi
from jade_mcp.semantics.family import Family, Server

CLANGD = Server(
    name="clangd",
    # The background index writes .cache/ into the project, and answers in part until it is done.
    command=("clangd", "--background-index=false", "--use-dirty-headers", "--rename-file-limit=0", "--log=error"),
    installer=from_pypi("clangd", "clangd"),
    environment={"TMPDIR": "{scratch}"},
    headers=(".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tpp"),
    parses_lazily=True,
    diagnostics="push",
)

FAMILY = Family(
    key="c",
    language_ids={"c": "c", "cpp": "cpp"},
    servers=(CLANGD,),
    manifests=("compile_commands.json", "compile_flags.txt", "CMakeLists.txt", "meson.build"),
    keywords="auto break case char const continue default do double else enum extern float for goto if inline int "
    "long register return short signed sizeof static struct switch typedef union unsigned void volatile while",
    canary="typedef {name} _{name};",
    nests=True,
)
