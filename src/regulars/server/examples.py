"""A body for each of the first requests that a new user makes. They work when sent in this order."""

from typing import Any

_CALLER = {"channel": "voice", "user": "+14155550123"}

EXAMPLES: dict[str, dict[str, Any]] = {
    "remember": _CALLER
    | {
        "customerName": "Nadia Okafor",
        "messages": [
            {"role": "customer", "text": "I want a refund for the blender."},
            {"role": "agent", "text": "Our billing team will call you on Friday."},
        ],
    },
    "recall": _CALLER | {"wait": 10},
    "link": _CALLER | {"contactId": "example-7"},
    "set_request": {"contactId": "example-7", "reference": "T-1042", "text": "replace the router"},
    "instructions": {
        "channel": "chat",
        "user": "example-42",
        "authenticated": True,
        "contactId": "example-7",
    },
}
"""By the name of the route's handler."""
