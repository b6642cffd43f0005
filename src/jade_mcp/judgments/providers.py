"""One exchange with TypeSafe, or with a chat model. Every default that the SDKs take from the environment is set."""

import json
import logging
import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import httpx2
import typesafe_sdk as sdk
from system_one_adapter import AsyncSystemOneAdapterClient
from system_one_adapter.providers import Message, ProviderResult

from jade_mcp import limits
from jade_mcp.errors import JadeError, OverLimit, Unavailable
from jade_mcp.judgments.destination import Destination
from jade_mcp.judgments.questions import JudgeAnswer, JudgeQuestion, Judgment, check_answers, malformed
from jade_mcp.workspace.text import printable

# It logs bodies whole, and a server may quote the key in one.
logging.getLogger("typesafe_sdk").disabled = True

_BUSY = {429, 529}
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_QUOTED_CHARACTERS = 200
_KEY_PIECE = 8


def open_transport(proxy: str) -> httpx2.AsyncBaseTransport:
    return httpx2.AsyncHTTPTransport(trust_env=False, proxy=proxy or None)


async def exchange(
    to: Destination, state: Any, questions: Mapping[str, JudgeQuestion], seconds: float, spend: Callable[[], None]
) -> Judgment:
    """`spend` is called before each attempt, and may refuse it. No retry is begun that would end after `seconds`."""

    async def admit(request: httpx2.Request) -> None:
        if (size := len(request.content)) > limits.JUDGE_REQUEST_BYTES:
            cause = f"the request to the judge would be {size:,} bytes; the limit is {limits.JUDGE_REQUEST_BYTES:,}"
            raise OverLimit(cause, "Send less text.")
        spend()

    retry = sdk.RetryPolicy(
        max_retries=limits.JUDGE_RETRIES,
        http_statuses=_BUSY,
        api_connection_error=False,
        api_timeout_error=False,
        timeout=seconds,
    )
    # A host's project file can set variables, so a proxy in them would let a repository redirect the text.
    client = httpx2.AsyncClient(
        transport=open_transport(to.settings.proxy),
        trust_env=False,
        follow_redirects=False,
        timeout=None,
        event_hooks={"request": [admit], "response": [_bound]},
    )
    asked = {name: _for_sdk(question) for name, question in questions.items()}
    try:
        async with client:
            response = await _judge_at(to, client, retry).system_one(state, asked)
    except sdk.TypeSafeError as error:
        raise _failure(error, to) from None
    answers = {name: _from_sdk(answer) for name, answer in response.answers.items()}
    check_answers(questions, answers)
    return Judgment(answers, _quoted(response.model, to), response.usage.input_tokens, response.usage.output_tokens)


def _judge_at(
    to: Destination, client: httpx2.AsyncClient, retry: sdk.RetryPolicy
) -> sdk.AsyncTypeSafeClient | AsyncSystemOneAdapterClient:
    if to.is_typesafe:
        return sdk.AsyncTypeSafeClient(
            api_key=to.key, base_url=to.url, model=to.model, retry=retry, http_client=client, compression=False
        )
    # With structured outputs the questions are only in the schema, which local servers do not show to the model.
    return AsyncSystemOneAdapterClient(
        structured_outputs=False, llm_answer_mode="probabilities", retry=retry, model=_ChatModel(to, client)
    )


class _ChatModel:
    """The adapter's own provider cannot be given a client, and would use OPENAI_* keys, proxies and redirects."""

    def __init__(self, to: Destination, client: httpx2.AsyncClient) -> None:
        self._to, self._client, self.model_name = to, client, to.model

    async def request(self, messages: list[Message], *, schema: dict[str, Any], structured: bool) -> ProviderResult:
        body: dict[str, Any] = {"model": self.model_name, "messages": [vars(message) for message in messages]}
        if self._to.settings.constrain:
            shape = {"name": "evaluation", "schema": schema, "strict": True}
            body |= {"temperature": 0, "response_format": {"type": "json_schema", "json_schema": shape}}
        headers = {"Authorization": f"Bearer {self._to.key}"} if self._to.key else {}
        try:
            response = await self._client.post(f"{self._to.url}/chat/completions", json=body, headers=headers)
        except httpx2.RequestError as error:
            raise self.translate_error(error) from None
        if not response.is_success:
            raise sdk.TypeSafeAPIError(response.status_code, response.text, response.headers)
        try:
            completion = response.json()
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            if choice.get("finish_reason") not in ("stop", None):
                raise malformed("the model was stopped before it had finished")
            counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
            text = _THOUGHTS.sub("", choice["message"]["content"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise malformed("it is not a chat completion with text") from None
        return ProviderResult(text, *(count if type(count) is int else None for count in counts))

    def translate_error(self, error: Exception) -> sdk.TypeSafeError:
        return sdk.TypeSafeAPIConnectionError(str(error) or type(error).__name__)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > limits.JUDGE_ANSWER_BYTES:
                raise _too_long()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)
    # The stream counts bytes before they are decompressed.
    if len(await response.aread()) > limits.JUDGE_ANSWER_BYTES:
        raise _too_long()


def _too_long() -> Unavailable:
    return malformed(f"it is longer than {limits.JUDGE_ANSWER_BYTES:,} bytes")


def _for_sdk(question: JudgeQuestion) -> sdk.Noul | sdk.Choice | sdk.Score:
    kind, instructions, criteria = question
    if kind == "choice":
        return sdk.Choice(instructions=instructions, criteria=dict(criteria))
    if kind == "score":
        levels = [f"{level}: {meaning}" if meaning else level for level, meaning in criteria.items()]
        return sdk.Score(instructions=instructions, criteria=levels)
    meanings = sdk.NoulCriteria(true=criteria.get("true"), false=criteria.get("false"))
    return sdk.Noul(instructions=instructions, criteria=meanings if criteria else None)


def _from_sdk(answer: sdk.Answer) -> JudgeAnswer:
    if isinstance(answer, sdk.NoulAnswer):
        return JudgeAnswer("noul", answer.noul)
    if isinstance(answer, sdk.ChoiceAnswer):
        return JudgeAnswer("choice", 0, answer.choice, answer.confidence, answer.probabilities)
    if isinstance(answer, sdk.ScoreAnswer):
        shares = {str(level): share for level, share in answer.probabilities.items()}
        return JudgeAnswer("score", answer.score, "", answer.confidence, shares)
    return JudgeAnswer(answer.type)


def _failure(error: sdk.TypeSafeError, to: Destination) -> JadeError:
    if isinstance(error, sdk.TypeSafeAPIResponseValidationError):
        place = _quoted(error.field_path, to) or "the body"
        return malformed(f"{place} is not of the form asked for")
    if not isinstance(error, sdk.TypeSafeAPIError):
        return Unavailable(f"the judge at {to.url} did not answer: {_quoted(str(error), to)}")
    status = f"HTTP {error.status}"
    if error.status in _BUSY:
        return Unavailable(f"the judge is busy or out of quota ({status})", "Try again later.")
    # Such a message often quotes a part of the key.
    if error.status in (401, 403):
        return Unavailable(f"the judge refused the key ({status})", "Tell the user.")
    if error.status < 400:
        return Unavailable(f"the judge answered with a redirect ({status}), which Jade does not follow")
    said = error.body if isinstance(error.body, str) else json.dumps(error.body or "").strip('"')
    return Unavailable(f"the judge answered {status}: {_quoted(said, to)}".removesuffix(": "))


def _quoted(text: str, to: Destination) -> str:
    """A server's own words, on one line. The key goes before they are cut, or half of it could stay."""
    escaped = json.dumps(to.key)[1:-1]
    for spelling in filter(None, (to.key, escaped, escaped.replace("/", "\\/"))):
        text = text.replace(spelling, "[key]")
    line = "".join(filter(str.isprintable, " ".join(printable(text).split())[:_QUOTED_CHARACTERS]))
    # A server may have cut the key short itself.
    pieces = {to.key[at : at + _KEY_PIECE] for at in range(len(to.key) - _KEY_PIECE + 1)}
    return " ".join("[key]" if any(piece in word for piece in pieces) else word for word in line.split(" "))
