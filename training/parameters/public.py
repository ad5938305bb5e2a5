"""Examples from the public corpora, under schemas made from their own labels."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from regulars.conversation import Message
from regulars.schema import Parameter
from training import corpora
from training.parameters.entries import Entry, Example, as_speech, entries
from training.parameters.parts import PartWriter

REPOSITORIES = {
    "clinc/oos-eval": "828f8093932c8fe6ca7936c3d2e52903b1c523de",
    "PolyAI-LDN/task-specific-datasets": "57ec275d8078af65b7731c2a98be812d844a6d6b",
}
"""On GitHub, with the commit that the shipped weights were trained on."""

_SAYINGS = 50
_LEADS = (
    "",
    "",
    "As the customer requests or accepts it: ",
    "The customer's choice. ",
    "What the user wants: ",
)
_MANY_SPELLINGS = re.compile("date|time|amount|days")
_DIALOGUES_PER_SERVICE = 170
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
    """A third of them also get a parameter that these corpora never speak of, which must stay empty."""
    random, found = Random(0), [*_sgd(folder), *_multidogo(folder), *_abcd(folder)]
    for example in random.sample(found, len(found) // 3):
        entry = random.choice(
            [e for f in ("choices", "counts", "flags") for e in entries(f) if e.name in _UNRELATED]
        )
        example.parameters.append(unrelated := PartWriter(random).parameter(entry))
        example.labels[unrelated.variable] = {}
    return found


def requests(checkouts: Mapping[str, Path]) -> list[Entry]:
    """The entries of `corpora.txt` with their sayings, from a checkout of each of `REPOSITORIES`."""
    said = [*_clinc(checkouts["clinc/oos-eval"]), *_polyai(checkouts["PolyAI-LDN/task-specific-datasets"])]
    sayings = defaultdict(list)
    for source, labels, text in said:
        fitting = [
            entry
            for entry in entries("corpora")
            if entry.domain.startswith(source)
            and any(labels >= set(own.split("+")) for own in entry.get("corpus"))
        ]
        if len(fitting) == 1 and not re.search(r"[(){}>]", text):  # Those characters are our notation.
            sayings[fitting[0]].append(text.strip())
    random = Random(5)
    return [
        replace(entry, lines={**entry.lines, "say": [[random.sample(own, min(len(own), _SAYINGS))]]})
        for entry, own in sayings.items()
    ]


def _clinc(checkout: Path) -> Iterator[tuple[str, set[str], str]]:
    splits = json.loads((checkout / "data" / "data_full.json").read_bytes())
    return (("clinc", {label}, text) for text, label in splits["val"] + splits["test"])


def _polyai(checkout: Path) -> Iterator[tuple[str, set[str], str]]:
    """BANKING77 and NLU++. The repository's other sets are not read."""
    with (checkout / "banking_data" / "test.csv").open(encoding="utf-8", newline="") as file:
        yield from (("banking77", {row["category"]}, row["text"]) for row in csv.DictReader(file))
    for fold in sorted(checkout.glob("nlupp/data/*/fold*.json")):
        for row in json.loads(fold.read_bytes()):
            yield f"nlupp {fold.parent.name}", set(row.get("intents", ())), row["text"]


def utterances(folder: Path) -> Iterator[tuple[str, Entry, str]]:
    """Real wordings of the written requests: the domain, the entry and the words."""
    known = _by_corpus_label()
    for record in _multidogo_sample(folder):
        for turn in record["turns"]:
            if turn["intent"] in known:
                yield f"multidogo {record['domain']}", known[turn["intent"]], turn["text"]
    for record in corpora.records(folder, "abcd"):
        entry = known.get(record["subflow"]) or known.get(record["flow"])
        said = [m.text for m in corpora.messages(record)[:6] if m.role == "customer" and len(m.text) > 30]
        if entry and said:
            yield "abcd", entry, said[0]


def _texts(messages: list[Message]) -> frozenset[str]:
    return frozenset(message.text for message in messages)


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
        used = [slot for slot in schemas[service] if seen[service, slot["name"]]]
        slots = [slot for slot in used if slot["is_categorical"]]
        open_slots = [s for s in used if not s["is_categorical"] and not _MANY_SPELLINGS.search(s["name"])]
        chosen = random.sample(dialogues, min(len(dialogues), _DIALOGUES_PER_SERVICE) * bool(slots))
        # Two slots with the same values are the hardest to tell apart, so such a service gives all it has.
        if len({tuple(slot["possible_values"]) for slot in slots}) == 1 < len(slots):
            chosen = dialogues * 2
        for turns in chosen:
            lead, speech = random.choice(_LEADS), random.random() < 0.1
            parameters = [_slot_parameter(slot, lead) for slot in slots]
            messages = [
                Message(t["role"], as_speech(t["text"], random) if speech else t["text"]) for t in turns
            ]
            if open_slots and random.random() < 0.6:
                slot = random.choice(open_slots)
                listed = _short_list(
                    seen[service, slot["name"]], _states(turns)[-1].get(slot["name"]), random
                )
                parameters.append(_slot_parameter(slot | {"possible_values": listed}, lead))
            labels = {p.variable: _slot_label(p, turns) for p in parameters}
            yield Example(f"sgd {service.split('_')[0]}", messages, parameters, labels)


def _states(turns: list[dict[str, Any]]) -> list[dict[str, str]]:
    states = [turn["frames"][0]["state"] for turn in turns if turn["role"] == "customer"]
    return [{slot: values[0] for slot, values in state["slot_values"].items()} for state in states]


def _short_list(seen: Counter[str], given: str | None, random: Random) -> list[str]:
    """A few values of a free-text slot, which mostly include the one that was given."""
    others = [value for value, _ in seen.most_common(30) if value not in ("dontcare", given)]
    apart = [value for value in others if not set(value.lower().split()) & set((given or "").lower().split())]
    is_listed = given not in (None, "dontcare") and random.random() < 0.75
    return random.sample(apart, min(len(apart), 4)) + [given] * is_listed or ["none"]


def _slot_parameter(slot: dict[str, Any], lead: str) -> Parameter:
    values = slot["possible_values"]
    kind = "boolean" if "True" in values else "number" if all(map(str.isdigit, values)) else "string"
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


def _multidogo_sample(folder: Path) -> Iterator[dict[str, Any]]:
    """Conversations chosen so that rare intents count as much as they can."""
    known, taken = _by_corpus_label(), Counter()
    for record in corpora.records(folder, "multidogo"):
        intents = {i for turn in record["turns"] for i in turn["intent"].split("<div>") if i in known}
        limit = _CONVERSATIONS_PER_INTENT * (2 if record["domain"] in ("finance", "software") else 0.6)
        if any(taken[intent] < limit for intent in intents):
            taken.update(intents)
            yield record


def _multidogo(folder: Path) -> Iterator[Example]:
    random, known = Random(2), _by_corpus_label()
    sample, offered = list(_multidogo_sample(folder)), defaultdict(dict)
    for record in sample:
        offered[record["domain"]].update(
            {known[t["intent"]]: 1 for t in record["turns"] if t["intent"] in known}
        )
    for record in sample:
        share = random.choice([0.5, 0.9, 1])
        chosen = [entry for entry in offered[record["domain"]] if random.random() < share]
        if len(chosen) < 2:
            continue
        parameter, names = PartWriter(random).requests(chosen, "append")
        label = defaultdict(set)
        for at, turn in enumerate(record["turns"]):
            for intent in turn["intent"].split("<div>"):
                if known.get(intent) in names:
                    label[names[known[intent]]].add(at)
        labels = {parameter.variable: dict(label)}
        messages = corpora.messages(record)
        yield Example(f"multidogo {record['domain']}", messages, [parameter], labels, _texts(messages))


def _abcd(folder: Path) -> Iterator[Example]:
    random = Random(3)
    [topics] = entries("topics")
    loyalty, tiers = entries("choices")[0], ("gold", "silver", "bronze", "guest")
    for record in corpora.records(folder, "abcd") * 2:
        messages = corpora.messages(record)
        flows = {
            topics.get(key)[0]: random.choice(names.split(" | "))
            for names, key in topics.under("covers").items()
        }
        topic = PartWriter(random).parameter(topics, list(flows.values()))
        name, about = random.choice(loyalty.get("names")), random.choice(loyalty.get("about"))
        tier = Parameter(name, "string", about, tiers, "replace")
        labels = {topic.variable: {flows[record["flow"]]: set()}}
        noted = re.findall(r"Membership level of (\w+) has", " ".join(t["turn"] for t in record["dialogue"]))
        said = {
            t: {i for i, m in enumerate(messages) if m.role == "customer" and t in m.text.lower()}
            for t in tiers
        }
        if noted and said.get(noted[-1].lower()):
            labels[tier.variable] = {noted[-1].lower(): said[noted[-1].lower()]}
        elif not noted and not any(said.values()):
            labels[tier.variable] = {}
        yield Example("abcd", messages, [topic, tier], labels, _texts(messages))
