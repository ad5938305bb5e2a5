"""Properties to JSON and back. What would not come back as it went in is refused."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import msgspec


class UnfitError(Exception):
    """A value and its JSON do not match. The message names types and fields, never a value."""


def _is_pydantic(kind: type) -> bool:
    return hasattr(kind, "model_validate_json")


def _dump_model(value: Any) -> Any:
    if not _is_pydantic(type(value)):
        raise UnfitError(f"JSON has no form for a {type(value).__name__}")
    return msgspec.Raw(value.model_dump_json(by_alias=False, round_trip=True, warnings=False))


def _load_model(kind: Any, value: Any) -> Any:
    if not _is_pydantic(kind):
        raise UnfitError(f"JSON has no form for a {kind.__name__}")
    return kind.model_validate_json(msgspec.json.encode(value), by_alias=False, by_name=True)


_encoder = msgspec.json.Encoder(enc_hook=_dump_model)
_plain = msgspec.json.Decoder()


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except RecursionError:
        raise UnfitError("it contains itself, or is nested too deeply") from None
    except UnicodeEncodeError:
        raise UnfitError("its text is not valid Unicode") from None
    except (TypeError, ValueError, OverflowError):
        raise UnfitError("JSON has no form for one of its keys or fields") from None


def decode(json: bytes | msgspec.Raw, kind: Any = Any) -> Any:
    try:
        return (
            _plain.decode(json) if kind is Any else msgspec.json.decode(json, type=kind, dec_hook=_load_model)
        )
    except RecursionError:
        raise UnfitError("it is nested too deeply") from None
    except msgspec.ValidationError as error:  # its own message can quote the value
        _, found, place = str(error).rpartition(" - at `$")
        where = f" at `${place}" if found else ""
        raise UnfitError(f"it does not fit {getattr(kind, '__name__', kind)}{where}") from None
    except msgspec.DecodeError:  # another program stored it
        raise UnfitError("its text is not valid Unicode") from None
    except (NameError, TypeError) as error:
        raise UnfitError(f"its type's annotations cannot be used: {error}") from None


def check_round_trip(value: object, json: bytes, kind: Any = Any) -> None:
    """Refuse `json` unless reading it as `kind` gives `value` again. A tuple may come back as a list."""
    try:
        _compare(value, decode(json, kind))
    except RecursionError:
        raise UnfitError("it is nested too deeply") from None


def _compare(value: Any, read: Any) -> None:
    if value == read:
        return
    if (fields := _fields_of(type(value))) is not None:
        model = read if isinstance(read, type(value)) else decode(encode(read), type(value))
        for field in fields:
            _compare(getattr(value, field), getattr(model, field))
    elif isinstance(value, dict) and isinstance(read, dict):
        if value.keys() != read.keys():
            raise UnfitError("a dict's keys would come back as strings")
        for key, item in value.items():
            _compare(item, read[key])
    elif isinstance(value, list | tuple) and isinstance(read, list | tuple) and len(value) == len(read):
        for pair in zip(value, read, strict=True):
            _compare(*pair)
    elif isinstance(value, float):
        raise UnfitError("JSON has no NaN or infinity")
    else:
        raise UnfitError(
            f"a {type(value).__name__} would come back changed; "
            "store a JSON value, or give it a declared type in a dataclass or a model"
        )


def _fields_of(kind: Any) -> Iterable[str] | None:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return kind.model_fields if _is_pydantic(kind) else getattr(kind, "__struct_fields__", None)
