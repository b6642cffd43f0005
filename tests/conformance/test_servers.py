"""Each language's real server, through Jade. A server that is missing fails."""

import re
import subprocess

import pytest

from jade_mcp import limits
from tests.conformance.server_projects import GO, JAVA, PROJECTS, RUST, TYPESCRIPT

pytestmark = pytest.mark.conformance


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 240)


def edit(project, change):
    return {"op": "replace_text", "path": project.declares, "oldText": change[0], "newText": change[1]}


def build(j, project, tmp_path):
    command = [part.replace("{out}", str(tmp_path / "out")) for part in project.build]
    done = subprocess.run(command, cwd=j.root, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
def test_references_errors_and_rename(jade, project, tmp_path):
    j = jade(project.files)
    symbol = {"path": project.declares, "symbolName": project.symbol}
    checked = rf"(?m)^checked: {project.server}(?: \(no types\))? · "

    if project.sees != "nothing":
        j.call("diagnostics", path=project.declares)
    if project.sees == "callers":
        # So far the server has been shown no file but the one that is edited.
        broken = rf"{checked}\d+ new errors?\n(?:.*\n)*{project.call}: "
        assert re.search(broken, j.call("apply", edits=[edit(project, project.signature_fault)]))
        assert re.search(
            checked + "no new errors\n", j.call("apply", edits=[edit(project, project.signature_fault[::-1])])
        )
        assert re.search(broken, j.call("apply", edits=[edit(project, project.signature_fault)], dryRun=True))
        assert j.call("diagnostics", path=project.call.partition(":")[0]).startswith("no problems")

    reply = j.call("references", symbol)
    assert f"exact · {project.server} · complete\n" in reply and f"\n{project.call}: " in reply

    reply = j.call("apply", edits=[edit(project, project.body_fault)])
    if project.sees == "nothing":
        assert f"not checked: {project.server}" in reply
    else:
        assert re.search(rf"{checked}1 new error\n{project.declares}:\d+: .*mils", reply)
        assert re.match(rf"1 error in .*\n{project.declares}:\d+: .*mils", j.call("diagnostics"))
    j.call("apply", edits=[edit(project, project.body_fault[::-1])])
    assert j.call("diagnostics", path=project.declares).startswith(("no problems", "no syntax errors"))

    assert f"in 2 files ({project.server})" in j.call("rename", symbol, newName=project.new_name)
    assert set(j.files()) - set(project.files) <= set(project.litter)
    assert not re.search(rf"\b{project.symbol}\(", "".join(j.read(name) for name in project.files))
    build(j, project, tmp_path)


def test_java_callers_are_never_checked_against_the_old_text(jade):
    trip = JAVA.files["src/main/java/trip/Trip.java"]
    j = jade({**JAVA.files, **{f"src/main/java/trip/Leg{n}.java": trip.replace("Trip", f"Leg{n}") for n in range(7)}})
    j.call("diagnostics", path=JAVA.declares)
    for _ in range(3):
        assert "checked: jdtls · 8 new errors\n" in j.call("apply", edits=[edit(JAVA, JAVA.signature_fault)])
        assert "checked: jdtls · no new errors\n" in j.call("apply", edits=[edit(JAVA, JAVA.signature_fault[::-1])])


def test_java_with_a_build_that_cannot_be_imported_says_why(jade, monkeypatch):
    plugin = "<plugin><artifactId>maven-compiler-plugin</artifactId><version>0.0.0</version></plugin>"
    pom = JAVA.files["pom.xml"].replace("</project>", f"<build><plugins>{plugin}</plugins></build></project>")
    j = jade({**JAVA.files, "pom.xml": pom})
    symbol = {"path": JAVA.declares, "symbolName": JAVA.symbol}
    assert "may be incomplete" in j.call("references", symbol)
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 10)
    why = r"; it says of pom\.xml: .*maven-compiler-plugin"
    assert re.search(rf"\nnot checked: jdtls .*{why}", j.call("apply", edits=[edit(JAVA, JAVA.body_fault)]))
    j.call("revert", checkpointId="r1")
    assert re.search(why, j.refusal("rename", symbol, newName=JAVA.new_name))


@pytest.mark.parametrize(
    ("project", "symbol", "new_name", "moved_to"),
    [
        (JAVA, "src/main/java/trip/Fuel.java::Fuel", "Petrol", "src/main/java/trip/Petrol.java"),
        (RUST, "src/lib.rs::fuel", "petrol", "src/petrol.rs"),
    ],
    ids=["java", "rust"],
)
def test_a_rename_that_moves_a_file(jade, project, symbol, new_name, moved_to, tmp_path):
    j = jade(project.files)
    reply = j.call("rename", symbolId=symbol, newName=new_name)
    assert f"moved {project.declares} to {moved_to}" in reply and "no new errors" in reply
    assert project.declares not in j.files()
    build(j, project, tmp_path)


@pytest.mark.parametrize("name", ["tsc", "typescript-language-server"])
def test_typescript_moves_and_fixes(jade, name, tmp_path):
    j = jade(PROJECTS[name].files)
    assert "updated imports in 1 file" in j.call(
        "apply", edits=[{"op": "move", "path": "fuel.ts", "to": "lib/fuel.ts"}]
    )
    j.write("tour.ts", "export const far = burn(900);\n")
    fix = re.search(r"(fix-\w+): import ", j.call("diagnostics", path="tour.ts"))[1]
    assert "no new errors" in j.call("apply", edits=[{"op": "fix", "path": "tour.ts", "id": fix}])
    build(j, TYPESCRIPT, tmp_path)


@pytest.mark.parametrize("name", ["tsc", "typescript-language-server"])
def test_typescript_uses_outside_the_projects_include(jade, name):
    test = 'import { burn } from "./fuel";\n\nburn(1);\n'
    j = jade({**PROJECTS[name].files, "tsconfig.json": '{"files": ["fuel.ts", "trip.ts"]}\n', "fuel.test.ts": test})
    assert "\nfuel.test.ts:3: burn(1);\n" in j.call("references", symbolId="fuel.ts::burn")
    j.call("rename", symbolId="fuel.ts::burn", newName="spend")
    assert j.read("fuel.test.ts") == test.replace("burn", "spend")


@pytest.mark.parametrize("name", ["pyright", "ty"])
def test_python_overrides_and_re_exports_with_other_servers(jade, name):
    files = {
        "car/__init__.py": "from .parts import Part as Part\n",
        "car/parts.py": "class Part:\n    def fit(self) -> None: ...\n",
        "shop.py": "import car\n\n\nclass Wheel(car.Part):\n    def fit(self) -> None: ...\n\n\nWheel().fit()\n",
    }
    j = jade({**PROJECTS[name].files, **files})
    j.call("rename", symbolId="car/parts.py::Part.fit", newName="mount")
    j.call("rename", symbolId="car/parts.py::Part", newName="Piece")
    assert {path: j.read(path) for path in files} == {
        path: text.replace("fit", "mount").replace("Part", "Piece") for path, text in files.items()
    }


def test_go_with_a_missing_dependency_is_never_called_clean(jade, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    j = jade({**GO.files, "go.mod": GO.files["go.mod"] + "\nrequire example.com/absent v1.0.0\n"})
    j.write("fuel/more.go", 'package fuel\n\nimport _ "example.com/absent"\n')
    reply = j.call("apply", edits=[edit(GO, GO.body_fault)])
    assert "undefined: mils" in reply or "not checked: gopls" in reply
    assert "gopls · no new errors" not in reply


def test_go_files_for_other_platforms_and_names_shared_by_a_package(jade):
    twin = "//go:build {}\n\npackage fuel\n\nfunc pump() int {{ return 1 }}\n"
    j = jade(
        {
            **GO.files,
            "fuel/pump.go": twin.format("!windows"),
            "fuel/pump_other.go": twin.format("windows"),
            "fuel/tank.go": "package fuel\n\nvar Level = pump()\n",
            "fuel/tank_test.go": "package fuel\n\nfunc drain() {}\n",
        }
    )
    j.call("rename", symbolId="fuel/pump.go::pump", newName="fill")
    assert "func fill()" in j.read("fuel/pump_other.go")
    for path, old, new, broken in [
        ("fuel/tank.go", "var Level", "func drain() {}\n\nvar Level", "fuel/tank_test.go:3: "),
        ("fuel/fuel.go", "package fuel", "//go:build windows\n\npackage fuel", "trip.go:5: "),
    ]:
        assert f"\n{broken}" in j.call("replace_text", path=path, oldText=old, newText=new)
        j.call("replace_text", path=path, oldText=new, newText=old)


def test_typescript_callers_that_no_signature_leads_to(jade):
    kit = "const pump = 1;\nexport { pump };\nexport function level() {\n  return 1;\n}\n"
    kit += "export default function fill(litres: number) {}\nexport * from './fuel';\n"
    users = {
        "a.ts": 'import { pump } from "./kit";\n',
        "b.ts": 'import { level } from "./kit";\nlevel().toFixed();\n',
        "c.ts": 'import top from "./kit";\ntop(1);\n',
        "d.ts": 'import { burn } from "./kit";\n',
    }
    j = jade({**TYPESCRIPT.files, "kit.ts": kit, **users})
    changes = [("{ pump }", "{}"), ("return 1", "return ''"), ("s: number", "s: string"), ("* from", "{} from")]
    for user, (old, new) in zip(users, changes, strict=True):
        assert f"1 new error\n{user}:" in j.call("replace_text", path="kit.ts", oldText=old, newText=new)


def test_javascript_is_not_renamed_without_its_declaration_file(jade):
    files = {"oil.js": "export function pour() {}\n", "oil.d.ts": "export declare function pour(): void;\n"}
    j = jade({**TYPESCRIPT.files, **files, "can.ts": 'import { pour } from "./oil";\npour();\n'})
    assert "not checked: tsc skips oil.js" in j.call("rename", symbolId="oil.d.ts::pour", newName="tip")
    assert j.read("oil.js") == "export function tip() {}\n"


@pytest.mark.parametrize(
    ("obstacle", "why"),
    [
        (
            {"src/fuel.rs": "pub fn burn(miles: u32) -> u32 {\n    mils\n}\n"},
            "may not get past the errors in src/fuel.rs",
        ),
        ({"build.rs": "fn main() {\n    panic!()\n}\n"}, "fails before it reaches the code"),
    ],
    ids=["older error", "build script"],
)
def test_rust_code_that_cargo_does_not_reach_is_never_called_clean(jade, obstacle, why):
    j = jade({**RUST.files, **obstacle, "tests/trip.rs": "#[test]\nfn far() {\n    drop(String::new());\n}\n"})
    j.call("diagnostics", path="tests/trip.rs")
    moved_twice = "let s = String::new();\n    drop(s);\n    drop(s);"
    reply = j.call("replace_text", path="tests/trip.rs", oldText="drop(String::new());", newText=moved_twice)
    assert f"not checked: cargo check {why}" in reply
    assert f"not checked: cargo check {why}" in j.call("diagnostics", path="tests/trip.rs")
    assert "new error\ntests/trip.rs:3: " in j.call(
        "replace_text", path="tests/trip.rs", oldText="s = String::new()", newText="s: u8 = true"
    )
