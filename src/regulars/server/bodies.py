"""A request's bytes as its route's struct, or an error that names what is wrong with them."""

from codecs import BOM_UTF8
from functools import cache
from typing import Any

import msgspec

from regulars.errors import InputError, TooLargeError
from regulars.server.limits import check_depth

_decoder = cache(msgspec.json.Decoder)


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


def _refuse_snake_case(body: bytes, shape: Any) -> None:
    """Unknown fields are ignored, so `contact_id` would lose its link without a word."""
    given = _decoder(dict[str, msgspec.Raw]).decode(body)
    for name, spelling in zip(shape.__struct_fields__, shape.__struct_encode_fields__, strict=True):
        if name in given and spelling not in given:
            raise InputError(f"{name} is spelled {spelling}, as JSON fields are camelCase")
