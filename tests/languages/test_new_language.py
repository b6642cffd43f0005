"""A language is one folder and one line in the registry, as `docs/contributing.md` says."""

import shutil
from pathlib import Path

import pytest

import jade_mcp

pytest.importorskip("tree_sitter_language_pack", reason="needs the [languages] extra")

MONEY = "message Money {\n  int64 cents = 1;\n}\n"
ORDER = 'import "money.proto";\n\n// What was bought.\nmessage Order {\n  Money total = 1;\n  string note = 2;\n}\n'
SHOP = {"api/money.proto": MONEY, "api/order.proto": ORDER}


@pytest.fixture
def package(tmp_path):
    """A copy of Jade that also reads Protocol Buffers."""
    copy = shutil.copytree(Path(jade_mcp.__file__).parent, tmp_path / "copy/jade_mcp")
    shutil.copytree(Path(__file__).parent / "protobuf", copy / "languages/protobuf")
    registry = copy / "languages/registry.py"
    registry.write_text(registry.read_text().replace("FOLDERS = (\n", 'FOLDERS = (\n    "protobuf",\n'))
    return copy


def test_it_is_outlined_traced_and_edited(served, package):
    j = served(SHOP, env={"PYTHONPATH": str(package.parent)})
    assert "message Order\n 5 Money total\n 6 string note" in j.call("outline", path="api/order.proto")
    assert "int64 cents" in j.call("find", {"query": "Money", "from": "api/order.proto"})
    assert "api/order.proto" in j.call("trace", path="api/money.proto")
    j.call("replace_symbol", symbolId="api/order.proto::Order.note", newCode="bytes note = 2;")
    assert j.read("api/order.proto") == ORDER.replace("string", "bytes")
    assert "is unverified" in j.call("replace_symbol", symbolId="api/money.proto::Money", newCode="message Money {")


def test_the_index_follows_its_rules_and_a_change_to_them(served, package):
    # So many files are parsed by the worker process, and `retrieve` waits for it.
    many = {f"m{number}.proto": f"message M{number} {{\n  bool flag{number} = 1;\n}}\n" for number in range(80)}
    j = served(many, env={"PYTHONPATH": str(package.parent)})
    j.call("retrieve", query="flag")
    assert "m7.proto::M7.flag7" in j.call("find", query="flag7", kind="field")

    rules = package / "languages/protobuf/syntax.py"
    rules.write_text(rules.read_text().replace('named("field"', 'named("constant"'))
    j.restart()
    j.call("retrieve", query="flag")
    assert "m7.proto::M7.flag7" in j.call("find", query="flag7", kind="constant")
