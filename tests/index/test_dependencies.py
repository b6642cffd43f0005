import zipfile

import pytest

from tests.support.project import write_files

SITE = ".venv/lib/python3.11/site-packages"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("GOPATH", "GOMODCACHE", "CARGO_HOME", "GRADLE_USER_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


def check(j, name, path, user):
    """The installed `blend` says "used"; another version of it, where there is one, says "unused"."""
    replies = [
        j.call("read_range", path=f"dep:{name}/{path}"),
        j.call("grep", query="used", dependency=name),
        j.call("find", query="blend", dependency=name),
        j.call("find", {"query": "blend", "from": user}),
    ]
    for reply in replies:
        assert '"used"' in reply and "unused" not in reply and path in reply
    assert "version=" in replies[0] and "2.0.0" in replies[0] and "2.0.0" in replies[1]
    identifier = replies[3].partition(" · ")[0]
    assert identifier.startswith("dep:") and '"used"' in j.call("find", query=identifier)


def test_a_virtual_environment(jade):
    j = jade({".gitignore": ".venv\n", "app.py": "from paint import blend\n"})
    j.write(
        {
            ".venv/pyvenv.cfg": "",
            ".venv/bin/python": "",
            f"{SITE}/Py_Paint-2.0.0.dist-info/RECORD": "paint/__init__.py,,\npaint/mix.py,,\n../../../pyvenv.cfg,,\n",
            f"{SITE}/paint/__init__.py": "from paint.mix import blend\n",
            f"{SITE}/paint/mix.py": 'def blend():\n    return "used"\n',
        }
    )
    (j.root / ".venv/bin/python").chmod(0o755)
    check(j, "paint", "mix.py", "app.py")
    assert "blend" in j.call("read_range", path="dep:py-paint/paint/mix.py")
    assert "has no file" in j.refusal("read_range", path="dep:py-paint/../../../pyvenv.cfg")
    assert "did you mean mix.py" in j.refusal("read_range", path="dep:paint/paint/mix.py")


def test_node_modules(jade, tmp_path):
    j = jade({".gitignore": "node_modules\n", "app.ts": "import { blend } from '@art/paint';\n"})
    j.write(
        {
            "node_modules/@art/paint/package.json": '{"name": "@art/paint", "version": "2.0.0", "main": "main.js"}',
            "node_modules/@art/paint/main.js": "export * from './mix.js';\n",
            "node_modules/@art/paint/mix.js": 'export function blend() { return "used"; }\n',
        }
    )
    check(j, "@art/paint", "mix.js", "app.ts")
    write_files(tmp_path, {"elsewhere/package.json": "{}", "elsewhere/a.js": "mine"})
    (j.root / "node_modules/linked").symlink_to(tmp_path / "elsewhere")
    (j.root / "node_modules/@art/paint/out.js").symlink_to(tmp_path / "elsewhere/a.js")
    assert "no dependency linked" in j.refusal("read_range", path="dep:linked/a.js")
    assert "has no file" in j.refusal("read_range", path="dep:@art/paint/out.js")
    assert "did you mean @art/paint?" in j.refusal("grep", query="x", dependency="@art/pain")


def test_the_go_module_cache(jade, home):
    code = 'package paint\n\nfunc blend() string {{ return "{}" }}\n'
    cache = "go/pkg/mod/example.test/!art/paint/v2"
    write_files(home, {f"{cache}@v2.0.0/mix.go": code.format("used"), f"{cache}@v2.1.0/mix.go": code.format("unused")})
    j = jade(
        {
            "go.mod": "require (\n\texample.test/Art/paint/v2 v2.0.0\n\texample.test/far v1.0.0 // indirect\n)\n",
            "app.go": 'package m\n\nimport "example.test/Art/paint/v2"\n\nvar x = paint.blend()\n',
        }
    )
    check(j, "paint", "mix.go", "app.go")
    assert "go mod download" in j.refusal("grep", query="x", dependency="far")


def test_the_cargo_registry(jade, home):
    crate = ".cargo/registry/src/index/my-paint"
    code = 'pub fn blend() {{ "{}"; }}\n'
    write_files(
        home, {f"{crate}-2.0.0/src/lib.rs": code.format("used"), f"{crate}-3.0.0/src/lib.rs": code.format("unused")}
    )
    lock = '[[package]]\nname = "app"\nversion = "0.1.0"\ndependencies = ["my-paint 2.0.0"]\n' + "".join(
        f'[[package]]\nname = "my-paint"\nversion = "{each}"\nsource = "registry"\n' for each in ("2.0.0", "3.0.0")
    )
    j = jade({"Cargo.toml": '[package]\nname = "app"\n', "Cargo.lock": lock, "src/main.rs": "use my_paint::blend;\n"})
    check(j, "my-paint", "src/lib.rs", "src/main.rs")


def test_a_maven_sources_jar(jade, home):
    for version, word in (("2.0.0", "used"), ("3.0.0", "unused")):
        jar = home / f".m2/repository/org/art/paint/{version}/paint-{version}-sources.jar"
        jar.parent.mkdir(parents=True)
        with zipfile.ZipFile(jar, "w") as archive:
            archive.writestr(
                "art/Mix.java", f'package art;\nclass Mix {{ static String blend() {{ return "{word}"; }} }}\n'
            )
    pom = (
        "<project><properties><paint.version>2.0.0</paint.version></properties><dependencies><dependency>"
        "<groupId>org.art</groupId><artifactId>paint</artifactId><version>${paint.version}</version>"
        "</dependency></dependencies></project>"
    )
    j = jade({"pom.xml": pom, "App.java": "import art.Mix;\nclass App { String s = Mix.blend(); }\n"})
    check(j, "paint", "art/Mix.java", "App.java")


def test_a_distribution_of_several_packages_and_a_package_of_several_distributions(jade):
    j = jade({".gitignore": ".venv\n"})
    records = {"tool-1": ["tool/a.py", "_tool/b.py"], "ns_x-1": ["ns/x.py"], "ns_y-2": ["ns/y.py"]}
    j.write({".venv/pyvenv.cfg": "", ".venv/bin/python": ""})
    (j.root / ".venv/bin/python").chmod(0o755)
    for name, files in records.items():
        j.write({f"{SITE}/{path}": "pin\n" for path in files})
        j.write(f"{SITE}/{name}.dist-info/RECORD", "".join(f"{path},,\n" for path in files))
    for name in ("tool", "ns"):
        assert j.call("grep", query="pin", dependency=name).startswith("2 matches in 2 files")
