import base64
import json

from jade_mcp.languages.node.source_map import SourceMap

# Generated lines 0 and 2 come from original lines 0 and 20; line 2 goes back to line 19 at column 4.
DOCUMENT = {"version": 3, "sourceRoot": "../src", "sources": ["a.ts"], "mappings": "AAAA;;AAoBA,IADA"}


def test_lines_map_both_ways(tmp_path):
    url = "data:application/json;base64," + base64.b64encode(json.dumps(DOCUMENT).encode()).decode()
    source = str(tmp_path.resolve() / "src" / "a.ts")
    found = SourceMap.load(str(tmp_path / "dist" / "a.js"), url)
    assert found.generated(source, 19) == (19, 2, 4)
    assert found.generated(source, 5) is None
    assert found.generated(source, 5, 30) == (19, 2, 4)
    assert [found.original(2, 3), found.original(2, 4), found.original(1, 0)] == [(source, 20), (source, 19), None]


def test_a_missing_or_broken_map_is_no_map(tmp_path):
    assert SourceMap.load(str(tmp_path / "a.js"), "a.js.map") is None
    assert SourceMap.load(str(tmp_path / "a.js"), "data:application/json,[]") is None
