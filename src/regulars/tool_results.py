"""Whether a tool's result reports a failure, for frameworks and formats that carry no flag of their own."""

import json
import re
from collections.abc import Mapping

# "Error E24 means a blocked drain" is an answer, so the word alone is not enough.
_ERROR_TEXT = re.compile(
    r"\s*(?:\w{0,40}(?:error|exception)\s?[:!]|failed\b|error (?:executing|calling|invoking|running)\b"
    r"|an error occurred|traceback \(|error\W*$)",
    re.IGNORECASE,
)
_ERROR_FIELDS = ("error", "errors", "is_error", "isError")
_SUCCESS_FIELDS = ("ok", "success", "successful")


def reports_failure(result: object) -> bool:
    """Whether it has a usual form of an error, such as `Error: ...`, `{"error": ...}` or `{"ok": false}`.

    A status such as "failed" does not count: a look-up that worked may return that of a payment.
    """
    if isinstance(result, str):
        if not result.lstrip().startswith("{"):
            return bool(_ERROR_TEXT.match(result))
        try:
            result = json.loads(result)
        except (ValueError, RecursionError):
            return False
    if not isinstance(result, Mapping):
        return False
    return (
        any(result.get(field) for field in _ERROR_FIELDS)
        or any(result.get(field) is False for field in _SUCCESS_FIELDS)
        or result.get("status") == "error"
    )
