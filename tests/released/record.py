"""Record the fixtures from a release: `python -m tests.released.record PYTHON`, where PYTHON has it installed."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.released.scenes import FIXTURES, UNEDITED, command_line, committed, json_fields, serving
from tests.support.stdio import PATIENCE, PATIENT_COMMAND

EDITS = [
    ("replace_text", {"path": "plain.txt", "oldText": "one", "newText": "1"}),
    ("checkpoint", {"note": "after the first edit"}),
    *(
        ("replace_text", {"path": path, "oldText": "one", "newText": "uno"})
        for path in ("windows.txt", "latin.txt", "launch.sh")
    ),
    ("replace_text", {"path": "plain.txt", "oldText": "two", "newText": "2"}),
    ("create_file", {"path": "new/deep/made.txt", "content": "made\n"}),
    ("delete_file", {"path": "doomed/private.bin"}),
    ("apply", {"edits": [{"op": "move", "path": "wanders.sh", "to": "bin/arrived.sh"}]}),
    ("declare_command", {"name": "greet", "run": "echo 'héllo'", "description": "Say hello", "kind": "lint"}),
    ("declare_command", {"name": "bare", "run": "true"}),
    ("notes", {"action": "add", "text": "Keep “plain” short.", "paths": ["plain.txt"], "tags": ["style"]}),
    ("notes", {"action": "add", "text": "A note on nothing."}),
]


def record_stored(command, scratch):
    root, state = committed(scratch / "old", UNEDITED), scratch / "old state"
    subprocess.run([*command, "init"], cwd=root, env={"JADE_STATE_DIR": str(state), "PATH": "/usr/bin"}, check=True)
    with serving(command, root, state) as jade:
        for tool, arguments in EDITS:
            text, refused = jade.answer(tool, arguments)
            assert not refused, text
    [folder] = state.iterdir()

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name in ("project/.git", "state/cache") else member

    with tarfile.open(FIXTURES / "stored.tar.gz", "w:gz") as archive:
        archive.add(root, "project", filter=anonymous)
        archive.add(folder, "state", filter=anonymous)


def listed(command, scratch, profile):
    with serving([*command, "--tools", profile], scratch, scratch / "state") as jade:
        return jade.send("tools/list").result(PATIENCE)["result"]["tools"]


def main():
    command = [sys.argv[1], "-P", *PATIENT_COMMAND[1:]]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        record_stored(command, scratch)
        core = [tool["name"] for tool in listed(command, scratch, "core")]
        recorded = {
            "catalog": {"core": core, "tools": listed(command, scratch, "all")},
            "command_line": command_line(command),
            "json_fields": json_fields(command, scratch),
        }
    for name, value in recorded.items():
        (FIXTURES / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


if __name__ == "__main__":
    main()
