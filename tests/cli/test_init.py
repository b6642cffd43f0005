import json

from click.testing import CliRunner

from jade_mcp.cli.init import init
from tests.support.project import make_project


def test_init_drafts_an_area_for_each_project_and_never_overwrites(tmp_path):
    files = {"api/go.mod": "module api\n", "web/package.json": '{"scripts": {"build": "vite build"}}'}
    root = make_project(tmp_path / "repository", files)
    drafted = root / ".jade/project.json"

    assert CliRunner().invoke(init, ["--root", str(root)]).exit_code == 0
    assert json.loads(drafted.read_text())["areas"] == [
        {"path": "api", "language": "go", "build": "go build -o /dev/null ./...", "typecheck": "go vet ./..."},
        {"path": "web", "language": "javascript", "build": "npm run build"},
    ]

    drafted.write_text("mine")
    again = CliRunner().invoke(init, ["--root", str(root)])
    assert (again.exit_code, drafted.read_text()) == (1, "mine")
