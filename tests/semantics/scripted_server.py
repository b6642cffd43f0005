"""A toy language server, for the faults that real ones will not produce on demand.

Every word is one symbol. A line that holds BROKEN, or a canary, is an error. The script, a JSON object in the file
named by the first argument, is read again for every message and says what goes wrong.
"""

import json
import os
import re
import sys
import threading
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

SCRIPT = Path(sys.argv[1])
texts, state, writing = {}, {"loaded": False}, threading.RLock()
known, due = {}, set()


def script():
    return json.loads(SCRIPT.read_text())


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with writing:
        sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        sys.stdout.buffer.flush()


def later(seconds, action):
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def matches(text, pattern):
    for number, line in enumerate(text.split("\n")):
        for match in re.finditer(pattern, line):
            start, end = ({"line": number, "character": column} for column in match.span())
            yield match[0], {"start": start, "end": end}


def errors(text):
    pattern = "BROKEN" if script().get("ignores_canary") else r"BROKEN|jade_canary_\d+_"
    return [{"range": where, "severity": 1, "message": f"bad {word}"} for word, where in matches(text, pattern)]


def uses(params):
    uri, at = params["textDocument"]["uri"], params["position"]
    words = matches(texts[uri], r"\w+")
    word = next(
        w for w, where in words if where["start"]["line"] == at["line"] and where["end"]["character"] > at["character"]
    )
    partial = script().get("partial") or not state["loaded"]
    files = [uri] if partial else sorted(texts)
    found = [{"uri": each, "range": where} for each in files for _, where in matches(texts[each], rf"\b{word}\b")]
    for location in found[1:]:
        for side in location["range"].values():
            side["character"] += script().get("shift", 0)
    return word, found


def definition(params):
    if script().get("knows_no_definitions"):
        return None
    word, _ = uses(params)
    pattern = rf"(?:(?<=func )|(?<=def )|(?<=void )){word}\b"
    return [{"uri": uri, "range": where} for uri in texts for _, where in matches(texts[uri], pattern)]


def rename(params):
    changes = {}
    for location in uses(params)[1]:
        changes.setdefault(location["uri"], []).append({"range": location["range"], "newText": params["newName"]})
    return {"changes": changes}


def publish(uri, text):
    diagnostics = script().get("publishes") or errors(text)
    send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": diagnostics})


def publish_latest(uri):
    """Timers fire in any order on a busy machine, and the last report must be of the last text."""
    with writing:
        publish(uri, texts.get(uri, ""))


def progress(token, kind, title=""):
    send(method="$/progress", params={"token": token, "value": {"kind": kind, "title": title}})


def compile_saved():
    progress("build", "begin", "Compiling trip")
    for path in Path.cwd().rglob("*.scala"):
        publish(path.as_uri(), "")
        time.sleep(0.05)
        publish(path.as_uri(), path.read_text())
    progress("build", "end")


def finish_loading():
    state["loaded"] = True
    send(method="language/status", params={"type": "ServiceReady"})
    send(method="window/logMessage", params={"type": 3, "message": "time: indexed workspace in 1s"})
    progress("indexing-progress", "end")


def validate_batch():
    """Like jdtls at its worst: a change counts only once its file is checked, and that file is checked last."""
    with writing:
        for uri in sorted(due, reverse=True):
            text = known[uri] = texts[uri]
            if "BROKEN" not in text and any("BROKEN" in other for other in known.values()):
                text = f"BROKEN {text}"
            publish(uri, text)
        due.clear()


def changed(document, text):
    uri, old = document["uri"], texts.get(document["uri"], "")
    texts[uri] = text
    if script().get("push") in ("stale", "stale, then fresh"):
        publish(uri, old)
    if script().get("push") == "stale, then fresh":
        later(0.2, lambda: publish_latest(uri))


def notified(method, params):
    if method == "initialized" and script().get("asks_to_import"):
        question = {"type": 3, "message": "New sbt workspace detected, would you like to import the build?"}
        send(
            id="import", method="window/showMessageRequest", params={**question, "actions": [{"title": "Import build"}]}
        )
    elif method == "initialized" and script().get("loading"):
        later(script()["loading"], finish_loading)
    elif method == "initialized":
        finish_loading()
    elif method == "textDocument/didOpen":
        changed(params["textDocument"], params["textDocument"]["text"])
    elif method == "textDocument/didChange":
        changed(params["textDocument"], params["contentChanges"][0]["text"])
    elif method == "java/validateDocument" and script().get("push") == "when asked":
        with writing:
            due.add(params["textDocument"]["uri"])
        later(0.1, validate_batch)
    elif method == "textDocument/didClose":
        del texts[params["textDocument"]["uri"]]
    elif method == "textDocument/didSave" and Path(unquote(urlsplit(params["textDocument"]["uri"]).path)).exists():
        later(0.05, compile_saved)
    elif method == "exit":
        sys.exit()


ANSWERS = {
    "initialize": lambda params: {"capabilities": {}},
    "textDocument/references": lambda params: uses(params)[1],
    "textDocument/definition": definition,
    "textDocument/rename": rename,
    "textDocument/diagnostic": lambda params: {"kind": "", "items": errors(texts[params["textDocument"]["uri"]])},
}


def asked(number, method, params):
    fault = script().get(method)
    if fault == "crash":
        print("panic: out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    elif fault == "freeze":
        time.sleep(600)
    elif fault == "flood":
        sys.stderr.write("noise\n" * 2_000_000)
        sys.stdout.write("not a header\r\nContent-Length: 3\r\n\r\n{{{")
        sys.stdout.flush()
    elif fault == "modified" and not state.get("declined"):
        state["declined"] = True
        return send(id=number, error={"code": -32801, "message": "content modified"})
    elif isinstance(fault, dict):
        return send(id=number, **fault)
    return send(id=number, result=ANSWERS.get(method, lambda params: None)(params))


def main():
    with SCRIPT.with_suffix(".pids").open("a") as pids:
        print(os.getpid(), file=pids)
    while header := sys.stdin.buffer.readline():
        while sys.stdin.buffer.readline().strip():
            pass
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        if "method" not in message:
            if message.get("result"):
                compile_saved()
            finish_loading()
        elif "id" in message:
            asked(message["id"], message["method"], message.get("params"))
        else:
            notified(message["method"], message.get("params"))
    time.sleep(script().get("lingers", 0))


if __name__ == "__main__":
    main()
