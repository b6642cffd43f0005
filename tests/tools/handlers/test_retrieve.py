import json

FILES = {
    "ship.py": "def cancelPendingShipment():\n    pass\n\n\ndef weigh():\n    '''Large parcels cost extra.'''\n",
    "tests/test_ship.py": "def test_cancel_pending_shipment():\n    cancelPendingShipment()\n",
    "CHANGELOG.md": "# 1.0\n\nCancel a pending shipment. Cancelling shipments.\n",
    "dist/ship.py": "def cancelPendingShipment():\n    cancelPendingShipment()\n",
    "vendor/lib.py": "def cancel_pending_shipment():\n    pass\n",
}


def first(reply):
    return reply.split("\n")[1].partition(" · ")[0]


def test_words_inside_names_and_doc_comments_count(jade):
    j = jade(FILES)
    assert first(j.call("retrieve", query="cancelling shipments")) == "ship.py::cancelPendingShipment"
    reply = j.call("retrieve", query="extra cost of a parcel")
    assert first(reply) == "ship.py::weigh" and " 6: '''Large" in reply


def test_other_kinds_of_file_lead_when_asked_for(jade):
    j = jade(FILES)
    assert first(j.call("retrieve", query="tests for cancelling a shipment")).startswith("tests/")
    assert first(j.call("retrieve", query="changelog cancel shipment")).startswith("CHANGELOG.md")


def test_the_source_follows_the_best_of_the_tests_asked_for(jade):
    j = jade({**FILES, "tests/test_more.py": FILES["tests/test_ship.py"]}, as_json=True)
    items = json.loads(j.call("retrieve", query="tests for cancelling a shipment"))["items"]
    assert [item["path"].partition("/")[0] for item in items[:3]] == ["tests", "ship.py", "tests"]


def test_any_text_is_a_query(jade):
    j = jade(FILES)
    assert "ship.py" in j.call("retrieve", query='NEAR("pending) OR * -shipment^')
    for query in ("", "?!", "\0", "雨", "the", "x" * 100_000):
        assert "BM25" in j.call("retrieve", query=query)


def test_it_follows_changes(jade):
    j = jade(FILES)
    for number in range(6):
        j.write("ship.py", f"def stage{'abcdef'[number] * 3}():\n    pass\n")
        assert "ship.py" in j.call("retrieve", query=f"stage{'abcdef'[number] * 3}")
    assert j.call("retrieve", query="parcels").startswith("none of these words")


def test_a_name_in_the_query_leads_to_its_declaration(jade):
    talk = "def check(method, args):\n    # method args: method_has_no_args(method) if no args\n    return args\n" * 9
    j = jade({"calls.py": talk, "tools.py": "def method_has_no_args(it):\n    pass\n", **FILES})
    for query in ("method has no args", "method_has_no_args"):
        assert first(j.call("retrieve", query=query)) == "tools.py::method_has_no_args"


def test_a_budget_lengthens_the_page(jade):
    code = "".join(f"def ship_parcel_{name}():\n    pass\n\n\n" for name in "abcde")
    j = jade({f"depot_{n}.py": code for n in range(12)})
    short, long = (j.call("retrieve", query="ship a parcel", **more) for more in ({}, {"budget": 4000}))
    assert "8 of 12 files" in short and "continue=" not in long
    assert long.count("depot_0.py::") > short.count("depot_0.py::")


def test_a_question_finds_what_does_the_thing_and_not_what_talks_of_it(jade):
    talk = "def make_factory(fields, validate_min, validate_max):\n" + "    form = validate_min(form, fields)\n" * 20
    field = 'class Field:\n    rules = []\n\n    def clean(self, it):\n        """Validate it."""\n        return it\n'
    j = jade({"forms/models.py": talk, "forms/fields.py": field, **FILES})
    assert first(j.call("retrieve", query="how are form fields validated")) == "forms/fields.py::Field.clean"


def test_an_irregular_verb_finds_its_function(jade):
    j = jade({"a.py": "def send():\n    pass\n", **FILES})
    assert first(j.call("retrieve", query="where is it sent")) == "a.py::send"
