"""A business's own regular expressions. RE2 runs them, so none can make a message slow to read."""

import re
from functools import lru_cache
from typing import cast


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a pattern to ignore case, or raise `ValueError` with what is wrong with it."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.log_errors = False, False
    try:
        return cast("re.Pattern[str]", re2.compile(pattern, options))
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None
