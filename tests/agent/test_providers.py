"""Finding a server and a model, and what happens when it fails."""

import pytest

from jade_mcp.errors import JadeError
from jade_mcp.settings import Provider
from tests.support.model_server import call, chunk, refuses, says
from tests.support.stdio import until


def local(**servers):
    return {name: Provider(base_url=server.url) for name, server in servers.items()}


def test_lm_studio_comes_first_and_its_loaded_model_is_picked(start, servers):
    studio, ollama = servers("text-embedding-x", "idle", "loaded"), servers("other")
    studio.pages["/api/v0/models"] = {
        "data": [
            {"id": "idle", "type": "vlm", "state": "not-loaded"},
            {"id": "loaded", "type": "llm", "state": "loaded", "loaded_context_length": 9000},
        ]
    }
    chosen = start(base_url="", local=local(lmstudio=studio, ollama=ollama)).agent.model
    assert (chosen.name, chosen.window, chosen.facts.vision) == ("loaded", 9000, False)
    assert ollama.headers == []


@pytest.mark.parametrize("studio_state", ["silent", "empty"])
def test_ollama_comes_next_with_a_local_model_that_calls_tools(start, servers, studio_state):
    studio, ollama = servers("nomic-embed-text"), servers("big:120b-cloud", "talker:1b", "coder:7b")
    if studio_state == "silent":
        studio.pages.clear()
    ollama.pages["/api/show"] = lambda body: {"capabilities": [] if body["model"] == "talker:1b" else ["tools"]}
    ollama.pages["/api/ps"] = {"models": []}
    driven = start(base_url="", local=local(lmstudio=studio, ollama=ollama))
    assert (driven.agent.model.name, driven.agent.model.knows_window) == ("coder:7b", False)

    ollama.pages["/api/ps"] = {"models": [{"name": "coder:7b", "context_length": 4096}]}
    ollama.plays(call("diff"), says("Done."))
    driven.work("look")
    assert "A window of 4,096 tokens" in driven.shown and "OLLAMA_CONTEXT_LENGTH" in driven.shown


def test_a_named_model_is_looked_for_in_both(start, servers):
    found = start(base_url="", model="coder", local=local(lmstudio=servers("a"), ollama=servers("coder:latest")))
    assert (found.agent.model.server.name, found.agent.model.name) == ("ollama", "coder:latest")


def test_with_no_model_it_says_how_to_get_one(start, servers):
    with pytest.raises(JadeError) as caught:
        start(base_url="", local=local(lmstudio=servers(), ollama=servers()))
    assert "ollama pull" in caught.value.steps[0] and "settings.toml" in caught.value.steps[0]
    assert "lmstudio has no model" in caught.value.detail and "ollama has no model" in caught.value.detail


def test_llama_cpp_tells_its_window(start, model):
    model.pages["/v1/models"] = {"data": [{"id": "small", "owned_by": "llamacpp"}]}
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}, "modalities": {"vision": True}}
    assert start().agent.model.window == 8192


def test_a_provider_gets_its_own_key_and_no_other_server_does(start, model, servers, settings, monkeypatch):
    work = servers("first", "second")
    table = f'[providers.work]\nbase_url = "{work.url}"\napi_key_env = "WORK_KEY"'
    settings(table, agent='provider = "work"\nmodel = "second"\nchoose_skill = false')
    monkeypatch.setenv("WORK_KEY", "made-up-work-key")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "made-up-other")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: made-up-other\nAuthorization: made-up-other")
    work.plays(refuses(401, "wrong key made-up-work-key"))
    driven = start(base_url="")
    report = driven.work("hello")
    assert work.requests[0]["model"] == "second" and work.headers[-1]["authorization"] == "Bearer made-up-work-key"
    assert "wrong key [key]" in report["reason"] and "api_key_env" in report["reason"]
    assert "made-up" not in driven.shown + driven.agent.conversation.log.read_text()

    model.plays(says("Hello."))
    assert start().work("hello")["model"] == "small"
    assert "made-up" not in str(model.headers) and "made-up-other" not in str(work.headers)


def test_code_for_this_machine_takes_no_proxy_and_follows_no_redirect(start, model, servers, monkeypatch):
    elsewhere = servers("small")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
    model.plays(refuses(307, "moved", Location=f"{elsewhere.url}/chat/completions"))
    assert "HTTP 307" in start().work("hello")["reason"]
    assert elsewhere.headers == []


def test_a_reply_is_shown_while_it_streams(start, model):
    driven = start()

    def slowly(request):
        yield chunk({"reasoning_content": "Hmm."})
        yield chunk({"content": "First half"})
        until(lambda: "First half" in driven.shown)
        yield from says(", second half.")

    model.plays(slowly)
    assert driven.work("hello")["answer"] == "First half, second half."
    assert "Hmm.\nFirst half, second half.\n" in driven.shown
    assert "1 turn · 100 tokens in, 7 out" in driven.shown


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (None, "no connection"),
        (refuses(429, "too many tokens per minute"), "HTTP 429"),
        (refuses(503, "loading"), "HTTP 503: loading"),
        (says("Half a rep")[:-2], "broke off"),
        (call("run", command="echo never")[:-2], "broke off"),
        (says("Half a rep", finish="abort"), "broke off"),
        (says("Half a rep", finish="error"), "broke off"),
        ([{"error": {"message": "the model crashed"}}], "the model crashed"),
        (["{not json"], "not in the form"),
    ],
)
def test_a_passing_fault_is_retried_in_sight(start, model, fault, said):
    model.plays(fault, says("Whole."))
    driven = start()
    report = driven.work("hello")
    assert (report["status"], report["answer"], report["toolCalls"]) == ("done", "Whole.", 0)
    assert said in driven.shown and "retry 1 of 2" in driven.shown
    assert model.requests[0] == model.requests[1]


def test_the_wait_that_a_server_asks_for_is_kept(start, model):
    model.plays(refuses(429, "slow down", Retry_After="1"), says("Whole."))
    driven = start()
    driven.work("hello")
    assert "retry 1 of 2 in 1 s" in driven.shown


@pytest.mark.parametrize(
    ("status", "message", "advice"),
    [(400, "does not support tools", ""), (403, "no", "api_key_env"), (404, "no such model", "did you mean small?")],
)
def test_another_refusal_is_not_retried(start, model, status, message, advice):
    model.plays(refuses(status, message))
    report = start(model="smal").work("hello")
    assert report["status"] == "failed" and len(model.requests) == 1
    assert f"HTTP {status}: {message}" in report["reason"] and advice in report["reason"]


def test_a_reply_that_a_filter_stopped_is_not_done(start, model):
    model.plays(says("I will now", finish="content_filter"))
    report = start().work("hello")
    assert (report["status"], report["reason"]) == ("failed", "the server's content filter stopped the reply")


def test_the_conversation_survives_a_dead_server(start, model, servers):
    model.plays(call("read_range", path="notes.txt"), None, None, None)
    report = start().work("read the notes")
    assert report["status"] == "failed" and "failed 3 times" in report["reason"]

    revived = servers("small")
    revived.plays(says("They say one and two."))
    assert start(base_url=revived.url, resume=True).work(None)["status"] == "done"
    assert revived.requests[0]["messages"][:-1] == model.requests[-1]["messages"]


def test_reasoning_is_sent_only_when_set(start, model):
    model.plays(says("a"), says("b"))
    driven = start()
    driven.work("one")
    driven.type("/reasoning off")
    driven.work("two")
    assert [request.get("reasoning_effort") for request in model.requests] == [None, "none"]
