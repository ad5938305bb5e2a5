"""Reads the visits that format 1 stored. A record is written in today's format when it next changes."""

from typing import Any

from regulars.extraction.languages import language_of
from regulars.memory.customers.visits import item_id


def upgrade_record(record: dict[str, Any]) -> None:
    visits = [visit for part in record.get("parts", {}).values() for visit in part]
    so_far = [pending[-1] for pending in record.get("pending", {}).values() if isinstance(pending[-1], dict)]
    for visit in visits + so_far:
        _upgrade_visit(visit)


def _upgrade_visit(visit: dict[str, Any]) -> None:
    """Format 1 kept a visit's open requests, the ids that it closed, and a topic for each of its requests.

    Requests with one topic were one request, so the topic's digest now stands as an id that they share.
    """
    intents, summary = visit.pop("intents", []), visit.pop("summary", "")
    open_topics = {topic for *_, topic in intents}
    visit["mentions"] = [
        *({"id": id, "open": False} for id in visit.pop("closed", [])),
        *(_settled(topic) for topic in visit.pop("topics", []) if topic not in open_topics),
        *(
            {"id": id, "text": text, "quote": quote, "open": True, "continues": item_id(topic or id)}
            for id, text, quote, topic in intents
        ),
    ]
    visit["language"] = language_of([summary, *(text for _, text, *_ in intents)])
    if summary:
        visit["summaries"] = {visit["conversation"]: summary}


def _settled(topic: str) -> dict[str, object]:
    """A topic read `1|ACTIONS|THINGS|REFERENCES|FLAG`. Its words can still close a like request."""
    earlier = {"text": " ".join(topic.split("|")[1:4]).strip(), "since": "1970-01-01"}
    return {"id": item_id(topic), "earlier": earlier, "open": False}
