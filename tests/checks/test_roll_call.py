import pytest

from jade_mcp.checks.model import Asked, Results
from jade_mcp.checks.roll_call import call_roll


@pytest.mark.parametrize(
    ("name", "file", "title", "answers"),
    [
        ("test_add", "test_a.py", "test_add[1-2]", True),
        ("test_add[1-2]", "test_a.py", "test_add[1-2]", True),
        ("add", "test_a.py", "TestSum::test_add", True),
        ("add and not slow", "test_a.py", "test_add", True),
        ("TestSum/two words", "a_test.go", "TestSum/two_words", True),
        ("cart > adds one", "a.test.js", "cart adds one", True),
        ("CartTest#adds", "CartTest.java", "CartTest$Inner.adds(int)[1]", True),
        ("org.shop.CartTest", "CartTest.kt", "CartTest.adds", True),
        ("shop.tests", "shop/tests/test_a.py", "Cart.test_add", True),
        ("test_add[3-4]", "test_a.py", "test_add[1-2]", False),
        ("test_cart_add", "test_cart.py", "test_add", False),
        ("one adds", "a.test.js", "adds one", False),
        ("does not crash", "a.test.js", "adds", False),
        ("[cart] empties", "a.test.js", "adds", False),
        ("order > adds one", "a.test.js", "cart > adds one", False),
        ("OrderTest#adds", "CartTest.java", "CartTest.adds", False),
    ],
)
def test_a_name_is_credited_only_to_its_own_test(name, file, title, answers):
    results = Results()
    results.passes(file, title)

    roll = call_roll([Asked((), (name, title), False, (), lambda path: "")], results)

    assert [gap.partition(" did not report")[0] for gap in roll.gaps] == ([] if answers else [name])
