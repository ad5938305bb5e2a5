"""Examples from the public corpora, under schemas made from their own labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from regulars.conversation import Message
from regulars.schema import Parameter
from training import corpora
from training.parameters.entries import FOLDS, Entry, Example, as_speech, entries, fold_of
from training.parameters.written import TYPES, plain_parameter, request_parameter, topic_parameter

_LEADS = (
    "",
    "",
    "As the customer requests or accepts it: ",
    "The customer's choice. ",
    "What the user wants: ",
)
_ACTS = {"openinggreeting": "opening", "closinggreeting": "closing", "contentonly": "detail"}
_SGD_ACTS = {"AFFIRM": "yes", "SELECT": "yes", "NEGATE": "no", "REQUEST_ALTS": "no", "GOODBYE": "closing"}
_OPEN_SLOTS = ("cuisine", "genre")
_DIALOGUES_PER_SERVICE = 110
_UNRELATED = (
    "Lines",
    "Cars",
    "Floors",
    "Devices",
    "Smoker",
    "Homeowner",
    "Paperless",
    "Allergy",
    "Heating",
    "Language",
)
_CONVERSATIONS_PER_INTENT = 90


def examples(folder: Path) -> list[Example]:
    """Half of them also get a parameter that these corpora never speak of, which must stay empty."""
    random, found = Random(0), [*_sgd(folder), *_multidogo(folder), *_abcd(folder)]
    for example in random.sample(found, len(found) // 2):
        file, entry = random.choice([(f, e) for f in TYPES for e in entries(f) if e.name in _UNRELATED])
        example.parameters.append(unrelated := plain_parameter(file, entry, random))
        example.labels[unrelated.variable] = {}
        example.also = frozenset([f"written {file} {entry.domain}"])
    return found


def utterances(folder: Path) -> Iterator[tuple[str, Entry | str, str, int]]:
    """Real wordings of the written requests and acts: the domain, the entry, the words and their fold."""
    known = _by_corpus_label() | _ACTS
    for index, record in _multidogo_sample(folder):
        for turn in record["turns"]:
            if turn["intent"] in known:
                yield f"multidogo {record['domain']}", known[turn["intent"]], turn["text"], index % FOLDS
    for index, record in enumerate(corpora.records(folder, "abcd")):
        entry = known.get(record["subflow"]) or known.get(record["flow"])
        said = [m.text for m in corpora.messages(record)[:6] if m.role == "customer" and len(m.text) > 30]
        if entry and said:
            yield "abcd", entry, said[0], index % FOLDS
    for record in corpora.records(folder, "sgd")[::25]:
        for turn in record["turns"]:
            acts = [act for act, *_ in turn["frames"][0]["acts"]]
            if turn["role"] == "customer" and len(acts) == 1 and acts[0] in _SGD_ACTS:
                yield f"sgd {acts[0]}", _SGD_ACTS[acts[0]], turn["text"], fold_of(turn["text"])


def _by_corpus_label() -> dict[str, Entry]:
    return {label: entry for entry in entries("requests") for label in entry.get("corpus")}


def _sgd(folder: Path) -> Iterator[Example]:
    random = Random(1)
    schemas = {schema["service_name"]: schema["slots"] for schema in corpora.records(folder, "sgd-schema")}
    by_service, seen = defaultdict(list), defaultdict(Counter)
    for record in corpora.records(folder, "sgd"):
        # Only the talk about the first service, as a later one inherits values that nobody says.
        service, turns = record["turns"][0]["frames"][0]["service"], []
        for turn in record["turns"]:
            if [frame["service"] for frame in turn["frames"]] != [service]:
                break
            turns.append(turn)
        by_service[service].append(turns)
        for slot, value in _states(turns)[-1].items():
            seen[service, slot][value] += 1
    for service, dialogues in by_service.items():
        slots = [s for s in schemas[service] if s["is_categorical"] or s["name"] in _OPEN_SLOTS]
        slots = [slot for slot in slots if seen[service, slot["name"]]]
        chosen = random.sample(dialogues, min(len(dialogues), _DIALOGUES_PER_SERVICE) * bool(slots))
        # Two slots with the same values are the hardest to tell apart, so such a service gives all it has.
        if len({tuple(slot["possible_values"]) for slot in slots}) == 1 < len(slots):
            chosen = dialogues * 2
        for turns in chosen:
            lead, speech = random.choice(_LEADS), random.random() < 0.1
            parameters = [_slot_parameter(slot, seen[service, slot["name"]], lead) for slot in slots]
            messages = [
                Message(t["role"], as_speech(t["text"], random) if speech else t["text"]) for t in turns
            ]
            labels = {p.variable: _slot_label(p, turns) for p in parameters}
            yield Example(f"sgd {service.split('_')[0]}", messages, parameters, labels)


def _states(turns: list[dict[str, Any]]) -> list[dict[str, str]]:
    states = [turn["frames"][0]["state"] for turn in turns if turn["role"] == "customer"]
    return [{slot: values[0] for slot, values in state["slot_values"].items()} for state in states]


def _slot_parameter(slot: dict[str, Any], seen: Counter[str], lead: str) -> Parameter:
    values = slot["possible_values"] or [value for value, _ in seen.most_common(10) if value != "dontcare"]
    kind = "boolean" if "True" in values else "number" if values[0].isdigit() else "string"
    typed = {"boolean": (True, False), "number": map(int, values), "string": values}[kind]
    return Parameter(slot["name"], kind, f"{lead}{slot['description']}.", tuple(typed), "replace")


def _slot_label(parameter: Parameter, turns: list[dict[str, Any]]) -> dict[Any, set[int]]:
    final = _states(turns)[-1].get(parameter.name)
    where = {
        index
        for index, turn in enumerate(turns)
        for _, slot, values in turn["frames"][0]["acts"]
        if slot == parameter.name and final in values
    }
    # A yes to the agent's question is the only other way to a value, and the question shows it.
    where |= {
        index
        for index, turn in enumerate(turns)
        if parameter.type == "boolean" and ["REQUEST", parameter.name, []] in turn["frames"][0]["acts"]
        if turn["role"] == "agent"
    }
    return {value: where for value in parameter.values if str(value) == final}


def _multidogo_sample(folder: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Conversations chosen so that rare intents count as much as they can."""
    known, taken = _by_corpus_label(), Counter()
    for index, record in enumerate(corpora.records(folder, "multidogo")):
        intents = {i for turn in record["turns"] for i in turn["intent"].split("<div>") if i in known}
        limit = _CONVERSATIONS_PER_INTENT * (2 if record["domain"] in ("finance", "software") else 0.6)
        if any(taken[intent] < limit for intent in intents):
            taken.update(intents)
            yield index, record


def _multidogo(folder: Path) -> Iterator[Example]:
    random, known = Random(2), _by_corpus_label()
    sample, offered = list(_multidogo_sample(folder)), defaultdict(dict)
    for _, record in sample:
        offered[record["domain"]].update(
            {known[t["intent"]]: 1 for t in record["turns"] if t["intent"] in known}
        )
    for index, record in sample:
        chosen = [entry for entry in offered[record["domain"]] if random.random() < 0.9]
        parameter, names = request_parameter(chosen, "append", random)
        label = defaultdict(set)
        for at, turn in enumerate(record["turns"]):
            for intent in turn["intent"].split("<div>"):
                if known.get(intent) in names:
                    label[names[known[intent]]].add(at)
        labels = {parameter.variable: dict(label)}
        yield Example(
            f"multidogo {record['domain']}", corpora.messages(record), [parameter], labels, index % FOLDS
        )


def _abcd(folder: Path) -> Iterator[Example]:
    random = Random(3)
    topics = next(entry for entry in entries("topics") if entry.domain == "abcd")
    loyalty, tiers = entries("choices")[0], ("gold", "silver", "bronze", "guest")
    for index, record in list(enumerate(corpora.records(folder, "abcd"))) * 2:
        messages = corpora.messages(record)
        topic, covering = topic_parameter(topics, random)
        name, about = random.choice(loyalty.get("names")), random.choice(loyalty.get("about"))
        tier = Parameter(name, "string", about, tiers, "replace")
        labels = {topic.variable: {covering[record["flow"]]: set()}}
        noted = re.findall(r"Membership level of (\w+) has", " ".join(t["turn"] for t in record["dialogue"]))
        said = {
            t: {i for i, m in enumerate(messages) if m.role == "customer" and t in m.text.lower()}
            for t in tiers
        }
        if noted and said.get(noted[-1].lower()):
            labels[tier.variable] = {noted[-1].lower(): said[noted[-1].lower()]}
        elif not noted and not any(said.values()):
            labels[tier.variable] = {}
        yield Example("abcd", messages, [topic, tier], labels, index % FOLDS)
