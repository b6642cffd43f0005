"""A server that misbehaves leads to no wrong edit and no false "clean"."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from jade_mcp import limits
from jade_mcp.workspace.programs import Programs

GO = {
    "go.mod": "module trip\n",
    "fuel.go": "package trip\n\nfunc Burn() int {\n\treturn 2\n}\n",
    "trip.go": "package trip\n\nvar Leg = 1 + Burn()\n",
}
JAVA = {
    "Fuel.java": "class Fuel {\n  static void burn() { int n = 2; }\n}\n",
    "Trip.java": "class Trip {\n  { Fuel.burn(); }\n}\n",
}
RUBY = {"fuel.rb": "def burn\n  2\nend\n", "trip.rb": "puts burn\n"}
GEM = {"Gemfile": "", **RUBY}
SCALA = {"build.sbt": "", "Fuel.scala": "object Fuel {\n  def burn = 2\n}\n"}
BURN = {"path": "fuel.go", "symbolName": "Burn"}
JAVA_BURN = {"path": "Fuel.java", "symbolName": "burn"}


def spoil(j, path="fuel.go"):
    return j.call("replace_text", path=path, oldText="2", newText="BROKEN")


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    status = Path(f"/proc/{pid}/status")
    return not (status.exists() and "zombie" in status.read_text())


def test_answers_given_while_loading_are_not_taken(jade, scripted):
    scripted("jdtls", loading=0.5, knows_no_definitions=True)
    reply = jade(JAVA).call("references", JAVA_BURN)
    assert reply.startswith("Fuel.java::Fuel.burn · 1 use in 1 file · exact · jdtls · complete\nTrip.java:2:")


def test_a_server_that_never_loads_gives_a_labelled_name_match_and_no_rename(jade, scripted, impatient):
    scripted("jdtls", loading=600)
    j = jade(JAVA)
    assert j.worktree.editing.pool.probe("java").ok
    impatient()
    reply = j.call("references", JAVA_BURN)
    assert "approximate · name match · may be incomplete" in reply and "jdtls is still loading" in reply
    assert "still loading" in j.refusal("rename", JAVA_BURN, newName="spend")
    assert "not checked: jdtls is still loading" in spoil(j, "Fuel.java")
    assert j.worktree.editing.pool.describe("java") == "jdtls loading"


def test_a_use_that_the_server_leaves_out_is_found_through_the_text(jade, scripted):
    server = scripted("gopls", partial=True)
    j = jade(GO)
    assert "1 use in 1 file · exact · gopls · complete\ntrip.go:3:" in j.call("references", BURN)
    server.plays(partial=True, knows_no_definitions=True)
    reply = j.call("references", BURN)
    assert "0 uses, 1 unconfirmed · exact · gopls · may be incomplete" in reply and "trip.go:3:" in reply


def test_a_server_is_asked_again_from_a_use_that_its_rename_missed(jade, scripted):
    scripted("gopls", partial=True)
    j = jade(GO)
    j.call("rename", BURN, newName="Spend")
    assert "1 + Spend()" in j.read("trip.go")


def test_a_match_that_the_server_knows_nothing_of_is_renamed_by_name_or_refused(jade, scripted):
    scripted("gopls", partial=True, knows_no_definitions=True)
    j = jade({**GO, "trip.go": GO["trip.go"] + "// Use it.\n"})
    assert "trip.go:3" in j.refusal("rename", BURN, newName="Use")
    assert "not checked: trip.go:3 (renamed by name;" in j.call("rename", BURN, newName="Spend")


def test_a_stale_report_is_passed_over_for_the_late_one(jade, scripted):
    scripted("jdtls", push="stale, then fresh")
    assert "checked: jdtls · 1 new error\nFuel.java:2: bad BROKEN" in spoil(jade(JAVA), "Fuel.java")


def test_stale_reports_alone_are_not_a_check(jade, scripted, impatient):
    scripted("jdtls", push="stale")
    j = jade(JAVA)
    j.call("references", JAVA_BURN)
    impatient()
    reply = spoil(j, "Fuel.java")
    assert "not checked: jdtls did not report in time" in reply and "checked: jdtls ·" not in reply


def test_callers_are_checked_only_once_the_server_has_taken_in_the_change(jade, scripted):
    scripted("jdtls", push="when asked")
    reply = jade(JAVA).call("replace_text", path="Fuel.java", oldText="burn()", newText="burn(BROKEN b)")
    assert "checked: jdtls · 2 new errors\nFuel.java:2: bad BROKEN\nTrip.java:1: bad BROKEN" in reply


def test_a_change_to_another_open_file_is_taken_in_before_a_report(jade, scripted):
    scripted("jdtls", push="when asked")
    j = jade(JAVA)
    assert j.call("diagnostics", path="Fuel.java").startswith("no problems")
    j.write("Fuel.java", JAVA["Fuel.java"].replace("2", "BROKEN"))
    assert j.call("diagnostics", path="Trip.java").startswith("1 error in Trip.java")


def test_silence_about_a_planted_error_is_not_a_check(jade, scripted):
    scripted("gopls", ignores_canary=True)
    j = jade(GO)
    reply = j.call("replace_text", path="fuel.go", oldText="2", newText="3")
    assert "not checked: gopls skips fuel.go" in reply and "checked: gopls ·" not in reply
    assert j.call("diagnostics").startswith("no syntax errors in fuel.go · structural · syntax · may be incomplete")


@pytest.mark.parametrize(
    "reply",
    [
        {"result": 7},
        {"result": [{"uri": 1}]},
        {"result": {"changes": {"file:///x": 1}, "items": [{}]}},
        {"error": "no"},
    ],
)
def test_a_reply_that_breaks_the_protocol(jade, scripted, reply):
    scripted("gopls", dict.fromkeys((f"textDocument/{m}" for m in ("references", "rename", "diagnostic")), reply))
    j = jade(GO)
    assert "approximate · name match" in j.call("references", BURN)
    assert "gopls" in j.refusal("rename", BURN, newName="Spend")
    assert "not checked: gopls" in spoil(j)


def test_a_build_report_that_breaks_the_protocol_is_not_a_check(jade, scripted, monkeypatch):
    monkeypatch.setenv("JADE_METALS_IMPORT", "1")
    scripted("metals", asks_to_import=True, publishes=[{"message": "somewhere"}])
    assert "not checked: metals sent a reply that breaks the protocol" in spoil(jade(SCALA), "Fuel.scala")


def test_a_capability_that_breaks_the_protocol_costs_only_itself(jade, scripted):
    scripted("gopls", initialize={"result": {"capabilities": {"semanticTokensProvider": {}, "workspace": 7}}})
    assert "1 use in 1 file · exact · gopls · complete" in jade(GO).call("references", BURN)


@pytest.mark.parametrize("result", [None, 7, {}])
def test_a_greeting_that_breaks_the_protocol(jade, scripted, result):
    scripted("gopls", initialize={"result": result})
    assert "gopls sent a reply that breaks the protocol" in jade(GO).call("references", BURN)


def test_an_edit_with_no_text_is_not_taken_for_the_word_none(jade, scripted):
    server, j = scripted("gopls"), jade(GO)
    edit = {"range": {"start": {"line": 2, "character": 5}, "end": {"line": 2, "character": 9}}, "newText": None}
    server.plays({"textDocument/rename": {"result": {"changes": {(j.root / "fuel.go").as_uri(): [edit]}}}})
    assert "breaks the protocol" in j.refusal("rename", BURN, newName="None", force=True)


@pytest.mark.parametrize("fault", ["flood", "modified"])
def test_noise_and_a_request_to_ask_again_are_survived(jade, scripted, fault):
    scripted("gopls", {"textDocument/references": fault})
    assert "1 use in 1 file · exact · gopls · complete" in jade(GO).call("references", BURN)


def test_a_frozen_server_blocks_no_edit_and_is_replaced(jade, scripted, impatient, monkeypatch):
    server = scripted("gopls")
    # More than a pipe holds, for a server that has stopped reading.
    j = jade({**GO, "fuel.go": GO["fuel.go"] + "// padding\n" * 20_000})
    j.call("references", BURN)
    server.plays({"textDocument/diagnostic": "freeze"})
    impatient()
    assert "not checked: gopls did not answer in time" in spoil(j)
    assert "BROKEN" in j.read("fuel.go") and j.worktree.editing.pool.describe("go") == "gopls not answering"
    server.plays()
    monkeypatch.setattr(limits, "SERVER_HANG_SECONDS", 0)
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 60)
    assert j.call("diagnostics").startswith("1 error in fuel.go")
    assert len(server.pids) == 2 and not is_running(server.pids[0])


def test_a_crash_during_a_rename_is_reported_and_not_retried(jade, scripted):
    server = scripted("gopls", {"textDocument/rename": "crash"})
    j = jade(GO)
    assert "gopls crashed (exit 3: panic: out of cheese)" in j.refusal("rename", BURN, newName="Spend")
    assert len(server.pids) == 1 and "crashed" in j.worktree.editing.pool.describe("go")
    server.plays()
    assert "2 sites in 2 files" in j.call("rename", BURN, newName="Spend")


def test_restarts_are_bounded(jade, scripted):
    server = scripted("gopls", initialize="crash")
    j = jade(GO)
    for _ in range(limits.SERVER_RESTARTS + 4):
        reply = j.call("references", BURN)
        assert "approximate" in reply and "gopls crashed" in reply
    assert len(server.pids) == limits.SERVER_RESTARTS + 1 and "it rests" in reply


@pytest.mark.parametrize("shift", [-4, -1, 1])
def test_ranges_that_do_not_hold_the_name(jade, scripted, shift):
    scripted("gopls", shift=shift)
    j = jade(GO)
    assert "trip.go:3 that does not rename Burn" in j.refusal("rename", BURN, newName="Spend", force=True)
    reply = j.call("references", BURN)
    assert "may be incomplete" in reply and "do not hold the name" in reply and "trip.go:3:" in reply


@pytest.mark.parametrize("result", [None, {}, {"changes": {}}, {"documentChanges": []}])
def test_no_edits_is_a_refusal(jade, scripted, result):
    scripted("gopls", {"textDocument/rename": {"result": result}})
    assert "proposed no edits" in jade(GO).refusal("rename", BURN, newName="Spend")


def test_a_rename_never_reaches_outside_the_root(jade, scripted, tmp_path):
    outside = tmp_path / "outside.go"
    outside.write_text("Burn\n")
    edit = {"range": {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 4}}, "newText": "Spend"}
    scripted("gopls", {"textDocument/rename": {"result": {"changes": {outside.as_uri(): [edit]}}}})
    assert "outside the workspace" in jade(GO).refusal("rename", BURN, newName="Spend")
    assert outside.read_text() == "Burn\n"


def test_an_idle_server_stops_and_starts_again(jade, scripted, monkeypatch):
    server = scripted("gopls")
    j = jade(GO)
    pool = j.worktree.editing.pool
    assert pool.describe("go") == "gopls installed, starts on first use" and not server.pids
    j.call("references", BURN)
    pool.stop_idle()
    assert pool.describe("go") == "gopls ready"
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SERVER_IDLE_SECONDS", 0)
        pool.stop_idle()
    assert not is_running(server.pids[0])
    assert "exact" in j.call("references", BURN)
    j.close()
    assert len(server.pids) == 2 and not is_running(server.pids[1])


def test_each_project_of_a_monorepo_has_its_own_server(jade, scripted):
    server = scripted("ruby-lsp")
    j = jade({f"{folder}/{name}": text for folder in ("east", "west") for name, text in GEM.items()})
    for path in ("east/fuel.rb", "east/trip.rb", "west/fuel.rb"):
        j.call("diagnostics", path=path)
    assert len(server.pids) == 2
    assert j.worktree.editing.pool.describe("ruby") == "ruby-lsp ready in east; ruby-lsp ready in west"


def test_the_server_used_longest_ago_makes_room(jade, scripted, monkeypatch):
    monkeypatch.setattr(limits, "SERVERS_RUNNING", 2)
    server, folders = scripted("ruby-lsp"), ("east", "west", "north", "south")
    j = jade({f"{folder}/{name}": text for folder in folders for name, text in GEM.items()})
    for folder in ("east", "west", "east", "north"):
        j.call("diagnostics", path=f"{folder}/fuel.rb")
    assert [is_running(pid) for pid in server.pids] == [True, False, True]
    j.call("apply", edits=[{"op": "create", "path": f"{each}/a.rb", "newText": "puts 1\n"} for each in folders])
    assert sum(map(is_running, server.pids)) == 2


def test_a_server_whose_scratch_folder_was_deleted_is_replaced(jade, scripted):
    server, j = scripted("gopls"), jade(GO)
    j.call("references", BURN)
    shutil.rmtree(j.worktree.workspace.cache / "servers")
    assert "exact" in j.call("references", BURN)
    assert [is_running(pid) for pid in server.pids] == [False, True]


def test_no_server_outlives_a_killed_jade(served, scripted):
    server = scripted("gopls", lingers=600)
    j = served(GO)
    assert "exact" in j.call("references", BURN)
    j.process.send_signal(signal.SIGKILL)
    give_up = time.monotonic() + 60
    while is_running(server.pids[0]) and time.monotonic() < give_up:
        time.sleep(0.05)
    assert not is_running(server.pids[0])


def test_a_server_that_the_repository_ships_is_not_started(jade, scripted):
    scripted("gopls")
    j = jade({**GO, ".venv/bin/gopls": "#!/bin/sh\ntouch ran\n"})
    (j.root / ".venv/bin/gopls").chmod(0o755)
    assert "exact" in j.call("references", BURN) and not (j.root / "ran").exists()


def test_with_no_server_the_answer_says_how_to_get_one(jade, monkeypatch):
    monkeypatch.setattr(Programs, "candidates", lambda *arguments: iter(()))
    j = jade({**GO, "note.go": 'package trip\n\n// Burn it.\nvar s = "Burn"\n'})
    reply = j.call("references", BURN)
    assert reply.startswith("1 match in 1 file · approximate · name match")
    assert "gopls is not installed (" in reply and "2 in comments and strings" in reply
    assert "gopls is not installed" in j.refusal("rename", BURN, newName="Spend")
    assert "not checked: gopls is not installed" in spoil(j)


def test_a_misspelt_server_choice_is_named(jade):
    j = jade({"a.py": "n = 2\n", ".jade/project.json": '{"servers": {"python": "pyrigth"}}'})
    assert "unknown python server pyrigth (did you mean pyright?)" in spoil(j, "a.py")


def test_solargraph_renames_what_ruby_lsp_declines(jade, scripted):
    scripted("ruby-lsp", {"textDocument/rename": {"result": None}})
    second = scripted("solargraph")
    j = jade(RUBY)
    assert "exact · ruby-lsp" in j.call("references", path="fuel.rb", symbolName="burn") and not second.pids
    assert "2 sites in 2 files (solargraph)" in j.call("rename", path="fuel.rb", symbolName="burn", newName="spend!")
    assert j.read("trip.rb") == "puts spend!\n"


def test_metals_imports_the_build_only_with_consent(jade, scripted, monkeypatch):
    scripted("metals", asks_to_import=True)
    monkeypatch.delenv("JADE_METALS_IMPORT", raising=False)
    assert "not checked: metals has not imported the build; set JADE_METALS_IMPORT=1" in spoil(
        jade(SCALA), "Fuel.scala"
    )
    monkeypatch.setenv("JADE_METALS_IMPORT", "1")
    assert "checked: metals · 1 new error\nFuel.scala:2: bad BROKEN" in spoil(jade(SCALA), "Fuel.scala")
