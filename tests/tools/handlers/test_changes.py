BELL = "class Bell:\n    def ring(self):\n        return 1\n\n    def mute(self):\n        return 0\n"
FILES = {"bell.py": BELL, "door.py": "from bell import Bell\n", "old.txt": "x\n"}


def test_files_symbols_and_dependents(jade):
    j = jade(FILES)
    assert j.call("changes") == "no changes since HEAD · on main · r1"
    j.call("replace_text", path="old.txt", oldText="x", newText="y")
    j.write("bell.py", BELL.replace("return 1", "return 2").replace("mute", "hush"))
    assert j.call("changes").split("\n")[1:] == [
        "bell.py · +2 -2 · from outside",
        " changed Bell.ring",
        " added Bell.hush",
        " removed Bell.mute",
        " imported by door.py",
        "old.txt · +1 -1",
    ]


def test_a_deleted_file_names_those_that_still_import_it(jade):
    j = jade(FILES)
    j.write({"bell.py": None})
    assert j.call("changes").split("\n")[1:] == [
        "bell.py · deleted · +0 -6 · from outside",
        " removed Bell",
        " still imported by door.py",
    ]


def test_a_branch_against_its_base(jade):
    j = jade(FILES)
    j.git("switch", "-qc", "topic")
    j.write("chime.py", "def chime():\n    pass\n")
    j.git("add", "-A")
    j.git("commit", "-qm", "Chime")
    j.git("switch", "-q", "main")
    j.write("old.txt", "moved on\n")
    j.git("commit", "-qam", "Elsewhere")
    j.git("switch", "-q", "topic")
    reply = j.call("changes", scope="branch")
    assert reply.startswith("1 file changed since main (branch point") and " added chime" in reply
    assert "no revision" in j.refusal("changes", since="--output=x")


def test_without_git_the_journal_answers(jade):
    j = jade(FILES, git=False)
    j.call("replace_text", path="old.txt", oldText="x", newText="y")
    assert "old.txt · +1 -1" in j.call("changes", since="r1")
    assert "not a git repository" in j.refusal("changes", scope="branch")
