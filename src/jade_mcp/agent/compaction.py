"""Makes room in the model's window."""

from collections.abc import Iterator, Sequence

from jade_mcp import limits
from jade_mcp.agent.conversation import Conversation, Message, estimate, text_of
from jade_mcp.agent.model import ChatModel, ContextTooLong
from jade_mcp.tools.rendering import clip

KEPT_MESSAGES = 8
_OPENING = "Summary of the conversation so far:"
_REQUEST = """\
Summarise this part of a coding session for the agent that will carry on with it. Keep what the user asked for, \
what was found (with paths and names), what was changed, what failed, and what is left to do. Be brief.

{transcript}

Now write the summary."""
_QUOTED_RESULT_BYTES = 1_500
_SUMMARY_BYTES = 6_000
_SHORTEST_RESULT_BYTES = 300
_SHORTENED = "\n(Shortened to fit the context. Ask again for what you need.)"


def split_point(messages: Sequence[Message]) -> int:
    """Where the kept messages start: never between a call and its result."""
    cut = max(len(messages) - KEPT_MESSAGES, 0)
    while cut and messages[cut]["role"] == "tool":
        cut -= 1
    return cut


def summarise(conversation: Conversation, model: ChatModel) -> int:
    """Replace all but the last messages with a summary. Gives the number replaced."""
    messages = conversation.messages
    cut = split_point(messages)
    if cut < 2:
        return 0
    window_bytes = model.window * limits.BYTES_PER_TOKEN
    most = min(_SUMMARY_BYTES, window_bytes // 10)
    summary = ""
    for part in _transcript(messages[:cut], window_bytes // 2):
        transcript = f"{_OPENING}\n{summary}\n\n{part}" if summary else part
        try:
            written = model.ask(_REQUEST.format(transcript=transcript), most)
        except ContextTooLong:
            written = ""
        # Without a summary, the end of the transcript is the best record.
        summary = clip(written, most) or transcript[-most:]
    text = f"{_OPENING}\n{summary}"
    # A summary may blur the task, so that is given again in the user's words.
    if not any(message["content"] == conversation.task for message in messages[cut:]):
        text += f"\n\nThe current task:\n{conversation.task}"
    conversation.rewrite([{"role": "user", "content": text}, *messages[cut:]])
    return cut


def shorten_results(conversation: Conversation, excess_tokens: int) -> int:
    """Cut tool results and images, oldest first, until that much is saved. Gives the number cut."""
    messages, count = list(conversation.messages), 0
    for index, message in enumerate(messages):
        if excess_tokens <= 0:
            break
        if message["role"] == "tool" or isinstance(message["content"], list):
            text = text_of(message).removesuffix(_SHORTENED)
            room = len(text.encode()) - excess_tokens * limits.BYTES_PER_TOKEN - len(_SHORTENED)
            shorter = {**message, "content": clip(text, max(room, _SHORTEST_RESULT_BYTES)) + _SHORTENED}
            if (saved := estimate([message]) - estimate([shorter])) > 0:
                messages[index], excess_tokens, count = shorter, excess_tokens - saved, count + 1
    if count:
        conversation.rewrite(messages)
    return count


def _transcript(messages: Sequence[Message], part_bytes: int) -> Iterator[str]:
    """As plain text, in parts that each fit a request."""
    part = ""
    for message in messages:
        calls = [
            f"{call['function']['name']} {call['function']['arguments']}" for call in message.get("tool_calls", ())
        ]
        most = part_bytes if message["role"] == "user" else min(_QUOTED_RESULT_BYTES, part_bytes)
        entry = f"[{message['role']}] " + clip("\n".join(filter(None, [text_of(message), *calls])), most)
        if part and len((part + entry).encode()) > part_bytes:
            yield part
            part = ""
        part += entry + "\n"
    yield part
