"""A scripted model behind OpenAI's chat API, on a free loopback port. It is as strict about requests as a real one."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


def chunk(delta, finish=None):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def says(text, finish="stop", prompt_tokens=100):
    pieces = [chunk({"content": text[start : start + 3]}) for start in range(0, len(text), 3)]
    return [*pieces, chunk({}, finish), _usage(prompt_tokens)]


def calls(*pairs, prompt_tokens=100):
    """Each pair is a tool and its arguments, which are sent as they are if they are a string."""
    chunks = []
    for index, (name, arguments) in enumerate(pairs):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        opening = {"index": index, "id": f"call{next(_ids)}", "type": "function", "function": {"name": name}}
        halves = [{"index": index, "function": {"arguments": half}} for half in (text[:5], text[5:])]
        chunks += [chunk({"tool_calls": [piece]}) for piece in (opening, *halves)]
    return [*chunks, chunk({}, "tool_calls"), _usage(prompt_tokens)]


def call(tool, /, **arguments):
    return calls((tool, arguments))


def refuses(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


def _usage(prompt_tokens):
    return {"choices": [], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 7}}


def fault_in(messages):
    """Why a real server would refuse these messages, if it would."""
    waiting = []
    for earlier, message in itertools.pairwise([{"role": ""}, *messages, {"role": "end"}]):
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a result without its call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "a call without its result"
        elif earlier["role"] == message["role"]:
            return "roles must alternate"
        for each in message.get("tool_calls", ()):
            waiting.append(each["id"])
            try:
                json.loads(each["function"]["arguments"])
            except ValueError:
                return "arguments that are not JSON"
    return ""


class ScriptedModel:
    """Each chat request takes the next step of `script`: chunks, a refusal, or a function that gives one of those."""

    def __init__(self, models=("small",)):
        self.script, self.requests, self.headers, self.faults = [], [], [], []
        self.pages = {"/v1/models": {"data": [{"id": name} for name in models]}}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def plays(self, *steps):
        self.script += steps

    def heard(self, request=-1):
        """The text of a request's last message."""
        return self.requests[request]["messages"][-1]["content"]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def step_for(self, request):
        self.requests.append(request)
        if fault := fault_in(request["messages"]) or ("" if self.script else "the script has ended"):
            self.faults.append(fault)
            return refuses(400, fault)
        step = self.script.pop(0)
        return step(request) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        self._note_headers()
        page = self.server.model.pages.get(self.path)
        self._send(*((200, page(body) if callable(page) else page, {}) if page else refuses(404, "no such page")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.do_GET(body)
        self._note_headers()
        step = self.server.model.step_for(body)
        if isinstance(step, tuple):
            return self._send(*step)
        if step is None:
            return None  # The connection drops.
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for each in step:
                self.wfile.write(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n".encode())
        except ConnectionError:
            pass  # The agent has heard enough.
        return None

    def _note_headers(self):
        self.server.model.headers.append({name.lower(): value for name, value in self.headers.items()})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
