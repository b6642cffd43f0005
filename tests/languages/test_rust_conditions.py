"""Which Rust files a passing test run vouches for."""

from jade_mcp.checks.tree import Tree
from jade_mcp.languages.rust.conditions import is_wholly_built

FILES = {
    "Cargo.toml": "",
    "src/lib.rs": 'mod mixed;\n#[cfg(feature = "x")]\n/// More; see x.\npub mod extra;\npub(crate) mod plain;\n',
    "src/extra.rs": "mod deep;\n",
    "src/extra/deep.rs": "",
    "src/mixed.rs": "#[cfg(windows)]\nfn only_there() {}\n",
    "src/orphan.rs": "",
    "src/plain/mod.rs": "mod leaf;\n#[cfg(test)]\nmod tests {}\n",
    "src/plain/leaf.rs": "",
    "tests/all.rs": "",
}


def test_a_cfg_in_the_file_or_on_the_way_to_it_leaves_it_unvouched(tmp_path):
    tree = Tree(tmp_path, list(FILES), FILES.__getitem__)
    built = [path for path in FILES if path.endswith(".rs") and is_wholly_built(path, tree)]
    assert built == ["src/plain/mod.rs", "src/plain/leaf.rs", "tests/all.rs"]
