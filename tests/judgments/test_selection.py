"""`select_evidence`, and `focus` and `retrieve` with a judge."""

import hashlib
import json
import re

import pytest

from jade_mcp import limits
from jade_mcp.index.focus import WHOLE_LINES, passages
from tests.support.judging import SHOP, YES_OR_NO, function, use_typesafe

TASK = "money going back"
QUARTERS = [{"path": "shop.py", "lines": f"{first}-{first + 15}"} for first in (1, 17, 33, 49)]
DOWN = (500, {"detail": "Down"}, {})


def test_only_what_is_surely_irrelevant_is_dropped(jade, either):
    either.relevance = float
    items = [{"id": f"at {text}", "text": text} for text in ("0.10", "0.101", "0.69", "0.7")]
    reply = json.loads(jade(judge=True, as_json=True).call("select_evidence", task=TASK, items=items))
    assert reply["summary"].startswith("1 kept, 2 for review, 1 dropped")
    assert [(each["id"], each["decision"], each["probability"], each["sha256"]) for each in reply["items"]] == [
        (item["id"], decision, float(item["text"]), hashlib.sha256(item["text"].encode()).hexdigest())
        for item, decision in zip(items, ["dropped", "review", "review", "kept"], strict=True)
    ]


def test_dropped_ranges_are_listed_and_their_text_never_arrives(shop, either):
    reply = shop.call("select_evidence", task=TASK, ranges=[*QUARTERS, {"path": "gone.py"}])
    assert reply.startswith("1 kept, 0 for review, 3 dropped · 1 not read")
    assert function("undo_sale", "refund").strip() in reply and "there is no file gone.py" in reply
    assert "shop.py:17-32 · dropped · relevance 0.02 · sha256=" in reply
    assert not any(word in reply for word in ("box", "money_1", "truck"))
    assert "money_1" in shop.call("read_range", path="shop.py:17-32")


def test_nothing_matching_is_said_and_a_failure_is_not_that(shop, judge):
    assert shop.call("select_evidence", task=TASK, ranges=QUARTERS[:2]).startswith("nothing matches: 2 dropped")
    use_typesafe("batch_kb = 1")
    judge.script += [lambda handler: judge.proper_answer(judge.heard[-1]), DOWN]
    assert "HTTP 500" in shop.refusal("select_evidence", task=TASK, ranges=QUARTERS)


def test_bad_selections_are_refused_before_anything_is_sent(shop, judge):
    item = {"id": "a", "text": "x"}
    for arguments, said in [
        ({}, "either items or ranges"),
        ({"items": [item], "ranges": QUARTERS}, "either items or ranges"),
        ({"items": [item], "task": " "}, "task must not be empty"),
        ({"items": [item], "task": "x" * 2001}, "the limit is 2,000"),
        ({"items": [item, item]}, "used twice"),
        ({"items": [{"id": n, "text": "x"} for n in range(17)]}, "the limit is 16"),
        ({"items": [{"id": n, "text": "x" * 5000} for n in range(16)]}, "the limit is 65,536"),
        ({"ranges": [{"path": "../elsewhere"}]}, "outside the root"),
        ({"ranges": [{"path": "a"}, {"path": "b"}]}, "there is no file b"),
    ]:
        assert said in shop.refusal("select_evidence", {"task": TASK, **arguments})
    assert judge.heard == []


def test_large_ranges_are_spread_over_requests_and_one_too_large_is_kept(jade, either):
    files = {f"{n}.html": '<a href="é\\">\n' * 700 for n in range(4)} | {"big.txt": "word\n" * 20_000}
    project = jade(files, judge=True)
    assert project.call("select_evidence", task=TASK, ranges=list(files)).startswith("0 kept, 1 for review, 4 dropped")
    assert "not judged: too large" in project.call("select_evidence", {"continue": "c1"})
    assert len(either.heard) > 1 and max(len(each.raw) for each in either.heard) <= limits.JUDGE_REQUEST_BYTES


def test_files_as_people_save_them_are_judged_as_they_are_shown(jade, judge):
    text = "# café refund\nx = 1\n"
    files = {"plain.py": text, "dos.py": text.replace("\n", "\r\n").encode("cp1252"), "wide.py": text.encode("utf-16")}
    reply = jade(files, judge=True).call("select_evidence", task=TASK, ranges=list(files))
    assert reply.count(hashlib.sha256(text.encode()).hexdigest()) == 3


def test_focus_cuts_by_meaning(shop, jade, either):
    assert "refund_1" not in jade(root=shop.root).call("read_range", path="shop.py", focus=TASK)
    reply = shop.call("read_range", path="shop.py", focus=TASK)
    assert "chosen by the judge" in reply.split("\n")[0]
    assert "refund_12" in reply and "money_1" not in reply and "⋯ 17-32 def count_money" in reply


def test_find_focuses_a_long_declaration_through_the_judge(jade):
    methods = "".join(f"    {line}\n" for line in (SHOP + function("wrap", "paper")).split("\n"))
    reply = jade({"shop.py": f"class Shop:\n{methods}"}, judge=True).call("find", query="Shop", focus=TASK)
    assert "chosen by the judge" in reply and "refund_12" in reply and "money_1" not in reply


def test_focus_falls_back_and_says_so(shop, jade, judge):
    own = jade(root=shop.root).call("read_range", path="shop.py", focus=TASK).partition("\n")[2]
    judge.script.append(DOWN)
    head, _, body = shop.call("read_range", path="shop.py", focus=TASK).partition("\n")
    assert body == own and "ranked by words, since the judge failed: the judge answered HTTP 500" in head
    judge.relevance = lambda text: 0
    head, _, body = shop.call("read_range", path="shop.py", focus=TASK).partition("\n")
    assert body == own and "the judge found nothing relevant" in head


def test_a_failing_judge_is_asked_once_a_call(jade, judge):
    judge.script.append(DOWN)
    project = jade({"a.py": SHOP, "b.py": SHOP}, judge=True, as_json=True)
    items = json.loads(project.call("read_range", ranges=["a.py", "b.py"], focus=TASK))["items"]
    assert all("the judge failed" in item["focus"] for item in items) and len(items) == 2 and len(judge.heard) == 1


def test_a_long_file_takes_a_bounded_number_of_requests(jade, judge):
    text = function("undo_sale", "refund") + "".join(function(f"pack{n}", "box") for n in range(200))
    reply = jade({"a.py": text + function("last", "money")}, judge=True).call("read_range", path="a.py", focus=TASK)
    assert len(judge.heard) == limits.JUDGE_REQUESTS_A_TEXT and "money_1" in judge.heard[0].raw.decode()
    assert "chosen by the judge, but 1,184 lines ranked by words" in reply and "refund_12" in reply


def test_passages_cover_every_line_once(jade):
    project = jade({"a.py": "import os\n\n" + SHOP + "def long():\n" + "    x = 1\n" * 200 + "\nY = 2\n"})
    source = project.worktree.workspace.read("a.py")
    for wanted in (range(1, source.lines.count + 1), range(10, 100)):
        found = passages(source.lines, project.worktree.reading.index.outline(source), wanted)
        assert [line for each in found for line in each] == list(wanted)
        assert all(0 < len(each) <= WHOLE_LINES for each in found)


def test_retrieve_reorders_drops_and_falls_back(jade, judge):
    files = {"money.py": function("count_money", "money"), "sale.py": function("undo", "refund") + "# money\n"}
    project = jade(files | {"back.py": "def refund(money): ...\n"}, judge=True)
    own = jade(root=project.root).call("retrieve", query="count money")
    assert own.split("\n")[1].startswith("money.py")
    reply = project.call("retrieve", query="count money")
    assert "BM25 and the judge" in reply and reply.split("\n")[1].startswith("back.py::refund")
    assert "dropped by the judge: money.py:1-14" in reply and "money_1" not in reply
    judge.script.append(DOWN)
    reply = project.call("retrieve", query="count money")
    assert reply.startswith(own) and "since the judge failed" in reply


def test_output_is_judged_only_if_the_user_allows_it(shop, judge):
    printing = {"command": "git --no-pager show HEAD:shop.py", "focus": TASK}
    assert "refund_1" not in shop.call("run", printing) and judge.heard == []
    use_typesafe("send_output = true")
    for reply in (shop.call("run", printing), shop.call("job_output", id="job-1", focus=TASK)):
        assert "chosen by the judge" in reply and "refund_12" in reply and "box_1" not in reply


@pytest.mark.parametrize("tool", ["evaluate", "select_evidence"])
def test_pages_fit_the_budget_and_hold_every_answer(shop, tool):
    names = [f"the_one_that_is_numbered_{n:02}" for n in range(16)]
    arguments = {
        "evaluate": {"state": TASK, "questions": [{**YES_OR_NO[0], "id": name} for name in names]},
        "select_evidence": {"task": TASK, "items": [{"id": name, "text": "refund"} for name in names]},
    }
    pages = [shop.call(tool, arguments[tool], budget=100)]
    while handle := re.search(r"continue=(\w+)$", pages[-1]):
        pages.append(shop.call(tool, {"continue": handle[1]}, budget=100))
    assert len(pages) > 1 and max(len(page.encode()) for page in pages) <= 400
    assert re.findall(r"the_one_\w+", "\n".join(pages)) == names
