"""A chat completion as endpoints really send it, and what its counts give away."""

import re

import msgspec
from msgspec import Struct

# Tokenizers give each of these a token at least, near enough.
_PIECES = re.compile(r"[A-Za-zÀ-ɏ]+|\d{1,3}|[^\x00-\x7f]{1,5}|[^\w\s]+")
_FILTERS = ("content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii")


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Details(Struct):
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None

    @classmethod
    def read(cls, body: bytes) -> "Completion | None":
        try:
            return msgspec.json.decode(body, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    @property
    def content(self) -> str:
        return self._message.content or ""

    @property
    def is_refused(self) -> bool:
        """Gemini's reason is such as `content_filter: OTHER`, and comes with no message."""
        return bool(self._message.refusal) or self._reason.startswith(_FILTERS)

    @property
    def is_cut_off(self) -> bool:
        return self._reason == "length"

    @property
    def was_thinking(self) -> bool:
        """Whether its tokens went on reasoning, which not every endpoint counts apart."""
        details = self.usage.completion_tokens_details if self.usage else None
        return bool(details and details.reasoning_tokens) or self.content.lstrip()[:7] in ("", "<think>")

    def left_out_some_of(self, conversation: str) -> bool:
        """Whether the prompt was cut to fit with no error, as Ollama does, counting only what it kept."""
        read = (self.usage.prompt_tokens if self.usage else None) or 0
        if not read or len(conversation) < 2_500:
            return False
        # It keeps all of its context, or half and two more, and that is nearly always a multiple of 1,024.
        # A prompt that is that long by chance is only read in two parts.
        fills_a_context = (read + 1) % 1_024 <= 4
        return fills_a_context or read < 0.75 * len(_PIECES.findall(conversation))

    @property
    def _message(self) -> _Message:
        return (self.choices[0].message if self.choices else None) or _Message()

    @property
    def _reason(self) -> str:
        return ((self.choices[0].finish_reason if self.choices else None) or "").lower()
