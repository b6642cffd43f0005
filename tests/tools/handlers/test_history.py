TWO = "def up():\n    return 1\n\n\ndef down():\n    return 2\n"


def test_commits_of_a_symbol_that_uncommitted_lines_have_moved(jade):
    j = jade({"lift.py": TWO})
    for old, new, subject in (("return 1", "return 10", "Raise"), ("return 2", "return 20", "Lower")):
        j.write("lift.py", j.read("lift.py").replace(old, new))
        j.git("commit", "-qam", subject)
    j.write("lift.py", "def idle():\n    pass\n\n\n" + j.read("lift.py"))
    reply = j.call("history", symbolId="lift.py::up")
    assert reply.startswith("lift.py::up · 2 commits · ")
    assert [line.rpartition(": ")[2] for line in reply.split("\n")[1:]] == ["Raise", "Start"]
    assert "-    return 2\n+    return 20" in j.call("history", symbolId="lift.py::down", includePatch=True, limit=1)
    assert "has no commits" in j.call("history", symbolId="lift.py::idle")
    j.write("lift.py", TWO)
    assert "and uncommitted changes" in j.call("history", symbolId="lift.py::up")


def test_without_git(jade):
    assert "not a git repository" in jade({"lift.py": TWO}, git=False).refusal("history", symbolId="lift.py::up")


def test_an_overload_that_cannot_be_matched_is_not_called_new(jade):
    j = jade({"O.java": "class O {\n  void f(int a) {}\n}\n"})
    j.write("O.java", "class O {\n  void f(long a) {}\n  void f(String s) {}\n}\n")
    assert "cannot tell which O.f" in j.refusal("history", symbolId="O.java::f@2")
