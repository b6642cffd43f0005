import logging

from jade_mcp import limits
from jade_mcp.server.log import attach_log
from jade_mcp.workspace.state import state_folder


def test_the_log_holds_tracebacks_privately_and_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("JADE_STATE_DIR", str(tmp_path / "state"))
    # Here and not in a fixture, since pytest adds its own handlers once the fixtures have run.
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    attach_log(tmp_path)
    for number in range(150):
        try:
            raise ValueError(f"{'x' * 200_000} \udce9 fault {number}")
        except ValueError:
            logging.getLogger("jade_mcp").exception("find failed")
    logs = sorted(state_folder(tmp_path).iterdir())
    assert [log.name for log in logs] == ["jade.log", "jade.log.1"]
    assert "Traceback" in logs[0].read_text() and "fault 149" in logs[0].read_text()
    assert sum(log.stat().st_size for log in logs) <= limits.LOG_BYTES
    assert {log.stat().st_mode & 0o777 for log in logs} == {0o600}
