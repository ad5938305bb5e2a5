"""Conversations put together from parts, each under a schema of its own, alone or inside a long call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from random import Random

from regulars.conversation import Message
from training.conversations import markup
from training.parameters.entries import LANGUAGES, TEXT, Entry, Example, as_speech, entries
from training.parameters.parts import Part, PartWriter

_LANGUAGE_ODDS = (60, 14, 14, 12)
_DETERMINERS = (("my", "the", "our"), ("mon", "notre"), ("mi",), ("",))
_FILES = ("requests", "choices", "counts", "flags", "things", "trades/*")


def library() -> list[Entry]:
    return [entry for name in _FILES for entry in entries(name)]


def composed() -> Iterator[Entry]:
    """Each thing of `actions.txt` with each verb that it takes."""
    verbs = {entry.name: entry.lines["verb"][0] for entry in entries("actions") if entry.domain == "verbs"}
    for group in entries("actions"):
        for verb, thing in product(group.get("takes"), group.lines.get("thing", ())):
            wordings = list(zip(verbs[verb], thing, _DETERMINERS, strict=True))
            names = [[f"{v} {t}" for v in own[:2] for t in things[:1]] for own, things, _ in wordings]
            do = [[f"{v} {d} {t}" for v, d, t in product(own, ds, things)] for own, things, ds in wordings]
            for thai in (names[3], do[3]):
                thai[:] = [text.replace(" ", "") for text in thai]
            yield Entry(group.domain, lines={"names": [names], "do": [do]})


def examples(known: Sequence[Entry], count: int) -> Iterator[Example]:
    requests, facts = defaultdict(list), defaultdict(list)
    for entry in known:
        (requests if entry.kind == "request" else facts)[entry.domain].append(entry)
    all_facts = [entry for own in facts.values() for entry in own]
    totals = {side: sum(_weight(e) for e in known if (e.kind == "request") == side) for side in (True, False)}
    weights = [_weight(e) / totals[e.kind == "request"] * (1.3 if e.kind == "request" else 1) for e in known]
    for seed, entry in enumerate(Random(0).choices(known, weights, k=count)):
        random = Random(seed)
        language = random.choices(entry.languages, [_LANGUAGE_ODDS[n] for n in entry.languages])[0]
        writer = PartWriter(random, language)
        # Other parameters come from the same trade where it has any. Most must stay empty.
        pool = facts[entry.domain] if facts[entry.domain] and random.random() < 0.8 else all_facts
        others = [e for e in random.sample(pool, min(len(pool), random.randint(0, 3))) if e is not entry]
        if entry.kind != "request" and requests[entry.domain] and random.random() < 0.5:
            others.insert(0, random.choice(requests[entry.domain]))
        chosen = [entry, *(e for e in others if language in e.languages)]
        parts = [writer.write(e, _neighbours(e, requests, random)) for e in chosen]
        if len({part.parameter.variable for part in parts}) == len(parts):
            yield _conversation(chosen, parts, writer)


def surround(messages: list[Message], writer: PartWriter) -> tuple[list[Message], int, set[int]]:
    """The messages inside other talk, the place of the first, and the places of any unchecked talk."""
    random = writer.random
    if random.random() < 0.3 and (hosts := _hosts(writer.language)):
        host = random.choice(hosts)[: random.choice([6, 10, 14, 30])]
        cut = random.randint(0, len(host))
        # A question in the part must not seem to be answered by the host, nor the other way round.
        while messages[0].role == "agent" and cut and host[cut - 1].role == "agent":
            cut -= 1
        before, after, is_hosted = host[:cut], host[cut:], True
    else:
        before = [writer.say("greeting", "agent")] * (random.random() < 0.45)
        before += [writer.say("opening")] * (random.random() < 0.35)
        if random.random() < 0.1:
            before += [writer.say("check", "agent"), writer.say(random.choice(["yes", "no"]))]
        after, is_hosted = [writer.say("aside")] * (random.random() < 0.15), False
        for asked, answered in (("question", "detail"), ("result", "closing")):
            if random.random() < 0.25:
                after += [writer.say(asked, "agent"), writer.say(answered)]
    whole = writer.joined(before, messages)
    first, end = len(whole) - len(messages), len(whole)
    whole = writer.joined(whole, after)
    if random.random() < 0.2:
        whole = [Message(message.role, as_speech(message.text, random)) for message in whole]
    is_mixed = end - first < len(messages) or len(whole) < len(before) + len(messages) + len(after)
    own = set() if is_mixed else set(range(first, end))
    return whole, first, set(range(len(whole))) - own if is_hosted else set()


def _conversation(chosen: Sequence[Entry], parts: Sequence[Part], writer: PartWriter) -> Example:
    random = writer.random
    said = list(parts[: 1 + (random.random() < 0.3)])
    messages, places = [], {}
    for part in random.sample(said, len(said)):
        messages = writer.joined(messages, part.messages)
        places[part.parameter.variable] = range(len(messages) - len(part.messages), len(messages))
    messages, first, unchecked = surround(messages, writer)
    example = Example(
        chosen[0].domain, messages, [part.parameter for part in parts], {}, frozenset(writer.sources)
    )
    example.also = frozenset(entry.domain for entry in chosen)
    for entry, part in zip(chosen, parts, strict=True):
        variable = part.parameter.variable
        where = {first + place for place in places.get(variable, ())}
        example.labels[variable] = dict.fromkeys(part.values if where else (), where)
        if where:
            example.cleared[variable] = part.cleared and dict.fromkeys(part.cleared, where)
        # Any talk might touch on a request or a flag, and is labelled only for what it was written for.
        if entry.kind == "request":
            example.unchecked[variable] = set(range(len(messages))) - where if len(parts) > 1 else unchecked
        elif entry.kind == "flag":
            example.unchecked[variable] = unchecked
    if random.random() < 0.03:
        example.parameters.append(vague := writer.parameter(random.choice(entries("vague"))))
        example.labels[vague.variable] = {}
    return example


def _weight(entry: Entry) -> float:
    """An entry with more to say is drawn more often."""
    sentences = sum(len(entry.get(key)) for key in entry.lines if key.startswith(("say", "gone", "neutral")))
    framed = 12 * bool(entry.get("do") or entry.get("noun")) + 4 * len(entry.get("thing"))
    return (sentences + framed) ** 0.6


def _neighbours(entry: Entry, requests: dict[str, list[Entry]], random: Random) -> list[Entry]:
    """The requests of `requests.txt` share a general section. Those of other files stand alone."""
    domains = {entry.domain}
    if entry in entries("requests"):
        domains |= {"general", random.choice(entries("requests")).domain if entry.domain == "general" else ""}
    return [other for domain in sorted(domains) for other in requests[domain] if other is not entry]


@cache
def _hosts(language: int) -> list[list[Message]]:
    """The long written conversations, without the messages that state a preference."""
    return [
        [
            Message(turn.role, turn.text)
            for turn in turns
            if turn.role != "tool" and turn.text and all(mark.kind != "pref" for mark in turn.marks)
        ]
        for file in sorted((TEXT.parents[1] / "conversations" / "written").glob("*.txt"))
        for journey in markup.read(file)
        if journey.language == LANGUAGES[language]
        for turns in journey.conversations
    ]
