from contextlib import closing

import httpx2
import pytest

from jade_mcp.judgments import providers
from tests.support.judge_server import StandInJudge
from tests.support.judging import KEY, SHOP, use_chat, use_typesafe


class ToStandIn(httpx2.AsyncHTTPTransport):
    """TypeSafe's address is fixed, so whatever is sent is turned to the stand-in, which is told where it was bound."""

    def __init__(self, port):
        super().__init__(trust_env=False, verify=False)
        self._port = port

    async def handle_async_request(self, request):
        request.headers["bound-for"] = str(request.url)
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self._port)
        return await super().handle_async_request(request)


@pytest.fixture(autouse=True)
def judge(monkeypatch, private_state):
    """The stand-in, set up as TypeSafe. No test in this process can reach anything else."""
    with closing(StandInJudge()) as stand_in:
        monkeypatch.setattr(providers, "open_transport", lambda proxy: ToStandIn(stand_in.port))
        use_typesafe()
        yield stand_in


@pytest.fixture(params=["typesafe", "chat"])
def either(request, judge, monkeypatch):
    """The stand-in, as each kind of provider in turn."""
    if request.param == "chat":
        monkeypatch.setenv("OWN_KEY", KEY)
        use_chat(judge.url, provider='api_key_env = "OWN_KEY"')
    return judge


@pytest.fixture
def shop(jade):
    return jade({"shop.py": SHOP}, judge=True)
