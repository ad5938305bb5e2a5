"""One call to the endpoint, and whose fault it is when that fails.

An endpoint's error text can echo the conversation or the key, so no error here repeats or chains it.
"""

import asyncio
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from msgspec import Struct

from regulars.errors import ExtractionError, ExtractorUnavailableError
from regulars.extraction.llm.completion import Completion
from regulars.schema import LLM

if TYPE_CHECKING:
    import openai

RETRIES = 2
CONNECT_SECONDS = 10
OUTPUT_TOKENS = 4_096
MOST_OUTPUT_TOKENS = 32_768

_TOO_LONG = ("context_length", "context length", "context size", "context window", "too long", "too large")
_COUNTS_THE_ANSWER = ("max_tokens", "max_completion_tokens", "in the completion", "output tokens")
_FILTERED = ("content_filter", "content_policy", "invalid_prompt")
_BAD_SCHEMA = ("response_format", "schema", "maxlength", "maxitems")
_UNPAID = ("credit balance", "billing", "quota")
_REMEDIES = {
    400: "check the key, and that llm.model exists and supports JSON Schema output",
    401: "check the key in the variable that llm.api_key_env names",
    402: "its account has no credit left",
    403: "check that the key may use llm.model",
    404: "check llm.model and llm.base_url",
    429: "its rate limit or quota is spent",
}


class TooLongError(ExtractionError):
    """The request, or the answer to it, does not fit. A smaller part of the conversation may."""


class TimedOutError(ExtractorUnavailableError):
    """No answer came in time."""


class _Rejection(Struct):
    """HTTP 400 or the like, which a different request might not get."""

    status: int
    said: str

    def mentions(self, *signs: str) -> bool:
        return any(sign in self.said for sign in signs)


class Endpoint:
    """Making one imports the client and reads certificates, so do it off the event loop."""

    def __init__(self, settings: LLM) -> None:
        self._settings = settings
        self._client = _open_client(settings, self._note_refusal)
        self._refusals = 0
        self._name = f"the LLM at {urlsplit(str(self._client.base_url)).netloc.rpartition('@')[2]}"
        # What it has been found to take.
        self._limit_name: str | None = "max_completion_tokens"
        self._limit = settings.max_output_tokens or OUTPUT_TOKENS
        self._takes_temperature = self._takes_bounds = True

    async def ask(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """Return the text of the model's whole answer, changing the request until the endpoint takes it."""
        limited = True
        while True:
            request = self._request(messages, schema, limited=limited)
            reply = await self._send(request)
            if isinstance(reply, Completion):
                if not (reply.is_cut_off and reply.was_thinking and self._raise_limit(request)):
                    return self._read(reply, messages[-1]["content"])
            elif limited and reply.mentions(*_TOO_LONG) and reply.mentions(*_COUNTS_THE_ANSWER):
                limited = (
                    False  # vLLM counts the limit against its context. With none, it allows what is left.
                )
            elif not self._adapt(request, reply):
                raise self._fault(reply)

    async def close(self) -> None:
        await self._client.close()

    def _request(
        self, messages: list[dict[str, str]], schema: dict[str, Any], *, limited: bool
    ) -> dict[str, Any]:
        shape = {
            "name": "memory",
            "strict": True,
            "schema": schema if self._takes_bounds else _unbounded(schema),
        }
        request: dict[str, Any] = {
            "model": self._settings.model,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": shape},
        }
        if self._takes_temperature:
            request["temperature"] = 0
        if limited and self._limit_name:
            request[self._limit_name] = self._limit
        return request

    def _adapt(self, request: dict[str, Any], rejection: _Rejection) -> bool:
        """Leave out for good what the rejection names. False if that would change nothing."""
        shape = request["response_format"]["json_schema"]["schema"]
        if "temperature" in request and rejection.mentions("temperature"):  # reasoning models take none
            self._takes_temperature = False
        elif "max_completion_tokens" in request and rejection.mentions("max_completion_tokens"):
            self._limit_name = self._limit_name and "max_tokens"
        elif "max_tokens" in request and rejection.mentions("max_tokens"):
            self._limit_name = None
        elif shape != _unbounded(shape) and rejection.mentions(*_BAD_SCHEMA):
            self._takes_bounds = False
        else:
            return False
        return True

    def _raise_limit(self, request: dict[str, Any]) -> bool:
        """Give a reasoning model more room for good, unless the limit is the maker's own."""
        sent = request.get("max_completion_tokens") or request.get("max_tokens")
        if self._settings.max_output_tokens or not sent or sent >= MOST_OUTPUT_TOKENS:
            return False
        self._limit = max(self._limit, min(4 * sent, MOST_OUTPUT_TOKENS))
        return True

    async def _send(self, request: dict[str, Any]) -> Completion | _Rejection:
        import openai

        refusals = self._refusals
        try:
            # The client's own limit is on each silence: a trickle escapes it, and a hang is tried thrice.
            async with asyncio.timeout(self._settings.timeout_seconds):
                response = await self._client.chat.completions.with_raw_response.create(**request)
        except TimeoutError:
            fault: ExtractionError = TimedOutError(f"{self._name} took longer than llm.timeout_seconds")
            if self._refusals > refusals:
                fault = ExtractorUnavailableError(f"{self._name} is overloaded, and asked for a long wait")
        except openai.APIConnectionError:
            fault = ExtractorUnavailableError(f"{self._name} cannot be reached; check llm.base_url")
        except openai.APIStatusError as error:
            if (status := error.status_code) in (400, 413, 422):
                return _Rejection(status, str(error.body).lower())
            remedy = _REMEDIES.get(status, "try again later" if status >= 500 else "check llm.base_url")
            fault = ExtractorUnavailableError(f"{self._name} answered HTTP {status}: {remedy}")
        else:
            if completion := Completion.read(response.content):
                return completion
            fault = ExtractorUnavailableError(f"{self._name} sent no chat completion; check llm.base_url")
        raise fault

    async def _note_refusal(self, response: Any) -> None:
        """Time spent waiting to try again says nothing against the conversation."""
        self._refusals += response.status_code == 429 or response.status_code >= 500

    def _fault(self, rejection: _Rejection) -> ExtractionError:
        """Its words may echo the conversation, so it is for the extractor to find whose fault this is."""
        if rejection.status == 413 or rejection.mentions(*_TOO_LONG):
            return TooLongError(f"{self._name} has too small a context window")
        if rejection.mentions(*_FILTERED):
            return ExtractionError(f"{self._name} filtered the conversation out")
        remedy = _REMEDIES[402 if rejection.mentions(*_UNPAID) else 400]
        return ExtractionError(f"{self._name} answered HTTP {rejection.status}: {remedy}")

    def _read(self, completion: Completion, conversation: str) -> str:
        if completion.is_refused:
            raise ExtractionError(f"{self._name} refused the conversation")
        if completion.is_cut_off:
            raise TooLongError(
                f"{self._name} was cut off in its answer; check its context and llm.max_output_tokens"
            )
        if completion.left_out_some_of(conversation):
            raise TooLongError(f"{self._name} has too small a context window")
        return completion.content


def _unbounded(node: object) -> object:
    """A schema without the bounds and lists of values that some endpoints refuse."""
    if isinstance(node, list):
        return list(map(_unbounded, node))
    if not isinstance(node, dict):
        return node
    bounds = [key for key in ("maxLength", "maxItems", "enum") if isinstance(node.get(key), int | list)]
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
