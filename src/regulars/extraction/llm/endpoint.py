"""One call to the endpoint, and whose fault it is when that fails.

An endpoint's error text can echo the conversation or the key, so no error here repeats or chains it.
"""

import asyncio
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from regulars.errors import ExtractionError, ExtractorUnavailableError
from regulars.schema import LLM

if TYPE_CHECKING:
    import openai

RETRIES = 2
CONNECT_SECONDS = 10
MAX_ANSWER_TOKENS = 4_096

_TOO_LONG = ("context_length", "context length", "context size", "context window", "too long", "too large")
_FILTERED = ("content_filter", "content_policy", "invalid_prompt")
_BAD_SCHEMA = ("response_format", "schema", "maxlength", "maxitems")
_BAD_SETUP = (*_BAD_SCHEMA, "invalid model", "model_not_found", "api key", "api version")
_REMEDIES = {
    400: "check the key, and that llm.model exists and supports JSON Schema output",
    401: "check the key in the variable that llm.api_key_env names",
    403: "check that the key may use llm.model",
    404: "check llm.model and llm.base_url",
    429: "its rate limit or quota is spent",
}


class TooLongError(ExtractionError):
    """The request, or the answer to it, does not fit. A smaller part of the conversation may."""


class TimedOutError(ExtractorUnavailableError):
    """No answer came in time."""


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]


class Endpoint:
    """Making one imports the client and reads certificates, so do it off the event loop."""

    def __init__(self, settings: LLM) -> None:
        self._settings = settings
        self._client = _open_client(settings, self._note_refusal)
        self._refusals = 0
        self._name = f"the LLM at {urlsplit(str(self._client.base_url)).netloc.rpartition('@')[2]}"
        self._options: dict[str, Any] = {"temperature": 0, "max_completion_tokens": MAX_ANSWER_TOKENS}
        self._takes_bounds = True

    async def ask(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The text of the model's whole answer."""
        import openai

        options, bounded = self._options, self._takes_bounds
        request: dict[str, Any] = {
            "model": self._settings.model,
            "messages": messages,
            "response_format": {
                "type": "json_schema",
                "json_schema": {
                    "name": "memory",
                    "strict": True,
                    "schema": schema if bounded else _unbounded(schema),
                },
            },
        }
        refusals = self._refusals
        try:
            # The client's own limit is on each silence: a trickle escapes it, and a hang is tried thrice.
            async with asyncio.timeout(self._settings.timeout_seconds):
                response = await self._client.chat.completions.with_raw_response.create(**request, **options)
        except TimeoutError:
            fault: ExtractionError = TimedOutError(f"{self._name} took longer than llm.timeout_seconds")
            if self._refusals > refusals:
                fault = ExtractorUnavailableError(f"{self._name} is overloaded, and asked for a long wait")
        except openai.APIConnectionError:
            fault = ExtractorUnavailableError(f"{self._name} cannot be reached; check llm.base_url")
        except openai.APIStatusError as error:
            status, said = error.status_code, str(error.body).lower()
            if status in (400, 422) and (refused := {name for name in options if name in said}):
                # Reasoning models take no temperature, and some servers do not know the newer token limit.
                self._options = {name: value for name, value in options.items() if name not in refused}
                return await self.ask(messages, schema)
            if status in (400, 422) and bounded and any(sign in said for sign in _BAD_SCHEMA):
                self._takes_bounds = False
                return await self.ask(messages, schema)
            fault = self._fault(status, said)
        else:
            return self._read(response.content)
        raise fault

    async def close(self) -> None:
        await self._client.close()

    async def _note_refusal(self, response: Any) -> None:
        """Time spent waiting to try again says nothing against the conversation."""
        self._refusals += response.status_code == 429 or response.status_code >= 500

    def _fault(self, status: int, said: str) -> ExtractionError:
        if status in (400, 413, 422):
            if status == 413 or any(sign in said for sign in _TOO_LONG):
                return TooLongError(f"{self._name} has too small a context window for the conversation")
            if any(sign in said for sign in _FILTERED):
                return ExtractionError(f"{self._name} filtered the conversation out")
            if not any(sign in said for sign in _BAD_SETUP):
                return ExtractionError(f"{self._name} rejected the conversation with HTTP {status}")
        remedy = _REMEDIES.get(status, "try again later" if status >= 500 else "check llm.base_url")
        return ExtractorUnavailableError(f"{self._name} answered HTTP {status}: {remedy}")

    def _read(self, body: bytes) -> str:
        try:
            choice = msgspec.json.decode(body, type=_Completion).choices[0]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, IndexError):
            raise ExtractorUnavailableError(
                f"{self._name} sent no chat completion; check llm.base_url"
            ) from None
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ExtractionError(f"{self._name} refused the conversation")
        if choice.finish_reason == "length":
            raise TooLongError(f"{self._name} was cut off before the end of its answer")
        return choice.message.content or ""


def _unbounded(node: object) -> object:
    """A schema without `maxLength` and `maxItems`, which some strict endpoints refuse."""
    if not isinstance(node, dict):
        return node
    bounds = [key for key in ("maxLength", "maxItems") if isinstance(node.get(key), int)]
    return {key: _unbounded(value) for key, value in node.items() if key not in bounds}


def _open_client(settings: LLM, on_response: Callable[..., object]) -> "openai.AsyncOpenAI":
    try:
        import openai
    except ImportError:
        raise ExtractorUnavailableError("[llm] needs the openai package: install the `llm` extra") from None

    key = os.environ.get(settings.api_key_env, "").strip()
    needs_key = settings.api_version or not settings.base_url
    if (needs_key and not key) or not (key.isascii() and key.isprintable()):
        raise ExtractorUnavailableError(f"set the variable {settings.api_key_env} to the LLM's API key")
    common: dict[str, Any] = {
        "api_key": key or "none",  # a local server takes any
        "timeout": openai.Timeout(None, connect=CONNECT_SECONDS),
        "max_retries": RETRIES,
        # A redirect would carry the conversation to a host that nobody configured.
        "http_client": openai.DefaultAsyncHttpxClient(
            follow_redirects=False, event_hooks={"response": [on_response]}
        ),
    }
    if not settings.api_version:
        return openai.AsyncOpenAI(base_url=settings.base_url, **common)
    if not settings.base_url:
        raise ExtractorUnavailableError(
            "llm.api_version needs llm.base_url: the Azure OpenAI resource's address"
        )
    return openai.AsyncAzureOpenAI(
        azure_endpoint=settings.base_url, api_version=settings.api_version, **common
    )
