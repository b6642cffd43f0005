"""`focus`: what bears on it comes verbatim, and the rest is marked and can be read by its range."""

import json
import re
from pathlib import Path

import pytest

STEPS = "".join(
    f"def step_{n}(rows):\n    rows = [row + {n} for row in rows]\n    return rows\n\n\n" for n in range(80)
)
REFUND = "def refund(order):\n    if order.age > DAYS:\n        raise Late('too late for a refund')\n"
SHOP = f"from errors import Late\n{STEPS}DAYS = 30\n\n\n{STEPS.replace('step', 'stage')}{REFUND}"
BODY = "        load += load * 2 + 1\n" * 4
METHODS = "".join(f"    def lift_{n}(self, load):\n{BODY}\n" for n in range(20))
CRANE = f"class Crane:\n{METHODS}    def brake(self):\n        return 'stopped'\n"
MARK = re.compile(r"\s*⋯ (\d+)(?:-(\d+))?(?: .*)?")


def unfolded(body, lines):
    """The body, with each mark replaced by the lines that it names."""
    rows = []
    for row in body.split("\n"):
        mark = MARK.fullmatch(row)
        rows += lines[int(mark[1]) - 1 : int(mark[2] or mark[1])] if mark else [row]
    return rows


def test_what_bears_on_it_comes_with_what_it_needs(jade):
    reply = jade({"a.py": SHOP}).call("read_range", path="a.py", focus="why are refunds refused")
    assert reply.endswith(REFUND.rstrip()) and len(reply) < 700
    assert "\nfrom errors import Late\n⋯ 2-401 step_0, step_1," in reply and "\nDAYS = 30\n" in reply


@pytest.mark.parametrize("module", ["argparse", "textwrap", "json.decoder"])
@pytest.mark.parametrize("focus", ["long words", "error message", "zebra", "?"])
def test_marks_and_text_add_up_to_the_file_on_any_pages(jade, module, focus):
    text = Path(__import__(module, fromlist=["_"]).__file__).read_text()
    j, lines = jade({"a.py": text}, as_json=True), text.split("\n")
    page, reached = json.loads(j.call("read_range", path="a.py", focus=focus, budget=400)), 0
    while True:
        (item,) = page["items"]
        assert item["startLine"] == reached + 1
        assert unfolded(item["text"].removesuffix("\n"), lines) == lines[reached : item["endLine"]]
        reached = item["endLine"]
        if "continue" not in page:
            break
        page = json.loads(j.call("read_range", {"continue": page["continue"]}))
    assert reached == len(lines) - 1


def test_a_focus_that_meets_nothing_says_so(jade):
    assert "no line holds a word" in jade({"a.py": SHOP}).call("read_range", path="a.py", focus="zebra")


def test_a_long_class_comes_as_a_skeleton(jade):
    j = jade({"a.py": CRANE})
    reply = j.call("find", query="Crane", focus="how it brakes")
    assert "class Crane:\n    ⋯ 2-7 def lift_0(self, load)\n" in reply and "load +=" not in reply
    assert reply.endswith("    def brake(self):\n        return 'stopped'")
    assert "⋯" not in j.call("find", query="lift_3", focus="brakes")


@pytest.mark.parametrize(
    "read",
    [
        ("read_range", {"path": "a.py", "focus": "brake"}),
        ("find", {"query": "Crane", "focus": "brake"}),
        ("grep", {"queries": ["class Crane", "stopped"], "show": "symbols"}),
    ],
)
def test_what_was_folded_does_not_count_as_seen(jade, read):
    j = jade({"a.py": CRANE})
    j.call("read_range", path="a.py")
    j.write("a.py", CRANE.replace("lift_9(self, load)", "lift_9(self, load, hook)").replace("stopped", "stopped dead"))
    j.call(*read)
    j.call("replace_symbol", symbolId="a.py::brake", newCode="def brake(self): ...")
    assert "changed from outside" in j.refusal("replace_symbol", symbolId="a.py::lift_9", newCode="def lift_9(): ...")


def test_text_without_declarations(jade):
    rows = [f"order {n} was shipped on time" for n in range(500)]
    rows[250] = "order 250 failed: the card expired"
    reply = jade({"day.log": "\n".join(rows) + "\n"}).call("read_range", path="day.log", focus="failures")
    assert rows[250] in reply and len(reply) < 800


def test_a_log_is_focused_and_read_by_its_marks(jade):
    run = "seq 1 300 | sed 's/^/unit /'; echo 'warning: disk nearly full'; seq 1 300"
    j = jade({".jade/commands.json": json.dumps({"loud": {"run": run}})})
    j.call("run_command", name="loud")
    for tool in ("job_output", "job_status"):
        assert j.call(tool, id="job-1", focus="warnings").split("\n")[1:] == [
            *("⋯ 1-298", "unit 299", "unit 300", "warning: disk nearly full", "1", "2", "⋯ 304-598"),
            *("298", "299", "300"),
        ]
        assert j.call(tool, id="job-1", lines="2-3").endswith("2-3 of 601 lines\nunit 2\nunit 3")
    assert "has 601 lines" in j.refusal("job_output", id="job-1", lines="900")


def test_a_test_that_is_only_a_callback_comes_whole(jade):
    def case(name):
        return f"  test('{name}', () => {{\n    const cup = pour();\n\n    expect(cup).toBe('full');\n  }});\n"

    others = "\n".join(case(f"pours {n}") for n in range(9))
    j = jade({"a.test.js": f"describe('pot', () => {{\n{others}\n{case('whistles')}\n{others}}});\n"})
    assert case("whistles") in j.call("read_range", path="a.test.js", focus="whistling")
    assert j.call("grep", query="whistles", show="symbols").endswith(f"\na.test.js:56-60\n{case('whistles')}".rstrip())
