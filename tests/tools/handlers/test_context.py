FILES = {
    "units.py": "class Grams:\n    pass\n",
    "scale.py": "from units import Grams\n\n\ndef weigh(load: Grams) -> int:\n    return 1\n",
    "till.py": "from scale import weigh\nfrom units import Grams\n\n\ndef price():\n    return weigh(Grams())\n",
    "test_scale.py": "import scale, units\n\n\ndef test_it():\n    assert scale.weigh(units.Grams())\n",
}


def test_everything_about_a_symbol(jade):
    j = jade(FILES)
    j.call("notes", action="add", text="never negative", paths=["scale.py"])
    j.write("scale.py", FILES["scale.py"].replace("return 1", "return tare"))
    reply = j.call("context", symbolId="scale.py::weigh")
    assert reply.startswith("function weigh · 1 use in code, 1 in tests · exact · pyrefly")
    for part in (
        "def weigh(load: Grams) -> int:\n    return tare\nerror scale.py:5:",
        "changed since HEAD:\n@@ -5",
        "caller price · till.py:6: return weigh(Grams())",
        "test test_it · test_scale.py:5:",
        "type units.py::Grams · class Grams",
        "never negative",
    ):
        assert part in reply
    understood = j.call("context", path="scale.py", symbolName="weigh", purpose="understand")
    assert "since HEAD" not in understood and understood.index("type units") < understood.index("caller price")


def test_a_symbol_is_required(jade):
    assert "or with path and symbolName" in jade(FILES).refusal("context", path="scale.py")


def test_overrides_are_not_callers_and_callees_are_listed(jade):
    base = (
        "from units import tare\n\n\nclass Scale:\n    def zero(self): ...\n\n    def unused(self): ...\n\n"
        "    def weigh(self):\n        self.zero()  # not self.unused()\n        return tare(len(''))\n"
    )
    fine = "from base import Scale\n\n\nclass Fine(Scale):\n    def weigh(self):\n        return 0\n\n\n"
    j = jade({"base.py": base, "fine.py": f"{fine}def use():\n    Scale().weigh()\n", "units.py": "def tare(n): ...\n"})
    head, *rest = j.call("context", symbolId="base.py::Scale.weigh", purpose="understand").split("\n")
    assert head.startswith("method Scale.weigh · 1 use in code")
    assert [line.partition(" · ")[0] for line in rest[5:]] == [
        *("calls base.py::Scale.zero", "calls units.py::tare", "caller use", "override or base Fine.weigh")
    ]


def test_callees_without_a_server(jade):
    code = "<?php\nfunction tare() {}\nfunction save() {}\nfunction weigh($rows) {\n  tare();\n  $rows[0]->save();\n}\n"
    reply = jade({"a.php": code}).call("context", symbolId="a.php::weigh", purpose="understand")
    assert "calls a.php::tare" in reply and "calls a.php::save" not in reply and "no server resolved" in reply
