"""The real process over stdio: the front against the SDK, the SDK's client, and lines that are not requests."""

import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from jade_mcp.server import front
from tests.support.stdio import COMMAND, PATIENCE, StdioJade, handshake, until

# The same server with a front that takes nothing, so that the SDK gives every reply.
SDK_ONLY = [
    sys.executable,
    "-c",
    """
from jade_mcp.cli.main import main
from jade_mcp.server.front import Front

Front.answer = lambda self, request: None
main()
""",
]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/greet.py").write_text('def greet():\n    return "héllo 🙂"\n')
    return tmp_path / "project"


def conversation(version):
    """Plain requests, then those that the front must leave to the SDK, then plain ones again."""
    envelope = {"_meta": {front.VERSION_KEY: front.ENVELOPE_VERSION, front.CAPABILITIES_KEY: {}}}
    modern = version in MODERN_PROTOCOL_VERSIONS
    own, foreign = (envelope, {}) if modern else ({}, envelope)
    find = {"name": "jade_find", "arguments": {"query": "greet"}}
    requests = [
        ("tools/list", {}),
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("prompts/list", {}),
        ("tools/call", find),
        ("tools/call", {"name": "jade_find"}),
        ("tools/call", {"name": "no_such_tool", "arguments": None}),
        ("ping", {}),
        ("server/discover", {}),
        ("tools/call", {"name": 5}),
        ("tools/call", {"name": "jade_find", "arguments": ["greet"]}),
        ("tools/list", {"cursor": 5}),
        ("no/such/method", {}),
        ("resources/read", {"uri": "jade://nothing"}),
        ("prompts/get", {"name": "nothing"}),
        ("tools/call", find),
    ]
    opening = ("server/discover", envelope) if modern else ("initialize", handshake(version))
    unknown_version = {"_meta": {front.VERSION_KEY: "2099-01-01", front.CAPABILITIES_KEY: {}}}
    return [
        opening,
        *((method, params | own) for method, params in requests),
        ("tools/list", foreign),
        ("tools/list", unknown_version),
        ("initialize", handshake(version)),
    ]


def replies(root, command, requests):
    with StdioJade(root, root.parent / "state", command=command, greet=False) as jade:
        answers = [jade.send(method, params).result(PATIENCE) for method, params in requests]
    assert jade.unasked == []
    return answers


def test_the_front_knows_the_revisions_that_the_sdk_serves():
    assert front.HANDSHAKE_VERSIONS == HANDSHAKE_PROTOCOL_VERSIONS
    assert MODERN_PROTOCOL_VERSIONS == (front.ENVELOPE_VERSION,)


@pytest.mark.parametrize("version", [*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS])
def test_the_front_answers_as_the_sdk_does(root, version):
    requests = conversation(version)
    ours = replies(root, COMMAND, requests)
    assert ours == replies(root, SDK_ONLY, requests)
    assert "héllo 🙂" in ours[5]["result"]["content"][0]["text"]


def test_a_host_may_probe_before_it_shakes_hands_in_an_unknown_revision(root):
    requests = [
        ("server/discover", {}),
        ("tools/list", {}),
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("initialize", handshake("1999-01-01")),
        ("prompts/get", {"name": "nothing"}),
    ]
    ours = replies(root, COMMAND, requests)
    assert ours == replies(root, SDK_ONLY, requests)
    assert ours[3]["result"]["protocolVersion"] == HANDSHAKE_PROTOCOL_VERSIONS[-1]


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_sdks_client_uses_tools_resources_and_prompts(root, mode, version):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "--tools", "core"], cwd=root, env={"JADE_STATE_DIR": f"{root}.state"}
    )

    async def use():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == version
            assert len((await client.list_tools()).tools) == 12
            found = await client.call_tool("jade_find", {"query": "greet"})
            assert (found.is_error, found.structured_content, len(found.content)) == (False, None, 1)
            assert "héllo 🙂" in found.content[0].text
            texts = [
                (await client.read_resource(entry.uri)).contents[0].text
                for entry in (await client.list_resources()).resources
            ]
            assert len(texts) == 3 and any("greet.py" in text for text in texts)
            for prompt in (await client.list_prompts()).prompts:
                arguments = {argument.name: "greet" for argument in prompt.arguments or ()}
                assert (await client.get_prompt(prompt.name, arguments)).messages[0].content.text

    anyio.run(use)


def test_the_greeting_needs_nothing_heavy(root):
    script = f"""
import sys
from pathlib import Path
import jade_mcp.cli.main
from jade_mcp.server.front import Front, Offer
from jade_mcp.tools.catalog import Profile

front = Front(Offer(Path.cwd(), Profile()))
for method in ["initialize", "tools/list", "ping"]:
    assert front.answer(dict(jsonrpc="2.0", id=1, method=method, params={handshake()})) is not None
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True)
    assert not {"mcp", "pydantic", "click", "rich", "anyio", "git", "tree_sitter"} & set(loaded.stdout.split())


def test_bad_lines_are_survived_and_change_nothing(root):
    def create(request, content):
        call = {"name": "create_file", "arguments": {"path": "new.txt", "content": "HERE"}}
        line = json.dumps({"jsonrpc": "2.0", "id": request, "method": "tools/call", "params": call})
        return line.encode().replace(b"HERE", content)

    with StdioJade(root, root.parent / "state") as jade:
        for line in (
            b"",
            b"hello",
            b"{",
            b"5",
            b"null",
            b"{}",
            b"\xff\x00",
            b"[" * 100_000,
            b'{"id": 1, "result": {}}',
        ):
            jade.write(line)
        jade.notify("notifications/cancelled", {"requestId": [1]})
        jade.notify("notifications/cancelled", {"requestId": 1})
        answered = {
            "latin": (create("latin", b"caf\xe9"), -32700),
            "surrogate": (create("surrogate", b"\\ud83d"), -32700),
            "method": (b'{"jsonrpc": "2.0", "id": "method", "method": ["ping"]}', -32600),
            "params": (b'{"jsonrpc": "2.0", "id": "params", "method": "ping", "params": 5}', -32600),
            "version": (b'{"id": "version", "method": "ping"}', -32600),
        }
        for request, (line, code) in answered.items():
            reply = jade.expect(request)
            jade.write(line)
            assert reply.result(PATIENCE)["error"]["code"] == code, request
        jade.write(b'[{"jsonrpc": "2.0", "id": 9, "method": "ping"}]')
        jade.write(b'{"jsonrpc": "2.0", "id": true, "method": "ping"}')
        assert "héllo" in jade.answer("find", {"query": "greet"})[0]
    assert [(reply["id"], reply["error"]["code"]) for reply in jade.unasked] == [(None, -32600)] * 2
    assert [path.name for path in root.iterdir()] == ["greet.py"]


def test_stray_output_never_reaches_the_host(root):
    noisy = """
import os
from jade_mcp.cli.main import main
from jade_mcp.tools.session import Session

call = Session.call
def noisy_call(*arguments, **options):
    print("printed", flush=True), print("left in the buffer"), os.write(1, b"written\\n"), os.system("cat; echo child")
    return call(*arguments, **options)
Session.call = noisy_call
main()
"""
    with StdioJade(root, root.parent / "state", command=[sys.executable, "-c", noisy]) as jade:
        assert "héllo" in jade.answer("find", {"query": "greet"})[0]
    assert jade.unasked == []


def patched(change):
    return [sys.executable, "-c", f"from jade_mcp.cli.main import main\n{change}\nmain()"]


def test_a_lone_surrogate_in_a_reply_does_not_end_the_server(root):
    change = "from jade_mcp.tools.session import *\nSession.call = lambda *_, **__: Answer('caf\\udce9')"
    with StdioJade(root, root.parent / "state", command=patched(change)) as jade:
        assert [jade.answer("find")[0] for _ in range(2)] == ["caf?", "caf?"]


def test_the_hosts_answer_to_a_request_of_the_server_reaches_the_sdk(root):
    change = """
from jade_mcp.server.adapter import _Handlers

get_prompt = _Handlers.get_prompt
async def after_a_ping(self, context, params):
    await context.session.send_ping()
    return await get_prompt(self, context, params)
_Handlers.get_prompt = after_a_ping
"""
    with StdioJade(root, root.parent / "state", command=patched(change)) as jade:
        prompts = jade.send("prompts/get", {"name": "nothing"})
        until(lambda: jade.unasked)
        assert jade.unasked[0]["method"] == "ping" and not prompts.done()
        jade.write(json.dumps({"jsonrpc": "2.0", "id": jade.unasked[0]["id"], "result": {}}).encode())
        assert "nothing" in prompts.result(PATIENCE)["error"]["message"]


def test_an_sdk_that_cannot_load_is_reported_to_each_call(root):
    with StdioJade(root, root.parent / "state", command=patched("import sys; sys.modules['mcp'] = None")) as jade:
        for _ in range(2):
            assert "jade-mcp doctor" in jade.start("find").result(PATIENCE)["error"]["message"]


def test_json_replies_on_request(root):
    with StdioJade(root, root.parent / "state", env={"JADE_JSON": "1"}) as jade:
        assert "greet.py" in str(json.loads(jade.answer("find", {"query": "greet"})[0]))
