"""A model that follows a script, in four vendors' streaming APIs, and a runner that points one host at it.

Run as `scripted_model.py PLAN.json` inside a new network namespace, where loopback is all that exists.
"""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8099
LAST_WORDS = "The script is over."


def walk(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from walk(item)


def offered_tools(request):
    return [node["name"] for node in walk(request.get("tools")) if isinstance(node.get("name"), str)]


def tool_results(request):
    """The text of each tool result that the host has shown the model."""
    results = []
    for node in walk([request.get(key) for key in ("messages", "input", "contents")]):
        if node.get("type") == "tool_result" or node.get("role") == "tool":
            results.append(node["content"])
        elif node.get("type") in ("function_call_output", "custom_tool_call_output"):
            results.append(node["output"])
        elif "functionResponse" in node:
            results.append(node["functionResponse"]["response"])
    return [result if isinstance(result, str) else "\n".join(strings(result)) for result in results]


def strings(value):
    return [text for node in walk(value) for key, text in node.items() if isinstance(text, str) and key != "type"]


def next_call(request, script):
    """The id, name and arguments of the next call; None at the end, and for side requests such as a title."""
    done = len(tool_results(request))
    if done >= len(script):
        return None
    tool, arguments = script[done]
    offered = offered_tools(request)
    # Each host puts a prefix of its own before Jade's tools.
    name = next((name for name in offered if tool.startswith("jade_") and name.endswith(tool)), tool)
    return (f"call_{done}", name, arguments) if offered else None


def anthropic(request, call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(request['messages'])}", "type": "message", "role": "assistant", "content": []}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    return [
        {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def chat_completions(request, call):
    delta = {"role": "assistant", "content": LAST_WORDS}
    if call:
        function = {"name": call[1], "arguments": json.dumps(call[2])}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": call[0], "type": "function", "function": function}],
        }
    chunk = {"id": f"chat_{len(request['messages'])}", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    finish = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [finish], "usage": usage},
        "[DONE]",
    ]


def responses(request, call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if call and isinstance(call[2], str):
        item = {"type": "custom_tool_call", "call_id": call[0], "name": call[1], "input": call[2]}
    elif call:
        item = {"type": "function_call", "call_id": call[0], "name": call[1], "arguments": json.dumps(call[2])}
        for group in request["tools"]:
            if group["type"] == "namespace" and call[1] in offered_tools(group):
                item["namespace"] = group["name"]
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def gemini(request, call):
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": LAST_WORDS}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {
    "/messages": anthropic,
    "/chat/completions": chat_completions,
    "/responses": responses,
    ":streamGenerateContent": gemini,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for ending, api in APIS.items() if self.path.partition("?")[0].endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(request, next_call(request, self.server.script)):
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(404)


def main(plan_file):
    plan = json.loads(plan_file.read_text())
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    assert not routes, f"a host may run only in an empty network namespace, not with {socket.if_nameindex()}"
    subprocess.run([plan["ip"], "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.script, server.requests = plan["script"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        return subprocess.run(
            plan["command"], cwd=plan["cwd"], env=plan["env"], stdin=subprocess.DEVNULL, timeout=300
        ).returncode
    finally:
        plan_file.with_name("requests.json").write_text(json.dumps(server.requests))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
