"""Every error that Regulars raises on purpose. No message holds a customer's words, number or key."""


class RegularsError(Exception):
    """The base of them all. Its message is one a person can act on."""


class ConfigError(RegularsError, ValueError):
    """An agent's definition breaks the rules; `problems` names each field and its rule."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class InputError(RegularsError, ValueError):
    """A conversation, identity, activity or value cannot be used. Nothing was changed."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class NotFoundError(RegularsError, LookupError):
    """No such agent, child, intent or conversation."""


class ConfirmationError(RegularsError):
    """The change needs explicit confirmation."""


class MemoryOffError(RegularsError):
    """The change cannot be made while memory is switched off."""


class ExtractionError(RegularsError):
    """A conversation could not be extracted. It stays queued, and is tried again."""


class ExtractorUnavailableError(ExtractionError):
    """The model or endpoint is at fault, not the conversation, so this never counts as a failed try."""


class StorageError(RegularsError):
    """The store is unreachable, busy, full, read-only, damaged or of a newer format."""


class ConflictError(StorageError):
    """A document changed since it was read."""


class StateError(RegularsError):
    """A turn's state could not be loaded or saved. Nothing was saved."""


class LeaseTimeoutError(StateError):
    """Another turn held a bucket for longer than this one would wait."""


def safe_text(error: BaseException) -> str:
    """What may be logged of an error. Another library's message could quote a customer."""
    return str(error) if isinstance(error, RegularsError) else type(error).__name__
