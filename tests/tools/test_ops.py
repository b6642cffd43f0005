"""An op is one file: `apply` takes it, checks its fields and lists them, with no other change."""

import subprocess
import sys
from collections import defaultdict

from jade_mcp.tools.arguments import bare_type
from jade_mcp.tools.op_registry import OPS

NEW_OP = """
from jade_mcp.editing import operations
from jade_mcp.tools.op import Op

class ShoutWordOp(Op):
    word: str

    def change(self, draft, call):
        operations.replace_text(draft, self.path, self.word, self.word.upper())
"""
CLIENT = """
import sys
from pathlib import Path
from jade_mcp.tools import ops
ops.__path__.append(sys.argv[1])

from jade_mcp.tools.generate import reference_text
from jade_mcp.tools.session import Session

session = Session(Path(sys.argv[2]))
for fields in ({}, {"word": "two", "to": "b.txt"}, {"word": "two"}):
    print(session.call("apply", {"edits": [{"op": "shout_word", "path": "a.txt", **fields}]}).text)
session.close()
print(reference_text())
"""


def test_a_new_file_is_a_new_op(jade, tmp_path):
    project = jade({"a.txt": "one two\n"})
    (tmp_path / "more").mkdir()
    (tmp_path / "more/shout_word.py").write_text(NEW_OP)
    command = [sys.executable, "-c", CLIENT, tmp_path / "more", project.root]
    said = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    assert project.read("a.txt") == "one TWO\n"
    assert "shout_word needs word" in said
    assert "shout_word takes no to (it takes path, word)" in said
    assert ", `shout_word`" in said and "| `edits[].word` | string |" in said


def test_ops_that_share_a_field_agree_on_its_type():
    kinds = defaultdict(set)
    for op in OPS.values():
        for name, field in op.model_fields.items():
            kinds[name].add(bare_type(field.annotation))
    assert [name for name, found in kinds.items() if len(found) > 1] == []
