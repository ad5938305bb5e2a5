"""An agent's definition: what it remembers, and the instructions that use it."""

from collections.abc import Iterable, Iterator
from typing import Literal, get_args

from msgspec import Struct

from regulars.conversation import Value

NAME = "customerName"
OPEN_INTENTS = "pastOpenIntentList"
SUMMARY = "pastConversationSummary"
BUILT_INS = (NAME, OPEN_INTENTS, SUMMARY)

_TYPES: dict[type, str] = {bool: "boolean", int: "number", float: "number", str: "string"}
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def fold(name: str) -> str:
    """The form in which names of variables are compared: without case or spaces."""
    return "".join(name.split()).casefold()


def type_of(value: object) -> str | None:
    """The parameter type that a value belongs to. `True` is no number here, though it is in Python."""
    return _TYPES.get(type(value))


class Parameter(Struct, frozen=True, omit_defaults=True):
    """A typed business fact. Nothing but one of `values` is ever stored."""

    name: str
    type: Literal["string", "number", "boolean"]
    description: str
    values: tuple[Value, ...]
    mode: Literal["replace", "append"]
    source: Literal["conversation", "application"] = "conversation"
    """With "application", only the application or a human agent sets it."""

    @property
    def variable(self) -> str:
        return "".join(self.name.split())

    def match(self, value: object) -> Value | None:
        """The schema's own spelling of `value`, or None if it is not one of the values."""
        if type_of(value) != self.type:
            return None
        if isinstance(value, str):
            if value in self.values:
                return value
            wanted = value.strip().casefold()
            return next((own for own in self.values if str(own).casefold() == wanted), None)
        return next((own for own in self.values if own == value), None)

    def read(self, text: str) -> Value | None:
        """Like `match`, for a value that was typed or is in a CSV file, such as `2.0` or `yes`."""
        if self.type == "boolean":
            return self.match(_BOOLEANS.get(text.strip().lower()))
        try:
            return self.match(float(text) if self.type == "number" else text)
        except ValueError:
            return None


def extracted(parameters: Iterable[Parameter]) -> tuple[Parameter, ...]:
    """Return the parameters that a conversation may set."""
    return tuple(parameter for parameter in parameters if parameter.source == "conversation")


class Child(Struct, frozen=True, omit_defaults=True):
    """A sub-agent. It has instructions of its own and shares the root's memory."""

    name: str
    instructions: str = ""
    children: tuple["Child", ...] = ()


class LLM(Struct, frozen=True, omit_defaults=True):
    """An OpenAI-compatible endpoint that extracts in place of the local model."""

    model: str
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    api_version: str | None = None
    timeout_seconds: float = 60
    max_input_characters: int = 48_000
    max_output_tokens: int | None = None


Event = Literal["request.opened", "request.closed", "request.overdue", "customer.forgotten"]


class Webhook(Struct, frozen=True, omit_defaults=True):
    """An address that is told of events. `secret_env` names the variable that holds the signing secret."""

    url: str
    secret_env: str
    events: tuple[Event, ...] = get_args(Event)


class PlatformSettings(Struct, frozen=True, omit_defaults=True):
    """A hosted voice platform. `secret_env` names the variable that holds the secret of its webhooks."""

    secret_env: str | None = None


class VapiSettings(PlatformSettings, frozen=True):
    """Vapi asks which assistant takes a call, in the same request in which it asks for the variables."""

    assistant_id: str | None = None


class Platforms(Struct, frozen=True, omit_defaults=True):
    """The platforms whose webhooks the service takes for an agent."""

    retell: PlatformSettings | None = None
    vapi: VapiSettings | None = None
    elevenlabs: PlatformSettings | None = None


class Agent(Struct, frozen=True, omit_defaults=True):
    """The contents of agent.toml."""

    name: str
    instructions: str = ""
    parameters: tuple[Parameter, ...] = ()
    children: tuple[Child, ...] = ()
    region: str | None = None
    own_numbers: tuple[str, ...] = ()
    voice_requires_authentication: bool = False
    retention_days: float = 30
    idle_minutes: float = 30
    voice_idle_minutes: float = 5
    max_parameters: int = 5
    max_values: int = 10
    examples: str | None = None
    model_dir: str | None = None
    secret_patterns: tuple[str, ...] = ()
    llm: LLM | None = None
    timezone: str | None = None
    trust_caller_id: bool = False
    webhooks: tuple[Webhook, ...] = ()
    platforms: Platforms = Platforms()

    def parameter(self, name: str) -> Parameter | None:
        return next((p for p in self.parameters if fold(p.name) == fold(name)), None)

    def descendants(self) -> Iterator[Child]:
        """Every child at every depth, parents first."""
        stack = list(reversed(self.children))
        while stack:
            child = stack.pop()
            yield child
            stack.extend(reversed(child.children))
