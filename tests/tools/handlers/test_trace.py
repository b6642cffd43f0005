FILES = {
    "farm/__init__.py": "from .soil import till\nfrom .seed import sow\n",
    "farm/soil.py": "def till():\n    pass\n\n\ndef rake():\n    pass\n",
    "farm/seed.py": "from .soil import rake\nfrom .absent import x\n\n\ndef sow():\n    rake()\n",
    "run.py": "from farm import till\n\nif __name__ == '__main__':\n    till()\n",
    "test_seed.py": "from farm import sow\n",
}


def test_dependents_also_through_re_exports(jade):
    assert jade(FILES).call("trace", path="farm/soil.py").split("\n") == [
        "farm/soil.py · 3 dependents · structural · imports · complete",
        "farm/__init__.py",
        "farm/seed.py",
        "run.py · entry point · via farm/__init__.py",
    ]


def test_depth_and_symbol(jade):
    j = jade(FILES)
    assert "test_seed.py · test · via farm/__init__.py" in j.call("trace", path="farm/soil.py", depth=2)
    assert j.call("trace", path="farm/soil.py", symbolName="rake").split("\n")[1:] == ["farm/seed.py"]
    assert "did you mean rake" in j.refusal("trace", path="farm/soil.py", symbolName="raked")


def test_dependencies_say_what_was_not_resolved(jade):
    reply = jade(FILES).call("trace", path="farm/seed.py", direction="dependencies")
    assert "may be incomplete\nfarm/soil.py\n1 import unresolved" in reply and "farm/seed.py:2 .absent" in reply


def test_an_edge_across_packages_is_marked(jade):
    files = {
        "a/package.json": '{"name": "a"}',
        "a/index.js": "",
        "b/package.json": '{"name": "b"}',
        "b/use.js": "require('a');\n",
    }
    assert jade(files).call("trace", path="a/index.js").endswith("b/use.js · package b")
