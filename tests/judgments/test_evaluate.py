"""`evaluate`, and the bounds on every request, through the real SDKs."""

import gzip
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from jade_mcp import limits
from jade_mcp.judgments import providers
from tests.support.judge_server import answering, saying
from tests.support.judging import KEY, THREE_KINDS, YES_OR_NO, use_chat, use_typesafe
from tests.support.stdio import until

ASK = {"state": "The till is on fire.", "questions": YES_OR_NO}
AT_ONCE = {"Retry-After": "0"}


def test_each_kind_of_question_is_answered(shop, either):
    headline, *answers = shop.call("evaluate", ASK, questions=THREE_KINDS).split("\n")
    assert headline in [f"3 answers · {model} · 120 tokens in, 12 out" for model in ("jev-1.13.0", "small")]
    assert answers[0] == "q: probability of yes 0.90"
    assert answers[1].startswith("tone: angry · confidence 0.") and answers[1].endswith(" · calm=0.20, angry=0.80")
    assert answers[2] == "risk: 1.70 on 0-2 · confidence 0.55 · 0=0.10, 1=0.10, 2=0.80"
    assert either.heard[0].headers["authorization"] == f"Bearer {KEY}"


def test_json_gives_the_numbers_and_objects_are_accepted(jade, judge):
    questions = [
        {**YES_OR_NO[0], "criteria": {"true": "Today", "false": "Later"}},
        {**THREE_KINDS[1], "criteria": {"calm": "Polite", "angry": None}},
    ]
    reply = json.loads(jade(judge=True, as_json=True).call("evaluate", state={"till": "é"}, questions=questions))
    assert (reply["model"], reply["inputTokens"], reply["outputTokens"]) == ("jev-1.13.0", 120, 12)
    assert reply["items"][0] == {"id": "q", "type": "noul", "noul": 0.9}
    assert reply["items"][1]["probabilities"] == {"calm": 0.2, "angry": 0.8}
    sent = judge.heard[0].body
    assert sent["state"] == '{"till": "é"}'
    assert [each["criteria"] for each in sent["questions"].values()] == [each["criteria"] for each in questions]


def test_bad_questions_are_refused_before_anything_is_sent(shop, either):
    for change, said in [
        ({"questions": [{**YES_OR_NO[0], "id": f"q{n}"} for n in range(17)]}, "the limit is 16"),
        ({"questions": []}, "must not be empty"),
        ({"questions": YES_OR_NO * 2}, "used twice"),
        ({"questions": [{**YES_OR_NO[0], "id": "a\nb"}]}, "one line"),
        ({"questions": [{**YES_OR_NO[0], "instructions": " "}]}, "instructions must not be empty"),
        ({"questions": [{**YES_OR_NO[0], "criteria": ["a", "b", "c"]}]}, "what yes means"),
        ({"questions": [{**THREE_KINDS[1], "criteria": ["calm"]}]}, "two or more"),
        ({"questions": [{**THREE_KINDS[2], "criteria": ["a", "b", "a"]}]}, "each different"),
        ({"state": " "}, "state must not be empty"),
        ({"state": "é" * 33_000}, "the limit is 65,536"),
    ]:
        assert said in shop.refusal("evaluate", {**ASK, **change})
    assert either.heard == []


def test_429_and_529_are_retried_twice_and_nothing_else_is(shop, either):
    either.script += [(429, {}, AT_ONCE), (529, {}, AT_ONCE)]
    assert "yes 0.90" in shop.call("evaluate", ASK) and len(either.heard) == 3
    either.script += [(529, {}, AT_ONCE)] * 3
    assert "busy or out of quota (HTTP 529)" in shop.refusal("evaluate", ASK) and len(either.heard) == 6
    for step, said in [
        *(((status, {"detail": "Not now"}, AT_ONCE), f"HTTP {status}") for status in (408, 422, 500, 503)),
        (lambda handler: None, "did not answer"),
        ((429, {}, {"Retry-After": "3600"}), "HTTP 429"),
        ((307, {}, {"Location": f"{either.url}/elsewhere"}), "does not follow"),
    ]:
        either.heard.clear()
        either.script.append(step)
        assert said in shop.refusal("evaluate", ASK) and len(either.heard) == 1


def trickle(handler):
    """Never silent for long, and never done. It notes when Jade hangs up."""
    handler.send_response(200)
    handler.end_headers()
    try:
        while not handler.server.judge.closing.wait(0.02):
            handler.wfile.write(b" ")
    except ConnectionError:
        handler.server.judge.hung_up = True


def test_the_deadline_ends_an_answer_that_trickles(shop, either, monkeypatch):
    either.script.append(trickle)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "JUDGE_SECONDS", 1)
        assert "did not answer within 1 s" in shop.refusal("evaluate", ASK)
    until(lambda: hasattr(either, "hung_up") or not either.heard)
    either.script.clear()
    assert "yes 0.90" in shop.call("evaluate", ASK)


def test_requests_go_one_at_a_time_and_a_cancelled_one_gives_way(shop, judge):
    judge.script.append(trickle)
    cancelled = threading.Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(shop.session.call, "evaluate", ASK, cancelled)
        until(lambda: judge.heard)
        second = pool.submit(shop.session.call, "evaluate", ASK)
        with pytest.raises(TimeoutError):
            second.result(0.5)
        assert len(judge.heard) == 1
        cancelled.set()
        assert first.result().kind == "cancelled" and not second.result().refused


def test_the_cap_counts_retries_and_lasts_for_the_connection(shop, judge):
    use_typesafe("max_requests = 2")
    judge.script.append((429, {}, AT_ONCE))
    shop.call("evaluate", ASK)
    assert "has made its 2 requests" in shop.refusal("evaluate", ASK) and len(judge.heard) == 2
    assert "2 of 2 requests made" in shop.call("capabilities")
    shop.restart()
    shop.call("evaluate", ASK)


def test_a_malformed_answer_is_an_error(shop, judge):
    yes = {"type": "noul", "noul": 0.9}
    tone = {"type": "choice", "choice": "calm", "confidence": 0.5, "probabilities": {"calm": 0.7, "angry": 0.3}}
    risk = {"type": "score", "score": 1, "confidence": 1, "legend": {}, "probabilities": {"0": 0, "1": 1, "2": 0}}
    good = {"q": yes, "tone": tone, "risk": risk}
    judge.script.append(answering(good))
    shop.call("evaluate", ASK, questions=THREE_KINDS)
    for step, said in [
        ((200, b"<html>", {}), "not of the form"),
        ((200, b" " * 2_000_000, {}), "longer than"),
        ((200, {"answers": good}, {}), "model is not of the form"),
        (answering({}), "q has no answer"),
        (answering({**good, "more": yes}), "was not asked"),
        (answering({**good, "q": {"type": "novel"}}), "q has no answer"),
        (answering({**good, "q": tone}), "not answered as a noul"),
        (answering({**good, "q": {**yes, "noul": "0.9"}}), "not of the form"),
        (answering({**good, "q": {**yes, "noul": 1.2}}), "outside 0 to 1"),
        (answering({**good, "q": {**yes, "noul": float("nan")}}), ""),
        (answering({**good, "tone": {**tone, "confidence": -1}}), "outside 0 to 1"),
        (answering({**good, "tone": {**tone, "choice": "angry"}}), "not its likeliest"),
        (answering({**good, "tone": {**tone, "choice": "glad"}}), "not its likeliest"),
        (answering({**good, "tone": {**tone, "probabilities": {"calm": 1}}}), "other outcomes"),
        (answering({**good, "tone": {**tone, "probabilities": {"calm": 0.7, "angry": 0.7}}}), "add up to 1.40"),
        (answering({**good, "risk": {**risk, "score": 1.5}}), "its probabilities do not give"),
    ]:
        judge.script.append(step)
        refusal = shop.refusal("evaluate", ASK, questions=THREE_KINDS)
        assert "answer is malformed" in refusal and said in refusal


def test_a_chat_model_is_held_to_the_same_form(shop, judge):
    use_chat(judge.url)
    for step in [
        saying("Yes, I think so."),
        saying('{"answers": {"tone": {"calm": 90, "angry": 10}}}'),
        saying('{"answers": {"tone": {"calm": 0, "angry": 0}}}'),
        saying('{"answers": {"tone": {"calm": 1, "angry": 0}}}', finish="length"),
        saying(None),
        (200, {"choices": []}, {}),
        (200, [], {}),
    ]:
        judge.heard.clear()
        judge.script.append(step)
        assert "answer is malformed" in shop.refusal("evaluate", ASK, questions=THREE_KINDS[1:2])
        assert len(judge.heard) == 1
    assert judge.heard[0].body["response_format"]["type"] == "json_schema"
    use_chat(judge.url, "constrain = false")
    judge.script.append(saying('<think>Hm.</think>\n```json\n{"answers": {"q": 0.25}}\n```'))
    assert "yes 0.25" in shop.call("evaluate", ASK)
    assert judge.heard[-1].body.keys() == {"model", "messages"}


def test_a_compressed_answer_is_held_to_the_same_size(shop, either):
    either.script.append((200, gzip.compress(b" " * (limits.JUDGE_ANSWER_BYTES + 1)), {"Content-Encoding": "gzip"}))
    assert "it is longer than" in shop.refusal("evaluate", ASK)


def test_a_library_that_breaks_is_a_failure_of_the_judge(shop, monkeypatch):
    def broken(proxy):
        raise ValueError(KEY)

    monkeypatch.setattr(providers, "open_transport", broken)
    reply = shop.call("read_range", path="shop.py", focus="money")
    assert "ranked by words, since the judge failed" in reply and KEY not in reply


def test_the_key_is_in_no_output_even_if_the_server_quotes_it(shop, either, caplog, capfd):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.DEBUG, "typesafe_sdk")
    replies = []
    for step in [
        (401, {"detail": f"{KEY[:12]}… is wrong"}, {}),
        (400, {"odd": "x" * 180 + KEY}, {"x-typesafe-request-id": KEY}),
        (500, KEY.encode(), {}),
        (400, {"error": f"the key {KEY[:-3]}... has expired"}, {}),
        answering({KEY: {"type": KEY}}),
        answering({KEY: {"type": "noul"}}),
        answering({"q": {"type": "noul", "noul": 1}}, model=KEY),
        saying(KEY),
        lambda handler: handler.wfile.write(f"{KEY}\r\n\r\n".encode()) and None,
    ]:
        either.script.append(step)
        replies.append(shop.answer("evaluate", ASK)[0])
    assert "HTTP 500: [key]" in replies[2]
    stored = [file.read_bytes().decode("latin-1") for file in shop.state.rglob("*") if file.is_file()]
    outputs = "\n".join([*replies, shop.call("capabilities"), caplog.text, *capfd.readouterr(), *stored])
    assert KEY[:8] not in outputs and "Jade failed inside" not in outputs
