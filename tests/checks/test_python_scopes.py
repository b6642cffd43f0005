"""A scoped run of pytest or unittest is the project's own run, with tests taken away."""

import pytest

from jade_mcp.languages.python.places import project_interpreter

ONE = "def f():\n    return 1\n"
USES_IT = "from m import f\n\n\ndef test_f():\n    f()\n"
LIVE = "import pytest\nfrom m import f\n\n\n@pytest.mark.live\ndef test_live():\n    open('charged', 'w').close()\n"
SHOP = {"m.py": ONE, "tests/test_m.py": USES_IT, "tests/test_far.py": "def test_far():\n    pass\n"}
INI = "[pytest]\npythonpath = .\nmarkers = live\n"
NEEDS_DB = "import os\n\n\ndef test_db():\n    assert os.environ['DB'] == os.getcwd() + '/test.db'\n"


def case(*methods, name="Case"):
    body = "".join(f"    def {method}(self):\n        {statement}\n" for method, statement in methods)
    return f"import unittest\n\n\nclass {name}(unittest.TestCase):\n{body}"


def impact(j, path="m.py"):
    j.write(path, j.read(path).replace("return 1", "return 2"))
    return j.call("run_tests", scope="impact")


@pytest.mark.parametrize(
    "exclusion",
    [
        {"pytest.ini": INI + "addopts = --ignore=tests/live\n"},
        {"pytest.ini": INI + "addopts = --deselect tests/live/test_live.py::test_live\n"},
        {"pytest.ini": INI + "addopts = -m 'not live'\n"},
        {"pytest.ini": INI + "norecursedirs = live\n"},
        {"pytest.ini": INI + "testpaths = tests/test_m.py tests/test_far.py\n"},
        {"tests/conftest.py": "collect_ignore_glob = ['live/*']\n"},
        {"Makefile": "test:\n\tpytest --ignore-glob '*/live/*' tests\n"},
        {"Makefile": "test:\n\tpython -W error -m pytest tests/test_m.py tests/test_far.py\n"},
        {"tox.ini": "[testenv]\ncommands = coverage run -m pytest {posargs:-m 'not live'}\n"},
    ],
    ids=["ignore", "deselect", "mark", "norecursedirs", "testpaths", "conftest", "make", "make's paths", "tox"],
)
def test_what_the_project_leaves_out_runs_only_when_it_is_named(jade, exclusion):
    j = jade({**SHOP, "pytest.ini": INI, "tests/live/test_live.py": LIVE, **exclusion})

    reply = impact(j)
    assert reply.startswith("pass · 1 passed") and "test_live" not in reply.partition("\n")[0], reply
    assert j.call("run_tests", file="tests").startswith("pass · 2 passed")
    assert not (j.root / "charged").exists()

    assert j.call("run_tests", file="tests/live/test_live.py", test="test_live").startswith("pass · 1 passed")
    assert (j.root / "charged").exists()


def test_a_file_whose_tests_are_all_marked_out_says_so(jade):
    j = jade({"m.py": ONE, "pytest.ini": INI + "addopts = -m 'not live'\n", "test_live.py": LIVE})

    reply = j.call("run_tests", file="test_live.py")

    assert not reply.startswith("pass") and "-m 'not live' left out every test" in reply, reply
    assert impact(j).startswith("unavailable")


def test_a_file_in_a_folder_with_brackets_runs(jade):
    j = jade({**SHOP, "pytest.ini": INI, "tests/[id]/test_page.py": USES_IT})

    assert j.call("run_tests", file="tests/[id]/test_page.py").startswith("pass · 1 passed")


def test_the_workers_of_xdist_take_the_same_tests_away(jade):
    options = "addopts = -p xdist -n 2 --ignore=tests/live\n"
    j = jade({**SHOP, "pytest.ini": INI + options, "tests/live/test_live.py": LIVE})

    assert impact(j).startswith("pass · 1 passed")


def test_an_environment_that_the_repository_ships_is_not_started_unasked(jade):
    j = jade({"pyproject.toml": "", ".pdm-python": "tools/bin/python", "tools/pyvenv.cfg": "", "tools/bin/python": ""})
    (j.root / "tools/bin/python").chmod(0o755)
    programs = j.worktree.programs
    assert project_interpreter(programs) != j.root / "tools/bin/python"

    j.git("rm", "--cached", "--force", "tools/bin/python")

    assert project_interpreter(programs) == j.root / "tools/bin/python"


def test_an_expression_narrows_the_projects_own(jade):
    tests = "".join(f"def test_{name}():\n    pass\n" for name in ("a", "a_slow", "b", "c"))
    j = jade({"pytest.ini": "[pytest]\naddopts = -k 'not slow'\n", "test_x.py": tests})

    assert j.call("run_tests", test="test_a or test_b").startswith("pass · 2 passed")


def test_a_path_in_the_command_counts_although_testpaths_lacks_it(jade):
    files = {"pytest.ini": INI + "testpaths = tests\n", "Makefile": "test:\n\tpytest tests more\n"}

    assert impact(jade({**SHOP, **files, "more/test_more.py": USES_IT})).startswith("pass · 2 passed")


@pytest.mark.parametrize(
    "command",
    [
        {"Makefile": 'test:\n\tDB="$$PWD/test.db" python -m pytest\n\tcoverage report\n'},
        {
            "tox.ini": "[base]\nsetenv = DB = {toxinidir}/{env:UNSET:test}.db\n"
            "[testenv]\nsetenv =\n  {[base]setenv}\n  pg: DB = x\n"
        },
        {
            "tox.ini": "[testenv]\nsetenv = DB={toxinidir}/test.db\n"
            "commands = pytest --cov shop --basetemp={envtmpdir}/a {env:UNSET:-v -ra} []\n"
        },
        {"pyproject.toml": '[tool.tox.env_run_base]\nset_env.DB = "{tox_root}/test.db"\ncommands = [["pytest"]]\n'},
        {
            "Makefile": "test:\n\ttox -e unit\n",
            "tox.ini": "[testenv]\nsetenv = DB=x\ncommands = pytest\n[testenv:unit]\nsetenv = DB={toxinidir}/test.db\n",
        },
    ],
    ids=["make", "tox's placeholders", "tox's command", "tox in TOML", "make to tox"],
)
def test_a_files_run_keeps_the_commands_variables(jade, command):
    reply = jade({"test_db.py": NEEDS_DB, "test_other.py": "def test_no():\n    1 / 0\n", **command}).call(
        "run_tests", file="test_db.py"
    )

    assert reply.startswith("pass · 1 passed"), reply


DOCTEST = 'def g():\n    """\n    >>> from m import f\n    >>> f()\n    1\n    """\n'


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"pytest.ini": INI + "addopts = --doctest-modules\n", "m.py": DOCTEST + ONE}, "m.py:4"),
        ({"Makefile": "test:\n\tpython -m pytest --doctest-modules\n", "other.py": DOCTEST}, "other.py:4"),
        (
            {"pytest.ini": INI + "addopts = --doctest-glob=*.md\n", "README.md": ">>> import m\n>>> m.f()\n1\n"},
            "README.md:2",
        ),
    ],
    ids=["its own", "another module's", "a document's"],
)
def test_impact_takes_in_the_doctests_that_the_project_runs(jade, files, place):
    j = jade({**SHOP, **files})

    reply = impact(j)

    assert reply.startswith("FAIL · 1 failed, 1 passed") and place in reply and "Expected:" in reply, reply
    assert j.call("run_tests", scope="failed").startswith("FAIL · 1 failed · ")


@pytest.mark.parametrize("command", [{}, {"Makefile": "test:\n\tpython -m pytest\n"}], ids=["report", "log"])
def test_a_module_that_does_not_load_hides_no_other(jade, command):
    files = {"test_a.py": "import m\nm.gone\n", "test_b.py": "def test_b():\n    assert 0\ndef test_c():\n    pass\n"}

    reply = jade({"m.py": ONE, **files, **command}).call("run_tests")

    assert reply.startswith("FAIL · 2 failed, 1 passed") and "test_a.py:2" in reply and "test_b" in reply, reply


@pytest.mark.parametrize(
    "runner",
    [
        {},
        {"pytest.ini": "[pytest]\n"},
        {"Makefile": "test:\n\tpython -m unittest\n"},
        {"Makefile": "test:\n\tpytest\n"},
    ],
    ids=["unittest", "pytest", "unittest's log", "pytest's log"],
)
def test_each_failed_subtest_is_given_with_its_values(jade, runner):
    subtests = "for n in (2, 3, 5):\n            with self.subTest(n=n):\n                self.assertTrue(n == 2)"
    j = jade({"test_a.py": case(("test_even", subtests)), **runner})

    reply = j.call("run_tests")

    assert "(n=3)" in reply and "(n=5)" in reply and "(n=2)" not in reply, reply
    assert j.call("run_tests", scope="failed").startswith("FAIL · 2 failed")


def test_unittest_finds_what_its_own_discovery_finds(jade):
    passing, failing = case(("test_it", "pass")), case(("test_it", "self.fail()"))
    files = {"tests/__init__.py": "", "tests/test_a.py": passing, "tests/testModels.py": failing}
    j = jade({**files, "tests/old_test.py": failing, "tests/live/test_live.py": failing})

    reply = j.call("run_tests")

    assert reply.startswith("FAIL · 1 failed, 1 passed · python -m unittest ·") and "testModels.py" in reply, reply
    assert j.call("run_tests", file="tests/live/test_live.py").startswith("FAIL · 1 failed · ")


def test_unittest_starts_in_a_folder_that_is_no_package(jade):
    j = jade({"m.py": ONE, "tests/helper.py": "", "tests/test_a.py": "import helper, m\n" + case(("test_it", "pass"))})

    assert j.call("run_tests").startswith("pass · 1 passed · python -m unittest discover -s tests")


def test_unittest_keeps_the_commands_folder_and_pattern(jade):
    uses = "import m\n" + case(("test_it", "self.assertEqual(m.f(), 1)"))
    files = {"m.py": ONE, "unit/check_m.py": uses, "unit/test_m.py": uses, "live/check_live.py": uses}
    j = jade({**files, "Makefile": "test:\n\tpython3 -m unittest discover -s unit -p 'check_*.py'\n"})

    reply = impact(j)

    assert reply.startswith("FAIL · 1 failed · ") and "unit/check_m.py:7" in reply, reply


def test_unittest_goes_on_after_a_broken_module_and_a_broken_class(jade):
    broken_class = (
        case(("test_it", "pass"), name="Broken") + "    @classmethod\n    def setUpClass(cls):\n        1 / 0\n"
    )
    j = jade({"test_a.py": "def (\n", "test_b.py": broken_class, "test_c.py": case(("test_it", "pass"))})

    reply = j.call("run_tests")

    assert reply.startswith("FAIL · 2 failed, 1 passed"), reply
    assert "test_a.py:1: SyntaxError" in reply and "test_b.py:9: Broken" in reply
    assert j.call("run_tests", scope="failed").startswith("FAIL · 2 failed · ")


def test_a_test_that_runs_unittest_itself_counts_once(jade):
    inner = "unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)]).run(unittest.TestResult())"

    assert jade({"test_a.py": case(("test_outer", inner))}).call("run_tests").startswith("pass · 1 passed ·")


@pytest.mark.parametrize(
    ("files", "opening"),
    [
        ({"requirements.txt": "python-absent==1\n"}, "unavailable · absent is not installed"),
        ({"requirements.txt": "absent\n", "conftest.py": "import absent\n"}, "unavailable · absent is not installed"),
        ({"uv.lock": ""}, "unavailable · absent is not installed, and the project's uv environment was not found"),
        ({"src/absent/__init__.py": ""}, "unavailable · absent is not installed. Run `pip install -e .`"),
        ({"requirements.txt": "absent\n", "test_b.py": "def test_b():\n    assert 0\n"}, "FAIL · 2 failed"),
        ({"requirements.txt": "present\n"}, "FAIL · 1 failed"),
        ({"pyproject.toml": '[project]\nname = "absent"\n'}, "FAIL · 1 failed"),
    ],
    ids=["required", "in conftest", "no environment", "not installed", "beside a failure", "misspelt", "moved"],
)
def test_a_package_that_is_not_installed_is_no_test_failure(jade, files, opening):
    reply = jade({"test_a.py": "import absent\n\n\ndef test_a():\n    pass\n", **files}).call("run_tests")

    assert reply.startswith(opening), reply
