import json
import re

import pytest

from jade_mcp import limits
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Answer
from jade_mcp.tools.telemetry import Telemetry
from tests.support.stdio import StdioJade


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/zebra_file.txt").write_text("zebra_source\n")
    return tmp_path / "project"


def stored(root):
    return "".join(file.read_text() for file in (root.parent / "state").glob("*/telemetry*"))


def test_counts_survive_a_restart_and_hold_no_argument_source_or_error_text(root):
    miss = {"path": "zebra_file.txt", "oldText": "zebra_old", "newText": "zebra_new"}
    with StdioJade(root, root.parent / "state") as jade:
        refusals = [jade.answer("replace_text", miss)[0] for _ in range(2)]
        assert "zebra_source" in jade.answer("read_range", {"path": "zebra_file.txt"})[0]
        assert not jade.answer("replace_text", {**miss, "oldText": "zebra_source"})[1]
        assert "zebra" in jade.answer("grep", {"query": "zebra_query", "zebra_key": 1})[0]
        assert "zebra" in jade.answer("zebra_tool")[0]
    record = (
        r'\[\d+,"(replace_text|read_range|grep|unknown)","(|not_found|bad_argument)",\d+,[\d.]+,"([0-9a-f]{8})?"\]\n'
    )
    assert re.fullmatch(f"({record}){{6}}", stored(root))

    with StdioJade(root, root.parent / "state", env={"JADE_JSON": "1"}) as jade:
        reply = json.loads(jade.answer("telemetry")[0])
        rows = {row["tool"]: row for row in reply["items"]}
        assert (reply["calls"], reply["refused"]) == (6, 4)
        edits = rows["replace_text"]
        assert (edits["calls"], edits["refusals"], edits["retries"], edits["switches"]) == (3, {"not_found": 2}, 1, 1)
        assert edits["bytes"] > len("".join(refusals).encode())
        assert rows["read_range"]["switches"] == 0
        jade.answer("telemetry", {"reset": True})
        assert json.loads(jade.answer("telemetry")[0])["calls"] == 0


def test_nothing_is_recorded_when_it_is_off(root):
    with StdioJade(root, root.parent / "state", env={"JADE_TELEMETRY": "0"}) as jade:
        jade.answer("grep", {"query": "zebra"})
        assert jade.answer("telemetry")[0] == "no calls recorded · recording is off (JADE_TELEMETRY=0)"
    assert stored(root) == ""


def test_the_files_stay_bounded_and_a_torn_line_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TELEMETRY_BYTES", 2000)
    telemetry = Telemetry(tmp_path, Profile())
    for _ in range(500):
        telemetry.record("find", {"query": "a"}, Answer("x"), 0.001)
    assert sum(file.stat().st_size for file in tmp_path.glob("telemetry*")) < 2100
    calls = telemetry.usage()["find"].calls
    with open(tmp_path / "telemetry.jsonl", "ab") as file:
        file.write(b'5\n\xff\n[1,"fi')
    assert telemetry.usage()["find"].calls == calls > 20


def test_a_folder_that_cannot_be_written_fails_no_call(tmp_path):
    (tmp_path / "file").touch()
    telemetry = Telemetry(tmp_path / "file", Profile())
    telemetry.record("find", {}, Answer("x"), 0)
    assert (tmp_path / "file").read_bytes() == b""
