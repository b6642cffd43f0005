"""What release 8c25ea4 stored opens whole. The archive holds a project that it edited, and its state folder."""

import json
import shutil
import tarfile

import pytest

from jade_mcp.workspace.state import state_folder
from tests.released.scenes import FIXTURES, UNEDITED, committed, serving
from tests.support.stdio import COMMAND


@pytest.fixture
def root(tmp_path):
    with tarfile.open(FIXTURES / "stored.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    root = tmp_path.resolve() / "project"
    (committed(tmp_path / "unedited", UNEDITED) / ".git").rename(root / ".git")
    shutil.move(tmp_path / "state", state_folder(root))
    return root


@pytest.fixture
def call(root, private_state):
    def answer(tool, **arguments):
        text, refused = jade.answer(tool, arguments)
        assert not refused, text
        return json.loads(text)

    with serving(COMMAND, root, private_state) as jade:
        yield answer


def files(root):
    found = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {
        name: (path.read_bytes(), path.stat().st_mode & 0o777)
        for name, path in found.items()
        if not name.startswith(".git/")
    }


def test_its_journal_reverts_to_its_checkpoint_then_to_the_start_and_back(root, call):
    edited = files(root)
    assert not any(edited.get(name) == UNEDITED[name] for name in UNEDITED.keys() - {"Makefile"})
    call("checkpoint")

    call("revert", checkpointId="cp-1")
    drafted = {".jade/project.json": edited[".jade/project.json"]}
    assert files(root) == UNEDITED | drafted | {"plain.txt": (b"1\ntwo\n", 0o644)}
    call("revert", checkpointId="r1")
    assert files(root) == UNEDITED
    assert not (root / "new").exists()
    call("revert", checkpointId="cp-2")
    assert files(root) == edited


def test_its_commands_notes_and_project_file_open_whole_and_stay_as_they_are(root, call):
    before = files(root)
    listed = "\n".join(item["text"] for item in call("run_command")["items"])
    assert all(part in listed for part in ("greet", "Say hello", "lint", "bare"))
    call("run_command", name="greet")
    assert "héllo" in str(call("job_output", id="job-1"))

    stored = json.loads((root / ".jade/notes.json").read_bytes())
    shown = {note["id"]: note for note in call("notes")["items"]}
    assert len(stored) == 2 and all(shown[note["id"]].items() >= note.items() for note in stored)

    [area] = json.loads((root / ".jade/project.json").read_bytes())["areas"]
    planned = call("check", kind="tests", dryRun=True)
    assert planned["command"] == area["test"] and "project.json" in planned["source"]
    assert files(root) == before
