import hashlib

from jade_mcp import limits


def swap(path, old, new, **more):
    return {"op": "replace_text", "path": path, "oldText": old, "newText": new, **more}


def test_edits_run_in_order_as_one_revision(jade):
    project = jade({"old.txt": "x\n", "m.rb": "def a\n  1\nend\n\ndef b\n  2\nend\n"})
    reply = project.call(
        "apply",
        edits=[
            {"op": "create", "path": "deep/er/new.txt", "content": "one\n"},
            swap("deep/er/new.txt", "one", "two"),
            {"op": "delete", "path": "old.txt"},
            {"op": "delete_symbol", "path": "m.rb", "symbolName": "a"},
            {"op": "replace_symbol", "path": "m.rb", "symbolId": "m.rb::b", "newCode": "def b\n  3\nend"},
        ],
    )
    assert reply.startswith("r1 → r2 · 3 files")
    assert project.files() == {"deep/er/new.txt": b"two\n", "m.rb": b"def b\n  3\nend\n"}


def test_a_refusal_names_the_edit_and_writes_none(jade):
    reply = jade({"a.txt": "1\n"}).refusal("apply", edits=[swap("a.txt", "1", "2"), swap("a.txt", "1", "3")])
    assert reply.startswith("edit 2 of 2 (replace_text) failed, so none was made")


def test_each_op_takes_its_own_fields(jade):
    project = jade({"a.txt": "1\n"})
    assert "edits[0]: create needs newText" in project.refusal("apply", edits=[{"op": "create", "path": "b"}])
    stray = {"op": "delete", "path": "a.txt", "oldText": "1"}
    assert "delete takes no oldText" in project.refusal("apply", edits=[stray])
    project.call("apply", edits=[swap("a.txt", "1", "2", anchor="", count=0, startLine=0, expectedDigest="")])
    assert project.read("a.txt") == "2\n"


def test_the_edit_limit_at_its_edge(jade):
    project = jade({"n.txt": "<0>\n"})
    edits = [swap("n.txt", f"<{n}>", f"<{n + 1}>") for n in range(limits.EDITS_PER_APPLY + 1)]
    assert "the limit is 1,000" in project.refusal("apply", edits=edits)
    project.call("apply", edits=edits[:-1])
    assert project.read("n.txt") == "<1000>\n"


def test_a_dry_run_shows_the_diff_and_writes_nothing(jade):
    project = jade({"a.json": '{"k": 1}\n'})
    reply = project.call("apply", edits=[swap("a.json", "1}", "1")], dryRun=True)
    assert reply.startswith("dry run · a.json · +1 -1 · nothing written, still r1")
    assert "1 new error" in reply and '-{"k": 1}\n+{"k": 1' in reply
    assert project.read("a.json") == '{"k": 1}\n'


def test_preconditions(jade):
    project = jade({"a.txt": "1\n", "b.txt": "1\n"})
    digest = hashlib.sha256(b"1\n").hexdigest()[:12]
    assert f"digest={digest}" in project.call("read_range", path="a.txt")
    project.call("apply", edits=[swap("a.txt", "1", "2", expectedDigest=digest)], expectedRevision="r1")
    assert "stale: a.txt has digest=" in project.refusal("insert", path="a.txt", text="x", expectedDigest=digest)
    assert "Changed since: a.txt" in project.refusal("insert", path="b.txt", text="x", expectedRevision="r1")
    assert "only at r2" in project.refusal("insert", path="b.txt", text="x", expectedRevision="r9")
    assert "not a revision" in project.refusal("insert", path="b.txt", text="x", expectedRevision="HEAD")


def test_delete_symbol_names_the_remaining_users(jade):
    project = jade({"a.rb": "def helper\nend\n\ndef other\nend\n", "b.rb": "\nhelper\n"})
    assert "helper is still at b.rb:2" in project.call("delete_symbol", symbolId="a.rb::helper")


def test_a_fix_reruns_the_tests_that_last_failed_in_the_same_call(jade):
    tests = "from sums import total\n\n\ndef test_total():\n    assert total == 3\n\n\ndef test_other():\n    pass\n"
    j = jade({"pytest.ini": "", "sums.py": "total = 1 + 1\n", "test_sums.py": tests})

    def change(old, new):
        edit = {"op": "replace_text", "path": "sums.py", "oldText": old, "newText": new}
        return j.call("apply", edits=[edit], check="failed")

    assert "on disk · rerun: unavailable" in change("1 + 1", "2 + 0")
    assert j.call("run_tests").startswith("FAIL")
    assert "rerun: FAIL" in change("2 + 0", "2 + 2")
    assert "pass · 1 passed" in change("2 + 2", "2 + 1")
