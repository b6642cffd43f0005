"""A recursive `delete`: whatever goes, `revert` brings back."""

import os

from jade_mcp import limits

FILES = {".gitignore": "*.log\n", "keep/k.txt": "k\n", "gen/a.txt": "1\n", "gen/b/c.bin": b"\0\1"}


def delete(path="gen", **more):
    return {"op": "delete", "path": path, "recursive": True, **more}


def modes(j):
    paths = (path for path in j.root.rglob("*") if ".git" not in path.parts)
    return {path: (path.lstat().st_mode, path.is_symlink() and os.readlink(path)) for path in paths}


def test_everything_comes_back_and_can_go_again(jade):
    j = jade(FILES)
    j.write("gen/run.log", "ignored\n")
    (j.root / "gen/empty/deeper").mkdir(parents=True)
    (j.root / "gen/out").symlink_to("../keep")
    (j.root / "gen/dangling").symlink_to("nowhere")
    (j.root / "gen/a.txt").chmod(0o750)
    (j.root / "gen/b").chmod(0o700)
    before = modes(j), j.files()
    j.call("apply", edits=[delete()], dryRun=True)
    assert (modes(j), j.files()) == before
    assert "deleted the folder gen, with 1 ignored" in j.call("apply", edits=[delete("gen/")])
    for _ in range(2):
        assert not (j.root / "gen").exists() and j.read("keep/k.txt") == "k\n"
        j.restart()
        assert "restored empty folders: gen/empty" in j.call("revert", checkpointId="r1")
        assert (modes(j), j.files()) == before
        j.call("revert", checkpointId="r2")


def test_a_folder_with_no_files_takes_a_revision_too(jade):
    j = jade(FILES)
    (j.root / "bare/inner").mkdir(parents=True)
    assert j.call("apply", edits=[delete("bare")]).startswith("r1 → r2") and not (j.root / "bare").exists()
    j.call("revert", checkpointId="r1")
    assert (j.root / "bare/inner").is_dir()


def test_it_composes_with_the_steps_around_it(jade):
    j = jade(FILES)
    before = modes(j), j.files()
    early, late = ({"op": "create", "path": path, "newText": "x\n"} for path in ("gen/new/x.txt", "gen/b/y.txt"))
    j.call("apply", edits=[early, {"op": "move", "path": "gen/a.txt", "to": "a.txt"}, delete(), late])
    assert sorted(j.files()) == [".gitignore", "a.txt", "gen/b/y.txt", "keep/k.txt"]
    j.call("apply", edits=[early])
    j.call("apply", edits=[delete()])
    j.call("revert", checkpointId="r1")
    assert (modes(j), j.files()) == before


def test_a_link_to_a_folder_goes_alone(jade):
    j = jade(FILES)
    (j.root / "link").symlink_to("gen")
    j.call("apply", edits=[delete("link/")])
    assert sorted(j.files()) == sorted(FILES) and not (j.root / "link").is_symlink()


def test_what_could_not_come_back_stops_it(jade, monkeypatch):
    j = jade(FILES)
    assert "recursive=true" in j.refusal("apply", edits=[delete(recursive=False)])
    assert "the root" in j.refusal("apply", edits=[delete(".")])
    j.refusal("apply", edits=[delete(".git")])
    j.refusal("apply", edits=[delete(".git/refs/tags")])
    monkeypatch.setattr(limits, "COMMAND_FILES", 1)
    assert "more than the journal takes" in j.refusal("apply", edits=[delete()])
    monkeypatch.undo()
    j.git("init", "-q", "gen/b")
    os.mkfifo(j.root / "gen/pipe")
    with open(j.root / "gen/big.log", "wb") as big:
        big.truncate(limits.FILE_BYTES + 1)
    refusal = j.refusal("apply", edits=[delete()])
    assert "gen/b/.git (a repository), gen/big.log (over 32 MB), gen/pipe (a pipe" in refusal
