"""The change transaction from end to end, through the real process."""

import os
import sys

BANK = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "rates.py": "def interest(sum: int, percent: int) -> int:\n    return sum * percent // 100\n",
    "bank.py": "from rates import interest\n\n\ndef yearly() -> int:\n    return interest(200, 5)\n",
    "test_bank.py": "from bank import yearly\n\n\ndef test_yearly():\n    assert yearly() == 10\n",
}


def test_find_break_learn_undo(served):
    jade = served(BANK, env={"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])})
    before = jade.files()
    assert "return sum * percent // 100" in jade.call("find", query="interest")
    assert jade.call("checkpoint").startswith("cp-1 · r1")
    # This waits for the language server, which a loaded machine may start too slowly for an edit.
    jade.call("diagnostics", path="rates.py")

    reply = jade.call("replace_text", path="rates.py", oldText="* percent", newText="* precent")
    assert reply.startswith("r1 → r2 · rates.py · +1 -1 · on disk\n")
    assert "\nchecked: pyrefly · 1 new error\nrates.py:2: Could not find name `precent`" in reply
    failure = jade.call("run_tests")
    assert failure.startswith("FAIL") and "test_yearly" in failure

    assert jade.call("revert", checkpointId="cp-1").startswith("r2 → r3")
    assert jade.call("run_tests").startswith("pass")
    assert jade.files() == before


def test_bad_input_leaves_the_server_up_and_the_files_alone(served):
    jade = served({"a.txt": "one\n", "logo.png": b"\x89PNG\0\0\0\0", "docs/b.txt": ""})
    os.mkfifo(jade.root / "pipe")
    for path, cause in [("gone", "no file"), ("docs", "folder"), ("pipe", "pipe"), ("logo.png", "binary")]:
        assert cause in jade.refusal("read_range", path=path)
        assert cause in jade.refusal("replace_text", path=path, oldText="a", newText="b")
    assert "must be" in jade.refusal("read_range", path={"a": 1})
    assert "no tool" in jade.refusal("frobnicate")
    jade.answer("grep", {"query": "(", "regex": True})
    jade.process.stdin.write(b"this is not JSON\n")
    jade.process.stdin.flush()
    assert jade.call("read_range", path="a.txt").endswith("\none")
