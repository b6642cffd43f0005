"""A stand-in judge on a free loopback port. It speaks TypeSafe's API by the SDK's own wire types, and OpenAI's chat."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from typesafe_sdk._schemas import models as wire


class Heard(NamedTuple):
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


def answering(answers, model="jev-1.13.0"):
    """A response that need not be valid."""
    return 200, {"model": model, "answers": answers, "usage": {"input_tokens": 1, "output_tokens": 1}}, {}


def saying(content, finish="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 120, "completion_tokens": 12}}, {}


def spread(outcomes):
    """The last is the likeliest."""
    return {name: 0.8 if name == outcomes[-1] else 0.2 / (len(outcomes) - 1) for name in outcomes}


class StandInJudge:
    """Each request takes the next step of `script`: a status, a body and headers, or a function of the handler.

    Past the script, it answers properly. `relevance` gives the probability for a text that is being selected.
    """

    def __init__(self):
        self.script, self.heard, self.relevance = [], [], lambda text: 0.95 if "refund" in text else 0.02
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.judge, self.port = self, self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def everything(self):
        return b"".join(each.raw for each in self.heard).decode()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def proper_answer(self, heard):
        return self._as_typesafe(heard.raw) if heard.path == "/v1/systemone" else self._as_chat(heard.body)

    def _yes(self, state, name):
        return self.relevance(state[name]["text"]) if isinstance(state, dict) else 0.9

    def _as_typesafe(self, raw):
        request, answers = wire.SystemOneRequest.model_validate_json(raw), {}
        for name, question in ((name, each.root) for name, each in request.questions.items()):
            if question.type == "noul":
                answers[name] = wire.NoulAnswer(type="noul", noul=self._yes(request.state, name))
            elif question.type == "choice":
                shares = spread(list(question.criteria))
                best = max(shares, key=shares.get)
                answers[name] = wire.ChoiceAnswer(type="choice", choice=best, confidence=0.7, probabilities=shares)
            else:
                legend = {str(level): text for level, text in enumerate(question.criteria)}
                shares = spread(list(legend))
                mean = sum(int(level) * share for level, share in shares.items())
                answers[name] = wire.ScoreAnswer(
                    type="score", score=mean, confidence=0.55, legend=legend, probabilities=shares
                )
        usage = wire.Usage(input_tokens=120, output_tokens=12)
        return 200, wire.SystemOneResponse(model=request.model, answers=answers, usage=usage).model_dump(), {}

    def _as_chat(self, body):
        """Like a local model, it learns the questions from the prompt alone."""
        system, user = (message["content"] for message in body["messages"])
        shapes = json.loads(next(line for line in system.split("\n") if line.startswith("{")))["$defs"]
        state = json.loads(user.split("\n")[1])
        answers = {
            name: spread(list(shapes[shape["$ref"].rpartition("/")[2]]["properties"]))
            if "$ref" in shape
            else self._yes(state, name)
            for name, shape in shapes["TypeSafeAnswers"]["properties"].items()
        }
        return saying(json.dumps({"answers": answers}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        judge, raw = self.server.judge, self.rfile.read(int(self.headers["Content-Length"]))
        heard = Heard(self.path, {name.lower(): value for name, value in self.headers.items()}, raw)
        judge.heard.append(heard)
        step = judge.script.pop(0) if judge.script else judge.proper_answer(heard)
        with suppress(ConnectionError):
            if step := step(self) if callable(step) else step:
                self._send(*step)

    def _send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
