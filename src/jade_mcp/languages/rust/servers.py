"""Rust's server."""

from jade_mcp.languages.rust.adapter import CargoAdapter
from jade_mcp.languages.rust.links import RustLinks
from jade_mcp.semantics.family import Family, Installer, Server, Signal

RUST_ANALYZER = Server(
    name="rust-analyzer",
    command=("rust-analyzer",),
    installer=Installer(
        (("rustup", "component", "add", "rust-analyzer", "rust-src"),),
        manual="install rust-analyzer and the standard library's source with your system's package manager",
    ),
    adapter=CargoAdapter,
    version=(("--version",), r"rust-analyzer"),
    options={"cachePriming": {"enable": False}},
    settings={"rust-analyzer": {"cachePriming": {"enable": False}}},
    environment={"CARGO_TARGET_DIR": "{cache}/target"},
    ready=Signal("experimental/serverStatus", r'"quiescent": true'),
    busy=Signal("experimental/serverStatus", r'"quiescent": false'),
    indexes=True,
    check_on_save="cargo check",
    check_failed=Signal(
        "experimental/serverStatus", r"cargo check failed|Failed to (?:run build scripts|load workspace|read Cargo)"
    ),
    library=r"(?:.*/)?(?:src/(?!bin/|main\.rs$)|build\.rs$)",
)

FAMILY = Family(
    key="rust",
    language_ids={"rust": "rust"},
    servers=(RUST_ANALYZER,),
    manifests=("Cargo.toml",),
    links=RustLinks,
    keywords="as async await break const continue crate dyn else enum extern false fn for if impl in let loop match "
    "mod move mut pub ref return self Self static struct super trait true type unsafe use where while _",
    canary="#[allow(warnings)] const _: u8 = { struct {name}; {name} };",
    nests=True,
    finds_implementations=True,
    fits_unsaid=True,
    derives=r"(?m)^\s*#\[.*?\bderive\(([^)]*)\)",
    toolchain="cargo",
    stand_ins=("Self",),
)
