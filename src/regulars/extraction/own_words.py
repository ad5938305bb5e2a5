"""Leaves out of a conversation what has the form of nobody's own words: markup, quoted e-mail and echo."""

import re
from collections.abc import Sequence
from html import unescape

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.extraction.text import fold

_BLOCKS = "p|div|br|li|ul|ol|tr|table|h[1-6]|hr|pre"
_INLINE = "a|b|i|u|s|em|strong|span|font|img|td|th|tbody|thead|code|at|html|body|meta|speak|break|o:p"
_HIDDEN = re.compile(
    r"<(style|script|head|blockquote)\b[^<>]*>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.IGNORECASE | re.DOTALL
)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8});", re.IGNORECASE)
# A run of lines that start with `>`, with the line that introduces them, as "On Monday, Ana wrote:" does.
_QUOTED = re.compile(r"^(?:[^\n>]{1,200}: *\n{1,3})?(?:>.*\n?)+", re.MULTILINE)
# What mail programs put above an earlier message that they do not mark line by line.
_EARLIER_MESSAGE = re.compile(
    r"^(?:-{2,9} ?[\w ']{5,30} ?-{2,9}|_{10,})\s*\n(?:\w[\w ]{1,12}: .*\n){2}(?s:.*)"
    r"|^(?:From|De ?|จาก): .*\n(?:Sent|Date ?|Envoyé ?|Enviado|Fecha|ส่ง): (?s:.*)",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W\d_]+")
_SHORTEST_ECHO = 5  # words; a customer may well repeat "the gold plan" as an answer


def own_words(messages: Sequence[Message]) -> list[Message]:
    kept, last_from_agent = [], ""
    for message in messages:
        text = _EARLIER_MESSAGE.sub("", _QUOTED.sub("", _without_markup(message.text).replace("\r\n", "\n")))
        words = _WORD.findall(fold(text))
        if message.role == "agent":
            last_from_agent = f" {' '.join(words)} "
        elif _is_an_echo(words, last_from_agent):
            continue
        kept.append(message if text == message.text else replace(message, text=text.strip()))
    return kept


def _without_markup(text: str) -> str:
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", _HIDDEN.sub("\n", text)))
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)


def _is_an_echo(words: list[str], from_agent: str) -> bool:
    """Whether the microphone has caught the start or the end of what the agent just said."""
    heard = f" {' '.join(words)} "
    return len(words) >= _SHORTEST_ECHO and (from_agent.startswith(heard) or from_agent.endswith(heard))
