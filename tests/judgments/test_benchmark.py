from benchmarks.judgments import changed_lines, fixes, read, report
from tests.support.judging import SHOP, function


def test_added_lines_count_as_the_line_above():
    assert changed_lines("@@ -3,2 +3 @@\n@@ -9 +8 @@\n@@ -20,0 +20,4 @@\n@@ -0,0 +1 @@\n") == {1, 3, 4, 9, 20}


def test_a_fix_that_words_miss_and_the_judge_keeps_is_scored_so(jade):
    text = SHOP + "".join(function(f"wrap{n}", "paper") for n in range(4))
    project = jade({"shop.py": text})
    project.write("shop.py", text.replace("refund_3", "repay_3"))
    project.git("commit", "-qam", "Fix the money that goes back")
    [fix] = fixes(project.root, 10, 1000)
    alone, judged = read(fix, judge=False), read(fix, judge=True)
    tokens = {fix.text: 100, alone.reply: 20, judged.reply: 30}
    assert list(report("shop", [alone], [judged], tokens)) == [
        "| shop | `focus` alone | 1 | 80% | 0% | 0% | 100% |",
        "| shop | with the judge | 1 | 70% | 100% | 100% | 0% |",
    ]
