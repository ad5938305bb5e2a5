"""A request's bytes as its route's struct, or an error that names what is wrong with them."""

import re
from codecs import BOM_UTF8
from functools import cache
from typing import Any

import msgspec

from regulars.errors import InputError, TooLargeError
from regulars.server.limits import MAX_DEPTH

_decoder = cache(msgspec.json.Decoder)

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)  # an unclosed one matches too, to stay linear
_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def decode(body: bytes, shape: Any) -> Any:
    body = body.removeprefix(BOM_UTF8)  # a file that was saved on Windows
    check_depth(body)
    try:
        if b"_" in body:
            _refuse_snake_case(body, shape)
        return _decoder(shape).decode(body)
    except msgspec.ValidationError as error:
        kind = TooLargeError if isinstance(error.__cause__, TooLargeError) else InputError
        raise kind(str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the body is not JSON in UTF-8: {error}") from None


def check_depth(json: bytes) -> None:
    if json.count(b"[") + json.count(b"{") <= MAX_DEPTH:
        return
    brackets = _STRING.sub(b"", json).translate(_SQUARE, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH):  # each pass takes off the innermost level
        if not (brackets := brackets.replace(b"[]", b"")):
            return
    raise InputError(f"the body is nested more than {MAX_DEPTH} deep, or its brackets do not match")


def _refuse_snake_case(body: bytes, shape: Any) -> None:
    """Unknown fields are ignored, so `contact_id` would lose its link without a word."""
    given = _decoder(dict[str, msgspec.Raw]).decode(body)
    for name, spelling in zip(shape.__struct_fields__, shape.__struct_encode_fields__, strict=True):
        if name in given and spelling not in given:
            raise InputError(f"{name} is spelled {spelling}, as JSON fields are camelCase")
