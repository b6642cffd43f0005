"""Images, PDF pages, and other MCP servers."""

import base64
import io
import json
import sys

import pytest
from PIL import Image

from tests.support.model_server import call, calls, refuses, says

OTHER_SERVER = """
import os, sys
from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("other")
print("\\x1b[2J starting", file=sys.stderr, flush=True)

@server.tool(name="look.up")
def look_up(word: str) -> str:
    "Look a word up."
    return f"{word} {os.environ.get('PASSED')} {os.environ.get('KEPT')} {os.getcwd()} " + "x" * 100_000

@server.tool()
def screenshot() -> Image:
    return Image(data=b"pixels", format="png")

@server.tool()
def crash() -> str:
    os._exit(1)

server.run()
"""


def saved(kind, *colours, size=(40, 20), mode="RGB"):
    first, *others = (Image.new(mode, size, colour) for colour in colours)
    file = io.BytesIO()
    first.save(file, kind, **({"save_all": True, "append_images": others} if others else {}))
    return file.getvalue()


def pictures(model):
    urls = [part["image_url"]["url"] for part in model.heard() if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def test_a_model_sees_an_image_and_a_page_of_a_pdf(start, model):
    files = {
        "wide.png": saved("PNG", "red", size=(3072, 100)),
        "clear.png": saved("PNG", (0, 0, 0, 0), mode="RGBA"),
        "two.pdf": saved("PDF", "red", "blue"),
    }
    views = [{"path": "wide.png"}, {"path": "clear.png"}, {"path": "two.pdf", "page": "2"}]
    model.plays(calls(*(("view_image", view) for view in views)), says("Red, nothing and blue."))
    driven = start(files)
    driven.work("look")
    colours = [tuple(part > 128 for part in picture.getpixel((9, 9))) for picture in pictures(model)]
    assert colours == [(True, False, False), (True, True, True), (False, False, True)]
    assert pictures(model)[0].size == (1536, 50) and "two.pdf · page 2 of 2" in driven.shown


def test_what_cannot_be_viewed_is_refused_with_its_cause(start, model, tmp_path):
    (tmp_path / "outside.png").write_bytes(saved("PNG", "red"))
    causes = {
        "../outside.png": "outside the root",
        ".env": "protected",
        "gone.png": "there is no file",
        "notes.txt": "is not a PDF, nor an image",
        "cut.png": "cannot read the image",
        "bad.pdf": "cannot read the PDF",
        "one.pdf": "has no page 2",
    }
    model.plays(calls(*(("view_image", {"path": path, "page": 2}) for path in causes)), says("No."))
    png = saved("PNG", "red", size=(400, 400))
    files = {".env": png, "notes.txt": "a", "cut.png": png[:90], "bad.pdf": "%PDF-1.4", "one.pdf": saved("PDF", "red")}
    start(files).work("look")
    results = [message["content"] for message in model.requests[-1]["messages"][-len(causes) :]]
    assert [
        (cause, result) for cause, result in zip(causes.values(), results, strict=True) if cause not in result
    ] == []


@pytest.mark.parametrize("status", [400, 500])
def test_images_are_dropped_for_a_model_without_vision(start, model, status):
    model.plays(
        call("view_image", path="a.png"), refuses(status, "image input is not supported"), says("I cannot see.")
    )
    driven = start({"a.png": saved("PNG", "red")})
    assert driven.work("look")["status"] == "done"
    assert "cannot see images" in model.heard() and "base64" not in json.dumps(model.requests[-1])
    assert "view_image" not in json.dumps(model.requests[-1]["tools"])
    assert "takes no images" in driven.shown and "retry" not in driven.shown


def test_other_servers_are_mounted_from_the_settings(start, model, settings, monkeypatch, tmp_path):
    monkeypatch.setenv("PASSED", "passed")
    monkeypatch.setenv("KEPT", "kept")
    (tmp_path / "other.py").write_text(OTHER_SERVER, encoding="utf-8")
    file = settings(
        f"[mcp_servers.gone]\ncommand = '{tmp_path / 'no-such-program'}'\n"
        f"[mcp_servers.quits]\ncommand = '{sys.executable}'\nargs = ['-c', '']\n"
        f"[mcp_servers.web]\ncommand = '{sys.executable}'\nargs = ['{tmp_path / 'other.py'}']\nenv_vars = ['PASSED']"
    )
    look_up = call("web__look_up", word="jade")
    model.plays(look_up, look_up, call("web__screenshot"), call("web__crash"), look_up, says("Done."))
    driven = start(answers=["n", "a", "y", "y"])
    assert driven.work("look it up")["status"] == "done"
    assert "gone was not mounted" in driven.shown and "quits was not mounted" in driven.shown
    offered = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}
    assert offered["web__look_up"]["parameters"]["required"] == ["word"]
    assert "declined" in model.heard(1)
    assert model.heard(2).startswith(f"jade passed None {file.parent.resolve()} ") and "(Cut: " in model.heard(2)
    assert model.heard(3)[1]["image_url"]["url"] == "data:image/png;base64,cGl4ZWxz"
    assert "the MCP server web failed" in model.heard(4) and "the MCP server web failed" in model.heard(5)
    assert "starting" in (driven.agent.conversation.log.parent / "mcp-servers.log").read_text()


def test_a_server_that_never_answers_is_given_up(start, settings, monkeypatch):
    monkeypatch.setattr("jade_mcp.agent.mounts.START_SECONDS", 0.2)
    settings(f"[mcp_servers.mute]\ncommand = '{sys.executable}'\nargs = ['-c', 'import sys; sys.stdin.read()']")
    assert "mute was not mounted: it did not answer in time" in start().shown
