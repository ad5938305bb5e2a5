"""The checks that the platforms' signatures and shared secrets are made of."""

import hmac
import re

from regulars.errors import RegularsError


class SignatureError(RegularsError):
    """A webhook's signature or secret is missing, wrong or stale."""


def check_signature(given: str, secret: str, signed: bytes) -> None:
    """`given` must be the HMAC-SHA256 of `signed`, in hex."""
    if not _same(given, hmac.new(secret.encode(), signed, "sha256").hexdigest()):
        raise SignatureError("the signature does not match; check the secret at both ends")


def check_secret(given: str, secret: str) -> None:
    if not _same(given, secret):
        raise SignatureError("the secret does not match; check it at both ends")


def check_time(stamp: str, now: float, tolerance: float) -> None:
    """`stamp` is an epoch time in seconds or milliseconds."""
    if not re.fullmatch(r"[0-9]{1,13}", stamp):
        raise SignatureError("the signature's timestamp is missing or malformed")
    if abs(int(stamp) / (1000 if len(stamp) > 11 else 1) - now) > tolerance:
        raise SignatureError(f"the signature's time is more than {tolerance:.0f} seconds from this server's")


def fields_of(header: str) -> dict[str, str]:
    """Read a header such as `t=1,v0=ab`."""
    return {name.strip(): value for name, _, value in (part.partition("=") for part in header.split(","))}


def bearer_of(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
