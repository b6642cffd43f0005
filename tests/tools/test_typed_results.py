"""A client that is not MCP works from an answer's values."""

from jade_mcp.tools.handlers.apply import apply
from jade_mcp.tools.handlers.checks import run_tests
from jade_mcp.tools.handlers.diff import diff
from jade_mcp.tools.handlers.find import find
from jade_mcp.tools.handlers.grep import grep

FILES = {
    "till.py": "def total(prices):\n    return max(prices)\n",
    "test_till.py": "from till import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n",
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    ".gitignore": "__pycache__\n.pytest_cache\n",
}


def test_a_fix_is_driven_without_reading_any_text(jade):
    project = jade(FILES)
    session = project.session

    failing = session.call(run_tests)
    assert (failing.result["status"], failing.result["failed"]) == ("FAIL", 1)
    failure = failing.items[0].data
    assert (failure["path"], failure["line"], failure["test"]) == ("test_till.py", 5, "test_total")

    found = session.call(find, {"query": "total", "from": failure["path"]})
    (declaration,) = found.items
    assert found.provenance.completeness == "complete"
    edit = {"op": "replace_symbol", "path": declaration.data["path"], "symbolId": declaration.data["id"]}

    def attempt(function):
        edits = [{**edit, "newText": declaration.body.replace("max", function)}]
        return session.call(apply, {"edits": edits, "check": "impact", "onFail": "revert"}).result

    wrong = attempt("min")
    assert (wrong["check"], wrong["reverted"], wrong["written"]) == ("FAIL", True, False)
    right = attempt("sum")
    assert (right["check"], right["newErrors"], right["previousRevision"]) == ("pass", 0, wrong["revision"])

    changed = session.call(diff, {"since": right["previousRevision"]})
    (patch,) = changed.items
    assert patch.data == right["files"][0] and (changed.result["added"], changed.result["removed"]) == (1, 1)
    assert "+    return sum(prices)" in patch.body

    stale = session.call(apply, {"edits": [{**edit, "newText": "x = 1"}], "expectedRevision": wrong["revision"]})
    assert (stale.refused, stale.kind, stale.result) == (True, "stale", None)
    assert project.read("till.py") == "def total(prices):\n    return sum(prices)\n"


def test_handles_lead_through_all_the_items_and_each_page_has_the_result(jade):
    session = jade({"a.txt": "needle\n" * 90}).session
    pages = [session.call(grep, {"query": "needle"})]
    while pages[-1].handle:
        pages.append(session.call(grep, {"continue": pages[-1].handle}))
    assert [item.data["line"] for page in pages for item in page.items] == list(range(1, 91))
    assert [page.result["matches"] for page in pages] == [90, 90, 90]
